"""Turns a typed expression into numbers, symbols and function names. What could mean two things is refused."""

import re

from text_to_num import alpha2digit

from kernel_host import ToolError

MAX_EXPRESSION_CHARS = 500

SYMBOLS = str.maketrans(
    {"×": "*", "·": "*", "⋅": "*", "÷": "/", "−": "-", "–": "-", "[": "(", "]": ")", "’": "'"}
    | {"√": " sqrt ", "∛": " cbrt ", "π": " pi ", "°": " degrees "}
)
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
CURRENCIES = "$€£¥"
SENTENCES = {
    r"(?:add|sum of) (.+?) (?:and|to) (.+)": r"(\1) + (\2)",
    r"subtract (.+?) from (.+)": r"(\2) - (\1)",
    r"(?:multiply|product of) (.+?) (?:by|and|with) (.+)": r"(\1) * (\2)",
    r"divide (.+?) by (.+)": r"(\1) / (\2)",
}
PHRASES = {
    r"(?:raised )?to (?:the )?([0-9]+)(?:st|nd|rd|th)(?: power)?": r"^ \1",
    r"(?:raised )?to (?:the )?power(?: of)?|raised to": "^",
    "square ?root": "sqrt",
    "cube root": "cbrt",
    "natural log(?:arithm)?": "ln",
    "absolute value": "abs",
    "squared": "^ 2",
    "cubed": "^ 3",
    "plus": "+",
    "minus|negative": "-",
    "times|multiplied by|x": "*",
    "divided by|over": "/",
    "per ?cent": "%",
    "modulo": "mod",
    "half of": "50 % of",
    "degree|deg": "degrees",
    "the": "",
}
SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
TOKEN = re.compile(r"(?:[0-9]|\.[0-9])(?:[0-9]|[.,'_][0-9])*(?:e[+-]?[0-9]+)?|log(?:10|2)(?=\()|[a-z]+|\*\*|//|\S")
NUMBER = re.compile(r"(?:0|[1-9][0-9]*|[1-9][0-9]{0,2}([,'_])[0-9]{3}(?:\1[0-9]{3})*)?(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?")


def is_number(token: str) -> bool:
    return bool(re.match(r"\.?[0-9]", token))


def tokens(expression: str) -> list[str]:
    if len(expression) > MAX_EXPRESSION_CHARS:
        raise ToolError(f"The expression is too long: the limit is {MAX_EXPRESSION_CHARS} characters.")
    text = " ".join(expression.lower().translate(SYMBOLS).split()).strip("=? ").removesuffix(".")
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda raised: f"^({raised[0].translate(SUPERSCRIPTS)})", text)
    _refuse_ambiguity(text)
    text = re.sub(rf"[{CURRENCIES}]", "", text)
    text = re.sub(rf"(?<=[0-9]) ({'|'.join(SCALES)})\b", lambda scale: f"e{SCALES[scale[1]]}", text)
    text = alpha2digit(text, "en", threshold=0)
    text = re.sub(r"%(?= ?(?:[0-9(]|\.[0-9]))", " mod ", text)
    for phrase, symbol in PHRASES.items():
        text = re.sub(rf"(?<![a-z])(?:{phrase})(?![a-z])", symbol, text)
    for sentence, formula in SENTENCES.items():
        if match := re.fullmatch(sentence, text.strip()):
            text = match.expand(formula)
    return [_plain(token) if is_number(token) else token.replace("**", "^") for token in TOKEN.findall(text)]


def _refuse_ambiguity(text: str) -> None:
    if sum(sign in text for sign in CURRENCIES) > 1:
        raise ToolError("The amounts are in different currencies, and the calculator has no exchange rates.")
    if re.search(r"(?<![0-9.,])0x[0-9a-f]", text):
        raise ToolError("0x could start a hexadecimal number or a product. Use decimal numbers, and * to multiply.")
    if re.search(r"[0-9]% [0-9(]| % ?-[0-9(]", text):
        raise ToolError('That % could be a percentage or a remainder. Write "15% of 80" or "15 mod 4".')


def _plain(number: str) -> str:
    if not NUMBER.fullmatch(number):
        raise ToolError(
            f"The number {number} is ambiguous. Use a point for decimals, commas only between thousands, "
            "and no leading zero: 1,234.5."
        )
    return re.sub("[,'_]", "", number)
