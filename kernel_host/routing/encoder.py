"""The sentence encoder: one text a pass, one thread a pass, no padding.

A quantized model's vector depends on its batch mates, so texts are never batched: the same text always gets the
same vector, whatever else is in the index. A model that is on disk is loaded without any network request.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

from kernel_host.errors import ConfigError

Vector = NDArray[np.float32]
Progress = Callable[[int, int], None]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_VARIABLE = "KERNEL_HOST_MODEL_DIR"
MAX_TOKENS = 128
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
# The size tells the default weights under any name, such as a folder that they were copied to.
_DEFAULT_WEIGHTS_BYTES = 22_972_370


class Encoder:
    def __init__(self, folder: Path) -> None:
        weights = _weights(folder)
        if weights is None:
            raise ConfigError(f"{folder} is not an ONNX sentence encoder: it needs {_TOKENIZER} and {_WEIGHTS[2]}.")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / _TOKENIZER)).compile()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._inputs = {node.name for node in self._session.get_inputs()}
            self._output = [self._session.get_outputs()[0].name]
            self._ones = np.ones((1, MAX_TOKENS), dtype=np.int64)
            self._zeros = np.zeros((1, MAX_TOKENS), dtype=np.int64)
            probe = self.encode("what time is it")
        except Exception as error:  # both libraries raise classes of their own, straight from Exception
            raise ConfigError(f"The encoder in {folder} does not load; delete or replace it. {error}") from error
        size = weights.stat().st_size
        self.dimensions = len(probe)
        self.calibrated = size == _DEFAULT_WEIGHTS_BYTES
        self.fingerprint = f"{size}:{probe[:4].round(2).tolist()}"
        self.frequency = lru_cache(maxsize=20_000)(self._frequency)

    def encode(self, text: str) -> Vector:
        """The unit-length mean of the text's token vectors."""
        ids = self._tokenizer.encode(text.encode(errors="replace").decode(), padding=None, truncation=None).ids
        if len(ids) > MAX_TOKENS:
            ids = [*ids[: MAX_TOKENS - 1], ids[-1]]
        feed = {"input_ids": np.array([ids], dtype=np.int64), "attention_mask": self._ones[:, : len(ids)]}
        if "token_type_ids" in self._inputs:
            feed["token_type_ids"] = self._zeros[:, : len(ids)]
        vector: Vector = np.add.reduce(self._session.run(self._output, feed)[0][0])
        vector *= float(vector @ vector) ** -0.5
        return vector

    def encode_all(self, texts: Sequence[str], progress: Progress | None = None) -> Vector:
        """One row a text, on all cores."""
        vectors = np.empty((len(texts), self.dimensions), dtype=np.float32)

        def fill(start: int) -> int:
            for row, text in enumerate(texts[start : start + 32], start):
                vectors[row] = self.encode(text)
            return row + 1

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for done in pool.map(fill, range(0, len(texts), 32)):
                if progress:
                    progress(done, len(texts))
        return vectors

    def _frequency(self, word: str) -> float:
        """A rough share of this word in English text, or 0 if the vocabulary lacks it.

        Subword vocabularies list their words from common to rare, and Zipf's law turns a rank into a share.
        """
        token = self._tokenizer.token_to_id(word) if word.isprintable() else None
        return 0.0 if token is None else 0.08 / max(token - 1990, 10)


@cache
def load_encoder(model: str = DEFAULT_MODEL) -> Encoder:
    """The encoder in a folder, or of a Hugging Face name. Raises `ConfigError` if it cannot be had."""
    if model == DEFAULT_MODEL:
        model = os.environ.get(MODEL_VARIABLE) or model
    folder = Path(model).expanduser()
    if folder.is_dir() or folder.is_absolute():
        return Encoder(folder)
    return Encoder(_downloaded(model) or _download(model))


def _weights(folder: Path) -> Path | None:
    found = (folder / name for name in _WEIGHTS if (folder / name).is_file())
    return next(found, None) if (folder / _TOKENIZER).is_file() else None


def _downloaded(model: str) -> Path | None:
    """Look in the documented layout of Hugging Face's cache: importing its client costs more than a whole turn."""
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    hub = Path(os.environ.get("HF_HUB_CACHE") or Path(home, "hub")).expanduser()
    snapshots = hub / f"models--{model.replace('/', '--')}" / "snapshots"
    return next((folder for folder in sorted(snapshots.glob("*")) if _weights(folder)), None)


def _download(model: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        get_hf_file_metadata(hf_hub_url(model, _TOKENIZER))  # fails at once when offline, where a download retries
        folder = Path(hf_hub_download(model, _TOKENIZER)).parent
        for name in _WEIGHTS:
            try:
                hf_hub_download(model, name)
                break
            except RemoteEntryNotFoundError:
                continue
    except Exception as error:  # the client passes on its HTTP library's errors as well as its own
        raise ConfigError(
            f"The encoder {model} is not on this machine and could not be downloaded ({type(error).__name__}). "
            f"Copy {_TOKENIZER} and {_WEIGHTS[0]} from huggingface.co/{model} into a folder, then set "
            f"{MODEL_VARIABLE} to that folder, or run `kernel-host index --model FOLDER`."
        ) from error
    return folder
