"""The FAISS index of example vectors, one row for each distinct masked text, and its copy on disk.

The copy is only a cache: whatever is missing, stale or damaged in it is embedded again.
"""

import json
import zlib
from collections.abc import Iterable
from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray

from kernel_host.files import write_atomic
from kernel_host.routing.encoder import Encoder, Progress, Vector

FORMAT_VERSION = 1
Rows = NDArray[np.int64]


class Index:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.texts: list[str] = []
        self.row_of: dict[str, int] = {}
        self._faiss = faiss.IndexFlatIP(encoder.dimensions)

    def vector(self, text: str) -> Vector:
        """A masked text's vector. One that is in the index costs no encoder pass."""
        row = self.row_of.get(text)
        return self.encoder.encode(text) if row is None else self.vectors()[row].copy()

    def vectors(self) -> Vector:
        """A view of all rows, valid until the next one is added."""
        size = self._faiss.ntotal * self._faiss.d
        view: Vector = faiss.rev_swig_ptr(self._faiss.get_xb(), size).reshape(-1, self._faiss.d)
        return view

    def add(self, texts: Iterable[str], progress: Progress | None = None) -> int:
        """Embed the texts that have no row yet, and return how many they were."""
        new = [text for text in dict.fromkeys(texts) if text not in self.row_of]
        if new:
            self._append(new, self.encoder.encode_all(new, progress) if len(new) > 1 else self.vector(new[0])[None])
        return len(new)

    def similarities(self, vector: Vector, rows: Rows) -> Vector:
        found = np.empty(len(rows), dtype=np.float32)
        pointer = faiss.swig_ptr
        self._faiss.compute_distance_subset(1, pointer(vector), len(rows), pointer(found), pointer(rows))
        return found

    def _append(self, texts: list[str], vectors: Vector) -> None:
        self._faiss.add(vectors)
        self.row_of.update((text, row) for row, text in enumerate(texts, len(self.texts)))
        self.texts += texts

    def restore(self, folder: Path, wanted: set[str]) -> bool:
        """Take the wanted rows from a saved index. Returns whether it held exactly those."""
        try:
            saved = json.loads((folder / "examples.json").read_bytes())
            data = np.fromfile(folder / "examples.faiss", dtype=np.uint8)
            texts = [str(text) for text in saved["texts"]]
            if saved != self._manifest(texts, data):
                return False
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return False
        stored = faiss.deserialize_index(data)
        del data
        stale = np.array([row for row, text in enumerate(texts) if text not in wanted], dtype=np.int64)
        if len(stale):
            stored.remove_ids(stale)
        self._faiss = stored
        self.texts = [text for text in texts if text in wanted]
        self.row_of = {text: row for row, text in enumerate(self.texts)}
        return len(texts) == len(self.texts) == len(wanted)

    def save(self, folder: Path) -> None:
        """Raises `OSError`. The manifest holds the vectors' checksum, so a half-saved pair is never taken as whole."""
        data = faiss.serialize_index(self._faiss)
        write_atomic(folder / ".gitignore", "*\n")
        write_atomic(folder / "examples.faiss", data.tobytes())
        write_atomic(folder / "examples.json", json.dumps(self._manifest(self.texts, data)))

    def _manifest(self, texts: list[str], data: NDArray[np.uint8]) -> dict[str, object]:
        checksum = zlib.crc32(data.data, zlib.crc32(json.dumps(texts).encode()))
        return {"version": FORMAT_VERSION, "encoder": self.encoder.fingerprint, "checksum": checksum, "texts": texts}
