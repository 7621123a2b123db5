"""Lessons are a layer over a catalogue's indexes, which changes no search."""

import pytest

from kernel_host.routing.rank.encoder import Depth, load_encoder
from kernel_host.routing.rank.neighbours import Neighbours, Query


@pytest.mark.parametrize("depth", Depth)
@pytest.mark.parametrize("cuts", [(0, 3), (10, 12), (20, 22), (20, 40), (38, 39)], ids=str)
def test_layers_are_searched_as_one_index(depth, cuts):
    embeddings = {text: load_encoder().embed(text) for text in (f"parcel {number}" for number in range(40))}
    layers, whole = None, Neighbours(embeddings)
    for cut in (*cuts, 40):
        layers = Neighbours(dict(list(embeddings.items())[:cut]), layers, layered=True)
    for text, embedding in embeddings.items():
        query = Query(depth, embedding[depth])
        nearest, vectors = layers.around(query, 12)
        assert nearest == (pytest.approx(1, abs=1e-4), text)
        assert vectors == pytest.approx(whole.around(query, 12)[1])
