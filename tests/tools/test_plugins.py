"""Finding, loading and configuring plugins."""

import subprocess
import sys

import pytest

from kernel_host.errors import ConfigError
from kernel_host.tools import source
from tests.tools.support import KEY, call, health

HELLO = """
@kernel_function
def hello() -> str:
    return "%s"
"""
SHOP = """
class Orders:
    def __init__(self, region: str = "eu"):
        self.region = region

    @kernel_function
    def where(self) -> str:
        return self.region

class Stock:
    @kernel_function
    def count(self) -> int:
        return 3

def american():
    return Orders("us")
"""


async def test_files_and_packages_load_with_their_classes_instances_and_functions(bench):
    bench.plugin(
        "mixed",
        """
        from semantic_kernel.core_plugins import MathPlugin
        from _shared import WORD

        class Base:
            @kernel_function(name="inherited")
            def method(self): return type(self).__name__

        class Child(Base):
            @property
            def trap(self): raise RuntimeError
            @staticmethod
            @kernel_function
            def static(): return WORD

        class Built:
            def __init__(self, n): self.n = n
            @kernel_function
            async def number(self): return self.n

        built = Built(7)

        @hints(read_only=True, examples=["say hi"], counterexamples="say bye", capabilities=["greetings"])
        @kernel_function
        def free():
            '''Say hi.'''
        """,
    )
    bench.plugin("_shared", "WORD = 'shared'" + HELLO)
    bench.plugin("pkg/__init__", "from .inner import hello")
    bench.plugin("pkg/inner", "from pkg.words import WORD" + HELLO.replace('"%s"', "WORD"))
    bench.plugin("pkg/words", "WORD = 'nested'")
    bench.plugin("math-tools", "from semantic_kernel.core_plugins import MathPlugin")
    async with bench.open() as box:
        results = {name: (await call(box, name)).result for name in box.tools if not name.startswith("math")}
        assert results == {
            "mixed.inherited": "Child",
            "mixed.static": "shared",
            "mixed.number": "7",
            "mixed.free": "",
            "pkg.hello": "nested",
        }
        assert (await call(box, "math-tools.Add", input=2, amount=3)).result == "5.0"
        free = box.tools["mixed.free"].for_router()
        assert (free["description"], free["examples"], free["counterexamples"]) == ("Say hi.", ["say hi"], ["say bye"])
        assert free["annotations"]["readOnlyHint"] and free["capabilities"] == ["greetings"] and not free["fallback"]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("x = 1\ndef f(:\n", "bad.py:2: SyntaxError"),
        ("\n\n1 / 0\n", "bad.py:3: ZeroDivisionError"),
        ("import sys\nsys.exit(4)\n", "bad.py:2: The plugin called sys.exit(4)"),
        ("raise KeyboardInterrupt\n", "bad.py:1: The plugin raised KeyboardInterrupt"),
        ("\nimport left_pad.core\n", "bad.py:2: there is no module left_pad. To install it:"),
        ("import os\nraise ValueError(os.environ['OPENAI_API_KEY'])", "ValueError: [redacted]"),
        ("import time\ntime.sleep(60)\n", "did not load within"),
    ],
)
async def test_a_broken_file_is_reported_with_its_line_and_the_others_load(bench, monkeypatch, code, cause):
    monkeypatch.setattr(source, "START_UP_SECONDS", 2)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    bench.plugin("bad", code, header="")
    bench.plugin("good", HELLO)
    async with bench.open() as box:
        assert health(box, "bad").state == "failed" and cause in health(box, "bad").cause
        assert list(box.tools) == ["good.hello"]


async def test_a_package_may_keep_its_tools_in_its_modules_and_needs_its_init_file(bench):
    bench.plugin("kit/__init__", "", header="")
    bench.plugin("kit/greetings", HELLO % "hi")
    bench.plugin("kit/script", "raise SystemExit", header="")
    bench.plugin("loose/greetings", HELLO)
    async with bench.open() as box:
        assert list(box.tools) == ["kit.hello"] and (await call(box, "kit.hello")).result == "hi"
        assert "__init__.py is missing" in health(box, "loose").cause


async def test_a_file_saved_on_windows_loads_or_names_the_fix(bench):
    encodings = {"bom": "utf-8-sig", "wide": "utf-16", "legacy": "cp1252"}
    for name, encoding in encodings.items():
        bench.plugin(name, HELLO % "grüezi")
        file = bench.workspace.plugins_dir / f"{name}.py"
        file.write_text(file.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    async with bench.open() as box:
        assert (await call(box, "bom.hello")).result == "grüezi"
        assert all("Save the file as UTF-8" in health(box, name).cause for name in ("wide", "legacy"))


async def test_a_drop_in_does_not_shadow_an_installed_module(bench):
    for name in ("json", "wave"):
        bench.plugin(name, f"import {name}" + HELLO.replace('"%s"', f"{name}.__file__"))
    async with bench.open() as box:
        for name in ("json", "wave"):
            assert (await call(box, f"{name}.hello")).result == sys.modules[name].__file__
            assert "plugins" not in sys.modules[name].__file__


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"name": "GetOrder", "class": "shop.Orders"}, {"GetOrder.where": "eu", "shop.count": "3"}),
        (
            {"name": "A", "class": "plugins.shop:Orders", "settings": {"region": "ch"}},
            {"A.where": "ch", "shop.count": "3"},
        ),
        ({"name": "A", "class": "shop.american"}, {"A.where": "us", "shop.count": "3"}),
        ({"name": "A", "class": "shop.Orders", "enabled": False}, {"shop.count": "3"}),
        ({"name": "shop", "class": "shop.american"}, {"shop.where": "us", "shop.count": "3"}),
        ({"name": "shop", "settings": {"region": "jp"}, "excludeTools": ["c*"]}, {"shop.where": "jp"}),
        ({"name": "A", "class": "shop"}, {"A.where": "eu", "A.count": "3"}),
    ],
)
async def test_an_entry_configures_the_one_instance_of_a_drop_ins_class(bench, entry, expected):
    bench.plugin("shop", SHOP)
    async with bench.configure(local=[entry]).open() as box:
        assert {name: (await call(box, name)).result for name in box.tools} == expected


async def test_class_takes_any_importable_path_and_mistakes_name_their_fix(bench):
    bench.plugin("shop", SHOP.replace('region: str = "eu"', "region"))
    local = [
        {"name": "text", "class": "semantic_kernel.core_plugins.text_plugin.TextPlugin"},
        {"name": "typo", "class": "shop.Order"},
        {"name": "plain", "class": "collections.Counter"},
        {"name": "shopp"},
    ]
    async with bench.configure(local=local).open() as box:
        assert (await call(box, "text.uppercase", input="a")).result == "A"
        assert 'Did you mean "Orders"' in health(box, "typo").cause
        assert "@kernel_function" in health(box, "plain").cause
        assert 'Did you mean "shop"' in health(box, "shopp").cause
        assert "Orders needs region" in health(box, "shop").warnings[0] and "shop.count" in box.tools


@pytest.mark.parametrize(
    "entry",
    [
        {"name": "shopp", "private": True},
        {"name": "Shop", "enabled": False},
        {"name": "A", "class": "shop.Order", "excludeTools": ["where"]},
        {"name": "A", "class": "shopp.Orders", "private": True},
    ],
)
async def test_a_misspelt_entry_that_restricts_holds_back_what_it_may_have_meant(bench, entry):
    bench.plugin("shop", SHOP)
    bench.plugin("greeter", HELLO)
    async with bench.configure(local=[entry]).open() as box:
        assert list(box.tools) == ["greeter.hello"]
        assert f'The entry "{entry["name"]}"' in health(box, "shop").cause


async def test_a_drop_in_that_is_switched_off_is_never_imported(bench):
    bench.plugin("off", f"open({str(bench.root / 'ran')!r}, 'w').close()")
    async with bench.configure(local=[{"name": "off", "enabled": False}]).open() as box:
        assert health(box, "off").state == "disabled" and not (bench.root / "ran").exists()


async def test_packs_are_fallbacks_and_give_way_to_a_source_of_their_name(bench):
    bench.plugin("clock", HELLO)
    async with bench.configure({"weather": bench.server(tools=[{"name": "t"}])}, packs=True).open() as box:
        assert {tool.source for tool in box.tools.values() if tool.fallback} == {"calculator"}
        assert {name for name, tool in box.tools.items() if not tool.fallback} == {"clock.hello", "weather.t"}
        assert health(box, "fedlex").state == "disabled"


async def test_reload_sees_edits_new_files_and_removals(bench):
    bench.plugin("a", "from _word import WORD" + HELLO.replace('"%s"', "WORD"))
    bench.plugin("_word", "WORD = 'old'")
    bench.plugin("gone", HELLO)
    changes = []
    async with bench.open(on_change=lambda: changes.append(1)) as box:
        bench.plugin("_word", "WORD = 'new'")
        bench.plugin("b", HELLO)
        (bench.root / "plugins" / "gone.py").unlink()
        await box.reload(bench.config())
        assert list(box.tools) == ["a.hello", "b.hello"] and changes == [1]
        assert (await call(box, "a.hello")).result == "new"
    assert "_word" not in sys.modules and str(bench.workspace.plugins_dir) not in sys.path


async def test_closing_copes_with_whatever_libraries_put_among_the_modules(bench, monkeypatch):
    class Impostor:
        __slots__ = ()
        __class__ = type(sys)

    monkeypatch.setitem(sys.modules, "impostor", Impostor())
    bench.plugin("a", HELLO)
    async with bench.open():
        assert "a" in sys.modules
    assert "a" not in sys.modules


async def test_two_workspaces_may_have_drop_ins_of_one_name(bench, tmp_path_factory):
    other = type(bench)(tmp_path_factory.mktemp("other"))
    bench.plugin("a", HELLO % "first")
    other.plugin("a", HELLO % "second")
    async with bench.open() as one, other.open() as two:
        assert [(await call(box, "a.hello")).result for box in (one, two)] == ["first", "second"]


async def test_a_bare_name_serves_where_it_is_unique(bench):
    bench.plugin("a", HELLO + SHOP)
    bench.plugin("b", HELLO)
    async with bench.open() as box:
        assert box.resolve("where").name == box.resolve("a-where").name == "a.where"
        with pytest.raises(ConfigError, match=r"a\.hello, b\.hello"):
            box.resolve("hello")
        with pytest.raises(ConfigError, match='Did you mean "where"'):
            box.resolve("wher")


def test_a_plugin_call_loads_no_heavy_library_ignores_a_stray_env_file_and_lets_the_process_end(
    bench, tmp_path_factory
):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (elsewhere / ".env").write_bytes(b"SEMANTICKERNEL_EXPERIMENTAL_GENAI_ENABLE_OTEL_DIAGNOSTICS=maybe\n\xff\n")
    bench.plugin("p", "@kernel_function\nasync def stuck(n: int): await asyncio.to_thread(time.sleep, n)")
    bench.configure(local=[{"name": "p", "timeout": 0.2, "autoApprove": ["*"]}], packs=True)
    code = """if True:
        import asyncio, sys
        from kernel_host.config import load_config
        from kernel_host.tools.records import Scope
        from kernel_host.tools.toolbox import Toolbox
        from kernel_host.workspace import open_workspace
        async def main(workspace):
            async with Toolbox.open(workspace, load_config(workspace)) as box:
                print((await box.call("p.stuck", {"n": 600}, Scope())).result)
        asyncio.run(main(open_workspace(sys.argv[1])))
        import semantic_kernel.connectors.ai.open_ai
        print({"mcp", "psutil"} & set(sys.modules))
    """
    done = subprocess.run([sys.executable, "-c", code, bench.root], cwd=elsewhere, capture_output=True, timeout=120)
    assert done.stderr == b"" and b"timed out" in done.stdout and b"set()" in done.stdout
