"""The encoder: one pass gives a vector for a text, and one for each of its words.

A quantized model's vector depends on its batch mates, so texts are never batched: the same text always gets the
same vector, whatever else is in the index. A pass has one thread and no padding.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

from kernel_host.errors import ConfigError
from kernel_host.routing.rank.model_files import DEFAULT_MODEL, TOKENIZER, WEIGHTS, model_folder, weights_in

Vector = NDArray[np.float32]
Rows = NDArray[np.float16]
"""Words' vectors, as they are kept for later."""

MAX_TOKENS = 128
# The size tells the default weights under any name, such as a folder that they were copied to.
_DEFAULT_WEIGHTS_BYTES = 22_972_370
# The last layer has blended each word with its sentence. The third still tells them apart.
_MIDDLE_LAYER = "/encoder/layer.2/output/LayerNorm/Add_1_output_0"
_MIDDLE_SHARE = 0.6


@dataclass(frozen=True, slots=True)
class Encoding:
    vector: Vector
    words: Vector
    """A row for each word, as spaces divide the text. Like `vector`, each has unit length."""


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
        self._token_ids = lru_cache(maxsize=20_000)(self._tokenize)
        self.recall = lru_cache(maxsize=256)(self.encode)
        """`encode` for a request: one that escalates is soon read again, for an offer or as a lesson."""
        self._ones = np.ones((1, MAX_TOKENS), dtype=np.int64)
        self._zeros = np.zeros((1, MAX_TOKENS), dtype=np.int64)
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER)).compile()
            with _with_middle_layer(weights) if self.calibrated else nullcontext(weights) as graph:
                self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            self._takes_types = any(node.name == "token_type_ids" for node in self._session.get_inputs())
            last = self._session.get_outputs()[0].name
            self._outputs = [last, _MIDDLE_LAYER] if self.calibrated else [last]
            special = self._tokenizer.encode("", padding=None).ids
            # The default model does as well without its closing token, and each token costs time.
            self._opening, self._closing = special[:1], [] if self.calibrated else special[1:]
            probe = self.encode("what time is it").vector
        except Exception as error:  # both libraries raise classes of their own, straight from Exception
            raise ConfigError(f"The encoder in {folder} does not load; delete or replace it. {error}") from error
        self.dimensions = len(probe)
        self.fingerprint = f"{size}:{probe[:4].round(2).tolist()}"

    def encode(self, text: str) -> Encoding:
        ids, starts = list(self._opening), []
        for word in text.split(" "):
            starts.append(min(len(ids), MAX_TOKENS - 2))
            ids += self._token_ids(word)
        ids[MAX_TOKENS - 1 :] = self._closing
        feed = {"input_ids": np.array([ids], dtype=np.int64), "attention_mask": self._ones[:, : len(ids)]}
        if self._takes_types:
            feed["token_type_ids"] = self._zeros[:, : len(ids)]
        layers = self._session.run(self._outputs, feed)
        last, middle = np.add.reduce(layers[0][0]), np.add.reduce(layers[-1][0])
        vector = last + middle * (_MIDDLE_SHARE * (float(last @ last) / float(middle @ middle)) ** 0.5)
        vector *= float(vector @ vector) ** -0.5
        return Encoding(vector, unit_rows(np.add.reduceat(layers[-1][0], starts)))

    def knows(self, word: str) -> bool:
        """Whether the vocabulary has the word whole."""
        return len(self._token_ids(word)) == 1

    def _tokenize(self, word: str) -> tuple[int, ...]:
        clean = word.encode(errors="replace").decode()
        ids = self._tokenizer.encode(clean, add_special_tokens=False, padding=None, truncation=None).ids
        return tuple(ids or self._opening)


def unit_rows(rows: Vector) -> Vector:
    rows /= np.sqrt(np.vecdot(rows, rows))[:, None]
    return rows


@cache
def load_encoder(model: str = DEFAULT_MODEL) -> Encoder:
    """The encoder in a folder, or of a Hugging Face name. Raises `ConfigError` if it cannot be had."""
    return Encoder(model_folder(model))


@contextmanager
def _with_middle_layer(weights: Path) -> Iterator[Path]:
    """A copy of the model with that layer as an output. Given bytes, onnxruntime would keep them for good."""
    with TemporaryDirectory() as folder:
        copy = shutil.copyfile(weights, Path(folder, weights.name))
        with copy.open("ab") as file:
            file.write(_further_output(_MIDDLE_LAYER))
        yield copy


def _further_output(name: str) -> bytes:
    """`ModelProto.graph.output.name` as a protobuf message. Protobuf merges a message into the one that it follows."""
    message = name.encode()
    for field in (1, 12, 7):
        message = bytes([field << 3 | 2, len(message)]) + message
    return message
