import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def block(language):
    return re.search(f"```{language}\n(.*?)```", README, re.DOTALL)[1]


def test_the_transcript_is_what_the_chat_prints(cli, tmp_path):
    (tmp_path / "tools.json").write_text("{}")
    (tmp_path / "plugins").symlink_to(ROOT / "plugins")
    lines = block("text").splitlines()
    process = cli("chat", "--dir", tmp_path, input="\n".join(line[2:] for line in lines if line.startswith("> ")))
    for line in lines:
        if not line.startswith("> "):
            lasting = re.search(r"in Asia/Tokyo.*|Executed: \S+", line)
            assert (lasting[0] if lasting else line) in process.stdout


def test_the_python_example_prints_what_it_says(tmp_path):
    process = subprocess.run([sys.executable, "-c", block("python")], cwd=tmp_path, capture_output=True, text=True)
    assert process.stdout == "local 345\n", process.stderr


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings_that_exist(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], path
