"""Imports run the way that docs/architecture.md says, late ones and those for typing included."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import kernel_host

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "kernel_host"
PAGE = (ROOT / "docs/architecture.md").read_text("utf-8")
LAYOUT, RULES = PAGE.partition("## Layout")[2].split("## One place for each rule")
ROWS = re.findall(r"^\| (`.*?) \|", LAYOUT, re.MULTILINE)
DEPTH = {part: depth for depth, row in enumerate(ROWS) for part in re.findall(r"`(\w+)`", row)}
PUBLIC = {f"kernel_host.{name}" for name in kernel_host.__all__}
PLUGIN_FOLDERS = (PACKAGE / "packs", PACKAGE / "config/starter", ROOT / "plugins")


def imports(file):
    """The full dotted name of each thing that a file imports."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), ".".join(file.parent.relative_to(ROOT).parts))
            yield from (f"{module}.{alias.name}" for alias in node.names)


def own_imports(file):
    return [name for name in imports(file) if name.startswith("kernel_host.")]


def part_of(file):
    return file.relative_to(PACKAGE).parts[0].removesuffix(".py")


def test_the_page_names_every_part_and_only_files_that_exist():
    assert {part_of(file) for file in PACKAGE.rglob("*.py")} == {*DEPTH, "packs"}
    assert [name for name in re.findall(r"`((?:\w+/)+\w+\.py)`", RULES) if not (PACKAGE / name).exists()] == []


def test_a_part_imports_only_parts_below_it():
    core = [file for file in PACKAGE.rglob("*.py") if not any(map(file.is_relative_to, PLUGIN_FOLDERS))]
    upward = [
        (str(file), name)
        for file in core
        for name in own_imports(file)
        # The loader has to find the packs.
        if (used := name.split(".")[1]) != part_of(file) and (part_of(file), used) != ("tools", "packs")
        if DEPTH.get(used, -1) <= DEPTH[part_of(file)]
    ]
    assert upward == []


def test_routing_stands_alone():
    files = list((PACKAGE / "routing").rglob("*.py"))
    parts = {name.split(".")[1] for file in files for name in own_imports(file)}
    libraries = {name.split(".")[0] for file in files for name in imports(file)}
    assert parts <= {"routing", "schema", "files", "errors", "languages"}
    assert libraries.isdisjoint({"semantic_kernel", "mcp", "openai", "typer", "rich", "prompt_toolkit"})


def test_packs_and_drop_ins_use_only_the_public_api():
    private = [
        (str(file), name)
        for folder in PLUGIN_FOLDERS
        for file in folder.rglob("*.py")
        for name in own_imports(file)
        if name not in PUBLIC and not (folder.name == "packs" and name.startswith("kernel_host.packs."))
    ]
    assert private == []
