from functools import cache

import pytest

from kernel_host import KernelHostError
from tests.routing.catalogue import TEXT, made, router, tool
from tests.routing.shop import each, shop, turn, worded

TIME = turn("time in Lima", "get_time", timezone="America/Lima")
FORECAST = turn("forecast for Cork tomorrow", "get_forecast", city="Cork", day="2027-03-11")
REPAIR = turn("show repair 41", "get_repair", repair_id=41)
REPAIRS = turn("list repairs for Ines", "list_repairs", "41, 42, 43", mechanic="Ines")
READ = turn("read todo.md", "read_file", path="todo.md")
COPY = turn("copy a.txt to b.txt", "copy_file", source="a.txt", destination="b.txt")
SUM = turn("what is 30 * 3", "calculate", "90", expression="30 * 3")
CLOSE = turn("close repair 4", "close_repair", repair_id=4)
ASSIGN = turn("assign repair 7 to Noor", "assign_repair", repair_id=7, mechanic="Noor")
NOTICE = turn("post a notice: back soon", "post_notice", message="back soon")
FIRST_REPAIRS = turn("list the first 3 repairs", "list_repairs", limit=3)
BY_THE_MODEL = turn("is it late for our supplier?", "get_time", timezone="Asia/Taipei")


@pytest.mark.parametrize(
    ("last", "text", "name", "arguments"),
    [
        (TIME, "and in Berlin?", "get_time", {"timezone": "Europe/Berlin"}),
        (TIME, "what about Tokyo", "get_time", {"timezone": "Asia/Tokyo"}),
        (TIME, "again", "get_time", {"timezone": "America/Lima"}),
        (BY_THE_MODEL, "and in Berlin?", "get_time", {"timezone": "Europe/Berlin"}),
        (FORECAST, "same for Turin", "get_forecast", {"city": "Turin", "day": "2027-03-11"}),
        (FORECAST, "and on Friday?", "get_forecast", {"city": "Cork", "day": "2027-03-12"}),
        (REPAIRS, "only the first 5", "list_repairs", {"mechanic": "Ines", "limit": 5}),
        (REPAIR, "now close it", "close_repair", {"repair_id": 41}),
        (READ, "no, I meant plan.md", "read_file", {"path": "plan.md"}),
        (FORECAST, "waht about Turin", "get_forecast", {"city": "Turin", "day": "2027-03-11"}),
        (READ, "retry", "read_file", {"path": "todo.md"}),
        (READ, "and docs/old", "read_file", {"path": "docs/old"}),
        (FORECAST, "Make it Turin rather than Cork.", "get_forecast", {"city": "Turin", "day": "2027-03-11"}),
        (ASSIGN, "sorry, I meant Tomas", "assign_repair", {"repair_id": 7, "mechanic": "Tomas"}),
        (NOTICE, 'make it "back at 2"', "post_notice", {"message": "back at 2"}),
        (CLOSE, "and repair 9", "close_repair", {"repair_id": 9}),
        (TIME, "read that file again", "read_file", {"path": "todo.md"}),
        (SUM, "plus 9", "calculate", {"expression": "90 plus 9"}),
        (SUM, "minus 15", "calculate", {"expression": "90 minus 15"}),
        (SUM | {"result": "-4"}, "times 2", "calculate", {"expression": "(-4) times 2"}),
    ],
)
def test_a_follow_up_goes_on_from_the_last_call(last, text, name, arguments):
    decision = shop().decide(text, [READ, last])
    assert made(decision) == (name, arguments), decision.reason
    assert decision.leans_on_history
    assert decision.action == ("confirm" if name in ("close_repair", "assign_repair", "post_notice") else "run")


@pytest.mark.parametrize("text", ["again", "now close it", "minus 15", "only the first 5"])
def test_without_a_history_a_follow_up_makes_no_call(text):
    assert made(shop().decide(text)) is None


@pytest.mark.parametrize(
    ("last", "text", "name", "arguments"),
    [
        (FORECAST, "forecast for Turin", "get_forecast", {"city": "Turin"}),
        (REPAIRS, "list repairs", "list_repairs", {}),
        (FIRST_REPAIRS, "repairs assigned to Tomas", "list_repairs", {"mechanic": "Tomas"}),
        (REPAIR, "show order 982", "get_order", {"order_id": "982"}),
        (SUM, "square root of 81", "calculate", {"expression": "square root of 81"}),
        (SUM, "7 plus 5", "calculate", {"expression": "7 plus 5"}),
    ],
)
def test_a_complete_new_request_inherits_nothing(last, text, name, arguments):
    decision = shop().decide(text, [last])
    assert made(decision) == made(shop().decide(text)) == (name, arguments)
    assert not decision.leans_on_history


@pytest.mark.parametrize(
    ("history", "text"),
    [
        pytest.param([REPAIRS], "close the second one", id="it needs a result"),
        pytest.param([COPY], "now read it", id="two values would fit the pronoun"),
        pytest.param([COPY], "no, I meant c.txt", id="two values could be replaced"),
        pytest.param([REPAIR, REPAIR | {"arguments": {"repair_id": 42}}], "close it", id="two calls in one turn"),
        pytest.param([SUM | {"result": "Error: too large"}], "plus 9", id="the result is no number"),
        pytest.param([TIME, turn("tell me a joke", None)], "again", id="the last turn made no call"),
        pytest.param([TIME, turn("ring the bell", "ring_bell")], "again", id="the last tool is gone"),
        pytest.param([REPAIR], "don't close it", id="a negation"),
        pytest.param([REPAIR], "is it closed?", id="a question on a write"),
        pytest.param([TIME], "my brother was born in Berlin", id="a remark"),
        pytest.param([TIME], "I love Berlin", id="a remark on oneself"),
        pytest.param([TIME], "I am flying to Berlin", id="a remark with a preposition"),
        pytest.param([REPAIR], "show the other one again", id="it picks among several"),
        pytest.param([FORECAST], "check one of them for Wind", id="it picks from a result"),
        pytest.param([REPAIR], "show its mechanic", id="it asks about the result"),
        pytest.param([READ], "post it as a notice", id="the text would be the result"),
        pytest.param([REPAIRS], "and the other one too", id="'one' is no number"),
        pytest.param([CLOSE], "what's its id", id="it asks about the thing itself"),
        pytest.param([NOTICE], "probably Tuesday", id="a remark is no new text"),
        pytest.param([ASSIGN], "now in Spanish", id="a name after a strange preposition"),
        pytest.param([REPAIRS], "again at 3pm", id="a value that no argument takes"),
        *(
            pytest.param([ASSIGN], remark, id=remark)
            for remark in (
                "just kidding",
                "sorry, wrong chat",
                "actually forget it",
                "now sing",
                "tell Dana",
                "thanks Dana",
            )
        ),
        pytest.param([TIME], "flights to Dubai", id="another subject"),
        pytest.param([TIME], "and hotels in Oslo?", id="another subject after 'and'"),
        pytest.param([FORECAST], "and the time?", id="the last place may be meant"),
        pytest.param([REPAIRS], "close the blue one", id="'one' picks from a result"),
        pytest.param([CLOSE], "me again", id="a remark with 'again'"),
        pytest.param([READ], "12", id="a value of another kind"),
        pytest.param([ASSIGN], "invoice repair 8", id="another verb after a write"),
        pytest.param([ASSIGN], "and show Tomas", id="a wish to see after a write"),
        pytest.param([FORECAST], "lovely", id="a remark of one word"),
        pytest.param([REPAIRS], "lol so many repairs", id="a remark in the tool's words"),
        pytest.param([ASSIGN], "that'll do for now", id="a contraction is no name"),
        pytest.param([CLOSE], "now I get it", id="a remark on oneself after 'now'"),
        pytest.param([READ], "love this file", id="only the pronoun's noun is the tool's"),
        pytest.param([READ], "show the file it's in", id="the pronoun describes another thing"),
        pytest.param([REPAIR], "show the repair before that", id="a neighbour of the thing"),
    ],
)
def test_an_unclear_follow_up_escalates(history, text):
    decision = shop().decide(text, history)
    assert decision.action == "escalate", made(decision)


@pytest.mark.parametrize("entry", ["time in Lima", TIME | {"arguments": ["America/Lima"]}])
def test_a_history_of_the_wrong_shape_is_refused(entry):
    with pytest.raises(KernelHostError, match="history"):
        shop().decide("again", [entry])


def test_a_follow_up_after_several_calls_must_replace_what_they_differ_in():
    history = [FORECAST, FORECAST | {"arguments": {"city": "Turin", "day": "2027-03-11"}}]
    assert made(shop().decide("and in Ghent?", history)) == ("get_forecast", {"city": "Ghent", "day": "2027-03-11"})
    assert shop().decide("and on Friday?", history).action == "escalate"


def test_a_request_for_any_thing_asks_which():
    assert shop().decide("assign a repair to Ines", [ASSIGN]).missing == ["repair_id"]


def test_a_doubtful_follow_up_names_the_last_tool_first():
    decision = shop().decide("and the soggy one", [FORECAST])
    assert (decision.action, decision.candidates[0][0]) == ("escalate", "get_forecast")


def test_a_doubtful_new_request_after_several_calls_leans_on_none():
    history = [REPAIR, REPAIR | {"arguments": {"repair_id": 42}}]
    assert shop().decide("write a poem", history) == shop().decide("write a poem")


def test_a_follow_up_says_which_values_it_kept():
    assert shop().decide("same for Turin", [FORECAST]).filled_from == {"city": "Turin", "day": "(the earlier call)"}


@cache
def notes():
    found = worded(
        "search the notes for {query}|find notes about {query}|notes on {query}|look up {query} in the notes",
        *each("query", "brakes", "rent", "Noor", "spare tubes"),
    )
    return router([tool("search_notes", "Search the notes", {"query": TEXT}, ["query"], examples=found)])


@pytest.mark.parametrize(
    ("text", "result", "query"),
    [
        ("how about lunch", None, None),
        ("how about lunch", "Saddles: ask the supplier over lunch", "lunch"),
        ("how about wheels", None, "wheels"),
        ("how about a derailleur", None, None),
        ("how about derailleur", None, "derailleur"),
        ("same for lunch", None, "lunch"),
    ],
)
def test_an_everyday_word_is_a_new_value_only_if_something_shows_that(text, result, query):
    decision = notes().decide(text, [turn("notes on saddles", "search_notes", result, query="saddles")])
    assert decision.arguments.get("query") == query


def test_two_names_are_neither_one_query_nor_surely_two():
    assert [one.action for one in notes().plan("look up Ines and Tomas in the notes")] == ["escalate"]
    assert notes().decide('look up "Ines and Tomas" in the notes').arguments == {"query": "Ines and Tomas"}
