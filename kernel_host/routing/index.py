"""The FAISS index of example vectors, one row for each distinct masked text, and its copy on disk.

The copy is only a cache: whatever is missing, stale or damaged in it is embedded again.
"""

import json
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from kernel_host.files import write_atomic
from kernel_host.routing.encoder import Encoder, Progress, Vector

FORMAT_VERSION = 1
Rows = NDArray[np.int64]


def products(matrix: Vector, vector: Vector) -> Vector:
    """`matrix @ vector` on this thread alone: BLAS would share a large one out, and wait for a busy core."""
    found = np.empty(len(matrix), dtype=np.float32)
    pointer = faiss.swig_ptr
    faiss.fvec_inner_products_ny(pointer(found), pointer(vector), pointer(matrix), len(vector), len(matrix))  # type: ignore[attr-defined]
    return found


class Index:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.texts: list[str] = []
        self.row_of: dict[str, int] = {}
        # A request that escalates is soon read again, for an offer or as a lesson.
        self._encode = lru_cache(maxsize=256)(encoder.encode)
        self.spare: Index | None = None
        """Another index to take vectors from, before the encoder is asked."""
        self._faiss: Any = faiss.IndexFlatIP(encoder.dimensions)  # its stubs lack some of its methods

    def vector(self, text: str) -> Vector:
        """A masked text's vector. One that is in the index costs no encoder pass."""
        row = self.row_of.get(text)
        if row is None:
            return self.spare.vector(text) if self.spare else self._encode(text)
        vector: Vector = self._faiss.reconstruct(row)
        return vector

    def vectors(self) -> Vector:
        """A view of all rows, valid until the next one is added."""
        size = self._faiss.ntotal * self._faiss.d
        if not size:
            return np.empty((0, self._faiss.d), dtype=np.float32)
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
        # Waking OpenMP's threads takes far longer than these few products. The setting is this thread's own.
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)
        self._faiss.compute_distance_subset(1, pointer(vector), len(rows), pointer(found), pointer(rows))
        faiss.omp_set_num_threads(threads)
        return found

    def since(self, row: int) -> "Index":
        """A copy of the rows from this one on."""
        part = Index(self.encoder)
        part._append(self.texts[row:], self.vectors()[row:])
        return part

    def _append(self, texts: list[str], vectors: Vector) -> None:
        self._faiss.add(vectors)
        self.row_of.update((text, row) for row, text in enumerate(texts, len(self.texts)))
        self.texts += texts

    def restore(self, folder: Path, wanted: set[str] | None = None) -> bool:
        """Take the wanted rows, or all, from a saved index. Returns whether it held exactly those."""
        try:
            saved = json.loads((folder / "examples.json").read_bytes())
            data = np.fromfile(folder / "examples.faiss", dtype=np.uint8)
            texts = [str(text) for text in saved["texts"]]
            if saved != self._manifest(texts, data):
                return False
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return False
        stored: Any = faiss.deserialize_index(data)
        del data
        wanted = set(texts) if wanted is None else wanted
        stale = np.array([row for row, text in enumerate(texts) if text not in wanted], dtype=np.int64)
        if len(stale):
            stored.remove_ids(stale)
        self._faiss = stored
        self.texts = [text for text in texts if text in wanted]
        self.row_of = {text: row for row, text in enumerate(self.texts)}
        return len(texts) == len(self.texts) == len(wanted)

    def save(self, folder: Path, *, private: bool = False) -> None:
        """The manifest holds the vectors' checksum, so a half-saved pair is never taken as whole."""
        data = faiss.serialize_index(self._faiss)
        with suppress(OSError):  # a read-only workspace still routes; it only starts more slowly
            write_atomic(folder / ".gitignore", "*\n", private=private)
            write_atomic(folder / "examples.faiss", data.tobytes(), private=private)
            write_atomic(folder / "examples.json", json.dumps(self._manifest(self.texts, data)), private=private)

    def _manifest(self, texts: list[str], data: NDArray[np.uint8]) -> dict[str, object]:
        checksum = zlib.crc32(data.data, zlib.crc32(json.dumps(texts).encode()))
        return {"version": FORMAT_VERSION, "encoder": self.encoder.fingerprint, "checksum": checksum, "texts": texts}


class TextSet:
    """Some texts, searched through their masked forms' rows in an index."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._row_of: dict[str, int] = {}
        self._rows: Rows | None = None

    def add(self, text: str, masked: str) -> None:
        self._index.add([masked])
        self._row_of[text], self._rows = self._index.row_of[masked], None

    def discard(self, text: str) -> None:
        if self._row_of.pop(text, None) is not None:
            self._rows = None

    def nearest(self, vector: Vector) -> tuple[float, str]:
        """The similarity and text of the nearest one."""
        if not self._row_of:
            return -2.0, ""
        if self._rows is None:
            self._rows = np.fromiter(self._row_of.values(), dtype=np.int64)
        similarities = self._index.similarities(vector, self._rows)
        return float(similarities.max()), next(islice(self._row_of, int(similarities.argmax()), None))
