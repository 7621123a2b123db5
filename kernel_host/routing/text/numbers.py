"""Numbers in digits and in words. A spelling with two readings has none."""

import re

from text_to_num import alpha2digit

Number = int | float

SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
NUMBER_WORDS = frozenset(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety""".split()
) | frozenset(SCALES)

DIGITS = re.compile(r"[-+#]?(?:\d{1,30}(?:,\d{3}){0,9}(?:\.\d{1,30})?|\.\d{1,30})k?", re.ASCII | re.IGNORECASE)

_WORD = "(?:{})\\b".format("|".join(sorted(NUMBER_WORDS, key=len, reverse=True)))
_SCALE = "(?:{})\\b".format("|".join(SCALES))
# A whole run is taken at once, so that no part of a longer number is ever read as the number.
IN_WORDS = (
    rf"(?:(?:half\ )?a\ {_SCALE}|\d{{1,9}}(?:\.\d{{1,9}})?(?:\ {_SCALE}|(?=\ and\ a\ half\b))|{_WORD})"
    rf"(?:(?:[\ -]|\ point\ |(?:(?<=hundred)|(?<=thousand)|(?<=million))\ and\ ){_WORD}){{0,20}}"
    r"(?:\ and\ a\ (?:half|quarter)\b)?(?![\w/@-]|\.\w)"
)


def read_digits(text: str) -> Number | None:
    plain = text.lstrip("#+").replace(",", "")
    if plain[-1] in "kK":
        return _whole(float(plain[:-1]) * 1000)
    return float(plain) if "." in plain else int(plain)


def read_words(text: str) -> Number | None:
    words = text.lower().replace("-", " ")
    for fraction, part in ((" and a half", 0.5), (" and a quarter", 0.25)):
        if words.endswith(fraction):
            whole = read_words(words.removesuffix(fraction))
            return None if whole is None or any(scale in words for scale in SCALES) else whole + part
    if words.startswith("half "):
        whole = read_words(words.removeprefix("half "))
        return None if whole is None else _whole(whole / 2)
    words = re.sub(r"^a ", "one ", words)
    count, _, scale = words.rpartition(" ")
    if scale == "dozen" or (scale in SCALES and count[:1].isdigit()):
        factor = read_words(count or "one")
        return None if factor is None else _whole(factor * SCALES[scale])
    digits = alpha2digit(words, "en", 0)
    return read_digits(digits) if DIGITS.fullmatch(digits) else None


def _whole(number: float) -> Number:
    return round(number) if abs(number - round(number)) < 1e-9 else number
