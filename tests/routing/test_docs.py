import re
from pathlib import Path

import pytest

from tests.routing.catalogue import router

PAGE = (Path(__file__).parents[2] / "docs" / "routing.md").read_text(encoding="utf-8")
ESCALATING = re.findall(r"^\| (.+) \| (.+) \|$", PAGE.split("## What escalates")[1].split("##")[0], re.MULTILINE)[1:]


def test_the_python_example_prints_what_it_says(capsys):
    code = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
    exec(code, {})
    assert capsys.readouterr().out == code.rpartition("# ")[2]


@pytest.mark.parametrize(("cause", "text"), ESCALATING)
def test_each_example_escalates_for_its_cause(cause, text):
    assert router().decide(text).cause == cause.lower()
