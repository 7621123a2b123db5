from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host import ToolError
from kernel_host.packs.calculator import calculate
from kernel_host.packs.calculator.parser import evaluate
from kernel_host.plugin import HINTS_ATTRIBUTE

RESULTS = {
    "15 * 23": "345", "0.1 + 0.2": "0.3", "1/3*3": "1", "1/3": "≈ 0.333333333333333", "15% of 80": "12",
    "20 percent off $80": "64", "80 + 10%": "88", "10% + 5%": "0.15", "10 % 3": "1", "1,234.5 * 2": "2469",
    "2 to the power of 8": "256", "two to the eighth power": "256", "the square root of 144": "12",
    "twelve times seven": "84", "1.5 million / 3": "500000", "subtract 3 from 10": "7", "-2^2": "-4",
    "2^3^2": "512", "2**64": "18446744073709551616", "5²": "25", "14x6": "84", "2(3+4)": "14", "5!": "120",
    "cbrt(-27)": "-3", "sqrt(2)": "≈ 1.4142135623731", "sqrt(2)^2 - 2": "≈ 0", "floor(sqrt(2)^2)": "2",
    "sin 30 degrees": "≈ 0.5", "sin(pi)": "≈ 0", "log(1000)": "3", "1.0001^10000": "≈ 2.71814592682522",
}  # fmt: skip
FRACTIONS = {
    "5/8 divided by 1/4": "2.5", "6 ÷ 3/4": "8", "3/4 / 1/2": "1.5", "1/5 over 2/5": "0.5", "8/4/2": "1",
    "square root of 4/25": "0.4", "√9/4": "0.75", "sqrt(9)/4": "0.75", "1/2 cubed": "0.125", "3/4^2": "0.1875",
    "16 to the power of 3/4": "8", "2^2/4": "1", "2 1/2 * 4": "10", "-1 1/2 + 2": "0.5", "1½ + ¾": "2.25",
    "3/5 of 40": "24", "a fifth of 40": "8", "three quarters of 20": "15", "half of 10 plus 2": "7",
    "two and a half times 4": "10", "half a million": "500000", "one and a half million": "1500000",
    "20% of half of 80": "8", "a quarter off 80": "60", "1/2x4": "2", "twenty two sevenths * 7": "22",
    "1,000/8": "125", "8/1,000": "0.008", "10 - 1/2": "9.5", "1/2 plus a quarter": "0.75", "1/2.5": "0.4",
    "500/2k": "0.25", "3/4 million": "750000", "50/10%": "500", "sum of 50 and 10%": "55",
}  # fmt: skip
SENTENCES = {
    "add 4 and 9": "13", "add up 1, 2, and 4": "7", "add 10% to 70": "77", "subtract 10% from 70": "63",
    "take 3 away from 11": "8", "take 10% off 70": "63", "70 increased by 10%": "77", "reduce 70 by 10%": "63",
    "4 less than 9": "5", "10% more than 70": "77", "sum of 1,2,3": "6", "the total of 1,000, 2,000 and 5": "3005",
    "twice the sum of 3 and 4": "14", "difference between 7 and 30": "23", "mean of 2 4 9": "5", "triple 7": "21",
    "median of 9, 1, 4 and 2": "3", "max(3, 12) - min(4, 5)": "8", "gcd of 12 and 18": "6", "square of 12": "144",
    "split $90 between 4 people": "22.5", "split 90 three ways": "30", "round 2.675 to two decimal places": "2.68",
    "round 1,250 to the nearest hundred": "1300", "round 2.46 to the nearest tenth": "2.5", "round 2.1 up": "3",
    "what percent of 40 is 5": "12.5%", "9 out of 12 as a percentage": "75%", "percent change from 50 to 40": "-20%",
    "6 is 25% of what": "24", "3/8 as a decimal": "0.375", "15% tip on $80": "12", "80 plus 15% tip": "92",
    "$80 with a 25% discount": "60", "$5 off $80": "75", "20% of 45 dollars": "9", "2.5k * 4": "10000",
    "$3m / 2k": "1500", "2 dozen * 3": "72", "remainder when 17 is divided by 5": "2", "log base 3 of 81": "4",
    "fourth root of 81": "3", "what is 6 * 7 equal?": "42", "add 2 and 3, then multiply by 4, then double it": "40",
    "round(2.345, 2)": "2.35", "multiply 2, 3 and 4": "24", "raise 2 to the power of 5": "32", "5! + 1": "121",
}  # fmt: skip
FOLLOW_UPS = {
    "80 plus 9": "89", "80 +15%": "92", "80 add 10%": "88", "80 divide by 4": "20", "80 take away 5": "75",
    "80 doubled": "160", "half of 80": "40", "-140 minus 10": "-150", "(-5) squared": "25", "double (-5)": "-10",
    "≈ 0.333333333333333 times 3": "≈ 1", "≈ 1.4142135623731 rounded to 2 decimals": "≈ 1.41", "1e+30 / 1e28": "100",
    "80 divided by 1/2": "160", "80 split 4 ways": "20", "80 10% off": "72", "80 round to the nearest 25": "75",
}  # fmt: skip
RESULTS |= FRACTIONS | SENTENCES | FOLLOW_UPS
REFUSALS = {
    "8 ^ 1/3": "ambiguous", "-5 squared": "ambiguous", "80 minus a third": "ambiguous", "212-555-1234": "phone",
    "(212) 555-1234": "phone", "12/25/2027": "date", "multiply 3 by 4 plus 2": "ambiguous", "3 of 5": "Cannot calc",
    "sum of 100,200,300": "cannot take", "5 dollars + 3 euros": "currencies", "3m * 2": "Cannot calc",
    "2 3/2": "operator is missing", "4 and 9": "Cannot calc", "sum of 3 and 4 times 2": "ambiguous",
    "reduce 80 by a quarter": "ambiguous", "increase 60 by half": "ambiguous", "90 reduced by two thirds": "ambiguous",
    "minus 15": "goes on", "+ 10": "goes on", "6/2 (1+2)": "ambiguous",
    "20 square root of 81": "Cannot calc", "20 double 4": "Cannot calc", "10%": "nothing to", "45": "nothing to",
    "gcd(1.5, 3)": "whole number", "log(8, 1)": "base", "round(1, 1e9)": "too large",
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


WORDS = "add sum of and to from by then it round nearest half thirds % off split 0 7 1/2 1,000 k § → ( ) , max root th"


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=8))
def test_any_sentence_ends_in_a_number_or_a_tool_error(words):
    with suppress(ToolError):
        assert evaluate(" ".join(words)).rstrip("%")[-1].isdigit()


@pytest.mark.parametrize(
    "step", ["1 then ", "it it then ", "add 1 to ", "1 less than ", "sum of 1, ", ". ", "1 with ", "1 to nearest "]
)
def test_a_long_chain_of_sentences_ends(step):
    with suppress(ToolError):
        assert evaluate(step * (480 // len(step)) + "1 + 1")


def test_every_example_can_be_calculated():
    examples = getattr(calculate, HINTS_ATTRIBUTE).examples
    assert all(evaluate(example["arguments"]["expression"]) for example in examples if example["arguments"])
