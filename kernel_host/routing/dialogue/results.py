"""Requests that calculate with the last result: "plus 9", "half of it"."""

import re
from itertools import dropwhile

from kernel_host.routing.catalogue.slot import Type
from kernel_host.routing.dialogue.history import PastCall
from kernel_host.routing.language import Language
from kernel_host.routing.parse.scan import scan
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.sums import unmistakable
from kernel_host.routing.parse.words import Kind

_NUMBER = re.compile(r"(?:≈ ?)?-?\d[\d,]{0,40}(?:\.\d{1,40})?(?:e[+-]?\d{1,3})?%?")
_LONGEST = 100


def with_result(sentence: Sentence, last: PastCall) -> str | None:
    """The request with the last result written out. None if it does not calculate with one."""
    text, start = sentence.text, sentence.opening.start
    pronoun = next((one for one in sentence.words if "pronoun" in one.classes and "plural" not in one.classes), None)
    is_step = sentence.opening.is_operator or (sums(last) and _is_step(sentence))
    if not (pronoun or is_step) or (result := _result(last, sentence.language)) is None:
        return None
    result = unmistakable(result, sentence.language)
    return f"{text[start : pronoun.start]}{result}{text[pronoun.end :]}" if pronoun else f"{result} {text[start:]}"


def sums(call: PastCall) -> list[str]:
    slots = call.entry.slots
    return [str(value) for name, value in call.values.items() if name in slots and slots[name].type is Type.EXPRESSION]


def _result(last: PastCall, language: Language) -> str | None:
    if last.result is None:  # within one request the last call has not run yet
        return next((_bracketed(expression, language) for expression in sums(last)), None)
    result = str(last.result).strip()[:_LONGEST]
    if not _NUMBER.fullmatch(result):
        return None
    return f"({result})" if result.lstrip("≈ ").startswith("-") else result


def _bracketed(expression: str, language: Language) -> str | None:
    """Without any "what is" before it. A sentence such as "add 5 and 7" cannot be part of another sum."""
    words = list(dropwhile(lambda word: word.classes & {"asking", "filler"}, scan(expression, language)))
    is_plain = all(
        word.kind in (Kind.NUMBER, Kind.SUM) or word.classes & {"arithmetic", "within_sum"} for word in words
    )
    return f"({expression[words[0].start :]})" if words and is_plain else None


def _is_step(sentence: Sentence) -> bool:
    """It has one operand too few, as "divide by 4", "take away 8" and "10% off" do."""
    kinds = [word.kind for word in sentence.words]
    words, relations = sentence.words, sentence.language.relations
    second = next((word for word in words if word.start > sentence.opening.start), words[-1])
    lacks_object = sentence.opening.kind is Kind.WORD and (
        "turning" in second.classes or relations.get(second.lower) == "by"
    )
    is_open = (
        "step" in sentence.opening.classes or lacks_object or not words[-1].classes.isdisjoint(("preposition", "no"))
    )
    return is_open and kinds.count(Kind.NUMBER) <= 1 and Kind.SUM not in kinds
