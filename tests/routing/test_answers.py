import pytest
from pydantic import TypeAdapter

from kernel_host.routing.decision import Decision
from tests.routing.catalogue import TEXT, made, router, tool
from tests.routing.shop import each, shop, turn, worded

ORDER, FORECAST, ASSIGN, NOTICE = "look up an order", "show the forecast", "assign repair 7", "post a notice"


def asked(text):
    decision = shop().decide(text)
    assert decision.action == "ask", decision.reason
    return decision


@pytest.mark.parametrize(
    ("text", "reply", "name", "arguments"),
    [
        (ORDER, "55120", "get_order", {"order_id": "55120"}),
        (ORDER, "00551", "get_order", {"order_id": "00551"}),
        (ORDER, "I think it's 55120", "get_order", {"order_id": "55120"}),
        (FORECAST, "Dublin", "get_forecast", {"city": "Dublin"}),
        (FORECAST, "Dublin tomorrow", "get_forecast", {"city": "Dublin", "day": "2027-03-11"}),
        (ASSIGN, "Noor", "assign_repair", {"repair_id": 7, "mechanic": "Noor"}),
        (ASSIGN, "to Noor please", "assign_repair", {"repair_id": 7, "mechanic": "Noor"}),
        (NOTICE, "the pump is broken", "post_notice", {"message": "the pump is broken"}),
        (NOTICE, "fix a typo in the error message", "post_notice", {"message": "fix a typo in the error message"}),
        (NOTICE, "no parking until May", "post_notice", {"message": "no parking until May"}),
        (NOTICE, "waiting for their van", "post_notice", {"message": "waiting for their van"}),
        (NOTICE, 'use "back at noon"', "post_notice", {"message": "back at noon"}),
        (NOTICE, "message: back at noon", "post_notice", {"message": "back at noon"}),
        (NOTICE, '"let me think"', "post_notice", {"message": "let me think"}),
    ],
)
def test_an_answer_completes_the_call(text, reply, name, arguments):
    question = asked(text)
    assert made(shop().answer(question, reply)) == (name, arguments)
    assert made(shop().decide(reply, [turn(text, question.tool, **question.arguments)])) == (name, arguments)


@pytest.mark.parametrize("reply", ["I don't know", "hmm let me check", "let me think", "no idea", "no wait, don't"])
@pytest.mark.parametrize("text", [ORDER, FORECAST, ASSIGN, NOTICE])
def test_hesitation_is_no_value(text, reply):
    question = asked(text)
    answer = shop().answer(question, reply)
    assert answer is None or answer.action == "reply"
    assert made(shop().decide(reply, [turn(text, question.tool, **question.arguments)])) is None


@pytest.mark.parametrize(
    "reply",
    [
        *("oh right, I forgot about that", "that's not what I meant", "you should know", "leave it empty"),
        *("the usual message", "make something up", "come up with one", "ugh this is annoying", "yes please"),
        *("my boss will tell me later", "use the default", "no message", "hmm tricky"),
    ],
)
@pytest.mark.parametrize("text", [ASSIGN, NOTICE])
def test_a_remark_is_no_value(text, reply):
    assert shop().answer(asked(text), reply) is None


@pytest.mark.parametrize("reply", ["wrong window", "stand by", "go back", "like I said", "show me the options"])
def test_a_word_of_a_remark_is_no_name(reply):
    tables = worded("describe {table}|describe the {table} table|columns of {table}", *each("table", "users", "sales"))
    db = router([tool("describe_table", "Describe a table", {"table": TEXT}, ["table"], examples=tables)])
    history = [turn("describe a table", "describe_table")]
    assert made(db.decide(reply, history)) is None
    assert made(db.decide("it's invoices", history)) == ("describe_table", {"table": "invoices"})


def test_calling_the_write_off_is_not_its_text():
    assert shop().answer(asked(NOTICE), "don't post anything") is None


@pytest.mark.parametrize("reply", ["never mind", "Cancel.", "forget it"])
@pytest.mark.parametrize("text", [ASSIGN, NOTICE])
def test_never_mind_drops_the_question(text, reply):
    answer = shop().answer(asked(text), reply)
    assert (answer.action, answer.tool) == ("reply", None)


@pytest.mark.parametrize(
    ("reply", "name", "arguments"),
    [
        ("what's 13 * 5", "calculate", {"expression": "13 * 5"}),
        ("wait, what's 13 * 5", "calculate", {"expression": "13 * 5"}),
        ("time in Lima", "get_time", {"timezone": "America/Lima"}),
    ],
)
@pytest.mark.parametrize("text", [ORDER, ASSIGN, NOTICE])
def test_a_new_request_is_served_in_place_of_an_answer(text, reply, name, arguments):
    question = asked(text)
    assert shop().answer(question, reply) is None
    assert made(shop().decide(reply, [turn(text, question.tool, **question.arguments)])) == (name, arguments)


@pytest.mark.parametrize("path", [".", "..", "./src"])
def test_a_relative_folder_answers_for_a_path(path):
    assert made(shop().answer(asked("show the file"), path)) == ("read_file", {"path": path})


def test_a_question_can_be_stored_as_json_and_answered_later():
    adapter = TypeAdapter(Decision)
    stored = adapter.validate_json(adapter.dump_json(asked(ASSIGN)))
    answer = shop().answer(stored, "Noor")
    assert (answer.action, answer.arguments) == ("confirm", {"repair_id": 7, "mechanic": "Noor"})
