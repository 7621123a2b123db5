import re
from pathlib import Path

import pytest

from kernel_host.routing.judge.constants import WEIGHTS
from kernel_host.routing.judge.stops import Stop
from kernel_host.routing.judge.verdict import CUT
from tests.routing.catalogue import router

PAGE = (Path(__file__).parents[2] / "docs" / "routing.md").read_text(encoding="utf-8")
CODE = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]


def table(heading):
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    return [[cell.strip(" `") for cell in row.split("|")] for row in re.findall(r"^\| (`.+)\|$", section, re.MULTILINE)]


def test_the_worked_request_goes_as_the_page_says(capsys):
    names = {}
    exec(CODE, names)
    assert capsys.readouterr().out == CODE.rpartition("# ")[2]
    assert names["decision"].certainty == pytest.approx(0.97, abs=0.01)
    disputed = names["router"].decide("please show disputed invoices over $500 for Acme")
    under = names["router"].decide("please show unpaid invoices under $500 for Acme")
    assert (disputed.stopped_by, disputed.certainty) == ("disputed", pytest.approx(0.35, abs=0.1))
    assert under.certainty < 0.05


def test_every_stop_has_a_line():
    assert {name for name, _, _ in table("Stops")} == {name.lower() for name in Stop.__members__}


@pytest.mark.parametrize(("name", "text"), [(name, text) for name, _, text in table("Stops") if text])
def test_each_example_meets_its_stop(name, text):
    assert router().decide(text).stop == name


def test_every_fitted_constant_is_counted():
    assert {part: int(count) for part, count, *_ in table("The constants")} == {p: len(w) for p, w in WEIGHTS.items()}
    assert f"{sum(map(len, WEIGHTS.values()))} fitted weights" in PAGE
    assert f"a certainty of {CUT} the call" in PAGE
