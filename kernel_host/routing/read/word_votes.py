"""Each word of a tool's examples votes on the words of a request that are like it: for its argument, or for wording.

It also votes on whether a value starts there, and whether one ends there. The votes' weights are the closed-form
solution of a kernel ridge regression. Its factor grows by rows, so one more example costs a few products and no new
solution.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from kernel_host.routing.parse.places import Place
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import UNTYPED, Word
from kernel_host.routing.rank.encoder import Encoder, Vector, unit, unit_rows

WORDING = 0
"""The label of a word that is in no value, or that starts or ends none."""
WITHIN, STARTS, ENDS = QUESTIONS = range(3)
"""What is voted on: which slot's value a word is within, which it starts, and which it ends."""
_OWN, _SHORT = 192, 48
"""How many numbers describe a word itself, and how many describe it as another word's neighbour."""
WIDTH = _OWN + 4 * _SHORT
_MEANING, _SHAPE, _CAPITAL, _RARITY = 0.7, 0.6, 0.6, 0.45
"""What each counts for in the likeness of two words."""
_NEXT, _FURTHER, _FADING = 0.38, 0.3, 0.65
"""What the next word on each side counts for; and all the words on that side, each less than the one before."""
_CONTEXT = 0.45
"""The share of the likeness that comes from a pass, where there is one."""
_UNCOMMON = 0.7
_SHARPNESS = 1.1
_RIDGE = 0.02
_BLOCK, _BANDS = 32, 8

Labels = NDArray[np.int64]
"""For each question, the label of each word."""


def features(sentence: Sentence, encoder: Encoder, *, in_context: bool = False) -> Vector:
    """What makes two words alike: their meanings and looks, and in short those of the words on each side.

    `in_context` adds what the encoder makes of each word in this very sentence, at the cost of a pass.
    """
    words = np.array(
        [
            *[
                _described(encoder, mask or word.lower, _shape(word), word.text[:1].isupper(), word.is_glue)
                for word, mask in zip(sentence.words, sentence.masks, strict=True)
            ],
            _edge(),
        ]
    )
    size = len(words) - 1
    around = _surroundings(size).dot(words[:, _OWN:]).reshape(size, -1)
    rows = unit_rows(np.concatenate([words[:size, :_OWN], around], axis=1))
    if not in_context:
        return rows
    context = encoder.in_context(tuple(word.lower for word in sentence.words))
    return np.concatenate([rows * (1 - _CONTEXT) ** 0.5, context * _CONTEXT**0.5], axis=1)


@dataclass(frozen=True, slots=True)
class WordVotes:
    voters: Vector
    labels: Labels
    weights: Vector
    """For each label and question, each voter's weight."""
    factor: tuple[Vector, ...]
    """The inverse of the Cholesky factor of the voters' likenesses, in bands of rows that end at the diagonal."""

    @classmethod
    def empty(cls, width: int = WIDTH) -> "WordVotes":
        labels = np.empty((len(QUESTIONS), 0), dtype=np.int64)
        return cls(np.empty((0, width), dtype=np.float32), labels, np.empty((1, *labels.shape), dtype=np.float32), ())

    def of(self, rows: Vector) -> Vector:
        """By label and question, the votes on each word: about 1 where the examples agree, and 0 where none speaks."""
        # In blocks: `@` would share a product of this size out among threads, and wait for a busy core.
        whole = len(self.voters) // _BLOCK * _BLOCK
        blocks = (self.voters[:whole].reshape(-1, _BLOCK, rows.shape[1]) @ rows.T).reshape(whole, len(rows))
        products = np.concatenate([blocks, self.voters[whole:] @ rows.T]).T.copy()
        votes: Vector = np.vecdot(self.weights[:, :, None], _likeness(products))
        return votes

    def extended(self, rows: Vector, labels: Labels, size: int) -> "WordVotes":
        """`size` is the number of labels, which may have grown."""
        old, new = len(self.voters), len(rows)
        weights = np.zeros((size, len(QUESTIONS), old + new), dtype=np.float32)
        weights[: len(self.weights), :, :old] = self.weights
        likeness = _likeness(rows @ self.voters.T)
        rest = _likeness(rows @ rows.T) + _RIDGE * np.eye(new, dtype=np.float32)
        band = np.eye(new, old + new, old, dtype=np.float32)
        for earlier in self.factor:
            explained = likeness[:, : earlier.shape[1]] @ earlier.T
            rest -= explained @ explained.T
            band[:, : earlier.shape[1]] -= explained @ earlier
        corner = np.linalg.inv(np.linalg.cholesky(rest))
        band = (corner @ band).astype(np.float32, copy=False)
        errors = np.eye(size, dtype=np.float32)[:, labels] - weights[:, :, :old] @ likeness.T
        weights += errors @ corner.T @ band
        voters, labels = np.concatenate([self.voters, rows]), np.concatenate([self.labels, labels], axis=1)
        return WordVotes(voters, labels, weights, _with_band(self.factor, band))

    def thinned(self, count: int) -> "WordVotes":
        """Solved again for the voters that weigh most. The others say little that these do not."""
        kept = np.sort(np.argsort(-np.square(self.weights).sum(axis=(0, 1)))[:count])
        votes = WordVotes.empty(self.voters.shape[1])
        for some in np.array_split(kept, _BANDS):
            votes = votes.extended(self.voters[some], self.labels[:, some], len(self.weights))
        return votes


def _with_band(factor: tuple[Vector, ...], band: Vector) -> tuple[Vector, ...]:
    """A lesson brings a few rows. They join a thin band before them, since each band costs three products."""
    if not factor or len(factor[-1]) >= _BLOCK:
        return *factor, band
    return *factor[:-1], np.concatenate([np.pad(factor[-1], [(0, 0), (0, len(band))]), band])


def _likeness(products: Vector) -> Vector:
    products -= 1
    products *= _SHARPNESS
    np.exp(products, out=products)
    return products


def _shape(word: Word) -> str:
    is_place = isinstance(word.value, Place) and word.kind not in UNTYPED
    return word.value.rank.replace("town", "city") if is_place else word.kind


@lru_cache(maxsize=2_500)
def _described(encoder: Encoder, word: str, shape: str, has_capital: bool, is_glue: bool) -> Vector:
    vector, rarity, _ = encoder.term(word)
    usage = "glue" if is_glue else "rare" if rarity == 1 else "uncommon" if rarity > _UNCOMMON else "common"
    described = _outline(shape, has_capital, usage).copy()
    own, short = vector[:_OWN], vector[-_SHORT:]
    described[: len(own)] += unit(own, _MEANING)
    described[-len(short) :] += unit(short)
    return described


@cache
def _outline(shape: str, has_capital: bool, usage: str) -> Vector:
    own = _signs(shape, _OWN) * _SHAPE + _signs(has_capital, _OWN) * _CAPITAL + _signs(usage, _OWN) * _RARITY
    return np.concatenate([own, _signs(shape, _SHORT) * _SHAPE + _signs(has_capital, _SHORT) * (_CAPITAL / 2)])


@cache
def _edge() -> Vector:
    """What stands before the first word and after the last."""
    return np.concatenate([np.zeros(_OWN, dtype=np.float32), _signs("edge", _SHORT)])


@lru_cache(maxsize=32)
def _surroundings(size: int) -> Vector:
    """For each word, four rows that mix the words and the edge: the next and the further ones on each side."""
    places = np.arange(size)[:, None]
    rows = []
    for edge, side in ((-1, 1), (size, -1)):
        distances = (places - np.array([*range(size), edge])) * side
        rows += [(distances == 1) * _NEXT, (distances > 0) * _FURTHER * _FADING ** (abs(distances) - 1.0)]
    return np.stack(rows, axis=1).reshape(4 * size, size + 1).astype(np.float32)


def _signs(name: object, size: int) -> Vector:
    """A unit vector that is nearly orthogonal to any other name's."""
    digest = blake2b(str(name).encode(), digest_size=size // 8).digest()
    return unit(np.unpackbits(np.frombuffer(digest, dtype=np.uint8)).astype(np.float32) - 0.5)
