"""The examples that a chat model wrote: one JSON file a tool under `index/examples/`, for the user to edit and commit.

A file's name holds a checksum of the tool's description and schema. So no file is ever overwritten, and examples
for an earlier version of a tool are never taken for the present one's. Unless they are in English, the name
holds their language too.
"""

import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kernel_host.config.document import Document
from kernel_host.errors import ConfigError
from kernel_host.files import write_atomic
from kernel_host.schema import canonical, problem
from kernel_host.tools.records import Tool

VERSION = 1
MAX_EXAMPLE_CHARS = 500


@dataclass
class Examples:
    examples: list[str | dict[str, Any]] = field(default_factory=list)
    counterexamples: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    """Why each of the others was left out."""

    def take(self, tool: Tool, data: Mapping[str, Any], key: str, *, partial: bool = True) -> None:
        """Add the entries under `key` that fit the tool."""
        entries = data.get(key) or []
        if not isinstance(entries, list):
            self.dropped.append(f'"{key}" must be a list')
            return
        for number, entry in enumerate(entries, 1):
            text = entry.get("text") if isinstance(entry, dict) else entry
            if not isinstance(text, str) or not 0 < len(text.strip()) <= MAX_EXAMPLE_CHARS:
                self.dropped.append(f'entry {number} of "{key}" needs a "text" of 1 to {MAX_EXAMPLE_CHARS} characters')
            elif key == "counterexamples":
                self.counterexamples.append(text)
            elif not isinstance(entry, dict):
                self.examples.append(text)
            elif not isinstance(arguments := entry.get("arguments"), dict):
                self.dropped.append(f'"{text}" needs "arguments", an object')
            elif why := misfit(tool, given := _given(arguments), partial=partial):
                self.dropped.append(f'"{text}" does not fit {tool.name}: {why}')
            else:
                self.examples.append({"text": text, "arguments": given})


def misfit(tool: Tool, arguments: Mapping[str, Any], *, partial: bool = False) -> str | None:
    """Why these arguments cannot teach the router to call this tool."""
    declared = tool.schema.get("properties")
    if isinstance(declared, dict) and (unknown := [name for name in arguments if name not in declared]):
        return f"it has no argument {unknown[0]}"
    return problem(tool.schema, _given(arguments), partial=partial)


def _given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


class ExampleFiles:
    def __init__(self, index_dir: Path, language: str = "en") -> None:
        self.language = language
        self.folder = index_dir / "examples"

    def path(self, tool: Tool) -> Path:
        # The name counts too, for file systems on which two aliases that differ in case are one file.
        version = canonical([tool.name, tool.description, tool.schema])
        ending = "json" if self.language == "en" else f"{self.language}.json"
        return self.folder / f"{tool.alias}.{zlib.crc32(version.encode()):08x}.{ending}"

    def save(self, tool: Tool, written: Examples) -> None:
        """Raises `OSError`."""
        lists = [
            f'  "{key}": [\n'
            + ",\n".join(f"    {json.dumps(entry, ensure_ascii=False)}" for entry in entries)
            + "\n  ]"
            for key, entries in (("examples", written.examples), ("counterexamples", written.counterexamples))
        ]
        fields = ",\n".join([f'  "version": {VERSION}', f'  "tool": {json.dumps(tool.name)}', *lists])
        if not self.path(tool).exists():
            write_atomic(self.path(tool), f"{{\n{fields}\n}}\n".encode(errors="replace"))

    def catalogue(self, tools: Iterable[Tool]) -> tuple[list[dict[str, Any]], list[str]]:
        """The router's tools with their files' examples added, and a warning for whatever could not be used."""
        files = {path.name.partition(".")[0]: path for path in self.folder.glob("*.json")}
        catalogue, warnings = [], []
        for tool in tools:
            catalogue.append(entry := tool.for_router())
            if tool.alias not in files:
                continue
            if not (path := self.path(tool)).exists():
                other = files[tool.alias]
                is_current = other.name.split(".")[1] == path.name.split(".")[1]
                why = "it is for another language" if is_current else f"{tool.name} has changed since"
                warnings.append(
                    f"{other} is not used, because {why}. Run kernel-host index "
                    f"for new examples, or rename the file to {path.name} if they still hold."
                )
                continue
            try:
                found = _read(path, tool)
            except ConfigError as error:
                warnings.append(f"{error} No examples from it are used.")
                continue
            entry["examples"] += found.examples
            entry["counterexamples"] += found.counterexamples
            warnings += [f"{path}: {why}. It is left out." for why in found.dropped]
        return catalogue, warnings


def _read(path: Path, tool: Tool) -> Examples:
    root = Document.read(path, example='{"examples": ["who has the pager"]}').root
    if root is None:
        raise ConfigError(f"{path} is empty. Delete it, and kernel-host index writes it again.")
    data = root.value
    if data.get("version", VERSION) not in (VERSION, str(VERSION)):
        raise ConfigError(f'{path} has "version" {json.dumps(data["version"])}; this kernel-host reads {VERSION}.')
    found = Examples()
    found.take(tool, data, "examples")
    found.take(tool, data, "counterexamples")
    known = ("version", "tool", "examples", "counterexamples")
    found.dropped += [f'"{key}" is not one of {", ".join(known)}' for key in data if key not in known]
    return found
