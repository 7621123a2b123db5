"""What the router answers, and the evidence for it."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any


class Action(StrEnum):
    RUN = "run"
    CONFIRM = "confirm"
    ASK = "ask"
    ESCALATE = "escalate"
    REPLY = "reply"


class Tier(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class Cause(StrEnum):
    """Why no local call was made. `eval` groups escalations by it."""

    EMPTY = "empty request"
    TOO_LONG = "too long"
    NO_TOOL = "no tool fits"
    TWO_TOOLS = "two tools fit"
    COUNTEREXAMPLE = "counterexample is nearer"
    NEGATION = "negation"
    CONDITION = "condition"
    ABOUT_TOOL = "question about a tool"
    SEVERAL = "several requests"
    EARLIER_TURN = "refers to an earlier turn"
    JUDGEMENT = "needs judgement"
    UNKNOWN_WORD = "unexplained word"
    UNUSED_VALUE = "value without an argument"
    AMBIGUOUS = "ambiguous value"
    NO_PRECEDENT = "no precedent"
    SCHEMA = "schema rejects the call"


@dataclass(slots=True)
class Neighbour:
    text: str
    tool: str
    similarity: float


@dataclass(slots=True)
class Call:
    tool: str
    arguments: dict[str, Any]
    missing: list[str]


@dataclass(slots=True)
class Decision:
    action: Action
    reason: str
    tool: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    candidates: list[tuple[str, float]] = field(default_factory=list)
    confidence: float = 0.0
    tier: Tier = Tier.LOW
    offered: list[str] = field(default_factory=list)
    reply: str | None = None
    """A rule's answer, or the question to put to the user when the action is `ask`."""
    choices: list[str] = field(default_factory=list)
    """Twin tools of which the user has to name one; the action is then `ask`."""
    exact: bool = False
    """The wording, values aside, equals an example's."""
    cause: Cause | None = None
    stop: str | None = None
    """The name of the stop that ruled a local call out, if one did."""
    stopped_by: str | None = None
    """The word that stopped a local call."""
    margin: float = 0.0
    neighbours: list[Neighbour] = field(default_factory=list)
    filled_from: dict[str, str] = field(default_factory=dict)
    """For each argument, the words that filled it, or where else its value came from."""
    certainty: float = 0.0
    """The probability that `best` is right, arguments included."""
    best: Call | None = None
    """The router's best whole call, whatever the action."""
    leans_on_history: bool = False
    """The text may mean something else in another conversation."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)
