"""Requests that calculate with the last result: "plus 9", "half of it"."""

import re

from kernel_host.routing.catalogue.slot import Type
from kernel_host.routing.dialogue.history import PastCall
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import Kind

_NUMBER = re.compile(r"(?:≈ ?)?-?\d[\d,]{0,40}(?:\.\d{1,40})?(?:e[+-]?\d{1,3})?%?")
_LONGEST = 100


def with_result(sentence: Sentence, last: PastCall) -> str | None:
    """The request with the last result written out. None if it does not calculate with one."""
    if (result := _result(last)) is None:
        return None
    text, start = sentence.text, sentence.opening.start
    for word in sentence.words:
        if "pronoun" in word.classes and "plural" not in word.classes:
            return f"{text[start : word.start]}{result}{text[word.end :]}"
    return f"{result} {text[start:]}" if sentence.opening.is_operator or (sums(last) and _is_step(sentence)) else None


def sums(call: PastCall) -> list[str]:
    slots = call.entry.slots
    return [value for name, value in call.values.items() if name in slots and slots[name].type is Type.EXPRESSION]


def _result(last: PastCall) -> str | None:
    """Within one request the last call has not run yet, so its expression stands for its result."""
    if last.result is None:
        return next((f"({expression})" for expression in sums(last)), None)
    result = str(last.result).strip()[:_LONGEST]
    if not _NUMBER.fullmatch(result):
        return None
    return f"({result})" if result.lstrip("≈ ").startswith("-") else result


def _is_step(sentence: Sentence) -> bool:
    """It has one operand too few, as "divide by 4" and "10% off" do."""
    kinds = [word.kind for word in sentence.words]
    is_open = "step" in sentence.opening.classes or not sentence.words[-1].classes.isdisjoint(("preposition", "no"))
    return is_open and kinds.count(Kind.NUMBER) <= 1 and Kind.SUM not in kinds
