"""A set of texts in FAISS indexes of their own, so that a change to one tool's examples touches no other's."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import faiss
import numpy as np

from kernel_host.routing.rank.encoder import Depth, Embedding, Vector, unit_rows

Nearest = tuple[float, str]
"""The similarity and the text of the nearest one."""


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
        if new:
            rows = np.stack(list(new.values()), axis=1)
            self._total = self._total + rows.sum(axis=1)
            if held:
                rows = np.concatenate([[index.reconstruct_n() for index in self._indexes], rows], axis=1)
            self._indexes = [faiss.IndexFlatIP(rows.shape[2]) for _ in Depth]
            for depth in Depth:
                self._indexes[depth].add(rows[depth])

    def nearest(self, query: Query) -> Nearest:
        return self.around(query, 1)[0] if self.texts else (-1.0, "")

    def around(self, query: Query, count: int) -> tuple[Nearest, Vector]:
        """The nearest one, and the vectors of so many of the nearest."""
        index, count = self._indexes[query.depth], min(count, len(self.texts))
        similarities, rows, vectors = index.search_and_reconstruct(query.vector[None], count)
        return (similarities.item(0), self.texts[rows.item(0)]), vectors[0]

    @property
    def centroid(self) -> Embedding:
        return unit_rows(self._total.copy())
