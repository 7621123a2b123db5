"""All that a conversation remembers between turns, and its form as JSON, in which another process can go on with it."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from kernel_host.conversation.questions import Question
from kernel_host.escalation.history import History, size
from kernel_host.escalation.outcome import Paused
from kernel_host.tools.records import ApprovalRequest
from kernel_host.turn import Turn

VERSION = 1
MAX_EARLIER_CHARS = 100_000
"""For the turns before the last, in the saved form."""


@dataclass(slots=True)
class Step:
    """A local call that is yet to run."""

    tool: str
    arguments: dict[str, Any]
    doubt: str | None = None
    """Why the user must confirm it, whatever else allows it."""


@dataclass(slots=True)
class Postponed:
    """The last turn stopped at a call that awaits a yes or no."""

    request: ApprovalRequest
    rest: list[Step] | Paused
    """That call and those after it, or the place in the model's rounds."""


@dataclass(slots=True)
class Memory:
    history: History = field(default_factory=History)
    last: Turn | None = None
    question: Question | None = None
    postponed: Postponed | None = None
    always: set[str] = field(default_factory=set)
    """Tools that the user approved for the rest of the conversation."""
    learns: bool = True

    def to_json(self) -> dict[str, Any]:
        earlier = [turn.abridged() for turn in self.history.turns[:-1]]
        history = replace(self.history, turns=earlier + self.history.turns[-1:])
        last = self.last and Turn(self.last.path, self.last.ok, "", request=self.last.request)
        data = _adapter().dump_python(replace(self, history=history, last=last), mode="json", fallback=str)
        turns = data["history"]["turns"]
        excess = sum(map(size, turns[:-1])) - MAX_EARLIER_CHARS
        while excess > 0:
            excess -= size(turns.pop(0))
        return {"version": VERSION, **data}

    @classmethod
    def from_json(cls, data: Any) -> "Memory":
        """An empty one, if the data is of another version or shape."""
        if not isinstance(data, dict) or data.get("version") != VERSION:
            return cls()
        try:
            return _adapter().validate_python(data)
        except ValidationError:
            return cls()


@cache
def _adapter() -> TypeAdapter[Memory]:
    return TypeAdapter(Memory)
