import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host import ConfigError, Router
from kernel_host.routing.decision import Cause
from kernel_host.routing.limits import MAX_REQUEST_CHARS
from kernel_host.schema import problem
from tests.routing.catalogue import TEXT, TOOLS, call, router, tool


@pytest.fixture(scope="module")
def office():
    return router()


@pytest.mark.parametrize(
    ("text", "name", "arguments"),
    [
        ("trains from Lima to Oslo", "find_trains", {"origin": "Lima", "destination": "Oslo"}),
        ("trains to Oslo from Lima", "find_trains", {"origin": "Lima", "destination": "Oslo"}),
        (
            "trains from Milan to Bern tomorrow",
            "find_trains",
            {"origin": "Milan", "destination": "Bern", "date": "2027-03-11"},
        ),
        (
            "trains from Graz to Linz on Friday",
            "find_trains",
            {"origin": "Graz", "destination": "Linz", "date": "2027-03-12"},
        ),
        ("trians from Sao Paulo to Santos pls", "find_trains", {"origin": "Sao Paulo", "destination": "Santos"}),
        ("alerts from the last thirty six hours", "recent_alerts", {"hours": 36}),
        ("alerts from the last two and a half hours", "recent_alerts", {"hours": 2.5}),
        ("low severity alerts", "recent_alerts", {"severity": "low"}),
        ("show urgent alerts", "recent_alerts", {"severity": "high"}),
        ("show resolved alerts", "recent_alerts", {"resolved": True}),
        ("Hey, when you get a chance, could you show recent alerts? Thanks!", "recent_alerts", {}),
        ("post update: Don't use the WiFi, it's dwon!", "post_update", {"message": "Don't use the WiFi, it's dwon!"}),
        ("post update: 3 desks are free", "post_update", {"message": "3 desks are free"}),
        ('post "one"', "post_update", {"message": "one"}),
        ("search the wiki for expense policy", "search_wiki", {"query": "expense policy"}),
        ("serach the wiki for parkign", "search_wiki", {"query": "parkign"}),
        ("get code review acme/site#12", "get_review", {"owner": "acme", "repo": "site", "review_number": 12}),
        ("print a.pdf, b.pdf and c/d.pdf", "print_files", {"paths": ["a.pdf", "b.pdf", "c/d.pdf"]}),
        ("time in Portland, Maine", "get_local_time", {"timezone": "America/New_York"}),
        ("back from lunch, what's the local time", "get_local_time", {"timezone": "Europe/Oslo"}),
        ("time in Bangalore", "get_local_time", {"timezone": "Asia/Kolkata"}),
        ("hi, what time is it", "get_local_time", {"timezone": "Europe/Oslo"}),
        ("get badge B-123", "get_badge", {"badge_id": "B-123"}),
        ('apply layout {"rows": [1, 2]}', "apply_layout", {"layout": {"rows": [1, 2]}}),
        ("run select a, b from t where c = 'x' please", "run_report", {"sql": "select a, b from t where c = 'x'"}),
        ("where has delivery 5150 got to", "track_parcel", {"parcel_id": "5150"}),
    ],
)
def test_a_plain_request_becomes_the_exact_call(office, text, name, arguments):
    decision = office.decide(text)
    assert call(decision) == (name, arguments), decision.reason
    is_read_only = next(one["annotations"]["readOnlyHint"] for one in TOOLS if one["name"] == name)
    assert decision.action == ("run" if is_read_only else "confirm")
    assert decision.filled_from.keys() == arguments.keys()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("don't delete the draft", Cause.NEGATION),
        ("please do not show recent alerts", Cause.NEGATION),
        ("show alerts that are not resolved yet, not high", Cause.NEGATION),
        ("delete the draft if it is empty", Cause.CONDITION),
        ("how do I delete the draft?", Cause.ABOUT_TOOL),
        ("show recent alerts and delete the draft", Cause.SEVERAL),
        ("post update: fixed and then delete the draft", Cause.SEVERAL),
        ("same trains from Lima to Oslo", Cause.EARLIER_TURN),
        ("what time is it there", Cause.EARLIER_TURN),
        ("track that one", Cause.EARLIER_TURN),
        ("summarise recent alerts", Cause.JUDGEMENT),
        ("show recent alerts alphabetically", Cause.UNKNOWN_WORD),
        ("turn on the lights", Cause.UNKNOWN_WORD),
        ("time in Springfield", Cause.AMBIGUOUS),
        ("trains from Bern to Milan on 03/04/2027", Cause.AMBIGUOUS),
        ("trains from Bern to Milan next Friday", Cause.AMBIGUOUS),
        ("run select a from t where b = 1 and summarize it", Cause.AMBIGUOUS),
        ("alerts from the last 900 hours", Cause.SCHEMA),
        ("get badge X-1", Cause.SCHEMA),
        ("apply a desk layout", Cause.NO_PRECEDENT),
        ("search the wiki for itself", Cause.COUNTEREXAMPLE),
    ],
)
def test_a_doubtful_request_escalates_with_its_cause(office, text, cause):
    decision = office.decide(text)
    assert (decision.action, decision.cause, decision.tool) == ("escalate", cause, None), decision.reason
    assert decision.candidates and decision.offered and decision.neighbours


@pytest.mark.parametrize(
    "text",
    [
        "qwpz vvk",
        "how do I cook pasta?",
        "wie wird das wetter morgen",
        "明天天气怎么样",
        "alerts from the last 6 months",
        "search the wiki for parking sorted by date",
        "post something funny",
        "time in Lima and Oslo",
        "search the wiki for canteen, but only vegan pages",
        "the printer is broken, print a.pdf",
        "track one of the parcels",
        "delete the drafts folder",
        "...",
    ],
)
def test_the_nearest_tool_is_not_called_just_for_being_nearest(office, text):
    assert office.decide(text).action == "escalate"
    assert router(TOOLS[3:4]).decide(text).action == "escalate"


def test_the_word_that_stopped_a_call_is_named(office):
    decision = office.decide("show recent alerts alphabetically")
    assert decision.stopped_by == "alphabetically"
    assert "alphabetically" in decision.reason and "recent_alerts" in decision.reason


def test_a_number_that_counts_something_else_fills_nothing():
    examples = [("roll a die", {}), ("roll a 20 sided die", {"sides": 20}), ("roll 8 sides", {"sides": 8})]
    dice = router([tool("roll_die", "Roll dice", {"sides": {"type": "integer"}}, examples=examples)])
    assert dice.decide("roll a 12 sided die").arguments == {"sides": 12}
    assert dice.decide("roll 2 dice").action == "escalate"


SMALL = [
    tool("echo", "Echo a message", {"message": TEXT}, ["message"]),
    tool("multiply", "Multiply two numbers", {"x": {"type": "number"}, "y": {"type": "number"}}, ["x", "y"]),
    tool("subtract", "Subtract a number", {"x": {"type": "number"}, "y": {"type": "number"}}, ["x", "y"]),
    tool("merge", "Merge a branch", {"base": TEXT, "head": TEXT}, ["base", "head"]),
    tool("get_tasks", "Get tasks.\n\nArgs:\n    bucket: One of overdue, upcoming", {"bucket": TEXT}),
    tool("get_profile", "Get a profile", {"username": TEXT}, ["username"]),
    tool("get_user", "Get a user", {"user_id": {"type": "string", "format": "uuid"}}, ["user_id"]),
    tool("list_issues", "List issues", {"assignee": TEXT}),
    tool("get_weather", "Get the weather", {"city": TEXT}, ["city"]),
    tool("set_alarm", "Set an alarm", {"time": {"type": "string", "pattern": r"^\d\d:\d\d$"}}, ["time"]),
]


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("echo hello world", {"message": "hello world"}),
        ("echo the end", {"message": "the end"}),
        ("echo thinking of you", {"message": "thinking of you"}),
        ("subtract 3 from 10", {"x": 10, "y": 3}),
        ("merge feat/x into main", {"head": "feat/x", "base": "main"}),
        ("get overdue tasks", {"bucket": "overdue"}),
        ("get ada99's profile", {"username": "ada99"}),
        ("get user 42", None),
        ("list my issues", None),
        ("what was the weather in Paris", None),
    ],
)
def test_no_part_of_a_value_or_constraint_is_dropped_as_filler(text, right):
    decision = router(SMALL).decide(text)
    assert decision.action == "escalate" or decision.arguments == right


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("multiply 6 and 7", {"x": 6, "y": 7}),
        ("weather in St. Louis", {"city": "St. Louis"}),
        ("set an alarm at 7pm", {"time": "19:00"}),
        ("get user 3fa85f64-5717-4562-b3fc-2c963f66afa6", {"user_id": "3fa85f64-5717-4562-b3fc-2c963f66afa6"}),
    ],
)
def test_a_schema_alone_is_enough_for_a_plain_request(text, arguments):
    assert router(SMALL).decide(text).arguments == arguments


def test_a_missing_argument_is_asked_for_until_the_call_is_whole(office):
    asked = office.decide("find a train")
    assert (asked.action, asked.missing, asked.reply) == ("ask", ["origin", "destination"], "Which origin?")
    asked = office.answer(asked, "from New York")
    assert (asked.action, asked.missing) == ("ask", ["destination"])
    done = office.answer(asked, "Boston")
    assert (done.action, done.arguments) == ("run", {"origin": "New York", "destination": "Boston"})


@pytest.mark.parametrize("reply", ["I don't know", "show recent alerts", "what time is it", "thanks"])
@pytest.mark.parametrize("text", ["track my parcel", "search the wiki", "post an update"])
def test_a_change_of_subject_is_not_taken_for_the_answer(office, text, reply):
    asked = office.decide(text)
    assert asked.action == "ask"
    assert office.answer(asked, reply) is None


@pytest.mark.parametrize("text", ["hello", "Good morning!", "thanks a lot", "What can you do?", "", " \n"])
def test_a_rule_answers_small_talk(office, text):
    decision = office.decide(text)
    assert decision.action == "reply" and decision.reply and decision.tool is None


def test_long_text_escalates_and_past_the_limit_is_refused(office):
    assert office.decide("post update: " + "word " * 2_000).action == "escalate"
    assert office.decide("x" * (MAX_REQUEST_CHARS + 1)).cause is Cause.TOO_LONG


def test_without_tools_everything_escalates():
    assert Router.from_tools([]).decide("show recent alerts").action == "escalate"


@pytest.mark.parametrize("tools", [[{}], TOOLS[:1] * 2, [{"name": "a", "examples": [3]}]])
def test_a_bad_catalogue_is_a_config_error(tools):
    with pytest.raises(ConfigError):
        Router.from_tools(tools)


ODD = {"": {}, "a": True, "b": {"type": "array", "items": [1]}, "c": {"enum": [None, {}, "{x}"]}, "d": {"anyOf": []}}


@pytest.mark.parametrize("schema", [None, {"properties": []}, {"properties": ODD, "required": ["c", 3, "z"]}])
def test_an_odd_schema_leaves_the_other_tools_working(schema):
    mixed = router([{"name": "odd", "inputSchema": schema, "annotations": [1]}, *TOOLS[:2]])
    assert mixed.decide("odd a c").action != "run"
    assert mixed.decide("low severity alerts").action == "run"


PIECES = [word for one in TOOLS for word in one["description"].split()] + [
    *"\"'`{}[]():;,.?!=#@/\\-*%\n\t\0\ud800",
    *[
        "not",
        "and",
        "from",
        "to",
        "Oslo",
        "3pm",
        "one",
        "-5",
        "1e999",
        "a/b#1",
        "31 Feb",
        "select * from",
        "İ",
        "٣",
        "²",
    ],
]
REQUESTS = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", " ", ""])), max_size=10).map(
    lambda pairs: "".join(piece + gap for piece, gap in pairs)
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(REQUESTS | st.text(max_size=30))
def test_any_text_gives_a_sound_decision(office, text):
    decision = office.decide(text)
    json.dumps(decision.to_json(), allow_nan=False)
    assert 0 <= decision.confidence <= 1
    for record in (one for one in TOOLS if one["name"] == decision.tool):
        assert problem(record["inputSchema"], decision.arguments, partial=bool(decision.missing)) is None
        assert decision.action != "run" or record["annotations"]["readOnlyHint"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text(st.characters(codec="utf-8", exclude_characters='"'), min_size=1, max_size=40))
def test_a_quoted_value_arrives_unchanged_or_not_at_all(office, value):
    decision = office.decide(f'post "{value}"')
    assert decision.action == "escalate" or call(decision) == ("post_update", {"message": value})
