"""An amount in another unit than its argument's: "two hours" for `minutes`. Only exact conversions are made."""

from fractions import Fraction

from kernel_host.routing.catalogue.slot import Slot, Type

_SIZES: tuple[dict[str, Fraction | int], ...] = (
    {"millisecond": Fraction(1, 1000), "second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "week": 604_800},
    {"gram": 1, "kilogram": 1_000},
    {"meter": 1, "kilometer": 1_000},
)


def factor(unit: str | None, slot: Slot) -> Fraction | None:
    """How many of a slot's unit make one of this. None unless the slot names one unit, of the same measure."""
    if unit is None or slot.type is not Type.NUMBER or len(slot.units) != 1 or unit in slot.other_units:
        return None
    (own,) = slot.units
    return next((Fraction(sizes[unit]) / sizes[own] for sizes in _SIZES if unit in sizes and own in sizes), None)


def converted(amount: float, unit: str | None, slot: Slot) -> float | None:
    """None if the result has no short decimal form, as 20 minutes have none in hours."""
    exact = Fraction(str(amount)) * (factor(unit, slot) or 1)
    return int(exact) if exact.denominator == 1 else float(exact) if 10**6 % exact.denominator == 0 else None
