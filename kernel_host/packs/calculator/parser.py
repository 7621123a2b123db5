"""Evaluates an expression by recursive descent, with the precedence of written mathematics."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce

from kernel_host import ToolError
from kernel_host.packs.calculator import arithmetic as calc
from kernel_host.packs.calculator.arithmetic import Number
from kernel_host.packs.calculator.numbers import SCALE_MARK, is_number
from kernel_host.packs.calculator.sentences import AS_PERCENT
from kernel_host.packs.calculator.wording import tokens

MAX_NESTING = 50

ONE = Fraction(1)
CONSTANTS: dict[str, Callable[[], Number]] = {"pi": lambda: calc.PI, "e": lambda: calc.exponential(ONE)}
FUNCTIONS: dict[str, Callable[[Number], Number]] = {
    "sqrt": lambda x: calc.power(x, ONE / 2),
    "cbrt": lambda x: calc.power(x, ONE / 3),
    "abs": lambda x: -x if x < 0 else x,
    "round": calc.nearest,
    "floor": calc.floor,
    "ceil": lambda x: -calc.floor(-x),
    "factorial": calc.factorial,
    "exp": calc.exponential,
    "ln": calc.logarithm,
    "log": lambda x: calc.logarithm(x, 10 * ONE),
    "log10": lambda x: calc.logarithm(x, 10 * ONE),
    "log2": lambda x: calc.logarithm(x, 2 * ONE),
    "sin": calc.sine,
    "cos": calc.cosine,
    "tan": calc.tangent,
    "double": lambda x: calc.multiply(x, 2 * ONE),
    "triple": lambda x: calc.multiply(x, 3 * ONE),
    "halve": lambda x: calc.divide(x, 2 * ONE),
    "square": lambda x: calc.power(x, 2 * ONE),
    "cube": lambda x: calc.power(x, 3 * ONE),
    "reciprocal": lambda x: calc.divide(ONE, x),
}
OF_TWO: dict[str, Callable[[Number, Number], Number]] = {
    "round": calc.nearest,
    "log": calc.logarithm,
    "pow": calc.power,
}
OF_MANY: dict[str, Callable[..., Number]] = {
    "sum": lambda *values: reduce(calc.add, values),
    "product": lambda *values: reduce(calc.multiply, values),
    "average": calc.average,
    "mean": calc.average,
    "median": calc.median,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "gcd": lambda *values: Fraction(math.gcd(*map(calc.whole, values))),
    "lcm": lambda *values: calc.multiply(ONE, Fraction(math.lcm(*map(calc.whole, values)))),
}
NAMES = tuple(FUNCTIONS | OF_TWO | OF_MANY)
VERBS = ("double", "triple", "halve")
PRODUCTS = {"*": calc.multiply, "/": calc.divide, "//": calc.floor_divide, "mod": calc.modulo}
SCALES = [f"{SCALE_MARK}{power}" for power in (2, 3, 6, 9, 12)]
END = ""


def evaluate(expression: str) -> str:
    """The result as text. Raises `ToolError` with the cause if there is none."""
    with calc.working_precision():
        parser = _Parser(tokens(expression))
        value = parser.sum()
        unit = "%" if parser.take(AS_PERCENT) else ""
        parser.expect(END)
        value = calc.multiply(value, 100 * ONE) if unit else value
        if "≈" in expression:  # An earlier result has lost digits, so the last of the new ones mean nothing.
            return calc.show(calc.approximate(value), calc.SHOWN_DIGITS - 2) + unit
        return calc.show(value) + unit


class _Parser:
    def __init__(self, words: list[str]) -> None:
        self.words = [*words, END]
        self.at = 0
        self.depth = 0

    @property
    def next(self) -> str:
        return self.words[self.at]

    def take(self, *wanted: str) -> str | None:
        if self.next not in wanted:
            return None
        self.at += 1
        return self.words[self.at - 1]

    def expect(self, wanted: str) -> None:
        if self.take(wanted) is None:
            raise self.unexpected()

    def unexpected(self) -> ToolError:
        if self.next == END:
            return ToolError("The expression is incomplete: a number or a closing bracket is missing.")
        if is_number(self.next):
            return ToolError(f"An operator is missing before {self.next}.")
        return ToolError(
            f"Cannot calculate with {self.next!r} there. "
            f"Use numbers, + - * / ^ % ! mod, brackets, pi, e and {', '.join(NAMES)}."
        )

    def sum(self) -> Number:
        total, all_percent = self.term()
        while sign := self.take("+", "-"):
            value, percent = self.term()
            if percent and not all_percent:  # 80 + 10% is 88, as on a desk calculator
                value = calc.multiply(total, value)
            total = calc.add(total, value if sign == "+" else -value)
            all_percent &= percent
        return total

    def term(self) -> tuple[Number, bool]:
        """A product, and whether it is a percentage alone."""
        value = self.portion()
        percent = self.words[self.at - 1] == "%"
        divided = False
        while True:
            if symbol := self.take(*PRODUCTS):
                divided = symbol != "*"
            elif not self.product_is_implied():
                return value, percent
            elif divided:
                raise ToolError("A product without * after a division is ambiguous, as in 6/2(1+2). Add brackets or *.")
            value, percent = PRODUCTS[symbol or "*"](value, self.portion()), False

    def product_is_implied(self) -> bool:
        if self.next in NAMES:  # "2 sqrt(3)" is a product, where "20 square root of 81" lacks an operator
            return self.words[self.at + 1] != "of" and self.next not in VERBS
        return self.next == "(" or self.next in CONSTANTS

    def portion(self) -> Number:
        """A share of something, as in "2/3 of 90", or a reduction, as in "20% off 80" and "5 off 80"."""
        shares = []
        value = self.signed()
        while self.next in ("of", "off"):
            is_share = self.words[self.at - 1].endswith("%") or "/" in self.words[self.at - 1]
            if self.next == "of" and not (is_share or 0 < value < 1):
                raise self.unexpected()
            shares.append((self.take("of", "off"), value, is_share))
            self.take("of")
            value = self.signed()
        for word, share, is_share in reversed(shares):
            part = calc.multiply(share, value) if is_share or word == "of" else share
            value = part if word == "of" else calc.add(value, -part)
        return value

    def signed(self) -> Number:
        self.depth += 1  # every recursion passes through here
        if self.depth > MAX_NESTING:
            raise ToolError(f"The expression is nested too deeply: the limit is {MAX_NESTING} levels.")
        if sign := self.take("+", "-"):
            value = self.signed() if sign == "+" else -self.signed()
        else:
            value = self.suffixed()
            if self.take("^"):
                value = calc.power(value, self.signed())
        self.depth -= 1
        return value

    def suffixed(self) -> Number:
        value = self.atom()
        while scale := self.take(*SCALES):
            value = calc.multiply(value, ONE * 10 ** int(scale[1:]))
        if self.take("dozen"):
            return calc.multiply(value, 12 * ONE)
        if self.take("!", "factorial"):
            return calc.factorial(value)
        if self.take("%"):
            return calc.divide(value, Fraction(100))
        if self.take("degrees"):
            return calc.multiply(value, calc.PI / 180)
        return value

    def atom(self) -> Number:
        if is_number(self.next):
            self.at += 1
            return calc.literal(self.words[self.at - 1])
        if name := self.take(*CONSTANTS):
            return CONSTANTS[name]()
        if name := self.take(*NAMES):
            return _applied(name, self.arguments(name))
        self.expect("(")
        value = self.sum()
        self.expect(")")
        return value

    def arguments(self, function: str) -> list[Number]:
        self.take("of")
        if self.take("("):
            values = [self.sum()]
            while self.take(","):
                values.append(self.sum())
            self.expect(")")
            return values
        value = self.portion() if function in VERBS else self.signed()
        # A root sign covers one number by convention; "sin pi/2" has no such rule.
        if self.product_is_implied() or (self.next in PRODUCTS and function not in ("sqrt", "cbrt", *VERBS)):
            raise ToolError(f"It is ambiguous how far {function} reaches. Add brackets: {function}(...).")
        return [value]


def _applied(name: str, values: list[Number]) -> Number:
    if len(values) == 1 and name in FUNCTIONS:
        return FUNCTIONS[name](*values)
    if len(values) == 2 and name in OF_TWO:
        return OF_TWO[name](*values)
    if len(values) > 1 and name in OF_MANY:
        return OF_MANY[name](*values)
    count = "one number" if len(values) == 1 else f"{len(values)} numbers"
    raise ToolError(f"{name} cannot take {count}. Part the numbers of a list with a comma and a space: max(1, 200).")
