"""What a turn gives back, and what a front end can watch while it runs. Importing this loads no heavy library.

Every string here may hold a tool's or a model's text: escape it before it reaches a terminal or a page.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from kernel_host.routing.decision import Cause, Decision
from kernel_host.tools.records import ApprovalRequest, Call

START_FOLDER = "${cwd}"
"""How `tools.json` spells the folder where the user started."""


class TurnPath(StrEnum):
    RULE = "rule"
    LOCAL = "local"
    MODEL = "model"
    NONE = "none"
    """An escalation that found no chat model."""


@dataclass(slots=True)
class Turn:
    path: TurnPath
    ok: bool
    reply: str
    """After local calls, their results. After an escalation, the model's text; or why the model gave no answer."""
    calls: list[Call] = field(default_factory=list)
    ms: float = 0.0
    """The whole turn, tools included, less the time that the user took to confirm."""
    request: str = ""
    decision: Decision | None = None
    """What the router made of the request. A direct call has none."""
    later_decisions: list[Decision] = field(default_factory=list)
    """If the request asked for several local calls, the decisions for the second and those after it."""
    stopped: str | None = None
    """If one of several local calls failed or was declined: what ran and what did not. `reply` ends with it."""
    pending: ApprovalRequest | None = None
    """The call at which a conversation with `postpone` stopped. `Conversation.resume` answers it."""

    def to_json(self) -> dict[str, Any]:
        calls = [asdict(call) for call in self.calls]
        return {"path": self.path, "ok": self.ok, "reply": self.reply, "calls": calls, "ms": self.ms}


@dataclass(frozen=True, slots=True)
class TextDelta:
    """The next piece of the chat model's answer. Unless the model fails, the pieces add up to the turn's reply."""

    text: str


@dataclass(frozen=True, slots=True)
class ToolStarted:
    """A call is about to run; any confirmation is over."""

    tool: str


@dataclass(frozen=True, slots=True)
class ToolProgress:
    tool: str
    text: str


@dataclass(frozen=True, slots=True)
class ToolFinished:
    """A call ended. One that was declined or refused had no `ToolStarted`."""

    call: Call


class NoticeKind(StrEnum):
    ESCALATED = "escalated"
    """The chat model takes over; the text is the router's reason, which is meant for a developer."""
    LEARNED = "learned"
    WARNING = "warning"
    """A wait for a rate limit, a shortened request, a lesson that could not be saved."""


@dataclass(frozen=True, slots=True)
class Notice:
    """One line for the user that is not part of the reply."""

    kind: NoticeKind
    text: str
    cause: Cause | None = None
    """Why the turn escalated."""


@dataclass(frozen=True, slots=True)
class Pin:
    """A value for the `defaults` of a source in `tools.json`."""

    source: str
    argument: str
    value: Any


@dataclass(frozen=True, slots=True)
class PinOffered:
    """The user's answer for this argument was needed again. `Conversation.pin` ends the questions."""

    pin: Pin


Event = TextDelta | ToolStarted | ToolProgress | ToolFinished | Notice | PinOffered
Observer = Callable[[Event], None]
"""Called on the event loop's thread, in order."""


@dataclass(frozen=True, slots=True)
class Correction:
    """What `Conversation.wrong` did."""

    request: str
    """Pass it to `Conversation.escalate` to let the chat model try."""
    message: str
    """What was forgotten and recorded, and which writes had already run."""


@dataclass(slots=True)
class Usage:
    """Requests to chat models, and their tokens as the provider reported them."""

    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    unreported: int = 0
    """Requests for which the provider gave no count."""

    def add(self, tokens: tuple[int, int] | None) -> None:
        self.requests += 1
        if tokens is None:
            self.unreported += 1
        else:
            self.prompt_tokens += tokens[0]
            self.completion_tokens += tokens[1]


@dataclass(slots=True)
class Stats:
    turns: dict[TurnPath, int] = field(default_factory=lambda: dict.fromkeys(TurnPath, 0))
    ms: dict[TurnPath, float] = field(default_factory=lambda: dict.fromkeys(TurnPath, 0.0))
    """The total time of the turns on each path."""
    usage: Usage = field(default_factory=Usage)

    @property
    def local_share(self) -> float:
        """The share of turns, from 0 to 1, that a rule or the router answered."""
        return (self.turns[TurnPath.RULE] + self.turns[TurnPath.LOCAL]) / max(1, sum(self.turns.values()))
