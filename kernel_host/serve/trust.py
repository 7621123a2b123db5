"""Earned trust: what the record of comparisons with the model lets the router answer.

Everything here follows from the comparisons alone, so replicas that have the same ones agree.
"""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

from kernel_host.serve.store.records import Comparison

DOUBT = 0.1
"""The bound is one-sided, and holds with a confidence of one minus this."""
CUTS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.74, 0.77, 0.8, 0.82, 0.84, 0.86, 0.88, 0.9, 0.92, 0.94, 0.96, 0.98, 0.99, 0.997)
"""The certainties from which answers may be allowed. From one to the next is a band."""
MIN_SUPPORT, MAX_SUPPORT = 5, 30
"""Agreements just above a cut, without which a clean record far above it would vouch for certainties never tried.

It takes the more, the further the router's own doubt there is above the limit.
"""
FIRST_CHECKS = 5
"""Agreements that a tool needs of its own, beside the record that all share; and in a row after a disagreement."""
RECHECKS = 10
"""Agreements in a row that a tool needs after an audit that differed, or after it changed."""
MIN_KEPT = 4_000


@dataclass(frozen=True, slots=True)
class Standing:
    """How far one tool has come, under the model and instructions with which it was last used."""

    tool: str
    model: str
    compared: int
    agreed: int
    bound: float
    """The upper bound on disagreement, in percent, of the record that this tool shares with the others."""
    cut: float | None
    needs: str
    """What is lacking before it may answer, as a sentence. Empty once that is earned."""
    may_answer: bool
    is_named: bool


@dataclass(frozen=True, slots=True)
class Claim:
    """A call that the router could give, in the terms in which it would be recorded."""

    context: str
    tool: str
    version: str
    is_later: bool
    certainty: float


def at_most(wrong: int, total: int, rate: float) -> float:
    """The binomial probability of no more than `wrong` disagreements in `total`."""
    whole, odds, none = math.lgamma(total + 1), math.log(rate / (1 - rate)), total * math.log1p(-rate)
    return sum(
        math.exp(whole - math.lgamma(count + 1) - math.lgamma(total - count + 1) + count * odds + none)
        for count in range(min(wrong, total) + 1)
    )


@lru_cache(maxsize=8_192)
def enough(wrong: int, rate: float) -> int:
    """The fewest comparisons in which `wrong` disagreements still show a rate of no more than `rate`."""
    totals = range(math.ceil((2 * wrong + 10) / rate))
    return bisect_right(totals, False, key=lambda total: at_most(wrong, total, rate) <= DOUBT)


@lru_cache(maxsize=256)
def upper_bound(wrong: int, total: int) -> float:
    """Clopper and Pearson's, to a hundredth of a percent."""
    return (bisect_right(range(1, 10_000), False, key=lambda n: at_most(wrong, total, n / 10_000) <= DOUBT) + 1) / 100


def _between(wrong: float, figure: Callable[[int], float]) -> float:
    """A figure that is defined for whole numbers of disagreements, for a fraction."""
    whole, rest = int(wrong), wrong % 1
    return figure(whole) + (rest * (figure(whole + 1) - figure(whole)) if rest else 0)


@dataclass(slots=True)
class _Band:
    compared: int = 0
    wrong: int = 0
    requests: int = 0
    """With those that were answered locally."""
    unnoted: int = 0
    """This replica's local answers since its last comparison here. The next one carries them into the record."""


class _Pool:
    """The comparisons of one context. Tools share them, or an app with a hundred tools would never have enough."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self.bands: dict[float, _Band] = {}
        self.by_tool: dict[str, deque[Comparison]] = {}
        self._checks: dict[str, tuple[tuple[str, bool, float], int]] = {}
        """For each tool, what `checks_lacking` was last asked and gave, until that tool is compared again."""

    def band(self, certainty: float) -> _Band:
        return self.bands.setdefault(CUTS[bisect_right(CUTS, certainty) - 1], _Band())

    def count(self, comparison: Comparison, step: int) -> None:
        band = self.band(comparison.certainty)
        band.compared += step
        band.wrong += step * (not comparison.agreed)
        band.requests += step * comparison.stands_for
        vars(self).pop("cut", None)
        self._checks.pop(comparison.tool, None)

    def above(self, cut: float) -> tuple[float, float]:
        """The disagreements and the size of an even sample that would tell as much as the comparisons from `cut` up.

        Requests that are answered are seldom compared, and those just below the cut always. Counted alike, the
        doubtful ones would seem to be most of the traffic. So each band weighs as much as its share of the requests,
        and the sample counts for less the more uneven that makes it (Kish's effective size).
        """
        bands = [band for start, band in self.bands.items() if start >= cut and band.compared]
        if not (requests := sum(band.requests for band in bands)):
            return 0, 0
        size = requests**2 / sum(band.requests**2 / band.compared for band in bands)
        return size * sum(band.requests * band.wrong / band.compared for band in bands) / requests, size

    def lacking(self, cut: float) -> int:
        """How many more agreements this cut needs at the least."""
        band, (wrong, size) = self.bands.get(cut, _Band()), self.above(cut)
        needed = _between(wrong, lambda whole: enough(whole, self._rate))
        support = min(max(round(10 * (1 - cut) / self._rate), MIN_SUPPORT), MAX_SUPPORT)
        return max(math.ceil(needed - size), support - band.compared + band.wrong, 0)

    @cached_property
    def cut(self) -> float | None:
        for cut in sorted(self.bands):
            wrong, size = self.above(cut)
            if wrong <= self._rate * size and not self.lacking(cut):  # the first test spares the costly second
                return cut
        return None

    def bound(self, cut: float) -> float:
        wrong, size = self.above(cut)
        return round(_between(wrong, lambda whole: upper_bound(whole, math.ceil(size))), 2)

    def checks_lacking(self, claim: Claim, cut: float) -> int:
        """How many more agreements this tool needs of its own."""
        if claim.tool not in self.by_tool:
            return FIRST_CHECKS
        asked = claim.version, claim.is_later, cut
        if claim.tool not in self._checks or self._checks[claim.tool][0] != asked:
            self._checks[claim.tool] = asked, self._count_checks(claim, cut)
        return self._checks[claim.tool][1]

    def _count_checks(self, claim: Claim, cut: float) -> int:
        every = self.by_tool[claim.tool]
        # An audit counts even if it has itself pushed the cut above its own certainty.
        own = [one for one in every if (one.certainty >= cut or one.was_trusted) and one.version == claim.version]
        wrong = sum(not one.agreed for one in own)
        streak = next((count for count, one in enumerate(reversed(own)) if not one.agreed), len(own))
        has_failed = any(one.was_trusted and not one.agreed for one in own[-RECHECKS:])
        has_changed = every[0].version != claim.version and len(own) < RECHECKS
        in_a_row = RECHECKS if has_failed or has_changed else FIRST_CHECKS if wrong else 0
        alike = sum(one.agreed and (one.version, one.is_later) == (claim.version, claim.is_later) for one in every)
        lacking = max(in_a_row - streak, FIRST_CHECKS - alike, 0)
        # A tool that is plainly worse than the limit must not hide behind the others.
        if wrong > 1 and 1 - at_most(wrong - 1, len(own), self._rate) < DOUBT / 2:
            lacking = max(lacking, 1)
        return lacking


class Record:
    """One tenant's latest comparisons.

    The limit is on the answers that are given, so the tools that `--answer` names have a pool to themselves. Easy calls
    of other tools would otherwise vouch for them.
    """

    def __init__(self, max_wrong: float, is_named: Callable[[str], bool]) -> None:
        self._rate, self._is_named = max_wrong / 100, is_named
        self.most = kept(max_wrong)
        self._all: deque[Comparison] = deque()
        self._pools: dict[tuple[str, bool], _Pool] = {}

    def count_answer(self, claim: Claim) -> None:
        if pool := self._pools.get(self._key(claim)):
            pool.band(claim.certainty).unnoted += 1

    def take_answers(self, claim: Claim) -> int:
        """How many claims like this one were answered here since one was last compared."""
        pool = self._pools.get(self._key(claim))
        band = pool.band(claim.certainty) if pool else _Band()
        answers, band.unnoted = band.unnoted, 0
        return answers

    def add(self, comparison: Comparison) -> None:
        """Its certainty is at least the lowest cut."""
        if not (pool := self._pools.get(self._key(comparison))):
            pool = self._pools[self._key(comparison)] = _Pool(self._rate)
        pool.by_tool.setdefault(comparison.tool, deque()).append(comparison)
        pool.count(comparison, 1)
        self._all.append(comparison)
        if len(self._all) > self.most:
            self._drop(self._all.popleft())

    def has_earned(self, context: str) -> bool:
        """Whether any named tool's call could be allowed in this context."""
        return (context, True) in self._pools and self._pools[context, True].cut is not None

    def allows(self, claim: Claim) -> bool:
        pool = self._pools.get(self._key(claim))
        cut = pool.cut if pool else None
        return bool(pool and cut and claim.certainty >= cut and not pool.checks_lacking(claim, cut))

    def usual_cost(self, claim: Claim) -> tuple[int, float]:
        """The mean tokens and seconds that the model lately took to make this tool's call. For an allowed claim."""
        agreed = (one for one in reversed(self._pools[self._key(claim)].by_tool[claim.tool]) if one.agreed)
        latest = list(islice(agreed, RECHECKS))
        return sum(one.tokens for one in latest) // len(latest), sum(one.seconds for one in latest) / len(latest)

    def standings(self) -> list[Standing]:
        latest = {(one.tool, one.model): one for one in self._all}
        standings = []
        for (tool, model), last in sorted(latest.items()):
            pool = self._pools[self._key(last)]
            cut = pool.cut
            nearest = cut or min(CUTS, key=pool.lacking)
            claim = Claim(last.context, tool, last.version, last.is_later, 1.0)
            needs = _needs(pool.lacking(nearest), pool.checks_lacking(claim, nearest), is_named=self._is_named(tool))
            own = [one.agreed for one in pool.by_tool[tool] if one.certainty >= (cut or 0)]
            figures = len(own), sum(own), pool.bound(nearest), cut
            standings.append(Standing(tool, model, *figures, needs, not needs, self._is_named(tool)))
        return standings

    def _key(self, about: Claim | Comparison) -> tuple[str, bool]:
        return about.context, self._is_named(about.tool)

    def _drop(self, oldest: Comparison) -> None:
        pool = self._pools[self._key(oldest)]
        pool.count(oldest, -1)
        pool.by_tool[oldest.tool].popleft()
        if not pool.by_tool[oldest.tool]:
            del pool.by_tool[oldest.tool]
        if not pool.by_tool:
            del self._pools[self._key(oldest)]


def kept(max_wrong: float) -> int:
    """How many comparisons a tenant keeps. A stricter limit takes more to prove."""
    return max(MIN_KEPT, 10 * enough(0, max_wrong / 100))


def _needs(shared: int, own: int, *, is_named: bool) -> str:
    if shared:
        tools = "the tools that --answer names" if is_named else "any tools"
        return f"At least {max(shared, own)} more of the router's sure calls, for {tools}, must agree with the model."
    return f"At least {own} more of the router's sure calls of this tool must agree with the model." if own else ""
