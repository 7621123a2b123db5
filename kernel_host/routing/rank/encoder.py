"""The encoder, at two depths: a skim adds up the model's token vectors, and a pass runs its layers over them.

A skim takes a few hundredths of the time of a pass, and is as good where the wording is much like one tool's examples.

A quantized model's vector depends on its batch mates, so texts are never batched: the same text always gets the
same vector, whatever else is in the index. A pass has one thread and no padding.
"""

from enum import IntEnum
from functools import cache, lru_cache
from math import log
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

from kernel_host.errors import ConfigError
from kernel_host.routing.rank.model_files import DEFAULT_MODEL, TOKENIZER, WEIGHTS, model_folder, weights_in

Vector = NDArray[np.float32]
Embedding = NDArray[np.float32]
"""A text's vector at each `Depth`."""

MAX_TOKENS = 128
# The size tells the default weights under any name, such as a folder that they were copied to.
_DEFAULT_WEIGHTS_BYTES = 22_972_370
# Their table of token vectors: its name, where it starts in the file, its shape, and the byte that stands for 0.
_TABLE, _TABLE_START, _TABLE_SHAPE, _ZERO = "embeddings.word_embeddings.weight_quantized", 288_599, (30_522, 384), 128
_FIRST_WORD = 1_996
"""From this token on, their vocabulary has its words in order of frequency."""
_COMMONEST = 30
"""So many words count as equally common."""
_RARE_WORDS = 2.0
"""How much more the rarest word counts in a skim than the commonest, which counts 1."""
_CACHED_WORDS = 2_500


class Depth(IntEnum):
    SKIM = 0
    PASS = 1


class Term(NamedTuple):
    """A word without its sentence."""

    vector: Vector
    rarity: float
    """From 0 for the commonest words, to 1 for one that the vocabulary has only in pieces."""
    weight: float


class Encoder:
    def __init__(self, folder: Path) -> None:
        weights = weights_in(folder)
        if weights is None:
            raise ConfigError(f"{folder} is not an ONNX sentence encoder: it needs {TOKENIZER} and {WEIGHTS[2]}.")
        size = weights.stat().st_size
        self.calibrated = size == _DEFAULT_WEIGHTS_BYTES
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")  # not the arena
        self._tokens = lru_cache(maxsize=20_000)(self._tokenize)
        self.term = lru_cache(maxsize=_CACHED_WORDS)(self._term)
        self.recall = lru_cache(maxsize=256)(self.run)
        """`run` for a request: one that escalates is soon read again, for an offer or as a lesson."""
        self.in_context = lru_cache(maxsize=32)(self._in_context)
        """Its rows are shared, as a request's with its lesson's, and so must not be changed."""
        try:
            if self.calibrated:  # the session shares our view of the table, and keeps no copy of its own
                self._table = np.asarray(np.memmap(weights, np.uint8, "r", _TABLE_START, _TABLE_SHAPE))
                self._shared = onnxruntime.OrtValue.ortvalue_from_numpy(self._table)
                options.add_initializer(_TABLE, self._shared)
            self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER)).compile()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._takes_types = any(node.name == "token_type_ids" for node in self._session.get_inputs())
            self._outputs = [self._session.get_outputs()[0].name]
            special = self._tokenizer.encode("", padding=None).ids
            self._opening, self._closing = special[:1], special[1:]
            probe = self.embed("what time is it")
        except Exception as error:  # both libraries raise classes of their own, straight from Exception
            raise ConfigError(f"The encoder in {folder} does not load; delete or replace it. {error}") from error
        self.dimensions = probe.shape[1]
        self.fingerprint = f"{size}:{probe[:, :3].round(2).tolist()}"

    def embed(self, text: str) -> Embedding:
        return np.array([self.skim(text), self.recall(text)])

    def skim(self, text: str) -> Vector:
        vectors, _, weights = zip(*map(self.term, text.split(" ", MAX_TOKENS)[:MAX_TOKENS]), strict=True)
        return unit(np.array(weights, dtype=np.float32).dot(np.array(vectors)))

    def run(self, text: str) -> Vector:
        return unit(np.add.reduce(self._pass([token for word in text.split(" ") for token in self._tokens(word)])))

    def _in_context(self, words: tuple[str, ...]) -> Vector:
        """A row for each word: how a pass sets it apart from the rest of its text. Zeros past `MAX_TOKENS`."""
        pieces = [self._tokens(word) for word in words]
        rows = self._pass([token for piece in pieces for token in piece])[len(self._opening) :][: MAX_TOKENS - 2]
        owners = np.repeat(np.arange(len(words)), [len(piece) for piece in pieces])[: len(rows)]
        sums = np.zeros((len(words), rows.shape[1]), dtype=np.float32)
        np.add.at(sums, owners, rows[: len(owners)] - rows.mean(axis=0))
        return unit_rows(sums)

    def _pass(self, tokens: list[int]) -> Vector:
        ids = np.array([[*self._opening, *tokens[: MAX_TOKENS - 2], *self._closing]], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        if self._takes_types:
            feed["token_type_ids"] = np.zeros_like(ids)
        rows: Vector = self._session.run(self._outputs, feed)[0][0]
        return rows

    def knows(self, word: str) -> bool:
        """Whether the vocabulary has the word whole."""
        return len(self._tokens(word)) == 1

    def _term(self, word: str) -> Term:
        tokens = self._tokens(word)
        if not self.calibrated:
            return Term(self.run(word), 1.0 if len(tokens) > 1 else 0.5, 1.0)
        total = np.add.reduce(self._table.take(tokens, axis=0), dtype=np.float32) - _ZERO * len(tokens)
        rank = log(
            max(max(tokens) - _FIRST_WORD, _COMMONEST) / _COMMONEST, (len(self._table) - _FIRST_WORD) / _COMMONEST
        )
        return Term(unit(total), 1.0 if len(tokens) > 1 else rank, 1 + _RARE_WORDS * rank)

    def _tokenize(self, word: str) -> tuple[int, ...]:
        clean = word.encode(errors="replace").decode()
        ids = self._tokenizer.encode(clean, add_special_tokens=False, padding=None, truncation=None).ids
        return tuple(ids or self._opening)


def unit(vector: Vector, length: float = 1.0) -> Vector:
    scaled: Vector = vector * (length / (float(vector.dot(vector)) ** 0.5 or 1.0))
    return scaled


def unit_rows(rows: Vector) -> Vector:
    rows /= np.sqrt(np.vecdot(rows, rows) + 1e-12)[:, None]
    return rows


@cache
def load_encoder(model: str = DEFAULT_MODEL) -> Encoder:
    """The encoder in a folder, or of a Hugging Face name. Raises `ConfigError` if it cannot be had."""
    return Encoder(model_folder(model))
