from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host import ToolError
from kernel_host.packs.calculator.parser import evaluate

RESULTS = {
    "15 * 23": "345", "0.1 + 0.2": "0.3", "1/3*3": "1", "1/3": "≈ 0.333333333333333", "15% of 80": "12",
    "20 percent off $80": "64", "80 + 10%": "88", "10% + 5%": "0.15", "10 % 3": "1", "1,234.5 * 2": "2469",
    "2 to the power of 8": "256", "two to the eighth power": "256", "the square root of 144": "12",
    "twelve times seven": "84", "1.5 million / 3": "500000", "subtract 3 from 10": "7", "-2^2": "-4",
    "2^3^2": "512", "2**64": "18446744073709551616", "5²": "25", "14x6": "84", "2(3+4)": "14", "5!": "120",
    "cbrt(-27)": "-3", "sqrt(2)": "≈ 1.4142135623731", "sqrt(2)^2 - 2": "≈ 0", "floor(sqrt(2)^2)": "2",
    "sin 30 degrees": "≈ 0.5", "sin(pi)": "≈ 0", "log(1000)": "3", "1.0001^10000": "≈ 2.71814592682522",
}  # fmt: skip
REFUSALS = {
    "9**9**9": "too large", "9^9^9^9": "too large", "100000!": "too large", "1e999999999": "out of range",
    "exp(1e900)": "too large", "0.1^999999": "close to zero", "1e999*1e999": "too large", "sin(1e99)": "too large",
    "(" * 60 + "1": "nested", "1+" * 300: "too long", "1,5 + 1": "ambiguous", "1.234,5": "ambiguous",
    "6/2(1+2)": "ambiguous", "sin pi/2": "ambiguous", "2027-01-05": "ambiguous", "0x10": "hexadecimal",
    "1 200": "operator is missing", "$5 + €3": "currencies", "1/0": "zero", "sqrt(-1)": "not a real",
    "tan(90°)": "undefined", "": "incomplete", "open('x')": "Cannot calculate",
}  # fmt: skip


@pytest.mark.parametrize(("expression", "result"), RESULTS.items())
def test_an_expression_as_typed_gives_its_result(expression, result):
    assert evaluate(expression) == result


@pytest.mark.parametrize(("expression", "cause"), REFUSALS.items())
def test_what_is_huge_ambiguous_or_undefined_is_refused_with_the_cause(expression, cause):
    with pytest.raises(ToolError, match=cause):
        evaluate(expression)


@settings(derandomize=True, deadline=None)
@given(*[st.decimals(-(10**9), 10**9, places=4)] * 3)
def test_decimal_arithmetic_is_exact(a, b, c):
    assert Fraction(evaluate(f"{a:,f} - {b:f} * {c:f}")) == Fraction(a) - Fraction(b) * Fraction(c)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from([*"()+-*/^%!029e.", "pi", "1e999", "1e-999", "sqrt", "log", "tan", "mod"]), max_size=7))
def test_any_input_ends_in_a_number_or_a_tool_error(words):
    with suppress(ToolError):
        assert evaluate(" ".join(words))[-1].isdigit()
