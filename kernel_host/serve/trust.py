"""Earned trust: what the record of comparisons with the model lets the router answer.

Everything here follows from the comparisons alone, so replicas that have the same ones agree.
"""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from kernel_host.serve.store.records import Comparison

DOUBT = 0.1
"""The bound is one-sided, and holds with a confidence of one minus this."""
CUTS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.84, 0.87, 0.9, 0.92, 0.94, 0.96, 0.97, 0.98, 0.99, 0.995, 0.999)
"""The certainties from which answers may be allowed. They are few, as each is one more chance to be lucky."""
SUPPORT = 5
"""Agreements just above a cut, without which a clean record far above it would vouch for certainties never tried."""
FIRST_CHECKS = 3
"""Agreements that a tool needs of its own, beside the record that all tools share."""
RECHECKS = 10
"""Agreements in a row that a tool needs after a disagreement, or after it changed."""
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


def upper_bound(wrong: int, total: int) -> float:
    """Clopper and Pearson's, to a hundredth of a percent."""
    return (bisect_right(range(1, 10_000), False, key=lambda n: at_most(wrong, total, n / 10_000) <= DOUBT) + 1) / 100


class _Pool:
    """The comparisons of one context. Tools share them, or an app with a hundred tools would never have enough."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self.totals, self.wrongs = [0] * len(CUTS), [0] * len(CUTS)
        self.by_tool: dict[str, deque[Comparison]] = {}

    def count(self, comparison: Comparison, step: int) -> None:
        if (band := bisect_right(CUTS, comparison.certainty) - 1) >= 0:
            self.totals[band] += step
            self.wrongs[band] += step * (not comparison.agreed)

    def above(self, cut: float) -> tuple[int, int]:
        band = CUTS.index(cut)
        return sum(self.wrongs[band:]), sum(self.totals[band:])

    def lacking(self, cut: float) -> int:
        """How many more agreements would allow this cut."""
        band, (wrong, total) = CUTS.index(cut), self.above(cut)
        return max(enough(wrong, self._rate) - total, SUPPORT - self.totals[band] + self.wrongs[band], 0)

    def cut(self) -> float | None:
        for cut in CUTS:
            wrong, total = self.above(cut)
            if wrong <= self._rate * total and not self.lacking(cut):  # the first test spares the costly second
                return cut
        return None

    def checks_lacking(self, claim: Claim, cut: float) -> int:
        """How many more agreements this tool needs of its own."""
        every = self.by_tool.get(claim.tool, ())
        own = [one for one in every if one.certainty >= cut and one.version == claim.version]
        wrong = sum(not one.agreed for one in own)
        streak = next((count for count, one in enumerate(reversed(own)) if not one.agreed), len(own))
        is_rechecked = wrong or (every and every[0].version != claim.version)
        alike = sum(one.agreed and one.is_later == claim.is_later for one in own)
        lacking = max(RECHECKS - streak if is_rechecked else 0, FIRST_CHECKS - alike, 0)
        # A tool that is plainly worse than the limit must not hide behind the others.
        if wrong > 1 and 1 - at_most(wrong - 1, len(own), self._rate) < DOUBT / 2:
            lacking = max(lacking, 1)
        return lacking


class Record:
    """One tenant's latest comparisons."""

    def __init__(self, max_wrong: float) -> None:
        self._rate = max_wrong / 100
        self.most = kept(max_wrong)
        self._all: deque[Comparison] = deque()
        self._pools: dict[str, _Pool] = {}

    def add(self, comparison: Comparison) -> None:
        if not (pool := self._pools.get(comparison.context)):
            pool = self._pools[comparison.context] = _Pool(self._rate)
        pool.by_tool.setdefault(comparison.tool, deque()).append(comparison)
        pool.count(comparison, 1)
        self._all.append(comparison)
        if len(self._all) > self.most:
            self._drop(self._all.popleft())

    def has_earned(self, context: str) -> bool:
        """Whether any call could be allowed in this context."""
        return context in self._pools and self._pools[context].cut() is not None

    def allows(self, claim: Claim) -> bool:
        pool = self._pools.get(claim.context)
        cut = pool.cut() if pool else None
        return bool(pool and cut and claim.certainty >= cut and not pool.checks_lacking(claim, cut))

    def usual_cost(self, claim: Claim) -> tuple[int, float]:
        """The mean tokens and seconds that the model lately took to make this tool's call. For an allowed claim."""
        agreed = (one for one in reversed(self._pools[claim.context].by_tool[claim.tool]) if one.agreed)
        latest = list(islice(agreed, RECHECKS))
        return sum(one.tokens for one in latest) // len(latest), sum(one.seconds for one in latest) / len(latest)

    def standings(self, is_named: Callable[[str], bool]) -> list[Standing]:
        latest = {(one.tool, one.model): one for one in self._all}
        bound = lru_cache(upper_bound)
        standings = []
        for (tool, model), last in sorted(latest.items()):
            pool = self._pools[last.context]
            cut = pool.cut()
            nearest = cut or min(CUTS, key=pool.lacking)
            claim = Claim(last.context, tool, last.version, last.is_later, 1.0)
            needs = _needs(pool.lacking(nearest), pool.checks_lacking(claim, nearest))
            own = [one.agreed for one in pool.by_tool[tool] if one.certainty >= (cut or 0)]
            figures = len(own), sum(own), bound(*pool.above(nearest)), cut
            standings.append(Standing(tool, model, *figures, needs, not needs, is_named(tool)))
        return standings

    def _drop(self, oldest: Comparison) -> None:
        pool = self._pools[oldest.context]
        pool.count(oldest, -1)
        pool.by_tool[oldest.tool].popleft()
        if not pool.by_tool[oldest.tool]:
            del pool.by_tool[oldest.tool]
        if not pool.by_tool:
            del self._pools[oldest.context]


def kept(max_wrong: float) -> int:
    """How many comparisons a tenant keeps. A stricter limit takes more to prove."""
    return max(MIN_KEPT, 10 * enough(0, max_wrong / 100))


def _needs(shared: int, own: int) -> str:
    if shared:
        return f"At least {max(shared, own)} more of the router's sure calls, for any tools, must agree with the model."
    return f"At least {own} more of the router's sure calls of this tool must agree with the model." if own else ""
