"""The vectors of masked texts, and their copy on disk as a FAISS index with a manifest.

The copy is only a cache: whatever is missing, stale or damaged in it is embedded again.
"""

import json
import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from kernel_host.files import write_atomic
from kernel_host.routing.rank.encoder import Depth, Embedding, Encoder

FORMAT_VERSION = 2
Progress = Callable[[int, int], None]
_BLOCK = 32


def embed(encoder: Encoder, texts: Sequence[str], progress: Progress | None) -> dict[str, Embedding]:
    """It uses all cores."""
    embeddings: dict[str, Embedding] = {}
    blocks = [texts[start : start + _BLOCK] for start in range(0, len(texts), _BLOCK)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for block in pool.map(lambda block: {text: encoder.embed(text) for text in block}, blocks):
            embeddings |= block
            if progress:
                progress(len(embeddings), len(texts))
    return embeddings


def load_vectors(folder: Path, encoder: Encoder) -> dict[str, Embedding]:
    """What a folder holds for this encoder: nothing, if it is damaged."""
    try:
        saved = json.loads((folder / "examples.json").read_bytes())
        data = np.fromfile(folder / "examples.faiss", dtype=np.uint8)
        texts = [str(text) for text in saved["texts"]]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return {}
    if saved != _manifest(encoder, texts, data):
        return {}
    index: Any = faiss.deserialize_index(data)
    return dict(zip(texts, index.reconstruct_n().reshape(-1, len(Depth), encoder.dimensions), strict=True))


def save_vectors(folder: Path, encoder: Encoder, vectors: Mapping[str, Embedding], *, private: bool = False) -> None:
    """The manifest holds the vectors' checksum, so a half-saved pair is never taken as whole. Raises `OSError`."""
    index: Any = faiss.IndexFlatIP(encoder.dimensions)
    index.add(np.array(list(vectors.values()), dtype=np.float32).reshape(-1, encoder.dimensions))
    data = faiss.serialize_index(index)
    write_atomic(folder / ".gitignore", "*\n", private=private)
    write_atomic(folder / "examples.faiss", data.tobytes(), private=private)
    write_atomic(folder / "examples.json", json.dumps(_manifest(encoder, list(vectors), data)), private=private)


def _manifest(encoder: Encoder, texts: list[str], data: NDArray[np.uint8]) -> dict[str, object]:
    checksum = zlib.crc32(data.data, zlib.crc32(json.dumps(texts).encode()))
    return {"version": FORMAT_VERSION, "encoder": encoder.fingerprint, "checksum": checksum, "texts": texts}
