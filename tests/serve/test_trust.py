"""The record's arithmetic, and what counts as the same setting and the same call."""

import json
import random

import pytest
from babel.dates import get_day_names, get_month_names
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta

from kernel_host.serve import trust
from kernel_host.serve.gateway import clock
from kernel_host.serve.gateway.context import LIVE_REQUESTS, LIVE_VALUES, Contexts
from kernel_host.serve.gateway.provider import Listener
from kernel_host.serve.gateway.tools import read_tools
from kernel_host.serve.keys import Tenant
from kernel_host.serve.store.records import Comparison
from kernel_host.serve.trust import Claim, Record
from kernel_host.serve.wire.chat import ChatAsked

seeded = settings(derandomize=True, max_examples=50, deadline=None)


def record_of(max_wrong):
    return Record(max_wrong, lambda tool: tool != "unnamed")


def note(record, times=1, tool="a", certainty=0.95, agreed=True, context="c"):
    for _ in range(times):
        claim = Claim(context, tool, "v", False, certainty)
        answers = record.take_answers(claim)
        record.add(
            Comparison(context, "m", tool, "v", False, certainty, agreed, 100, 1.0, 1 + answers, record.allows(claim))
        )


def allows(record, tool="a", certainty=0.95):
    return record.allows(Claim("c", tool, "v", False, certainty))


@seeded
@given(st.integers(0, 60), st.integers(1, 3000))
def test_the_bound_is_clopper_and_pearsons(wrong, right):
    exact = 100 * beta.ppf(1 - trust.DOUBT, wrong + 1, right)
    assert trust.upper_bound(wrong, wrong + right) == pytest.approx(exact, abs=0.011)
    if abs(exact - 2) > 1e-6:
        assert (wrong + right >= trust.enough(wrong, 0.02)) == (exact < 2)


def test_one_percent_takes_230_agreements_and_the_standing_counts_them_down():
    note(record := record_of(1), 229)
    assert not allows(record)
    assert record.standings()[0].needs.startswith("At least 1 more")
    note(record)
    assert allows(record) and record.standings()[0].may_answer


def test_a_clean_record_vouches_neither_for_lower_certainties_nor_for_an_untried_tool():
    note(record := record_of(5), 1000, certainty=0.999)
    note(record, certainty=0.6)
    assert not allows(record, certainty=0.6)
    assert not allows(record, tool="b", certainty=0.999)


def test_a_tool_that_is_never_answered_does_not_vouch_for_one_that_is():
    note(record := record_of(1), 2000, tool="unnamed")
    note(record, 229)
    assert allows(record, tool="unnamed") and not allows(record)
    note(record)
    assert allows(record)


def test_a_bad_tool_cannot_hide_behind_a_good_one():
    note(record := record_of(5), 2000)
    note(record, 10, tool="b", agreed=False)
    note(record, 20, tool="b")
    assert allows(record) and not allows(record, tool="b")


@pytest.mark.parametrize(("answered", "is_allowed"), [(0, False), (1500, True)])
def test_a_doubtful_band_weighs_as_much_as_its_share_of_the_requests(answered, is_allowed):
    record = record_of(5)
    note(record, 199, certainty=0.99)
    for _ in range(answered):
        record.count_answer(Claim("c", "a", "v", False, 0.99))
    note(record, certainty=0.99)
    note(record, 30, tool="b", certainty=0.8, agreed=False)
    note(record, 270, tool="b", certainty=0.8)
    assert allows(record, certainty=0.8) is is_allowed


def test_an_audit_that_differs_is_followed_by_checks_even_if_it_raises_the_cut():
    note(record := record_of(5), 45, certainty=0.999)
    note(record, 20, certainty=0.9)
    note(record, certainty=0.9, agreed=False)
    for _ in range(trust.RECHECKS):
        assert not allows(record, certainty=0.999)
        note(record, certainty=0.999)
    assert allows(record, certainty=0.999)


def test_the_oldest_comparisons_make_room():
    note(record := record_of(5), 100)
    note(record, record.most, context="other")
    assert not allows(record)


@pytest.mark.parametrize("max_wrong", [1, 5])
@pytest.mark.parametrize("overconfidence", [1, 3])
def test_the_limit_holds_even_if_the_router_thinks_too_well_of_itself(max_wrong, overconfidence):
    chance, given_answers = random.Random(1), []
    for _ in range(4):
        record = record_of(max_wrong)
        for _ in range(3000):
            tool, certainty = str(chance.randrange(8)), 1 - chance.random() ** 6 / 2
            agreed = chance.random() > overconfidence * (1 - certainty)
            if allows(record, tool, certainty) and chance.random() > 0.05:
                given_answers.append(agreed)
                record.count_answer(Claim("c", tool, "v", False, certainty))
            else:
                note(record, 1, tool, certainty, agreed)
    assert len(given_answers) > 2000
    assert 100 * given_answers.count(False) / len(given_answers) <= max_wrong


def context_of(request, contexts=None):
    return (contexts or Contexts()).of(request, False)


def asked(system="", **more):
    return ChatAsked(Tenant("a", True), {"model": "m", "messages": [{"role": "system", "content": system}], **more})


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("Now: 2027-01-04T09:15:02.123+01:00.", "Now: 2027-11-30T23:59:59.9+02:00.", True),
        ("Now: 2027-01-04 09:15:02 UTC", "Now: 2027-11-30 23:59:59 UTC", True),
        ("Today is Monday, January 4th, 2027, 9:15 AM.", "Today is Sunday, May 30th, 2027, 11:05 PM.", True),
        ("Mon Jan  4 09:15:02 2027", "Tue Feb 16 19:15:02 2027", True),
        ("Mon, 04 Jan 2027 09:15:02 GMT", "Sat, 06 Mar 2027 19:00:00 GMT", True),
        ("Date: 1/4/2027 (Monday)", "Date: 12/31/2027 (Friday)", True),
        ("Heute ist Montag, 4. Januar 2027.", "Heute ist Mittwoch, 17. März 2027.", True),
        ("Today is Monday. It is 9 am.", "Today is Friday. It is 11 pm.", True),
        ("Hoje é segunda-feira, 4 de janeiro de 2027", "Hoje é quarta-feira, 17 de novembro de 2027", True),
        ("Wednesday, the 4th of November", "Monday, the 1st of May", True),
        ("Mercredi, septembre 15", "Lundi, mai 3", True),
        ("DAY OF THE WEEK: MONDAY", "DAY OF THE WEEK: FRIDAY", True),
        ("time=1799054102", "time=1799054999", True),
        ("Refund up to 50 dollars.", "Refund up to 500 dollars.", False),
        ("We are closed on Monday.", "We are closed on Friday.", False),
        ("Use version 1.2.3.", "Use version 1.2.4.", False),
        ("Up to 5 may come.", "Up to 9 may come.", False),
        ("Meetings start at 09:00 by default.", "Meetings start at 14:00 by default.", False),
        (
            "Today is 2027-01-04. Book nothing after 2027-03-01.",
            "Today is 2027-01-04. Book nothing after 2027-09-01.",
            False,
        ),
        ("Monday, January 4, 2027 at 9:15 AM", "Friday, March 5, 2027 at 1:15 PM", True),
    ],
)
def test_only_dates_and_times_are_left_out_of_the_instructions(one, other, is_same):
    assert (
        context_of(
            asked(one),
        )
        == context_of(asked(other))
    ) is is_same


@pytest.mark.parametrize("language", ["en", "de", "fr", "it", "es", "pt", "nl"])
@pytest.mark.parametrize("width", ["wide", "abbreviated"])
def test_the_clock_knows_every_month_and_day(language, width):
    for names, known in ((get_month_names, clock.MONTHS), (get_day_names, clock.DAYS)):
        assert {name.rstrip(".").lower() for name in names(width, locale=language).values()} <= set(known)


HOME = """You run a home. Set temperatures in Celsius. The user is {user}. Be brief.
Language: English
- name: Kitchen light
  state: {light}
- name: Thermometer
  state: {degrees}"""


def at_home(contexts, number, template=HOME):
    state = {"user": f"Guest{number}", "light": ("on", "off")[number % 2], "degrees": 15 + number / 10}
    return context_of(asked(template.format(**state)), contexts)


@pytest.fixture
def lively():
    contexts = Contexts()
    for number in range(2 * LIVE_VALUES):
        at_home(contexts, number)
    return contexts


def test_state_that_keeps_changing_is_one_setting_on_every_replica(lively):
    other = Contexts()
    latest = [at_home(other, number) for number in range(500, 600)][-10:]
    assert {*latest} == {at_home(lively, number) for number in range(100, 110)} == {latest[0]}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Celsius", "Fahrenheit"),
        ("English", "German"),
        ("Be brief.", "Be brief. The user must confirm every change."),
        (" Be brief.", ""),
        ("Kitchen", "Hall"),
    ],
)
def test_a_changed_rule_beside_live_state_is_another_setting(lively, old, new):
    assert at_home(lively, 100) != at_home(lively, 100, HOME.replace(old, new))


def test_state_that_has_stopped_changing_counts_again(lively):
    for _ in range(LIVE_REQUESTS):
        settled = at_home(lively, 100)
    assert at_home(lively, 101) != settled


def test_a_few_versions_of_a_rule_stay_apart_however_often_they_take_turns():
    contexts = Contexts()
    assert len({context_of(asked(f"Refund limit: {number % 5}"), contexts) for number in range(200)}) == 5


def test_a_field_that_differs_in_every_request_is_live_state_too():
    contexts = Contexts()
    seen = [context_of(asked(session_id=number, top_k=5), contexts) for number in range(LIVE_VALUES + 1)]
    assert seen[0] != seen[-2] == seen[-1] != context_of(asked(session_id=99, top_k=6), contexts)


def test_an_option_that_is_turned_off_is_another_setting_than_one_that_is_left_out():
    usual = context_of(asked())
    assert (
        context_of(
            asked(enable_thinking=None),
        )
        == usual
        != context_of(asked(enable_thinking=False))
    )


@pytest.mark.parametrize(
    ("ours", "theirs", "is_same"),
    [
        ({"n": 1}, {"n": 1.0, "note": None, "unit": "c"}, True),
        ({"n": 1}, {"n": True}, False),
        ({"n": 1}, {"n": "1"}, False),
        ({"note": "Oslo"}, {"note": "oslo"}, False),
        ({}, {"unit": "f"}, False),
        ({"n": [1, 2]}, {"n": [2, 1]}, False),
    ],
)
def test_two_calls_agree_only_if_the_tool_could_not_tell_them_apart(ours, theirs, is_same):
    schema = {"properties": {"n": {}, "note": {}, "unit": {"default": "c"}}}
    assert (
        read_tools([{"type": "function", "name": "f", "parameters": schema}])["f"].is_same_call(ours, theirs) is is_same
    )


@seeded
@given(st.integers(1, 200), st.sampled_from(["\n", "\r\n"]), st.sampled_from([[0, 0, 1], [0, 0, 0], [None] * 3]))
def test_a_stream_reads_the_same_however_it_is_cut(size, newline, indexes):
    parts = [
        {"id": "1", "function": {"name": "f", "arguments": '{"a": '}},
        {"function": {"arguments": '"ü"}'}},
        {"id": "2", "function": {"name": "g", "arguments": {}}},
    ]
    choices = [{"delta": {"tool_calls": [part | {"index": index}]}} for part, index in zip(parts, indexes, strict=True)]
    events = [json.dumps({"choices": [choice]}, ensure_ascii=False) for choice in [*choices, {"finish_reason": "stop"}]]
    sent = "".join(f"data: {event}{newline * 2}: ping{newline}" for event in [*events, "[DONE]"]).encode()
    listener = Listener(asked().reader(), "text/event-stream")
    for start in range(0, len(sent), size):
        listener.hear(sent[start : start + size])
    outcome = listener.finish().outcome
    assert outcome.is_complete
    assert [(call.name, call.parsed()) for call in outcome.calls] == [("f", {"a": "ü"}), ("g", {})]
