"""Counts of what follows what, as probabilities that leave room for what was never seen."""

from collections.abc import Hashable

START = "^"
END = "$"


class Chain:
    """Witten-Bell smoothing: a context followed by many different symbols is expected to meet a new one."""

    __slots__ = ("_novelty", "rows")

    def __init__(self, novelty: float = 1.0) -> None:
        self._novelty = novelty
        self.rows: dict[Hashable, tuple[dict[Hashable, float], float, float]] = {}
        """For each context: the counts, the weight of the fallback, and the sum of both."""

    def add(self, context: Hashable, symbol: Hashable, weight: float = 1.0) -> None:
        counts, spare, total = self.rows.get(context) or ({}, 0.0, 0.0)
        new = 0.0 if symbol in counts else self._novelty * min(weight, 1.0)
        counts[symbol] = counts.get(symbol, 0.0) + weight
        self.rows[context] = counts, spare + new, total + weight + new

    def count(self, context: Hashable, symbol: Hashable) -> float:
        row = self.rows.get(context)
        return row[0].get(symbol, 0.0) if row else 0.0

    def probability(self, context: Hashable, symbol: Hashable, fallback: float) -> float:
        row = self.rows.get(context)
        return (row[0].get(symbol, 0.0) + row[1] * fallback) / row[2] if row else fallback
