"""Answers that need neither a tool nor a model. A rule matches a whole request, never part of one."""

import re
from collections.abc import Sequence

from kernel_host.routing.decision import Action, Cause, Decision

MAX_REQUEST_CHARS = 100_000
"""A longer request is refused."""
MAX_LOCAL_CHARS = 2_000
"""A longer request goes to the chat model, and only its start is used to pick the tools on offer."""
MAX_LOCAL_WORDS = 120

_HELLO = r"(?:hi+|hello|hey+|hiya|howdy|yo|greetings|good (?:morning|afternoon|evening|day))(?: there| again| all)?"
_RULES = re.compile(
    rf"(?P<greeting>{_HELLO})"
    r"|(?P<thanks>(?:(?:ok|okay|great|cool|nice|perfect) )?(?:(?:many )?thanks|thank you|thx|ty|cheers)"
    r"(?: a lot| so much| very much| again)?(?: that's all(?: for (?:now|today))?)?)"
    rf"|(?P<help>(?:{_HELLO} )?(?:help(?: me)?|what (?:else )?can (?:you do|i ask(?: you)?|you help(?: me)? with)"
    r"(?: for me)?|what do you do|how can you help(?: me)?|what (?:tools do you have|are your (?:tools|capabilities))))"
)
_WORD = re.compile(r"[^\s,.!?]+")


def refusal(text: str) -> Decision | None:
    if len(text) > MAX_REQUEST_CHARS:
        reply = f"That request is longer than the limit of {MAX_REQUEST_CHARS:,} characters."
        return Decision(Action.REPLY, reply, reply=reply, cause=Cause.TOO_LONG)
    if not text or text.isspace():
        return Decision(Action.REPLY, "The request is empty.", reply="Type a request.", cause=Cause.EMPTY)
    return None


def small_talk(text: str, topics: Sequence[str]) -> str | None:
    rule = _RULES.fullmatch(" ".join(_WORD.findall(text.lower().replace("’", "'")))) if len(text) < 60 else None
    if rule is None:
        return None
    if rule.lastgroup == "thanks":
        return "You're welcome."
    more = f", and {len(topics) - 20} more" if len(topics) > 20 else ""
    abilities = f"Here's what I can do: {', '.join(topics[:20])}{more}" if topics else "No tools are loaded."
    return f"Hello! {abilities}" if rule.lastgroup == "greeting" else abilities
