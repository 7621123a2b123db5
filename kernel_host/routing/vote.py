"""Which tool a request is for. Centroids and shared words shortlist the tools; their nearest examples decide."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import log

import numpy as np

from kernel_host.routing import calibration
from kernel_host.routing.encoder import Vector
from kernel_host.routing.entry import Entry
from kernel_host.routing.index import Index, Rows, products

SHORTLIST = 8
RANKED = 40
_UNSEEN_TERM = 1.0


@dataclass(slots=True)
class Candidate:
    position: int
    """Of its entry."""
    score: float
    centroid: float
    words: float
    nearest: float
    similarities: Vector
    """To each of its entry's texts."""


@dataclass(slots=True)
class Tally:
    candidates: list[Candidate]
    ranking: list[int]
    """The positions of the best entries, the candidates first."""
    scores: Vector
    """The rough score of every entry."""


class Vote:
    def __init__(self, entries: Sequence[Entry], index: Index) -> None:
        self._entries, self._index = entries, index
        self.rows: list[Rows] = [np.empty(0, dtype=np.int64)] * len(entries)
        self.centroids = np.zeros((len(entries), index.encoder.dimensions), dtype=np.float32)
        self._counts: dict[str, dict[int, float]] = {}
        self._postings: dict[str, tuple[Rows, Vector, float]] = {}
        for position, entry in enumerate(entries):
            self.update(position, entry.terms)

    def update(self, position: int, terms: Iterable[str]) -> None:
        """Take in an entry's current examples, and its counts of these terms."""
        entry = self._entries[position]
        rows = self.rows[position] = np.array([self._index.row_of[text] for text in entry.texts()], dtype=np.int64)
        total = np.add.reduce(self._index.vectors()[rows])
        self.centroids[position] = total * float(total @ total) ** -0.5
        for term in terms:
            self._counts.setdefault(term, {})[position] = entry.terms[term]
            self._postings.pop(term, None)

    def knows(self, term: str) -> bool:
        return term in self._counts

    def spellings(self) -> list[str]:
        """The words of the tools' own wording."""
        return [term[1:] for term, counts in self._counts.items() if term[0] == "=" and max(counts.values()) >= 0.7]

    def tally(self, vector: Vector, terms: Sequence[str], boosts: Mapping[int, float]) -> Tally:
        centroids = products(self.centroids, vector)
        words = self._shared_words(terms)
        scores = centroids + calibration.WORDS * words
        for position, boost in boosts.items():
            scores[position] += boost
        best = np.argpartition(scores, -RANKED)[-RANKED:] if len(scores) > 4 * RANKED else np.arange(len(scores))
        ranking: list[int] = best[(-scores[best]).argsort(kind="stable")[:RANKED]].tolist()
        rows = [self.rows[position] for position in ranking[:SHORTLIST]]
        similarities = self._index.similarities(vector, np.concatenate(rows))
        bounds = list(accumulate(map(len, rows), initial=0))
        nearests = np.maximum.reduceat(similarities, bounds[:-1]).tolist()
        candidates = []
        for position, nearest, (start, stop) in zip(ranking, nearests, pairwise(bounds), strict=False):
            centroid, shared = centroids.item(position), words.item(position)
            score = (
                calibration.CENTROID * centroid
                + calibration.NEAREST * nearest
                + calibration.WORDS * shared
                + boosts.get(position, 0.0)
            )
            candidates.append(Candidate(position, score, centroid, shared, nearest, similarities[start:stop]))
        candidates.sort(key=lambda candidate: -candidate.score)
        ranking[:SHORTLIST] = [candidate.position for candidate in candidates]
        return Tally(candidates, ranking, scores)

    def _shared_words(self, terms: Sequence[str]) -> Vector:
        """For each entry, the share of the request's terms that it uses, the rarer ones counting for more."""
        postings = [self._postings.get(term) or self._posting(term) for term in terms if term in self._counts]
        if not postings:
            return np.zeros(len(self._entries), dtype=np.float32)
        positions, weights, rarities = zip(*postings, strict=True)
        shared = np.bincount(np.concatenate(positions), np.concatenate(weights), len(self._entries))
        return (shared / (sum(rarities) + _UNSEEN_TERM * (1 + len(terms) - len(postings)))).astype(np.float32)

    def _posting(self, term: str) -> tuple[Rows, Vector, float]:
        counts = self._counts[term]
        found = np.fromiter(counts.values(), dtype=np.float32, count=len(counts))
        strength = np.log1p(found)
        most = max(float(strength.max()), 1.0)
        spread = max(float(strength.sum()) / most, 1.0)
        rarity = log(1 + len(self._entries) / spread)
        strength *= rarity / most
        posting = np.fromiter(counts, dtype=np.int64, count=len(counts)), strength, rarity
        self._postings[term] = posting
        return posting
