"""What the store keeps of a tenant."""

import hashlib
import time
from dataclasses import dataclass, field
from typing import Any

from kernel_host.learning.lessons import key_of

GATEWAY, WORKSPACE = SCOPES = "gateway", "workspace"
"""Whose tools a lesson is about: a caller's own, or the server's."""


@dataclass(frozen=True, slots=True)
class Lesson:
    scope: str
    text: str
    tool: str | None = None
    """None: no single call serves the text."""
    arguments: dict[str, Any] = field(default_factory=dict)
    times: int = 1
    """2 once the same call was seen again."""
    at: float = field(default_factory=time.time)


def lesson_key(scope: str, text: str) -> str:
    return f"{scope}:{hashlib.sha256(key_of(text).encode()).hexdigest()[:32]}"


@dataclass(frozen=True, slots=True)
class Comparison:
    """Whether the model made the call that the router would have made. It holds no text of the request."""

    context: str
    """A hash of the model, the instructions and the options."""
    model: str
    tool: str
    version: str
    """A hash of the tool's definition and of the names of the tools beside it."""
    is_later: bool
    """The request was not the first of its conversation."""
    certainty: float
    agreed: bool
    tokens: int
    seconds: float
    stands_for: int = 1
    """This request, and those of like certainty that were answered locally before it."""
    was_trusted: bool = False
    """The record allowed the call, so this was an audit, or would have been."""


@dataclass(frozen=True, slots=True)
class Disagreement:
    at: float
    text: str
    ours: dict[str, Any]
    theirs: list[dict[str, Any]]
    """Empty if the model answered in words."""
    certainty: float


@dataclass(slots=True)
class Tally:
    """One hour's requests. Each is in one of the three counts."""

    hour: int
    local: int = 0
    would_be_local: int = 0
    passed: int = 0
    tokens_saved: int = 0
    seconds_saved: float = 0.0
    tokens_missed: int = 0
    """What the requests that would have been local cost."""
    seconds_missed: float = 0.0


@dataclass(slots=True)
class Batch:
    """Changes that are written together."""

    lessons: dict[str, Lesson | None] = field(default_factory=dict)
    """By key. None removes a lesson that made room for another."""
    comparisons: list[Comparison] = field(default_factory=list)
    disagreements: list[Disagreement] = field(default_factory=list)
    tallies: dict[int, Tally] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.lessons or self.comparisons or self.disagreements or self.tallies)


@dataclass(frozen=True, slots=True)
class Position:
    """How far a tenant's data has come. Each write raises `revision`."""

    revision: int = 0
    forgotten_at: int = 0
    """The last revision that removed something on request. Whoever is behind it reads everything again."""
    erased_at: int = 0


@dataclass(slots=True)
class News:
    position: Position
    is_whole: bool
    lessons: dict[str, Lesson]
    comparisons: list[Comparison]
