"""A request is skimmed first, and the encoder's layers run only if that leaves the tool in doubt."""

import numpy as np
import onnxruntime
import pytest
import tokenizers

from kernel_host.routing.rank.encoder import Depth, load_encoder
from kernel_host.routing.rank.model_files import DEFAULT_MODEL, TOKENIZER, model_folder, weights_in
from kernel_host.routing.rank.neighbours import Neighbours, Query
from tests.routing.catalogue import TEXT, TOOLS, made, router, tool

ENCODER = load_encoder(DEFAULT_MODEL)


@pytest.fixture
def passes(monkeypatch):
    texts = []
    monkeypatch.setattr(ENCODER, "recall", lambda text: texts.append(text) or ENCODER.run(text))
    return texts


def test_a_pass_gives_the_stock_models_vector():
    """It shares our view of the token table, so this also shows that the view starts at the right byte."""
    folder, text = model_folder(DEFAULT_MODEL), "which zeppelins are moored at the quay"
    ids = np.array([tokenizers.Tokenizer.from_file(str(folder / TOKENIZER)).compile().encode(text, padding=None).ids])
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    stock = onnxruntime.InferenceSession(weights_in(folder)).run(None, feed)[0][0].mean(axis=0)
    assert ENCODER.run(text) == pytest.approx(stock / np.linalg.norm(stock), abs=1e-3)


def test_words_alone_know_their_kin_and_their_rarity():
    train, railway, cheese, the, zeppelin, made_up = map(
        ENCODER.term, ("train", "railway", "cheese", "the", "zeppelin", "vrexquol")
    )
    assert train.vector @ railway.vector > 0.3 > train.vector @ cheese.vector
    assert 0 == the.rarity < train.rarity < zeppelin.rarity < made_up.rarity == 1


def test_clear_wording_takes_no_pass(passes):
    office = router()
    passes.clear()
    call = "find_trains", {"origin": "Basel", "destination": "Lyon"}
    assert made(office.decide("find trains from Basel to Lyon")) == call
    assert passes == []


def test_other_wording_takes_one(passes):
    office = router()
    passes.clear()
    assert office.decide("make it dark in here").candidates[0][0] == "turn_off_lights"
    assert len(passes) == 1


def test_a_router_that_bears_no_doubt_always_takes_one_and_stays_so(passes):
    texts = [f"{verb} {thing}" for verb in ("show", "get", "any", "find") for thing in ("alerts", "badge", "reviews")]
    office = router()
    thorough = office.fork(skim_doubt=0).with_tools(TOOLS[:-1]).fork()
    counts = []
    for one in (office, thorough):
        passes.clear()
        assert all(one.decide(text).candidates for text in texts)
        counts.append(len(passes))
    assert counts[0] < counts[1] == len(texts)


def test_among_very_many_tools_a_skim_finds_the_one_with_the_requests_words(passes):
    others = [tool(f"read_gauge_{number}", f"Read gauge {number}", {f"dial_{number}": TEXT}) for number in range(520)]
    large = router([*others, *TOOLS], examples=2)
    passes.clear()
    assert (large.decide("find trains from Basel to Lyon").tool, passes) == ("find_trains", [])


@pytest.mark.parametrize("depth", Depth)
@pytest.mark.parametrize("cut", [1, 40, 135])
def test_neighbours_added_later_count_as_if_they_came_at_once(depth, cut):
    embeddings = {text: ENCODER.embed(text) for text in (f"parcel {number}" for number in range(140))}
    first = Neighbours(dict(list(embeddings.items())[:cut]))
    query = Query(depth, embeddings["parcel 139"][depth])
    before = first.nearest(query)
    later, whole = Neighbours(embeddings, first), Neighbours(embeddings)
    assert later.nearest(query) == (pytest.approx(1, abs=1e-4), "parcel 139")
    assert later.around(query, 12)[1] == pytest.approx(whole.around(query, 12)[1], abs=1e-4)
    assert later.centroid == pytest.approx(whole.centroid, abs=1e-4)
    assert (first.nearest(query), len(first.texts)) == (before, cut)
