"""What an escalated turn teaches. Wording that means something else in another conversation teaches nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kernel_host.learning.lessons import Lesson
from kernel_host.routing.decision import Cause, Decision
from kernel_host.tools.records import Call, Status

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


def lesson_from(
    text: str, decision: Decision, calls: Sequence[Call], worked_on_result: bool, earlier: Earlier, known: Lesson | None
) -> Lesson | None:
    """What a successful escalation teaches, if anything. `known` is the lesson that this text has already.

    A turn without a call teaches nothing: small models often overlook a tool that fits, or answer from memory.
    """
    if not calls or earlier.only_asked or decision.leans_on_history:
        return None
    lesson = Lesson(text, calls[0].tool, calls[0].arguments)
    is_one_call = len(calls) == 1 and not worked_on_result and decision.cause not in _NEEDS_THE_MODEL
    # The first time showed that the call owes nothing to earlier turns. Now that turn itself is among them.
    if is_one_call and known and (known.tool, known.arguments) == (lesson.tool, lesson.arguments):
        return lesson
    said, values = text.casefold(), [value for call in calls for value in _values(call.arguments)]
    if earlier.invites_answer and _is_answer(said, values):
        return None
    if sum(call.status is Status.OK for call in calls) > 1:
        # The parts of a request for several things may each be local, and must not be taught otherwise.
        return None if decision.cause is Cause.SEVERAL else Lesson(text)
    before = earlier.text.casefold()
    is_borrowed = any(len(value) > 2 and value not in said and value in before for value in values)
    return lesson if is_one_call and not is_borrowed else None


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
