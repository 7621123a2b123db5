"""The vectors of masked texts, and their copy on disk as a FAISS index with a manifest.

The copy is only a cache: whatever is missing, stale or damaged in it is embedded again.
"""

import json
import os
import zlib
from collections.abc import Callable, Container, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import faiss
import numpy as np
from numpy.typing import NDArray

from kernel_host.files import write_atomic
from kernel_host.routing.rank.encoder import Encoder, Rows, Vector

FORMAT_VERSION = 1
Progress = Callable[[int, int], None]
_BLOCK = 32


def embed(
    encoder: Encoder, texts: Sequence[str], with_words: Container[str], progress: Progress | None
) -> tuple[dict[str, Vector], dict[str, Rows]]:
    """Each text's vector, and the words' vectors of some texts. It uses all cores."""
    vectors: dict[str, Vector] = {}
    words: dict[str, Rows] = {}

    def block(start: int) -> int:
        for text in texts[start : start + _BLOCK]:
            encoding = encoder.encode(text)
            vectors[text] = encoding.vector
            if text in with_words:
                words[text] = encoding.words.astype(np.float16)
        return min(start + _BLOCK, len(texts))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for done in pool.map(block, range(0, len(texts), _BLOCK)):
            if progress:
                progress(done, len(texts))
    return vectors, words


def load_vectors(folder: Path, encoder: Encoder) -> dict[str, Vector]:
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
    return dict(zip(texts, index.reconstruct_n(), strict=True))


def save_vectors(folder: Path, encoder: Encoder, vectors: Mapping[str, Vector], *, private: bool = False) -> None:
    """The manifest holds the vectors' checksum, so a half-saved pair is never taken as whole. Raises `OSError`."""
    index: Any = faiss.IndexFlatIP(encoder.dimensions)
    index.add(np.array(list(vectors.values()), dtype=np.float32).reshape(-1, encoder.dimensions))
    data = faiss.serialize_index(index)
    write_atomic(folder / ".gitignore", "*\n", private=private)
    write_atomic(folder / "examples.faiss", data.tobytes(), private=private)
    write_atomic(folder / "examples.json", json.dumps(_manifest(encoder, list(vectors), data)), private=private)


def load_rows(folder: Path, encoder: Encoder) -> dict[str, Rows]:
    """The words' vectors that a folder holds for this encoder. An archive has checksums of its own."""
    try:
        with (folder / "words.npz").open("rb") as file, np.load(file) as saved:
            *mark, texts = json.loads(saved["texts"].tobytes())
            ends = np.cumsum([text.count(" ") + 1 for text in texts], dtype=int)
            rows = dict(zip(texts, np.split(saved["rows"], ends), strict=False))
    except (OSError, ValueError, LookupError, TypeError, EOFError, BadZipFile):
        return {}
    return rows if mark == [FORMAT_VERSION, encoder.fingerprint] else {}


def save_rows(folder: Path, encoder: Encoder, rows: Mapping[str, Rows]) -> None:
    """Raises `OSError`."""
    texts, archive = json.dumps([FORMAT_VERSION, encoder.fingerprint, list(rows)]).encode(), BytesIO()
    every = np.concatenate([np.empty((0, encoder.dimensions), np.float16), *rows.values()])
    np.savez(archive, texts=np.frombuffer(texts, np.uint8), rows=every)
    write_atomic(folder / "words.npz", archive.getvalue())


def _manifest(encoder: Encoder, texts: list[str], data: NDArray[np.uint8]) -> dict[str, object]:
    checksum = zlib.crc32(data.data, zlib.crc32(json.dumps(texts).encode()))
    return {"version": FORMAT_VERSION, "encoder": encoder.fingerprint, "checksum": checksum, "texts": texts}
