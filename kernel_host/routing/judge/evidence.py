"""A piece of evidence against a call, and what each kind of it means to the user."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from kernel_host.routing.decision import Cause
from kernel_host.routing.judge.constants import WEIGHTS, probability, weighed

_About = TypeVar("_About")
Piece = Callable[[_About], float]
"""How much of one kind of evidence there is; mostly from 0 to 1."""


def gathered(about: _About, pieces: Iterable[Piece[_About]]) -> dict[str, float]:
    return {piece.__name__: amount for piece in pieces if (amount := piece(about))}


@dataclass(slots=True)
class Doubt:
    """One thing that could make a call wrong: the tool, the reading, the mood, a value, or a word left over."""

    part: str
    """Which of the fitted weights apply, such as `tool` or `value`."""
    about: str
    """The words in question."""
    evidence: dict[str, float]
    risk: float = field(init=False)
    """The probability that it makes the call wrong."""

    def __post_init__(self) -> None:
        self.risk = probability(weighed(WEIGHTS[self.part], self.evidence))

    def explained(self) -> tuple[Cause, str]:
        """The cause and the sentence for its weightiest evidence."""
        weights = WEIGHTS[self.part]
        named = [name for name in self.evidence if name in _MEANINGS and weights[name] * self.evidence[name] > 1]
        return _MEANINGS[max(named, key=lambda name: weights[name] * self.evidence[name], default=self.part)]


_MEANINGS = {
    "tool": (Cause.NO_TOOL, "No tool fits the request well enough."),
    "no_lead": (Cause.TWO_TOOLS, "{tool} and {other} both fit; say more exactly what to do."),
    "counterexample": (Cause.COUNTEREXAMPLE, "The request is like “{word}”, which {tool} does not serve."),
    **dict.fromkeys(
        ("call", "votes"), (Cause.AMBIGUOUS, "It is not clear which argument “{word}” is, or where it ends; quote it.")
    ),
    "mood": (Cause.NO_PRECEDENT, "The text states something, and may be no request for {tool}."),
    "not_an_order": (Cause.NO_PRECEDENT, "The request asks or states something, and {tool} would change it."),
    "value": (Cause.NO_PRECEDENT, "{tool} has no example of a value like “{word}” in that place; quote it."),
    "unbounded": (Cause.UNUSED_VALUE, "No word says whether “{word}” is a lower or an upper limit."),
    "relation_clashes": (
        Cause.UNUSED_VALUE,
        "The word before “{word}” gives it a meaning that {tool} has no argument for.",
    ),
    "goes_on": (Cause.SEVERAL, "“{word}” may hold a further request; quote it if it is all one text."),
    **dict.fromkeys(
        ("word", "topic"), (Cause.UNKNOWN_WORD, "“{word}” is neither a value nor known wording for {tool}.")
    ),
    "unused_value": (Cause.UNUSED_VALUE, "“{word}” fits no argument of {tool}."),
    "other_action": (Cause.UNKNOWN_WORD, "“{word}” asks for something that {tool} does not do."),
    "points_at_argument": (Cause.UNKNOWN_WORD, "“{word}” points at an argument of {tool}, but gives it no value."),
    "turns_verb": (Cause.UNKNOWN_WORD, "“{word}” may ask for the opposite of what {tool} does."),
    "person": (Cause.UNKNOWN_WORD, "“{word}” means you, and {tool} would not be told who that is."),
    "points_back": (Cause.EARLIER_TURN, "“{word}” refers to an earlier turn."),
    "follow_up": (Cause.EARLIER_TURN, "It is not clear what the request changes in the last call."),
    "joins_requests": (Cause.SEVERAL, "“{word}” may join several requests."),
}
