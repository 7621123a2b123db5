"""A sum as a calculator takes it: "1.500 geteilt durch 2,5" is `1500 / 2.5`."""

import re
from collections.abc import Sequence
from functools import cache

from kernel_host.routing.language import Language, fold
from kernel_host.routing.parse.numbers import readings
from kernel_host.routing.parse.words import Kind, Word

_MARKED_DIGITS = re.compile(r"\d+(?:[.,'’\xa0\u202f]\d+| \d{3}\b)+")
_ARGUMENTS = re.compile(r"[a-z]\([^()]{0,200}\d,\d")
"""In "max(1,5)" the comma may part two numbers."""


def in_english(typed: str, words: Sequence[Word], language: Language) -> str | None:
    """None if one of its numbers has no single reading, or the first is missing."""
    for word in words:
        if word.kind is Kind.NUMBER and not word.text[-1].isdigit() and word.value is not None:  # "zwölf"
            typed = typed.replace(word.text, str(word.value).replace(".", language.data["decimal_mark"]), 1)
    numbers = {digits: readings(digits, language) or [] for digits in _MARKED_DIGITS.findall(typed)}
    if _ARGUMENTS.search(typed) or any(len(found) != 1 for found in numbers.values()):
        return None
    phrases, signs = _phrases(language)
    plain = _MARKED_DIGITS.sub(lambda digits: str(numbers[digits[0]][0]), fold(typed))
    plain = phrases.sub(lambda phrase: signs[phrase[0].lower()], plain)
    return None if plain.startswith(("*", "/", "^")) else plain


def unmistakable(english: str, language: Language) -> str:
    """A result or a sum in English notation, written so that this language reads the same numbers: 1.234 as 1.2340."""
    if "sums" not in language.data:
        return english
    return re.sub(r"\.\d{3}\b", r"\g<0>0", re.sub(r"(?<=\d),(?=\d{3}\b)", "", english))


@cache
def _phrases(language: Language) -> tuple[re.Pattern[str], dict[str, str]]:
    signs = {phrase: sign for sign, phrases in language.data["sums"].items() for phrase in phrases.split(", ")}
    return re.compile(rf"\b(?:{'|'.join(sorted(signs, key=len, reverse=True))})\b", re.IGNORECASE | re.ASCII), signs
