"""Numbers in digits and in words, by the rules of one language. A spelling with two readings has none."""

import re
from functools import cache

from text_to_num import alpha2digit

from kernel_host.routing.language import Language
from kernel_host.routing.parse.words import GLUE, Kind, Word, as_typed, typed_word

Number = int | float

DIGITS = re.compile(r"[-+#]?(?=[.,]?\d)[\d.,'’\xa0\u202f]{1,40}(?:k|(?<=[.,])[-–]|€\d\d)?", re.ASCII | re.IGNORECASE)
DEPENDS_ON_LANGUAGE = re.compile(
    r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?!\d)|\d,\d|(?<!\d)\d\d?[./-]\d\d?[./-]\d|\d\d/\d\d|\d\.\d{3},"
)
HALF = "½"
_IN_ANY_LANGUAGE = re.compile(r"(?P<whole>\d*|[1-9]\d{0,2}(?:['’]\d{3})+)[.€](?P<part>\d+)")
_SCALE = re.compile(r"10{2,}")
_MAX_RUN = 20


@cache
def _notation(language: Language) -> re.Pattern[str]:
    groups, point = re.escape(language.data["group_marks"] + "'’\xa0\u202f"), re.escape(language.data["decimal_mark"])
    return re.compile(rf"(?P<whole>[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+|\d*)(?:{point}(?P<part>\d+))?")


def readings(text: str, language: Language) -> list[Number] | None:
    """What digits can mean, or None if they are no number in this language."""
    plain, sign = text.lstrip("#+-").rstrip("kK"), -1 if text[0] == "-" else 1
    plain = re.sub("[.,][-–]$", "", plain)  # a price without cents
    found = _notation(language).fullmatch(plain) or _IN_ANY_LANGUAGE.fullmatch(plain)
    if found is None:
        return None
    whole = re.sub(r"\D", "", found["whole"])
    number = sign * (float(f"{whole}.{found['part']}") if found["part"] else int(whole))
    # Nobody pads a fraction to three places, so "1.500" may be from somebody who groups digits with dots.
    # And "1,234" is a thousand in English and in Mexico, where few amounts have three places.
    may_be_grouped = found["part"] and re.fullmatch(r"[1-9]\d{0,2}(?:\.\d\d0|,\d{3})", plain)
    numbers = [number, _whole(number * 1000)] if may_be_grouped else [number]
    return [_whole(one * 1000) for one in numbers] if text[-1] in "kK" else numbers


def in_digits(words: str, language: Language) -> str:
    """`twenty one` as `21`, and `third` as `3rd`."""
    if (pattern := language.data["numbers"].get("and_a_half")) and (found := re.fullmatch(pattern, words.lower())):
        return f"{in_digits(found[1] or '1', language)},5"
    return str(alpha2digit(words.lower(), language.code, 0)) if words.isprintable() else words


def word_classes(word: str, language: Language) -> set[str]:
    digits = str(language.data["numbers"]["scales"].get(word) or in_digits(word, language))
    if digits == word or not digits[0].isdigit() or word in language.data["numbers"]["not_alone"].split():
        return set()
    return {"numeral"} if digits.replace(",", "").isdigit() else {"ordinal"}


def join_numbers(words: list[Word], text: str, language: Language) -> None:
    """Make one word of each run that spells a number. A run is taken whole, so no part of one passes for it."""
    at = 0
    while at < len(words):
        stop, value = _run(words, at, text, language)
        if stop > at:
            first, last = words[at], words[stop - 1]
            joined = typed_word(Kind.NUMBER, as_typed(text, words[at:stop]), first.start, last.end, value)
            joined.lower = in_digits(joined.text, language) if value is None else str(value)
            words[at:stop] = [joined]
        at += 1


def join_halves(words: list[Word], text: str, language: Language) -> None:
    """Read "mezzo chilo" as 0.5 of a unit, and "deux kilos et demi" as 2.5."""
    for at in reversed([at for at, word in enumerate(words) if "half" in word.classes]):
        if at > 2 and "joiner" in words[at - 1].classes and words[at - 2].lower in language.units:
            whole = words[at - 3]
            if isinstance(amount := 1 if "one" in whole.classes else whole.value, int):
                words[at - 3] = _number(words[at - 3 : at - 2], text, amount + 0.5)
                words[at - 1].classes = words[at].classes = frozenset({"polite"})
        elif at + 1 < len(words) and words[at + 1].lower in language.units:
            start = at - (at > 0 and "one" in words[at - 1].classes)
            words[start : at + 1] = [_number(words[start : at + 1], text, 0.5)]


def _number(words: list[Word], text: str, value: Number) -> Word:
    word = typed_word(Kind.NUMBER, as_typed(text, words), words[0].start, words[-1].end, value)
    word.lower = str(value)
    return word


def _run(words: list[Word], at: int, text: str, language: Language) -> tuple[int, Number | None]:
    first, stop, value = words[at], at + 1, words[at].value
    scales = language.data["numbers"]["scales"]
    if "numeral" in first.classes:
        joiners = language.data["numbers"]["joiners"].split()
        for end in range(at + 2, min(at + _MAX_RUN, len(words)) + 1):
            last = words[end - 1]
            if last.lower in scales or (last.classes.isdisjoint(("numeral", "ordinal")) and last.lower not in joiners):
                break
            if ("numeral" in last.classes and end == stop + 1) or " " not in _spelled(words[at:end], language):
                stop = end
        if stop == at + 1 and ("one" in first.classes or ("pronoun" in first.classes and _is_pointed_at(words, at))):
            return at, None
        digits = _spelled(words[at:stop], language)
        value = next(iter(readings(digits, language) or ()), None) if DIGITS.fullmatch(digits) else None
    elif first.kind is not Kind.NUMBER or value is None:
        return at, None
    for word in words[stop : stop + 4]:
        if word.lower == HALF and value is not None:
            value += 0.5
        elif word.lower in scales and value:
            value = _whole(value * scales[word.lower])
        elif "numeral" in word.classes and _SCALE.fullmatch(scale := in_digits(word.lower, language)) and value:
            value = _whole(value * int(scale))
        elif " " in language.data["group_marks"] and _groups_digits(words[at:stop], word, text):
            value = next(iter(readings(text[first.start : word.end], language) or ()), None)
        else:
            break
        stop += 1
    return (stop, value) if stop > at + 1 or first.kind is not Kind.NUMBER else (at, None)


def _spelled(words: list[Word], language: Language) -> str:
    return in_digits(" ".join(word.text if " " not in word.text else word.lower for word in words), language)


def _is_pointed_at(words: list[Word], at: int) -> bool:
    """As in "that one", "the last one" and "one of them"."""
    before = at > 0 and not words[at - 1].classes.isdisjoint(("pointer", "article", "constraint", "vague", "asking"))
    is_last = at + 1 == len(words) or not GLUE.isdisjoint(words[at + 1].classes)
    return is_last and (before or (at + 1 < len(words) and "within_sum" in words[at + 1].classes))


def _groups_digits(before: list[Word], word: Word, text: str) -> bool:
    return re.fullmatch(r"[1-9]\d{0,2}(?:[ \xa0\u202f]\d{3})+(?:,\d+)?", text[before[0].start : word.end]) is not None


def _whole(number: float) -> Number:
    return round(number) if abs(number - round(number)) < 1e-9 else number
