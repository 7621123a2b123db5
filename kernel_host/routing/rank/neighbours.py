"""A set of texts in FAISS indexes of their own, so that a change to one tool's examples touches no other's."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import faiss
import numpy as np
from numpy.typing import NDArray

from kernel_host.routing.rank.encoder import Depth, Embedding, Vector, unit_rows

Nearest = tuple[float, str]
"""The similarity and the text of the nearest one."""


class Query(NamedTuple):
    depth: Depth
    vector: Vector


class Neighbours:
    """It never changes."""

    def __init__(
        self, embeddings: Mapping[str, Embedding], earlier: "Neighbours | None" = None, *, layered: bool = False
    ) -> None:
        """The texts of `earlier` come first.

        A layer searches the indexes that it began on, and has no copy of them, so that many routers can add a few
        lessons to one catalogue. Once it has outgrown them, a copy is worth the search that it saves.
        """
        held = set(earlier.texts if earlier else ())
        new = {text: embedding for text, embedding in embeddings.items() if text not in held}
        self.texts: list[str] = [*(earlier.texts if earlier else ()), *new]
        self._layers: list[list[Any]] = earlier._layers if earlier else []
        """One or two, each with an index for each depth."""
        self._total: Any = earlier._total if earlier else 0
        if new:
            rows = np.stack(list(new.values()), axis=1)
            self._total = self._total + rows.sum(axis=1)
            shared = int(layered and bool(held) and len(self.texts) <= 2 * self._layers[0][0].ntotal)
            copied = [[index.reconstruct_n() for index in layer] for layer in self._layers[shared:]]
            self._layers = [*self._layers[:shared], list(map(_index, np.concatenate([*copied, rows], axis=1)))]

    def nearest(self, query: Query) -> Nearest:
        return self.around(query, 1)[0] if self.texts else (-1.0, "")

    def around(self, query: Query, count: int) -> tuple[Nearest, Vector]:
        """The nearest one, and the vectors of so many of the nearest."""
        first = self._layers[0][query.depth]
        similarities, rows, vectors = _search(first, query, count)
        if len(self._layers) > 1:
            more = _search(self._layers[1][query.depth], query, count)
            similarities = np.concatenate([similarities, more[0]])
            best = (-similarities).argsort(kind="stable")[:count]
            rows, vectors = np.concatenate([rows, more[1] + first.ntotal]), np.concatenate([vectors, more[2]])
            similarities, rows, vectors = similarities[best], rows[best], vectors[best]
        return (similarities.item(0), self.texts[rows.item(0)]), vectors

    @property
    def centroid(self) -> Embedding:
        return unit_rows(self._total.copy())


def _index(rows: Vector) -> Any:
    index: Any = faiss.IndexFlatIP(rows.shape[1])
    index.add(rows)
    return index


def _search(index: Any, query: Query, count: int) -> tuple[Vector, NDArray[np.int64], Vector]:
    similarities, rows, vectors = index.search_and_reconstruct(query.vector[None], min(count, index.ntotal))
    return similarities[0], rows[0], vectors[0]
