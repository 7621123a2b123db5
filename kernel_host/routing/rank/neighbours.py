"""A set of texts in a FAISS index of their own, so that a change to one tool's examples touches no other's."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import faiss
import numpy as np

from kernel_host.routing.rank.encoder import Vector

_MAX_BASIS = 128
_RIDGE = 0.2


class Neighbours:
    def __init__(self, vectors: Mapping[str, Vector]) -> None:
        self.texts = list(vectors)
        self._index: Any = None
        if vectors:
            rows = np.array(list(vectors.values()))
            self._index = faiss.IndexFlatIP(rows.shape[1])
            self._index.add(rows)

    def nearest(self, query: Vector) -> tuple[float, str]:
        """The similarity and the text of the nearest one. `query` is a matrix of one row."""
        if self._index is None:
            return -1.0, ""
        similarities, rows = self._index.search(query, 1)
        return similarities.item(), self.texts[rows.item()]

    @property
    def centroid(self) -> Vector:
        total: Vector = self._index.reconstruct_n().sum(axis=0)
        return total / np.linalg.norm(total)

    def blend(self, vector: Vector) -> float:
        """How much of a vector a blend of the texts reproduces. A request often mixes the wording of several."""
        parts = np.vecdot(self._basis, vector)
        return float(float(parts @ parts) ** 0.5)

    @cached_property
    def _basis(self) -> Vector:
        rows = self._index.reconstruct_n(0, min(len(self.texts), _MAX_BASIS))
        factor = np.linalg.cholesky(rows @ rows.T + _RIDGE * np.eye(len(rows), dtype=np.float32))
        return np.linalg.solve(factor, rows).astype(np.float32)
