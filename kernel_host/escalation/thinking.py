"""Tells a model's answer from the thinking that some models write before it, in a whole text or as it streams."""

import re

_TAGS = {"<think>": "</think>", "<thinking>": "</thinking>", "<thought>": "</thought>", "[THINK]": "[/THINK]"}
# Some chat templates write the opening tag themselves. A tag that the answer merely mentions follows a space or quote.
_LONE_END = re.compile(r"(?<![ `'\"])</think>")


def began_in_thought(text: str) -> bool:
    """Whether the text closes a thought that it never opened."""
    end = text.find("</think>")
    return end >= 0 and "<think>" not in text[:end] and _LONE_END.match(text, end) is not None


def without_thinking(text: str) -> str:
    text = (text.partition("</think>")[2] if began_in_thought(text) else text).lstrip()
    while opening := next(filter(text.startswith, _TAGS), None):
        text = text.partition(_TAGS[opening])[2].lstrip()
    return text


class Speech:
    """Holds the start of a stream back until it is known to be the answer."""

    def __init__(self, *, begins_in_thought: bool) -> None:
        self._begins_in_thought = begins_in_thought
        self._held: str | None = ""

    def add(self, text: str) -> str:
        """Take the next piece, and return what can be shown now."""
        if self._held is None:
            return text
        self._held += text
        if self._begins_in_thought and "</think>" not in self._held:
            return ""
        answer = without_thinking(self._held)
        return "" if any(tag.startswith(answer) for tag in (*_TAGS, "</think>")) else self.rest()

    def rest(self) -> str:
        held, self._held = self._held, None
        return without_thinking(held or "")
