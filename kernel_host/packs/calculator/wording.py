"""Turns a typed expression into numbers, symbols and function names. What could mean two things is refused."""

import re

from kernel_host import ToolError
from kernel_host.packs.calculator.numbers import DIGITS, FRACTION, SCALE_MARK, in_digits, is_number, plain
from kernel_host.packs.calculator.sentences import formula

MAX_EXPRESSION_CHARS = 500

SYMBOLS = str.maketrans(
    {"×": "*", "·": "*", "⋅": "*", "÷": " / ", "−": "-", "–": "-", "[": "(", "]": ")", "’": "'", "⁄": "/", "≈": ""}
    | {"∛": " cbrt ", "π": " pi ", "°": " degrees "}
)
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
FRAME = re.compile(
    r"^(?:(?:please|now|and|then|what(?:'?s| is| does)|how much is|calculate|compute|evaluate|work out|find)\b[:, ]*)+"
    r"|(?:[ ,]*(?:\b(?:please|equals?(?: what)?|is what|is)\b|[=?.]))+$"
)
# A power in words takes the whole fraction or negative number before it, where ^ takes only its last number.
PHRASES = {
    r"(?:raised )?to (?:the )?([0-9]+)(?:st|nd|rd|th)(?: power)?": r" ^ \1",
    r"(?:raised )?to (?:the )?([0-9/]+) power": r" ^ \1",
    r"(?:raised )?to (?:the )?power(?: of)?|raised to": " ^ ",
    "square ?root": "sqrt",
    "cubed? root": "cbrt",
    "natural log(?:arithm)?": "ln",
    "logarithm": "log",
    "sine": "sin",
    "cosine": "cos",
    "tangent": "tan",
    "absolute value": "abs",
    "squared": " ^ 2",
    "cubed": " ^ 3",
    "doubled": " * 2",
    "tripled": " * 3",
    "halved": " / 2",
    "twice": "double",
    "plus|increased by": " + ",
    "minus|negative|(?:decreased|reduced|discounted) by|less(?! than)": " - ",
    "times|multiplied (?:by|with)|x": " * ",
    "divided by|over": " / ",
    "per ?cent(?:age)?|pct": "%",
    "modulo": "mod",
    "degree|deg": "degrees",
    "the|an?(?= [0-9.]+ ?%)": "",
}
# Orders that go on from a number, as in "80 divide by 4".
NEXT_STEPS = {
    "add|increase by": "+",
    "subtract|take away|take off|decrease by|reduce by": "-",
    "multiply by": "*",
    "divide by": "/",
}
TOKEN = re.compile(rf"{SCALE_MARK}[0-9]+|{FRACTION}|{DIGITS}|log(?:10|2)(?=\()|[a-z]+|//|\S")


def tokens(expression: str) -> list[str]:
    if len(expression) > MAX_EXPRESSION_CHARS:
        raise ToolError(f"The expression is too long: the limit is {MAX_EXPRESSION_CHARS} characters.")
    text = FRAME.sub("", _tidy(expression.lower().translate(SYMBOLS).replace("**", "^")))
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda raised: f"^({raised[0].translate(SUPERSCRIPTS)})", text)
    text = re.sub(r"√ ?([0-9.]+)(?=/)", r"√(\1)", text).replace("√", " sqrt ")  # √3/2 is half of √3
    if re.fullmatch("[0-9]+ ?%?", text):
        raise ToolError(f'There is nothing to calculate in "{text}". Say what to do with it.')
    text = in_digits(text)
    _refuse_ambiguity(text)
    text = re.sub(r"%(?= ?(?:[0-9(]|\.[0-9]))", " mod ", text)
    for phrase, symbol in PHRASES.items():
        text = _tidy(re.sub(rf"(?<![a-z])(?:{phrase})(?![a-z])", symbol, text))
    text = re.sub(r"% (?:tip|tax|vat|commission) (?:on|of|for)\b", "% of", text)
    text = re.sub(r"% discount (?:on|off|from)\b", "% off", text)
    text = formula(text)
    for order, sign in NEXT_STEPS.items():
        text = re.sub(rf"(?<=[0-9)%]) (?:{order}) ", f" {sign} ", text)
    text = re.sub(r"% (?:tip|tax|vat|discount)\b", "%", text)
    return [plain(token) if is_number(token) else token for token in TOKEN.findall(text)]


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _refuse_ambiguity(text: str) -> None:
    if re.match(rf"(?:\+|plus\b)|(?:minus |- ){DIGITS}(?: ?%| percent)?$", text):
        raise ToolError(f'"{text}" goes on from another number. Put that number before it.')
    if re.search(r"[0-9]% [0-9(]| % ?-[0-9(]", text):
        raise ToolError('That % could be a percentage or a remainder. Write "15% of 80" or "15 mod 4".')
    if re.search(rf"{FRACTION} \^|\^ {FRACTION}", text):
        raise ToolError("It is ambiguous whether ^ takes the whole fraction. Add brackets: (3/4)^2 or 8^(1/3).")
    if re.match(rf"(?:-|minus |negative ) ?{DIGITS} (?:squared|to the|raised)", text):
        raise ToolError("It is ambiguous whether the power includes the minus sign. Write (-5)^2 or -(5^2).")
