"""What an escalated turn teaches. Wording that means something else in another conversation teaches nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kernel_host.learning.lessons import Lesson
from kernel_host.routing.decision import Cause, Decision
from kernel_host.tools.records import Call, Status

NEAR_A_TOOL = 0.4
MIN_OWN_WORDS = 2

# With these, the model did more than make the call: it weighed a condition, or worked on the result.
_NEEDS_THE_MODEL = {Cause.CONDITION, Cause.JUDGEMENT, Cause.SEVERAL, Cause.EARLIER_TURN}
_RESPONSE = re.compile(
    r"\W*(?:y|yes|yeah|yep|yup|sure|ok|okay|fine|alright|correct|exactly|confirm(?:ed)?|sounds|no|nope|sorry|actually"
    r"|i meant?|it'?s|it is|please do|do so|go (?:ahead|on|for)|carry on|keep going|proceed|continue|retry|both)\b"
)
_FILLERS = {"the", "a", "an", "my", "our", "for", "in", "on", "of", "to", "at", "please", "thanks", "one"}


@dataclass(frozen=True)
class Earlier:
    """The conversation before a turn."""

    text: str = ""
    """All that the chat model is shown of it."""
    invites_answer: bool = False
    """The last turn ended in words to the user, not in a local call's result."""
    only_asked: bool = False
    """The last turn did nothing but ask the user something."""


def lesson_from(text: str, decision: Decision, calls: Sequence[Call], reply: str, earlier: Earlier) -> Lesson | None:
    """What a successful escalation teaches, if anything."""
    from kernel_host.routing.wording import leans_on_earlier_turn

    said, values = text.casefold(), [value for call in calls for value in _values(call.arguments)]
    if earlier.only_asked or (earlier.invites_answer and _is_answer(said, values)) or leans_on_earlier_turn(text):
        return None
    if sum(call.status is Status.OK for call in calls) > 1:
        return Lesson(text)
    if not calls:
        # A question back settles nothing, and talk that is far from every tool need not be kept on disk.
        is_near = any(neighbour.similarity >= NEAR_A_TOOL for neighbour in decision.neighbours)
        return Lesson(text) if is_near and not asks(reply) else None
    if len(calls) > 1 or decision.cause in _NEEDS_THE_MODEL:
        return None
    before = earlier.text.casefold()
    if any(len(value) > 2 and value not in said and value in before for value in values):
        return None
    return Lesson(text, calls[0].tool, calls[0].arguments)


def asks(reply: str) -> bool:
    """Whether the last paragraph of a reply holds a question."""
    return re.search(r"[?\uff1f](?!\w)", reply.strip().rpartition("\n\n")[2]) is not None


def _is_answer(said: str, values: list[str]) -> bool:
    """Whether the text is a yes, a correction or hardly more than the call's values."""
    own = set(re.findall(r"\w+", said)) - set(re.findall(r"\w+", " ".join(values))) - _FILLERS
    return len(own) < MIN_OWN_WORDS or _RESPONSE.match(said) is not None


def _values(data: Any) -> Iterator[str]:
    if isinstance(data, dict | list):
        for member in data.values() if isinstance(data, dict) else data:
            yield from _values(member)
    elif data is not None and not isinstance(data, bool):
        yield str(data).casefold()
