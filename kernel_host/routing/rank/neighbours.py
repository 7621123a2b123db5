"""A set of texts in FAISS indexes of their own, so that a change to one tool's examples touches no other's."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import faiss
import numpy as np

from kernel_host.routing.rank.encoder import Depth, Embedding, Vector, unit_rows

_MAX_BASIS = 128
_RIDGE = 0.2


class Query(NamedTuple):
    depth: Depth
    vector: Vector


class Neighbours:
    """It never changes."""

    def __init__(self, embeddings: Mapping[str, Embedding], earlier: "Neighbours | None" = None) -> None:
        """The texts of `earlier` come first."""
        held = set(earlier.texts if earlier else ())
        new = {text: embedding for text, embedding in embeddings.items() if text not in held}
        self.texts: list[str] = [*(earlier.texts if earlier else ()), *new]
        self._indexes: list[Any] = earlier._indexes if earlier else []
        self._total: Any = earlier._total if earlier else 0
        self._bases: dict[Depth, Vector] = earlier._bases if earlier and (len(held) >= _MAX_BASIS or not new) else {}
        if new:
            rows = np.stack(list(new.values()), axis=1)
            self._total = self._total + rows.sum(axis=1)
            if held:
                rows = np.concatenate([[index.reconstruct_n() for index in self._indexes], rows], axis=1)
            self._indexes = [faiss.IndexFlatIP(rows.shape[2]) for _ in Depth]
            for depth in Depth:
                self._indexes[depth].add(rows[depth])

    def nearest(self, query: Query) -> tuple[float, str]:
        """The similarity and the text of the nearest one."""
        if not self.texts:
            return -1.0, ""
        similarities, rows = self._indexes[query.depth].search(query.vector[None], 1)
        return similarities.item(), self.texts[rows.item()]

    @property
    def centroid(self) -> Embedding:
        return unit_rows(self._total.copy())

    def blend(self, query: Query) -> float:
        """How much of a vector a blend of the texts reproduces. A request often mixes the wording of several."""
        parts = np.vecdot(self.basis(query.depth), query.vector)
        return float(float(parts.dot(parts)) ** 0.5)

    def basis(self, depth: Depth) -> Vector:
        if depth not in self._bases:
            rows = self._indexes[depth].reconstruct_n(0, min(len(self.texts), _MAX_BASIS))
            factor = np.linalg.cholesky(rows @ rows.T + _RIDGE * np.eye(len(rows), dtype=np.float32))
            self._bases[depth] = np.linalg.inv(factor) @ rows
        return self._bases[depth]
