"""Answers that need neither a tool nor a model. A rule matches a whole request, never part of one."""

import re
from collections.abc import Sequence

from kernel_host.routing.decision import Action, Cause, Decision
from kernel_host.routing.language import Language, fold, load_language
from kernel_host.routing.limits import MAX_REQUEST_CHARS

_WORD = re.compile(r"[^\s,.!?¿¡…]+")
_MAX_TALK_CHARS = 60
_MAX_TOPICS = 20


def refusal(text: str) -> Decision | None:
    if len(text) > MAX_REQUEST_CHARS:
        reply = f"That request is longer than the limit of {MAX_REQUEST_CHARS:,} characters."
        return Decision(Action.REPLY, reply, reply=reply, cause=Cause.TOO_LONG)
    if not text or text.isspace():
        return Decision(Action.REPLY, "The request is empty.", reply="Type a request.", cause=Cause.EMPTY)
    return None


def plain(text: str) -> str:
    """The words in lower case without marks, as the patterns under `talk` expect them."""
    return " ".join(_WORD.findall(fold(text.lower())))


def small_talk(text: str, topics: Sequence[str], language: Language) -> str | None:
    said = plain(text) if len(text) < _MAX_TALK_CHARS else ""
    known = dict.fromkeys((language, load_language("en")))
    rule = next(
        (name for one in known for name in ("greeting", "thanks", "help") if one.patterns[name].fullmatch(said)), None
    )
    if rule is None:
        return None
    if rule == "thanks":
        return "You're welcome."
    more = f", and {len(topics) - _MAX_TOPICS} more" if len(topics) > _MAX_TOPICS else ""
    abilities = f"Here's what I can do: {', '.join(topics[:_MAX_TOPICS])}{more}" if topics else "No tools are loaded."
    return f"Hello! {abilities}" if rule == "greeting" else abilities
