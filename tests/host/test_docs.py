import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from kernel_host.learning.examples import ExampleFiles

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("program", blocks("python-api.md", "python"), ids=lambda program: str(len(program)))
def test_each_program_prints_what_its_comment_says(program, tmp_path):
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, timeout=180)
    assert done.stdout.splitlines() == re.findall(r"print\(.*\)  # (.*)", program), done.stderr


async def test_the_example_file_loads(office):
    (text,) = blocks("escalation.md", "json")
    async with office.chat() as chat:
        path = ExampleFiles(office.folder / "index").path(office.host.toolbox.tools[json.loads(text)["tool"]])
        path.parent.mkdir()
        path.write_text(text)
        await office.host.reload()
        assert (await chat.send("who has the pager for billing")).reply == "Ada covers billing"
        assert office.host.warnings == []
