"""Numbers as people write them: "two thirds", "1½", "1.5k", "$80". Each comes out in digits."""

import re
import unicodedata

from text_to_num import alpha2digit

from kernel_host import ToolError

SCALE_MARK = "§"
"""Stands before the power of ten that multiplies the number before it."""
DIGITS = r"(?:[0-9]|\.[0-9])(?:[0-9]|[.,'_][0-9])*(?:e[+-]?[0-9]+)?"
# "3/4" is one number, unless it is part of a tight chain such as 8/4/2, 2^1/2 or 1/2pi, which follows precedence.
FRACTION = r"(?<![0-9.,'_/^])(?:[0-9]+ )?[0-9]+(?:\.[0-9]+)?/[0-9]+(?![0-9/^!%a-wyz]| ?\(|[.,'_][0-9])"

_NUMBER = re.compile(r"(?:0|[1-9][0-9]*|[1-9][0-9]{0,2}([,'_])[0-9]{3}(?:\1[0-9]{3})*)?(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?")
_CURRENCIES = (
    r"\$|\b(?:dollars?|bucks|usd)\b",
    r"€|\b(?:euros?|eur)\b",
    r"£|\b(?:pounds?|gbp)\b",
    r"¥|\byen\b",
    r"\b(?:francs?|chf)\b",
)
_SCALES = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "mn": 6, "billion": 9, "bn": 9, "trillion": 12}
_PARTS = {
    "half": 2, "halve": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "seventh": 7, "eighth": 8,
    "ninth": 9, "tenth": 10, "twelfth": 12, "sixteenth": 16, "hundredth": 100, "thousandth": 1000,
}  # fmt: skip
_PART = "|".join(_PARTS)
_NO_SUMS = {
    "a phone number or an id": r"(?:\+?[0-9]{1,3}[- ])?(?:\([0-9]{3}\) ?|[0-9]{3}-)[0-9]{2,3}-[0-9]{4}",
    "a date": r"[12][0-9]{3}([-/])[01]?[0-9]\1[0-3]?[0-9]|[0-3]?[0-9]([-/])[0-3]?[0-9]\2[12][0-9]{3}",
}


def is_number(token: str) -> bool:
    return bool(re.match(r"\.?[0-9]", token))


def in_digits(text: str) -> str:
    for what, shape in _NO_SUMS.items():
        if re.search(rf"(?<![0-9.(+*/^-])(?:{shape})(?![0-9.])", text):
            raise ToolError(f"That is ambiguous: it looks like {what}. To calculate, put spaces around the signs.")
    if re.search(r"(?<![0-9.,])0x[0-9a-f]", text):
        raise ToolError("0x could start a hexadecimal number or a product. Use decimal numbers, and * to multiply.")
    text = re.sub(r"[¼-¾⅐-⅞]", lambda sign: " " + unicodedata.normalize("NFKC", sign[0]).replace("⁄", "/"), text)
    text = " ".join(_without_currency(text).split())
    text = re.sub(r"\b(?:half|quarter) (?=an? |the )", r"\g<0>of ", text)
    text = re.sub(r"\ban? (?=hundred\b|thousand\b|[mb]illion|trillion|dozen)", "one ", text)
    # In 500/2k the scale belongs to the divisor. Only a common fraction, as in 3/4 million, is scaled as a whole.
    text = re.sub(rf"(?:(\b[1-3]/[2-4] )|/(?=[0-9.]+ ?(?:{'|'.join(_SCALES)})\b))", lambda cut: cut[1] or " / ", text)
    text = _with_fractions(text)
    text = re.sub(rf"(?<=[0-9]) ?({'|'.join(_SCALES)})\b", lambda scale: f" {SCALE_MARK}{_SCALES[scale[1]]}", text)
    return re.sub(r" ⁄", "/", alpha2digit(text, "en", threshold=0))


def plain(number: str) -> str:
    """A number's token without its separators."""
    if not all(map(_NUMBER.fullmatch, re.split("[ /]", number))):
        raise ToolError(
            f"The number {number} is ambiguous. Use a point for decimals, commas only between thousands, "
            "and no leading zero: 1,234.5."
        )
    return re.sub("[,'_]", "", number)


def _without_currency(text: str) -> str:
    if sum(re.search(currency, text) is not None for currency in _CURRENCIES) > 1:
        raise ToolError("The amounts are in different currencies, and the calculator has no exchange rates.")
    text = re.sub(rf"([$€£¥]{DIGITS})m\b", r"\1 million", text)  # Without a currency, "m" may be metres.
    return re.sub("|".join(_CURRENCIES), "", text)


def _with_fractions(text: str) -> str:
    """A numerator may still be in words, so a slash of its own keeps the denominator apart until that is read."""
    change = r"(?:(?:in|de)crease|reduce|discount|lower)"
    by = rf"[0-9] ?(?:plus|minus|less|[+-])|{change}(?:e?d| .*[0-9]\)?) by"
    if re.search(rf"^[^/]*(?:{by}) (?:an? |(?:one|two|three) )?(?:{_PART})s?$", text):
        raise ToolError(
            'That fraction is ambiguous. Write "80 - 1/4" for the number, or "a quarter off 80" for a share.'
        )
    text = re.sub(rf" and an? ({_PART})\b(?! of)", lambda part: f" ⁺1/{_PARTS[part[1]]}", text)
    text = re.sub(rf"(?<!ty[ -])\b(?:an?|one|1)[ -]({_PART})\b", lambda part: f"1/{_PARTS[part[1]]}", text)
    text = re.sub(rf"[ -]({_PART})s\b", lambda part: f" ⁄{_PARTS[part[1]]}", text)
    text = re.sub(r"\bhalf (?=[0-9])", "half of ", text)
    return re.sub(r"\b(half|quarter)\b", lambda part: f"1/{_PARTS[part[1]]}", text).replace("⁺", "")
