"""Rewrites an instruction such as "split 120 between 4 people" as a formula. Its numbers are already in digits."""

import re

from kernel_host import ToolError
from kernel_host.packs.calculator.numbers import DIGITS, FRACTION

MAX_FORMULA_CHARS = 5_000
AS_PERCENT = "→"
"""Ends a formula whose result is to be shown as a percentage."""

_LISTS = {
    "sum|total|add(?: up| together)?": "",
    "product|multiply": "product",
    "average|avg|mean": "average",
    "median": "median",
    "min|minimum|smallest": "min",
    "max|maximum|largest": "max",
    "gcd|gcf|hcf|(?:greatest|highest) common (?:divisor|factor)": "gcd",
    "lcm|(?:least|lowest) common multiple": "lcm",
}
# A and B stand for operands, and W for one that may be a whole sum. The first form that fits counts.
# A bar with spaces around it parts forms that mean the same.
_FORMS = {
    r"(?:what )?% (?:change|increase|growth) from A to B": f"(B - A) / abs(A) {AS_PERCENT}",
    r"(?:what )?% (?:decrease|drop) from A to B": f"(A - B) / abs(A) {AS_PERCENT}",
    r"(?:what )?% of B is A": f"A / B {AS_PERCENT}",
    r"(?:what )?% is A (?:out )?of B": f"A / B {AS_PERCENT}",
    r"A (?:is what|as(?: a)?|in) % (?:out )?of B": f"A / B {AS_PERCENT}",
    r"A out of B (?:is what|as(?: a)?|in) %": f"A / B {AS_PERCENT}",
    r"A is B of what(?: number)?": "A / B",
    r"(?:convert )?W (?:as(?: a)?|in|to(?: a)?) %": f"W {AS_PERCENT}",
    r"(?:convert )?W (?:as(?: a)?|in|to(?: a)?) decimal": "W",
    r"(?:round )?W (?:round(?:ed)? )?to B (?:decimals?(?: places?)?|places?|dp)": "round(W , B)",
    r"(?:round )?W (?:round(?:ed)? )?to nearest (?:whole(?: number)?|integer)": "round(W)",
    r"(?:round )?W (?:round(?:ed)? )?to nearest cent": "round(W , 2)",
    r"(?:round )?W (?:round(?:ed)? )?to nearest Bth": "round(W * B) / B",
    r"(?:round )?W (?:round(?:ed)? )?to nearest B": "round(W / B) * B",
    r"round up W | round W up | W rounded up": "ceil(W)",
    r"round down W | round W down | W rounded down": "floor(W)",
    r"W rounded": "round(W)",
    r"remainder (?:of|when|from) A (?:is )?/ B": "A mod B",
    r"log (?:to )?base B of A | log(?: of)? A (?:to )?base B": "log(A , B)",
    r"B(?:st|nd|rd|th) root(?: of)? A": "A ^ (1 / B)",
    r"difference between A and B": "abs(A - B)",
    r"difference of A and B": "A - B",
    r"add B (?:on )?to W | add B onto W | increase A by B | B more than W": "A + B",
    r"(?:subtract|deduct|take(?: away)?) B (?:away )?from W | take B off(?: of)? W | B less than W": "A - B",
    r"(?:decrease|reduce|discount|lower) A by B | W with(?: an?)? B (?:off|discount)": "A - B",
    r"W(?<=[0-9)]) (?=[0-9.]+ ?% off$)B off": "A - B",
    r"W with(?: an?)? (?=.*%)B (?:tip|tax|vat)": "A + B",
    r"multiply A (?:by|with|\*) B": "A * B",
    r"raise A \^ B": "A ^ B",
    r"(?:divide|split|share) A (?:evenly |equally )?(?:by|between|among(?:st)?) B(?: people| friends| of us)?": "A / B",
    r"(?:divide|split|share) A (?:in(?:to)? )?B (?:equal )?(?:ways|parts)": "A / B",
    r"A (?:split|shared|divided) (?:evenly |equally )?(?:between|among(?:st)?) B(?: people)? | A split B ways": "A / B",
}
_NOUN = re.compile(rf"(?<=[ (])(?:{'|'.join(_LISTS)}|difference) (?:of|between) ")
_ONE_NUMBER = re.compile(rf"(?:{FRACTION}|{DIGITS})(?: ?%)?")


def formula(text: str) -> str:
    """The text itself, if it is no instruction. Raises `ToolError` if an operand could end in two places."""
    if steps := re.fullmatch(r"(.+?),? (?:and )?then (?!.* then )(.+)", text):
        so_far = f"({formula(steps[1])})"
        # A letter holds the place of what is done, so that it is not read a second time.
        step, refers = re.subn(r"\b(?:it|that|result)\b", "(R)", steps[2], count=1)
        return formula(step if refers else f"(R) {step}").replace("(R)", so_far, 1)
    for forms, template in _FORMS.items():
        for form in forms.split(" | "):
            if match := re.fullmatch(re.sub("[ABW]", r"(?P<\g<0>>.+?)", form), text):
                return _filled(template, match)
    for names, function in _LISTS.items():
        if (match := re.fullmatch(rf"(?:{names})(?: of|:)? (?!\()(.+?)(?: together)?", text)) and (
            items := _items(match[1])
        ):
            return f"{function}({(' , ' if function else ' + ').join(map(_operand, items))})"
    if noun := _NOUN.search(text):
        return f"{text[: noun.start()]}({formula(text[noun.start() :])})"
    return text


def _filled(template: str, match: re.Match[str]) -> str:
    operands = {
        name: _operand(text, is_last=name != "W" and match.end(name) == match.end())
        for name, text in match.groupdict().items()
    }
    operands.setdefault("A", operands.get("W", ""))
    filled = re.sub("[ABW]", lambda name: operands[name[0]], template)
    if len(filled) > MAX_FORMULA_CHARS:  # Some templates hold an operand twice, so nesting them doubles the length.
        raise ToolError("The expression is nested too deeply.")
    return filled


def _operand(text: str, *, is_last: bool = False) -> str:
    """A percentage stays bare, so that adding it means a share of the other operand."""
    if _ONE_NUMBER.fullmatch(text) and text.endswith("%"):
        return text
    inner = formula(text)
    if is_last:
        _refuse_open_end(text)
    return f"({inner})"


def _refuse_open_end(operand: str) -> None:
    outside = re.sub(FRACTION, "1", operand)
    while (shorter := re.sub(r"\([^()]*\)", "1", outside)) != outside:
        outside = shorter
    if re.search(r"[0-9%] ?[-+*/]", outside):
        raise ToolError(f'It is ambiguous whether all of "{operand}" belongs together. Add brackets, or say "then".')


def _items(text: str) -> list[str]:
    """The members of a list; none if there is only one. "1,2,3" is a list, and "1,200" a number."""
    if re.fullmatch(r"[0-9.]+(?: [0-9.]+)+|[0-9.]+(?:,[0-9.]+){2,}", text) and not re.fullmatch(
        r"[0-9]{1,3}(?:,[0-9]{3})+", text
    ):
        return re.split("[ ,]", text)
    items = re.split(r",? and | ?, ", text)
    if len(items) > 1:
        _refuse_open_end(items[-1])
    return items if len(items) > 1 else []
