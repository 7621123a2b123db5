"""Operations whose time and size are bounded. A `Fraction` is exact; a `Decimal` is an approximation.

Call them inside `working_precision()`, which also turns their failures into messages.
"""

import decimal
import math
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any

from kernel_host import ToolError

Number = Fraction | Decimal

MAX_DIGITS = 1000
MAX_EXPONENT = 10**12
MAX_FACTORIAL = 449  # the last one within MAX_DIGITS
MAX_EXACT_ROOT = 100
MAX_EXACT_PLACES = 40
WORKING_DIGITS = 60
SHOWN_DIGITS = 15
NOISE = Decimal("1e-50")
"""Below this share of its operands, the difference of two approximations is rounding error."""
MAX_PRECISE = Decimal("1e30")
"""Past this, that rounding error could reach the digits that are shown."""
PI = Decimal("3.14159265358979323846264338327950288419716939937510582097494")

_TOO_LARGE = f"The result is too large: the limit is {MAX_DIGITS:,} digits."
_EXACT_BOUND = 10**MAX_DIGITS


@contextmanager
def working_precision() -> Iterator[None]:
    traps = [decimal.Overflow, decimal.Subnormal, decimal.DivisionByZero, decimal.InvalidOperation]
    context = decimal.Context(WORKING_DIGITS, decimal.ROUND_HALF_UP, -MAX_DIGITS, MAX_DIGITS - 1, traps=traps)
    try:
        with decimal.localcontext(context):
            yield
    except decimal.Overflow:
        raise ToolError(_TOO_LARGE) from None
    except decimal.Subnormal:
        raise ToolError(f"The result is too close to zero: the limit is {MAX_DIGITS:,} decimal places.") from None


def literal(text: str) -> Number:
    """A decimal number, a fraction such as 3/4, or a mixed one such as 1 3/4."""
    if "/" in text:
        *units, numerator, denominator = map(Fraction, text.replace("/", " ").split())
        if units and numerator >= denominator:
            raise ToolError(f"An operator is missing in {text}.")
        return add(Fraction(sum(units)), divide(numerator, denominator))
    if abs(int(text.partition("e")[2] or 0)) > MAX_DIGITS:
        raise ToolError(f"{text} is out of range: the limit is {MAX_DIGITS:,} digits.")
    return _bounded(Fraction(text))


def add(a: Number, b: Number) -> Number:
    total = _apply(operator.add, a, b)
    return _without_noise(total, approximate(a)) if isinstance(total, Decimal) else total


def multiply(a: Number, b: Number) -> Number:
    return _apply(operator.mul, a, b)


def divide(a: Number, b: Number) -> Number:
    if not b:
        raise ToolError("Cannot divide by zero.")
    return _apply(operator.truediv, a, b)


def floor_divide(a: Number, b: Number) -> Number:
    return floor(divide(a, b))


def modulo(a: Number, b: Number) -> Number:
    return add(a, -multiply(b, floor_divide(a, b)))


def power(base: Number, exponent: Number) -> Number:
    if not -MAX_EXPONENT <= exponent <= MAX_EXPONENT:
        raise ToolError(f"The exponent is too large: the limit is {MAX_EXPONENT:,}.")
    if not base:
        if not exponent:
            raise ToolError("0 to the power of 0 has no agreed value.")
        return base if exponent > 0 else divide(Fraction(1), base)
    ratio = _settled(exponent)
    if base < 0:
        if ratio.denominator % 2 == 0:
            raise ToolError("An even root of a negative number is not a real number.")
        return -power(-base, exponent) if ratio.numerator % 2 else power(-base, exponent)
    if isinstance(base, Fraction) and isinstance(exponent, Fraction) and (root := _root(base, exponent.denominator)):
        digits = abs(exponent.numerator) * math.log10(max(root.numerator, root.denominator))
        if digits <= MAX_DIGITS:
            return _bounded(root**exponent.numerator)
    return approximate(base) ** approximate(exponent)


def factorial(value: Number) -> Number:
    count = _settled(value)
    if count < 0 or count.denominator != 1:
        raise ToolError("A factorial needs a whole number that is not negative.")
    if count > MAX_FACTORIAL:
        raise ToolError(_TOO_LARGE)
    return Fraction(math.factorial(count.numerator))


def floor(value: Number) -> Number:
    return Fraction(math.floor(_settled(value)))


def nearest(value: Number, places: Number = Fraction(0)) -> Number:
    """Halves round away from zero, as at school."""
    if value < 0:
        return -nearest(-value, places)
    scale = power(Fraction(10), Fraction(whole(places)))
    return divide(floor(add(multiply(value, scale), Fraction(1, 2))), scale)


def whole(value: Number) -> int:
    if (settled := _settled(value)).denominator != 1:
        raise ToolError(f"A whole number is needed in place of {show(value)}.")
    return settled.numerator


def average(*values: Number) -> Number:
    return divide(reduce(add, values), Fraction(len(values)))


def median(*values: Number) -> Number:
    ordered = sorted(values, key=approximate)
    return average(ordered[len(values) // 2], ordered[(len(values) - 1) // 2])


def logarithm(value: Number, base: Number | None = None) -> Number:
    if base is not None and (base <= 0 or base == 1):
        raise ToolError("The base of a logarithm must be above zero, and not 1.")
    if value <= 0:
        raise ToolError("A logarithm needs a number above zero.")
    result = _without_noise(approximate(value).ln(), Decimal(1))
    if base is None:
        return result
    result /= approximate(base).ln()
    rounded = Fraction(round(result))
    return rounded if abs(rounded) <= 4 * MAX_DIGITS and power(base, rounded) == value else result


def exponential(value: Number) -> Number:
    return approximate(value).exp()


def sine(angle: Number) -> Number:
    radians = _precise(approximate(angle))
    term = total = reduced = radians % (2 * PI)
    for n in range(2, 2 * WORKING_DIGITS, 2):  # Taylor's series; the standard library has no decimal sine
        term *= -reduced * reduced / (n * (n + 1))
        total += term
        if abs(term) <= abs(reduced).scaleb(-WORKING_DIGITS):
            break
    return _without_noise(total, radians)


def cosine(angle: Number) -> Number:
    return sine(add(angle, PI / 2))


def tangent(angle: Number) -> Number:
    if not (adjacent := cosine(angle)):
        raise ToolError("The tangent of a right angle is undefined.")
    return divide(sine(angle), adjacent)


def show(value: Number, significant: int = SHOWN_DIGITS) -> str:
    """All the digits if they end soon enough; else "≈" and the first few."""
    if isinstance(value, Fraction) and 10**MAX_EXACT_PLACES % value.denominator == 0:
        with decimal.localcontext(prec=MAX_DIGITS + MAX_EXACT_PLACES):
            return f"{approximate(value):f}"
    with decimal.localcontext(prec=significant):
        rounded = approximate(value).normalize() or Decimal(0)
    digits = f"{rounded:f}" if -7 < rounded.adjusted() < SHOWN_DIGITS else f"{rounded:e}"
    return digits if isinstance(value, Fraction) and value == rounded else f"≈ {digits}"


def approximate(value: Number) -> Decimal:
    return value if isinstance(value, Decimal) else Decimal(value.numerator) / value.denominator


def _bounded(value: Fraction) -> Number:
    """A ratio too long to carry becomes an approximation, which overflows if the value itself is too large."""
    return value if max(abs(value.numerator), value.denominator) < _EXACT_BOUND else approximate(value)


def _apply(operation: Callable[[Any, Any], Any], a: Number, b: Number) -> Number:
    if isinstance(a, Fraction) and isinstance(b, Fraction):
        return _bounded(operation(a, b))
    return Decimal(operation(approximate(a), approximate(b)))


def _root(value: Fraction, degree: int) -> Fraction | None:
    """The root, if it is a ratio of whole numbers."""
    if degree == 1:
        return value
    if degree > MAX_EXACT_ROOT:
        return None
    root = Fraction(*(round((+Decimal(part)) ** (Decimal(1) / degree)) for part in value.as_integer_ratio()))
    return root if root**degree == value else None


def _precise(value: Decimal) -> Decimal:
    if abs(value) > MAX_PRECISE:
        raise ToolError("These numbers are too large for that step to give a precise result.")
    return value


def _without_noise(result: Decimal, operand: Decimal) -> Decimal:
    if operand and abs(Fraction(result) / Fraction(operand)) < NOISE:
        _precise(operand)
        return Decimal(0)
    return result


def _settled(value: Number) -> Fraction:
    """Drop an approximation's last digits before a step that jumps, so that 1.999… counts as 2."""
    if isinstance(value, Fraction):
        return value
    with decimal.localcontext(prec=-NOISE.adjusted()):
        return Fraction(+_precise(value))
