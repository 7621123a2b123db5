"""The router's open question, and what becomes of the answers: "." is a folder, and a repeated one can be pinned."""

import json
import os
import re
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kernel_host.routing.decision import Decision
from kernel_host.schema import canonical
from kernel_host.secrets import REDACTED, Secrets
from kernel_host.tools.records import Tool
from kernel_host.tools.stand_ins import name_words
from kernel_host.turn import START_FOLDER, Pin

_RELATIVE = re.compile(r"\.\.?(?:[/\\].*)?")
_WORKING_FOLDERS = {"repo", "repository", "project", "workspace", "cwd", "workdir"}
_PATHS = {"path", "filepath", "file", "dir", "directory", "folder", "root", "source", "destination"}
_MIN_TOOLS_SHARING = 3


@dataclass(slots=True)
class Question:
    request: str
    decision: Decision
    checksum: int
    """Of the tools that it is about, as they were when it was asked."""
    answered: list[str] = field(default_factory=list)
    """The arguments that the user gave for earlier questions about the same request."""

    def fits(self, tools: Mapping[str, Tool]) -> bool:
        return self.checksum == checksum(self.decision, tools)


def checksum(decision: Decision, tools: Mapping[str, Tool]) -> int:
    names = decision.choices or [decision.tool or ""]
    schemas = [tools[name].schema if name in tools else None for name in names]
    return zlib.crc32(canonical(schemas).encode())


def answered_in(decision: Decision, question: Question | None) -> list[str]:
    """The arguments that were asked for, and that the user has given by now."""
    asked = [*question.answered, *question.decision.missing] if question else []
    return [name for name in asked if name in decision.arguments]


def from_folder(arguments: Mapping[str, Any], answered: Collection[str], folder: Path) -> dict[str, Any]:
    """Make ".", ".." and "./src" absolute. A server would read them from its own folder, which the user never sees.

    A plain path within a request is left alone, since many servers read it from a root that they were given.
    """

    def is_relative(name: str, value: Any) -> bool:
        kinds = _WORKING_FOLDERS | _PATHS if name in answered else _WORKING_FOLDERS
        return isinstance(value, str) and bool(_RELATIVE.fullmatch(value) and name_words(name) & kinds)

    return {name: os.path.normpath(folder / v) if is_relative(name, v) else v for name, v in arguments.items()}


class RepeatedAnswers:
    """Notices that the answer for an argument of a source is needed a second time."""

    def __init__(self, started_in: Path, secrets: Secrets) -> None:
        self.offer: Pin | None = None
        self._started_in = started_in
        self._secrets = secrets
        self._last: dict[tuple[str, str], Any] = {}

    def add(
        self, tool: Tool, arguments: Mapping[str, Any], answered: Collection[str], tools: Mapping[str, Tool]
    ) -> Pin | None:
        """Take a call that succeeded, and return what could now be pinned."""
        source = tool.source
        repeated = [name for name, value in arguments.items() if ((source, name), value) in self._last.items()]
        # The router carries an answer over to the next request, but the question will be back in the next chat.
        repeated = [
            name for name in repeated if name in answered or (not self.offer and _is_common(name, source, tools))
        ]
        self._last |= {(source, name): arguments[name] for name in answered if name in arguments}
        for name in repeated:
            spelled = f"{name}: {json.dumps(arguments[name], ensure_ascii=False, default=str)}"
            # The file is for committing, and a variable in it would be expanded.
            if not (self._secrets.holds_credential(spelled) or REDACTED in spelled or "${" in spelled):
                is_start = arguments[name] == str(self._started_in)
                self.offer = Pin(source, name, START_FOLDER if is_start else arguments[name])
                return self.offer
        return None


def _is_common(argument: str, source: str, tools: Mapping[str, Tool]) -> bool:
    """Whether every tool of a source requires the argument, so that it is more a setting than a request's subject."""
    own = [tool for tool in tools.values() if tool.source == source]
    return len(own) >= _MIN_TOOLS_SHARING and all(argument in (tool.schema.get("required") or ()) for tool in own)
