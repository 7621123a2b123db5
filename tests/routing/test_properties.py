"""What holds for any request, history, lesson and order of tools."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host.schema import problem
from tests.routing.catalogue import made, router
from tests.routing.shop import TOOLS, shop, turn

RECORDS = {record["name"]: record for record in TOOLS}
CALLS = [turn(one["text"], name, **one.get("arguments", {})) for name in RECORDS for one in RECORDS[name]["examples"]]
SENTENCES = [call["text"] for call in CALLS]
JOINTS = 'and|,|then|it|them|there|again|no,|not|same for|plus|-|first|.|:|"|?|0|1e999|Oslo|a.txt|\ufeff'.split("|")
WORDS = st.sampled_from(sorted({word for text in SENTENCES for word in text.split()})) | st.sampled_from(JOINTS)
TEXTS = (
    st.lists(st.sampled_from(SENTENCES) | WORDS, min_size=1, max_size=4).map(" ".join)
    | st.lists(WORDS, max_size=6).map(" ".join)
    | st.text(max_size=20)
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | WORDS | st.just(""),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)


def odd_turns(name):
    """Calls as a chat model may make them: with arguments missing, unknown or of the wrong type."""
    names = st.sampled_from([*RECORDS[name]["inputSchema"]["properties"], "other"])
    fields = {"text": TEXTS, "tool": st.just(name), "arguments": st.dictionaries(names, JSON, max_size=3)}
    return st.fixed_dictionaries(fields, optional={"result": JSON})


HISTORIES = st.lists(st.sampled_from(CALLS) | st.sampled_from(list(RECORDS)).flatmap(odd_turns), max_size=3)


def seeded(examples):
    return settings(derandomize=True, deadline=None, max_examples=examples)


def gist(decision):
    return decision.action, made(decision), decision.missing, decision.stop


@seeded(400)
@given(TEXTS, HISTORIES)
def test_any_text_after_any_history_gives_sound_decisions(text, history):
    before = json.dumps(history)
    for decision in (shop().decide(text, history), *shop().plan(text, history)):
        json.dumps(decision.to_json(), allow_nan=False)
        assert 0 <= decision.certainty <= 1
        if made(decision):
            assert problem(RECORDS[decision.tool]["inputSchema"], decision.arguments) is None
            assert decision.action == "confirm" or RECORDS[decision.tool]["annotations"]["readOnlyHint"]
            assert (decision.best.tool, decision.best.arguments) == made(decision)
    assert json.dumps(history) == before


@pytest.fixture(scope="module")
def backwards():
    return router(TOOLS[::-1])


@seeded(100)
@given(TEXTS)
def test_the_order_of_the_tools_does_not_change_the_decision(backwards, text):
    one, other = shop().decide(text), backwards.decide(text)
    assert (one.action, made(one)) == (other.action, made(other))
    assert one.certainty == pytest.approx(other.certainty, abs=0.01)


@seeded(50)
@given(TEXTS.filter(str.strip), st.sampled_from([call for call in CALLS if call["arguments"]]), TEXTS)
def test_forgetting_a_lesson_restores_the_decision(text, call, other):
    taught = shop().fork()
    taught.learn(text, call["tool"], call["arguments"])
    taught.decide(text)
    taught.forget(text)
    for request in (text, call["text"], other):
        before, after = shop().decide(request), taught.decide(request)
        assert gist(after) == gist(before)
        assert after.certainty == pytest.approx(before.certainty, abs=0.01)


def test_threads_that_share_a_router_decide_as_one_does():
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(shop().fork().decide, SENTENCES))
    assert together == [shop().decide(text) for text in SENTENCES]
