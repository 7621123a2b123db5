"""Plugins that import their neighbours, in each of Python's spellings."""

import sys

import pytest

from tests.tools.support import call, health

TOOL = "\n@kernel_function\ndef seen():\n    SEEN.append(1)\n    return len(SEEN)\n"
SPELLINGS = [
    "from wording import SEEN",
    "from plugins.wording import SEEN",
    "from .wording import SEEN",
    "from . import wording\nSEEN = wording.SEEN",
    "from plugins import wording\nSEEN = wording.SEEN",
]


@pytest.mark.parametrize("first", range(len(SPELLINGS)))
@pytest.mark.parametrize("initial", [None, "", "NAME = 1"])
async def test_f71_every_spelling_reaches_one_module_which_a_reload_reads_again(bench, first, initial):
    if initial is not None:
        bench.plugin("__init__", initial, header="")
    bench.plugin("wording", "SEEN = []")
    for number, spelling in enumerate(SPELLINGS[first:] + SPELLINGS[:first]):
        bench.plugin(f"p{number}", spelling + TOOL)
    bench.plugin("q/__init__", "from ..wording import SEEN" + TOOL)
    async with bench.open() as box:
        assert [(await call(box, name)).result for name in box.tools] == list("123456")
        assert "wording" not in [source.name for source in box.health()]
        bench.plugin("wording", "SEEN = [0]")
        await box.reload(bench.config())
        assert [(await call(box, name)).result for name in box.tools] == list("234567")
    assert not [name for name in sys.modules if name.split(".")[0] in ("plugins", "wording")]


async def test_f71_the_folders_init_file_runs_only_if_a_plugin_asks_for_it(bench):
    bench.plugin("__init__", f"open({str(bench.root / 'ran')!r}, 'w').close()\nSEEN = []")
    bench.plugin("a", "SEEN = []" + TOOL)
    async with bench.open() as box:
        assert not (bench.root / "ran").exists()
        bench.plugin("b", "from plugins import SEEN" + TOOL)
        await box.reload(bench.config())
        assert (await call(box, "b.seen")).result == "1"


async def test_f71_relative_imports_stay_within_their_own_workspace(bench, tmp_path_factory):
    other = type(bench)(tmp_path_factory.mktemp("other"))
    for workspace, seen in ((bench, []), (other, [0])):
        workspace.plugin("_state", f"SEEN = {seen}")
        workspace.plugin("a", "from ._state import SEEN" + TOOL)
    async with bench.open() as one, other.open() as two:
        assert [(await call(box, "a.seen")).result for box in (one, two)] == ["1", "2"]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("import plugins.absent", "there is no module plugins.absent."),
        ("from .absent import x", "there is no module plugins.absent."),
        ("import billing.tax", "PYTHONPATH"),
        ("import house_rules", "PYTHONPATH"),
        ("import inner", "PYTHONPATH"),
    ],
)
async def test_f71_a_name_of_the_users_own_is_never_one_to_install(bench, statement, cause):
    for name in ("../src/billing/tax", "../house_rules", "_kit/inner"):
        bench.plugin(name, "")
    bench.plugin("p", statement)
    async with bench.open() as box:
        assert cause in health(box, "p").cause and "pip install" not in health(box, "p").cause
