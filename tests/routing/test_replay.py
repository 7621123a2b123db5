"""A call with a composed value runs locally once the same lesson has been given twice."""

import pytest

from tests.routing.catalogue import made, router

CUSTOMERS, SQL = "show all customers", {"sql": "SELECT * FROM customers"}


@pytest.fixture(scope="module")
def untaught():
    return router()


@pytest.fixture
def office(untaught):
    return untaught.fork()


@pytest.mark.parametrize(
    ("text", "name", "arguments", "action"),
    [
        (CUSTOMERS, "run_report", SQL, "run"),
        ("tell everyone the good news", "post_update", {"message": "We won the bid!"}, "confirm"),
        ("sales on 2027-02-01", "run_report", {"sql": "SELECT * FROM sales WHERE day = '2027-02-01'"}, "run"),
    ],
)
def test_the_second_lesson_replays_the_call_until_it_is_forgotten(office, text, name, arguments, action):
    office.learn(text, name, arguments)
    assert made(office.decide(text)) is None
    office.learn(text, name, arguments)
    assert (office.decide(text).action, made(office.decide(text))) == (action, (name, arguments))
    office.forget(text)
    assert made(office.decide(text)) is None


@pytest.mark.parametrize("text", ["show all suppliers", "show all customers in Peru", "don't show all customers"])
def test_only_the_same_wording_is_replayed(office, text):
    for _ in range(2):
        office.learn(CUSTOMERS, "run_report", SQL)
    assert made(office.decide(text)) is None


def test_two_lessons_that_differ_replay_nothing(office):
    office.learn(CUSTOMERS, "run_report", SQL)
    office.learn(CUSTOMERS, "run_report", {"sql": "SELECT name FROM customers"})
    assert made(office.decide(CUSTOMERS)) is None


def test_a_rejection_ends_the_replay(office):
    for _ in range(2):
        office.learn(CUSTOMERS, "run_report", SQL)
    office.reject(CUSTOMERS, "run_report")
    assert made(office.decide(CUSTOMERS)) is None


@pytest.mark.parametrize(
    ("text", "name", "arguments"),
    [
        ("yesterday's sales", "run_report", {"sql": "SELECT * FROM sales WHERE day = '2027-03-09'"}),
        ("sales this year", "run_report", {"sql": "SELECT * FROM sales WHERE year = 2027"}),
        ("say that I am back in an hour", "post_update", {"message": "Back at 14:00"}),
        ("my usual trip home", "find_trains", {"origin": "Bern", "destination": "Chur", "date": "2027-03-12"}),
    ],
)
def test_a_date_or_time_that_the_text_does_not_spell_is_never_replayed(office, text, name, arguments):
    for _ in range(3):
        office.learn(text, name, arguments)
    assert made(office.decide(text)) is None
