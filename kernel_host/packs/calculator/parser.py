"""Evaluates an expression by recursive descent, with the precedence of written mathematics."""

from collections.abc import Callable
from fractions import Fraction

from kernel_host import ToolError
from kernel_host.packs.calculator import arithmetic as calc
from kernel_host.packs.calculator.arithmetic import Number
from kernel_host.packs.calculator.wording import is_number, tokens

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
    "log": lambda x: calc.logarithm(x, 10),
    "log10": lambda x: calc.logarithm(x, 10),
    "log2": lambda x: calc.logarithm(x, 2),
    "sin": calc.sine,
    "cos": calc.cosine,
    "tan": calc.tangent,
}
PRODUCTS = {"*": calc.multiply, "/": calc.divide, "//": calc.floor_divide, "mod": calc.modulo}
END = ""


def evaluate(expression: str) -> str:
    """The result as text. Raises `ToolError` with the cause if there is none."""
    with calc.working_precision():
        parser = _Parser(tokens(expression))
        value = parser.sum()
        parser.expect(END)
        return calc.show(value)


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
            f"Use numbers, + - * / ^ % ! mod, brackets, pi, e and {', '.join(FUNCTIONS)}."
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
        return self.next == "(" or self.next in CONSTANTS or self.next in FUNCTIONS

    def portion(self) -> Number:
        value = self.signed()
        while self.words[self.at - 1] == "%" and (word := self.take("of", "off")):
            self.take("of")
            value = calc.multiply(value if word == "of" else calc.add(ONE, -value), self.signed())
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
        if name := self.take(*FUNCTIONS):
            return FUNCTIONS[name](self.argument(name))
        self.expect("(")
        value = self.sum()
        self.expect(")")
        return value

    def argument(self, function: str) -> Number:
        self.take("of")
        if self.next == "(":
            return self.atom()
        value = self.signed()
        # A root sign covers one number by convention; "sin pi/2" has no such rule.
        if self.product_is_implied() or (self.next in PRODUCTS and function not in ("sqrt", "cbrt")):
            raise ToolError(f"It is ambiguous how far {function} reaches. Add brackets: {function}(...).")
        return value
