"""Each word of a tool's examples votes on the words of a request that are like it: for its argument, or for wording.

The votes' weights are the closed-form solution of a kernel ridge regression. Its factor grows by rows, so one more
example costs a few products and no new solution.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from hashlib import blake2b

import numpy as np

from kernel_host.routing.parse.places import Place
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import UNTYPED, Word
from kernel_host.routing.rank.encoder import Vector, unit_rows

WORDING = 0
"""The column of the votes for wording."""
_HASHED = 32
_SPELLING, _SHAPE, _UNSEEN = 0.3, 0.6, 0.8
"""What a word's key and kind count for beside its vector's 1; and its key, if the encoder did not see it."""
_NEIGHBOUR = 0.38
_SHARPNESS = 1.3
_RIDGE = 0.04


def word_vectors(sentence: Sentence, encoded: Vector) -> Vector:
    """A row for each word of a sentence, from the encoder's rows for its masked text. Padding gets zeros."""
    rows, at = [], 0
    for mask in sentence.masks:
        rows.append(at if mask else -1)
        at += bool(mask) + mask.count(" ")
    vectors = encoded[rows]
    if -1 in rows:
        vectors[[row < 0 for row in rows]] = 0
    return vectors


def features(sentence: Sentence, vectors: Vector) -> Vector:
    """What makes two words alike: their vectors, spellings and kinds, and in short those of their neighbours."""
    size, width = vectors.shape
    hashed = np.array(
        [
            _hashed(word.key * (word.kind in UNTYPED), _shape(word), bool(mask))
            for word, mask in zip(sentence.words, sentence.masks, strict=True)
        ]
    )
    rows = np.empty((size, width + 3 * _HASHED), dtype=np.float32)
    rows[:, :width], rows[:, width : width + _HASHED] = vectors, hashed
    short = (vectors @ _projection(width) + hashed) * _NEIGHBOUR
    before, after = rows[:, -2 * _HASHED : -_HASHED], rows[:, -_HASHED:]
    before[1:], after[:-1] = short[:-1], short[1:]
    before[0] = after[-1] = _hashed("", "edge", False) * _NEIGHBOUR
    return unit_rows(rows)


@dataclass(frozen=True, slots=True)
class WordVotes:
    voters: Vector
    weights: Vector
    """For each voter, its weight for each label."""
    factor: tuple[Vector, ...]
    """The inverse of the Cholesky factor of the voters' likenesses, in bands of rows that end at the diagonal."""

    @classmethod
    def empty(cls, dimensions: int) -> "WordVotes":
        return cls(np.empty((0, dimensions + 3 * _HASHED), dtype=np.float32), np.empty((0, 1), dtype=np.float32), ())

    def of(self, rows: Vector) -> Vector:
        """For each word, the votes for each label: about 1 where the examples agree, and 0 where none speaks."""
        # `@` would share a product of this size out among threads, and wait for a busy core.
        votes: Vector = np.vecdot(_likeness(np.vecdot(rows[:, None], self.voters))[:, None], self.weights.T)
        return votes

    def extended(self, rows: Vector, labels: Sequence[int], columns: int) -> "WordVotes":
        old, new = len(self.voters), len(rows)
        weights = np.zeros((old + new, columns), dtype=np.float32, order="F")
        weights[:old, : self.weights.shape[1]] = self.weights
        likeness = _likeness(rows @ self.voters.T)
        rest = _likeness(rows @ rows.T) + _RIDGE * np.eye(new, dtype=np.float32)
        band = np.eye(new, old + new, old, dtype=np.float32)
        for earlier in self.factor:
            explained = likeness[:, : earlier.shape[1]] @ earlier.T
            rest -= explained @ explained.T
            band[:, : earlier.shape[1]] -= explained @ earlier
        corner = np.linalg.inv(np.linalg.cholesky(rest))
        band = corner @ band
        errors = np.eye(columns, dtype=np.float32)[labels] - likeness @ weights[:old]
        weights += band.T @ (corner @ errors)
        return WordVotes(np.concatenate([self.voters, rows]), weights, (*self.factor, band))


def _likeness(products: Vector) -> Vector:
    products -= 1
    products *= _SHARPNESS
    np.exp(products, out=products)
    return products


def _shape(word: Word) -> str:
    return (
        word.value.rank.replace("town", "city")
        if isinstance(word.value, Place) and word.kind not in UNTYPED
        else word.kind
    )


@lru_cache(maxsize=10_000)
def _hashed(key: str, shape: str, is_encoded: bool) -> Vector:
    return _signs(key) * (_SPELLING if is_encoded else _UNSEEN) + _signs(f"<{shape}>") * _SHAPE


def _signs(name: str) -> Vector:
    """A unit vector that is nearly orthogonal to any other name's."""
    digest = blake2b(name.encode(errors="replace"), digest_size=_HASHED // 8).digest()
    signs: Vector = (np.unpackbits(np.frombuffer(digest, dtype=np.uint8)).astype(np.float32) * 2 - 1) * _HASHED**-0.5
    return signs


@cache
def _projection(width: int) -> Vector:
    return np.array([_signs(str(row)) for row in range(width)])
