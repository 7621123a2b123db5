"""The router's open question, and what becomes of the answers: "." is a folder, and a repeated one can be pinned."""

import json
import os
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kernel_host.routing.decision import Decision
from kernel_host.secrets import REDACTED, Secrets
from kernel_host.tools.records import Tool
from kernel_host.turn import START_FOLDER, Pin

_RELATIVE = re.compile(r"\.\.?(?:[/\\].*)?")


@dataclass(slots=True)
class Question:
    request: str
    decision: Decision
    checksum: int
    """Of the tools that it is about, as they were when it was asked."""
    answers: dict[str, Any] = field(default_factory=dict)
    """What the user gave for earlier questions about the same request."""

    def fits(self, tools: Mapping[str, Tool]) -> bool:
        return self.checksum == checksum(self.decision, tools)


def checksum(decision: Decision, tools: Mapping[str, Tool]) -> int:
    names = decision.choices or [decision.tool or ""]
    schemas = [tools[name].schema if name in tools else None for name in names]
    return zlib.crc32(json.dumps(schemas, sort_keys=True, default=str).encode())


def answers_in(decision: Decision, question: Question) -> dict[str, Any]:
    """The values that the user has given for arguments which were asked for."""
    asked = [*question.answers, *question.decision.missing]
    return {name: decision.arguments[name] for name in asked if name in decision.arguments}


def from_folder(value: Any, folder: Path) -> Any:
    """Make ".", ".." and "./src" absolute. A server would read them from its own folder, which the user never sees."""
    if isinstance(value, list):
        return [from_folder(member, folder) for member in value]
    return os.path.normpath(folder / value) if isinstance(value, str) and _RELATIVE.fullmatch(value) else value


class RepeatedAnswers:
    """Notices that the same argument of a source was asked for, and given the same value, twice in a row."""

    def __init__(self, started_in: Path, secrets: Secrets) -> None:
        self.offer: Pin | None = None
        self._started_in = started_in
        self._secrets = secrets
        self._last: dict[tuple[str, str], Any] = {}

    def add(self, source: str, answers: Mapping[str, Any]) -> Pin | None:
        """Take the answers for a call that succeeded, and return what could now be pinned."""
        repeated = [name for name, value in answers.items() if self._last.get((source, name)) == value]
        self._last |= {(source, name): value for name, value in answers.items()}
        for name in repeated:
            spelled = f"{name}: {json.dumps(answers[name], ensure_ascii=False, default=str)}"
            # The file is for committing, and a variable in it would be expanded.
            if not (self._secrets.holds_credential(spelled) or REDACTED in spelled or "${" in spelled):
                is_start = answers[name] == str(self._started_in)
                self.offer = Pin(source, name, START_FOLDER if is_start else answers[name])
                return self.offer
        return None
