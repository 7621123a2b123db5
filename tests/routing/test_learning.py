import pytest

from kernel_host import KernelHostError
from kernel_host.routing.rank.encoder import load_encoder
from kernel_host.routing.rank.model_files import DEFAULT_MODEL
from tests.routing.catalogue import ROTA, TOOLS, call, router

PAYMENTS, BILLING = "who's on call for payments", "who's on call for billing"


@pytest.fixture
def office():
    return router([*TOOLS, ROTA])


def test_one_lesson_serves_other_values_until_it_is_forgotten(office):
    before = office.decide(BILLING)
    office.learn(PAYMENTS, "rota", {"team": "payments"})
    assert call(office.decide(BILLING)) == ("rota", {"team": "billing"})
    office.forget(PAYMENTS)
    after = office.decide(BILLING)
    assert (before.action, after.action) == ("escalate", "escalate")
    assert dict(after.candidates) == pytest.approx(dict(before.candidates), abs=0.02)


def test_a_later_lesson_on_a_text_replaces_the_earlier(office):
    office.learn("what did I miss", "delete_draft", {})
    office.learn("what did I miss", "recent_alerts", {})
    assert call(office.decide("what did I miss")) == ("recent_alerts", {})


@pytest.mark.parametrize(
    ("text", "name", "arguments"),
    [
        ("tell everyone the good news", "post_update", {"message": "We won the bid!"}),
        ("who covers the money people", "rota", {"team": "payments"}),
        ("time at headquarters", "get_local_time", {"timezone": "America/Chicago"}),
        ("alerts since lunch", "recent_alerts", {"hours": 3}),
    ],
)
def test_a_composed_value_teaches_the_tool_but_is_never_replayed(office, text, name, arguments):
    office.learn(text, name, arguments)
    decision = office.decide(text)
    assert (decision.action, decision.candidates[0][0]) == ("escalate", name)


def test_a_lesson_lends_a_flag_to_the_word_that_stands_for_it(office):
    office.learn(PAYMENTS, "rota", {"team": "payments"})
    office.learn("shout who's on call for search", "rota", {"team": "search", "loud": True})
    assert office.decide("shout who's on call for billing").arguments == {"team": "billing", "loud": True}
    assert office.decide(BILLING).arguments == {"team": "billing"}


@pytest.mark.parametrize("lesson", [("learn", None), ("reject", "recent_alerts")])
def test_a_text_marked_as_unserved_or_wrong_stops_running_locally(office, lesson):
    text = "show me recent alerts"
    assert office.decide(text).action == "run"
    getattr(office, lesson[0])(text, lesson[1])
    assert office.decide(text).action == "escalate"
    assert office.decide("low severity alerts").action == "run"
    office.forget(text)
    assert office.decide(text).action == "run"


@pytest.mark.parametrize(("name", "arguments"), [("nothing", {}), ("rota", {}), ("rota", {"team": 3})])
def test_a_lesson_that_fits_no_tool_is_refused(office, name, arguments):
    with pytest.raises(KernelHostError):
        office.learn(PAYMENTS, name, arguments)


def test_replayed_lessons_need_no_encoder_the_second_time(tmp_path, monkeypatch):
    first, second = router([*TOOLS, ROTA]), router([*TOOLS, ROTA])
    with first.relearning(tmp_path):
        first.learn(PAYMENTS, "rota", {"team": "payments"})
    with monkeypatch.context() as patch, second.relearning(tmp_path):
        patch.setattr(load_encoder(DEFAULT_MODEL), "_session", None)
        second.learn(PAYMENTS, "rota", {"team": "payments"})
    assert second.decide(BILLING) == first.decide(BILLING)
    assert second.decide(BILLING).action == "run"
