"""Which tool a request is for. Centroids and shared words shortlist the tools; their nearest examples decide."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from itertools import islice, zip_longest
from math import log1p

import numpy as np
from numpy.typing import NDArray

from kernel_host.routing.judge.constants import WEIGHTS, weighed
from kernel_host.routing.parse.words import UNTYPED, Kind, Word
from kernel_host.routing.rank.encoder import Depth, Vector
from kernel_host.routing.rank.neighbours import Nearest, Neighbours, Query

SHORTLIST = 4
RANKED = 40
_VOTERS, _RIDGE = 10, 0.25
"""How many of each candidate's examples vote, and how far their weights are held back."""
_CLOSE = 0.15
"""Beside the first two tools of the shortlist, those vote that are no further behind than this."""
_STEERED = 18
"""What a boost for the shortlist counts for in a score."""
_SKIMMED = 128
_LEAD, _WIDE_LEAD = 2.0, 5.0
"""What each point of a lead counts for beside the score, and up to how many points."""
_ROUGH_WORDS = 0.35
"""What shared words count for in the shortlist, beside the centroid's 1."""

Terms = Mapping[str, float]
_Posting = tuple[NDArray[np.int64], NDArray[np.floating], float]


@dataclass(slots=True)
class Candidate:
    position: int
    """Of its tool's entry."""
    score: float
    """In log-odds: only differences between candidates, and the fitted constants, give it a meaning."""
    evidence: dict[str, float]
    examples: Neighbours
    query: Query
    known_nearest: Nearest | None
    """None for a candidate that was too far behind to vote."""

    @property
    def nearest(self) -> Nearest:
        """Of its examples, as their masked texts."""
        self.known_nearest = self.known_nearest or self.examples.nearest(self.query)
        return self.known_nearest


@dataclass(slots=True)
class Tally:
    query: Query
    candidates: list[Candidate]
    ranking: list[int]
    """The positions of the best entries, the candidates first."""
    rough: Vector
    """Every entry's score for the shortlist."""

    @property
    def clarity(self) -> float:
        """The higher, the less a closer look would change."""
        first, *others = self.candidates
        lead = first.score - (others[0].score if others else 0.0)
        return first.score + _LEAD * min(lead, _WIDE_LEAD)


def terms_of(words: Iterable[Word]) -> list[str]:
    """What the word vote counts: each word's key and spelling, and each typed value's kind."""
    found: list[str] = []
    for word in words:
        if word.kind not in UNTYPED:
            found.append(f"<{word.kind}>")
        elif word.kind is not Kind.MARK and "polite" not in word.classes:
            found += (word.key,) if word.is_glue else (word.key, f"={word.lower}")
    return list(dict.fromkeys(found))


def _votes(voters: Sequence[Vector], query: Query) -> list[float]:
    """Each group's share in the blend of all the voters that comes closest to the request.

    Wording that two tools have in common thus speaks for neither, and ten examples that are alike count as one.
    """
    rows = np.concatenate(voters)
    likeness = np.concatenate([group.dot(rows.T) for group in voters])  # in parts too small for threads
    likeness += _ridge(len(rows))
    weights = iter(np.linalg.solve(likeness, rows.dot(query.vector)).tolist())
    return [sum(islice(weights, len(group))) for group in voters]


@cache
def _ridge(size: int) -> Vector:
    return np.eye(size, dtype=np.float32) * _RIDGE


class Vote:
    """It never changes: `updated` gives another, which shares all but one tool's part."""

    def __init__(self, tools: Sequence[tuple[Neighbours, Terms]], dimensions: int) -> None:
        self._neighbours = [neighbours for neighbours, _ in tools]
        self.centroids = np.empty((len(Depth), len(tools), dimensions), dtype=np.float32)
        self.counts: dict[str, dict[int, float]] = {}
        self._postings: dict[str, _Posting] = {}
        for position, (neighbours, terms) in enumerate(tools):
            self.centroids[:, position] = neighbours.centroid
            for term, count in terms.items():
                self.counts.setdefault(term, {})[position] = count

    def updated(self, position: int, neighbours: Neighbours, old: Terms, new: Terms) -> "Vote":
        vote = copy(self)
        vote._neighbours, vote.centroids = self._neighbours.copy(), self.centroids.copy()
        vote.counts, vote._postings = self.counts.copy(), self._postings.copy()
        vote._neighbours[position], vote.centroids[:, position] = neighbours, neighbours.centroid
        for term in {term for term, _ in old.items() ^ new.items()}:
            counts = {other: count for other, count in vote.counts.pop(term, {}).items() if other != position}
            counts |= {position: new[term]} if term in new else {}
            vote.counts |= {term: counts} if counts else {}
            vote._postings.pop(term, None)
        return vote

    def tally(self, query: Query, words: Vector, boosts: Mapping[int, float]) -> Tally:
        centroids = self._likenesses(query, words, boosts)
        rough = centroids + _ROUGH_WORDS * words
        for position, boost in boosts.items():
            rough[position] += boost
        behind = -rough
        best = behind.argpartition(RANKED)[:RANKED] if len(rough) > 2 * RANKED else np.arange(len(rough))
        ranking: list[int] = best[behind[best].argsort(kind="stable")[:RANKED]].tolist()
        shortlist, floor = ranking[:SHORTLIST], rough.item(ranking[0]) - _CLOSE
        voting = [one for place, one in enumerate(shortlist) if place < 2 or rough.item(one) > floor]
        nearest, voters = zip(*[self._neighbours[one].around(query, _VOTERS) for one in voting], strict=True)
        candidates = []
        for position, example, votes in zip_longest(shortlist, nearest, _votes(voters, query)):
            evidence = {
                "centroid": centroids.item(position),
                "votes": votes or 0.0,
                "shared_words": words.item(position),
            }
            score = weighed(WEIGHTS["vote"], evidence) + _STEERED * boosts.get(position, 0.0)
            candidates.append(Candidate(position, score, evidence, self._neighbours[position], query, example))
        candidates.sort(key=lambda candidate: -candidate.score)
        ranking[:SHORTLIST] = [candidate.position for candidate in candidates]
        return Tally(query, candidates, ranking, rough)

    def _likenesses(self, query: Query, words: Vector, boosted: Iterable[int]) -> Vector:
        """To each centroid. Of very many tools, a skim looks only at those that share most words with the request."""
        centroids = self.centroids[query.depth]
        if query.depth is Depth.PASS or len(words) < 4 * _SKIMMED:
            # `@` would share a large product out among threads, and wait for a busy core.
            likenesses: Vector = np.vecdot(centroids, query.vector)
        else:
            near = np.append((-words).argpartition(_SKIMMED)[:_SKIMMED], np.array([*boosted], int))
            likenesses = np.zeros_like(words)
            likenesses[near] = np.vecdot(centroids[near], query.vector)
        return likenesses

    def shared_words(self, terms: Sequence[str]) -> Vector:
        """For each entry, the share of the request's terms that it uses, the rarer ones counting for more."""
        postings = [self._postings.get(term) or self._posting(term) for term in terms if term in self.counts]
        if not postings:
            return np.zeros(len(self._neighbours), dtype=np.float32)
        positions, weights, rarities = zip(*postings, strict=True)
        shared = np.bincount(np.concatenate(positions), np.concatenate(weights), len(self._neighbours))
        return shared.astype(np.float32) / (sum(rarities) + 1 + len(terms) - len(postings))

    def _posting(self, term: str) -> _Posting:
        counts = self.counts[term]
        strength = list(map(log1p, counts.values()))
        most = max(*strength, 1.0)
        rarity = log1p(len(self._neighbours) / max(sum(strength) / most, 1.0))
        posting = np.array(list(counts)), np.array(strength) * (rarity / most), rarity
        self._postings[term] = posting
        return posting
