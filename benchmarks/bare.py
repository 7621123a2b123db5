"""The baseline: the stock int8 MiniLM on plain ONNX Runtime, one thread, no padding. It shares no code with ours."""

from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = "onnx/model_quantized.onnx"


def model_folder() -> Path:
    """The model, with the one further file that fastembed asks for."""
    paths = [hf_hub_download(MODEL, name) for name in ("tokenizer.json", "tokenizer_config.json", WEIGHTS)]
    return Path(paths[0]).parent


class BareEncoder:
    def __init__(self) -> None:
        folder = model_folder()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / WEIGHTS, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()

    def encode(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(text, padding=None).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector: NDArray[np.float32] = self._session.run(None, feed)[0][0].mean(axis=0)
        vector /= np.linalg.norm(vector)
        return vector
