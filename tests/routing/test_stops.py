import pytest

from kernel_host.routing.judge.stops import Stop
from tests.routing.catalogue import TEXT, TOOLS, router, tool
from tests.routing.shop import turn

TWINS = [
    tool(f"{group}.search_logs", "Search the logs", {"query": TEXT}, ["query"], group=group)
    for group in ("east", "west")
]
COMPOSED = "tell everyone the good news"
TWO_ZONES = [turn("time in Lima and Oslo", "get_local_time", timezone=zone) for zone in ("America/Lima", "Europe/Oslo")]
CASES = [
    ("negation", "do not delete the draft", []),
    ("negation", "never print a.pdf", []),
    ("condition", "delete the draft unless Kim needs it", []),
    ("condition", "if the lift is broken, show recent alerts", []),
    ("condition", "show recent alerts after the backup ends", []),
    ("about_tool", "how does the badge lookup work inside", []),
    ("about_tool", "what happens when I delete the draft", []),
    ("about_tool", "how can I track a parcel", []),
    ("judgement", "explain the recent alerts", []),
    ("too_long", "search the wiki for " + "bikes " * 130, []),
    ("too_long", "search the wiki for " + "x" * 2_100, []),
    ("two_readings", "trains from Graz to Linz on 05/06/2027", []),
    ("two_readings", "time in Australia", []),
    ("other_language", "zeig mir bitte die alerts der letzten 1.250 hours", []),
    ("nested", "apply a desk layout", []),
    ("schema", "alerts from the last 750 hours", []),
    ("unclear_server", "on east and on west, search the logs for timeout", []),
    ("unclear_server", "search the logs for timeout on east and on west", []),
    ("unclear_reference", "and tomorrow?", TWO_ZONES),
    ("composed", COMPOSED, []),
    ("rejected", "search the wiki for itself", []),
]


@pytest.fixture(scope="module")
def office():
    taught = router([*TOOLS, *TWINS])
    taught.learn(COMPOSED, "post_update", {"message": "We won the bid!"})
    return taught


@pytest.mark.parametrize(("name", "text", "history"), CASES, ids=[f"{name}: {text[:50]}" for name, text, _ in CASES])
def test_a_stop_rules_the_call_out_and_gives_its_name(office, name, text, history):
    decision = office.decide(text, history)
    assert decision.stop == name, decision.reason
    assert (decision.action, decision.tool, decision.certainty, decision.best) == ("escalate", None, 0, None)
    assert decision.reason and "{" not in decision.reason


def test_every_stop_has_a_case():
    assert {name for name, _, _ in CASES} == {name.lower() for name in Stop.__members__}


@pytest.mark.parametrize("message", ["do not use the lift", "call Kim if it rains", "how to explain the outage"])
def test_a_stops_words_within_a_value_stop_nothing(office, message):
    decision = office.decide(f'post "{message}"')
    assert (decision.stop, decision.arguments) == (None, {"message": message})
