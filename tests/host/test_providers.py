"""What providers really send and refuse. The scripted server answers 400 to any history that a real one would."""

import asyncio
import json
import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host.escalation.loop import MAX_CALLS_PER_ROUND, MAX_ROUNDS
from kernel_host.escalation.model import MAX_RETRIES
from kernel_host.escalation.reply import Reply as Assembled
from kernel_host.turn import TextDelta, ToolProgress
from tests.chat_server import Reply, call, calls, error, fragment, say

ROTA, ECHO = "office-rota", "office-echo"
A, B = '{"team": "a"}', '{"team": "b"}'


async def escalated(office, *steps):
    async with office.chat(*steps) as chat:
        return await chat.escalate("sort this out")


def sent_calls(request):
    return [made for message in request.messages for made in message.get("tool_calls", [])]


@pytest.mark.parametrize("arguments", ["", None, "null", " ", "{}", {}, '""', "[]"])
async def test_absent_arguments_are_an_empty_object_in_history_too(office, arguments):
    turn = await escalated(office, Reply([fragment(index=0, id="c", name=ECHO, arguments=arguments)]), "done")
    assert (turn.ok, turn.calls[0].arguments) == (True, {})
    assert sent_calls(office.requests[1])[0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize("arguments", ['{"team": "Os', "[1]", "team=a", '{"team": NaN}', "[" * 3000])
async def test_broken_arguments_are_not_run_and_the_model_is_told(office, arguments):
    turn = await escalated(office, calls(("rota", arguments)), call("rota", team="Oslo"), "done")
    assert turn.ok
    assert [made.arguments for made in turn.calls] == [{"team": "Oslo"}]
    assert "not a valid JSON object" in office.requests[1].results[0]


async def test_a_call_that_the_length_limit_cut_before_its_arguments_is_not_run(office):
    turn = await escalated(office, Reply([fragment(index=0, id="c", name=ECHO)], finish="length"), "sorry")
    assert turn.calls == []


async def test_json_in_strings_is_decoded_only_where_the_schema_wants_no_string(office):
    twice = json.dumps(json.dumps({"words": '["a", "[1]"]', "options": '{"x": 1}', "note": "[1,2]", "repeat": "1"}))
    turn = await escalated(office, calls(("echo", twice)), "done")
    assert turn.calls[0].arguments == {"words": ["a", "[1]"], "options": {"x": 1}, "note": "[1,2]", "repeat": 1}


def opening(arguments="", **fields):
    return fragment(name=ROTA, arguments=arguments, **fields)


TWO_CALLS = {
    "no index": [opening(id="1"), fragment(arguments=A), opening(id="2"), fragment(arguments=B)],
    "index always 0": [
        *(opening(id="1", index=0), fragment(index=0, arguments=A)),
        *(opening(id="2", index=0), fragment(index=0, arguments=B)),
    ],
    "interleaved": [
        *(opening(id="1", index=0), opening(id="2", index=1)),
        *(fragment(index=1, arguments=B), fragment(index=0, arguments=A)),
    ],
    "empty ids": [opening(A, id="", index=0), opening(B, id="", index=1)],
    "equal ids": [opening(A, id="x", index=0), opening(B, id="x", index=1)],
    "equal ids and index": [opening(A, id="x", index=0), opening(B, id="x", index=0)],
    "neither id nor index": [opening(A), opening(B)],
    "name repeated": [opening(A[:5], id="1", index=0), opening(A[5:], id="1", index=0), opening(B, id="2", index=1)],
    "name in pieces": [
        *(fragment(id="1", index=0, name=ROTA[:4]), fragment(index=0, name=ROTA[4:]), fragment(index=0, arguments=A)),
        opening(B, id="2", index=1),
    ],
    "id before name": [
        *(fragment(id="1", index=0), opening(A, index=0)),
        *(fragment(id="2", index=0), opening(B, index=0)),
    ],
    "a placeholder first": [
        opening("{}", id="1", index=0),
        fragment(index=0, arguments=A),
        opening(B, id="2", index=1),
    ],
    "each sent again at its end": [
        *(opening(A, id="1", index=0), opening(A, id="1", index=0)),
        *(opening(B, id="2", index=1), opening(id="2", index=1)),
    ],
    "an id on every fragment": [
        opening(id="1", index=0),
        fragment(id="1b", index=0, arguments=A),
        opening(B, id="2", index=1),
    ],
}


@pytest.mark.parametrize("deltas", TWO_CALLS.values(), ids=TWO_CALLS)
async def test_two_streamed_calls_are_each_run_and_answered(office, deltas):
    turn = await escalated(office, Reply(deltas), Reply(deltas), "done")
    assert turn.ok, turn.reply
    assert office.requests[2].results == ["Ada covers a", "Ada covers b"] * 2


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.dictionaries(st.text(max_size=5), st.text(max_size=9) | st.integers()), min_size=1, max_size=4),
    st.integers(1, 9),
    st.sampled_from(["counted", "zero", "absent"]),
    st.sampled_from(["unique", "same", "empty"]),
)
def test_calls_survive_any_cutting_and_numbering(wanted, step, indexes, ids):
    reply = Assembled()
    for number, arguments in enumerate(wanted):
        index, text = {"counted": number, "zero": 0, "absent": None}[indexes], json.dumps(arguments)
        deltas = [fragment(index=index, id={"unique": f"c{number}", "same": "c", "empty": ""}[ids], name="f")]
        deltas += [fragment(index=index, arguments=text[at : at + step]) for at in range(0, len(text), step)]
        for delta in deltas:
            reply.add({"choices": [{"delta": delta}]})
    assert [made.parsed() for made in reply.calls] == wanted


@pytest.mark.parametrize("finish", ["stop", "eos", None])
async def test_calls_run_whatever_the_finish_reason(office, finish):
    turn = await escalated(office, Reply([opening(A, id="1")], finish=finish), say("done", finish=finish))
    assert (turn.ok, turn.reply, len(turn.calls)) == (True, "done", 1)


async def test_an_unknown_tool_draws_the_valid_names_and_the_round_cap_is_reported(office):
    office.server.default = call("multi.tool use!")
    turn = await escalated(office)
    assert not turn.ok
    assert f"limit of {MAX_ROUNDS} rounds" in turn.reply
    assert len(office.requests) == MAX_ROUNDS
    assert office.requests[0].tools[0] in office.requests[1].results[0]


async def test_calls_past_the_limit_of_a_round_are_answered_but_not_run(office):
    turn = await escalated(office, calls(*[("rota", {"team": f"t{n}"}) for n in range(30)]), "done")
    assert (turn.ok, len(turn.calls), len(office.requests[1].results)) == (True, MAX_CALLS_PER_ROUND, 30)


async def test_what_the_provider_attached_goes_back_unchanged(office):
    signature = {"google": {"thought_signature": "c2ln+/=="}}
    deltas = [{"reasoning_content": "Let me "}, {"reasoning_content": "see."}]
    turn = await escalated(office, Reply([*deltas, opening(A, id="1", extra_content=signature)]), "done")
    message = office.requests[1].messages[-2]
    assert (message["reasoning_content"], message["tool_calls"][0]["extra_content"]) == ("Let me see.", signature)
    assert turn.reply == "done"


async def test_a_rate_limit_is_waited_out_and_the_user_is_told(office):
    turn = await escalated(office, error(429, headers={"Retry-After": "0.2"}), error(503), "done")
    assert (turn.ok, turn.reply) == (True, "done")
    assert "0.2 s" in office.notices("warning")[0]


PAGE = "<html><head><title>Bad gateway</title></head><body>" + "x" * 9000
FAILURES = {
    "always busy": (error(429, "slow down"), "slow down", MAX_RETRIES + 1),
    "a long wait": (error(429, headers={"Retry-After": "7200"}), "in 7200 s", 1),
    "no credit": (error(429, "quota", code="insufficient_quota"), "credit", 1),
    "wrong key": (error(401, "Incorrect API key"), "OPENAI_API_KEY", 1),
    "wrong model": (error(404, "no such model"), "model's name", 1),
    "error page": (Reply(status=502, body=PAGE), 'a web page, "Bad gateway"', MAX_RETRIES + 1),
    "page as a reply": (Reply(body=PAGE, headers={"Content-Type": "text/html"}), "Check the base URL", 1),
    "error in the stream": (Reply(body='data: {"error": {"message": "overloaded"}}\n\n'), "overloaded", 1),
    "garbage in the stream": (Reply(body="data: {nope\n\n"), "other than a chat reply", 1),
    "odd chunk": (Reply(body='data: {"choices": [7]}\n\n'), "other than a chat reply", 1),
    "hung up": (Reply(status=None), "broke", MAX_RETRIES + 1),
    "no body": (Reply(body=""), "cut off", MAX_RETRIES + 1),
    "cut after text": (say("Half an", end="cut"), "cut off", 1),
    "cut within a call": (Reply([opening(A, id="1")], end="cut"), "cut off", MAX_RETRIES + 1),
    "empty": (Reply(), "empty", 1),
    "filtered": (say("Well", finish="content_filter"), "content filter", 1),
    "endless": (Reply([{"content": "x" * 50_000}] * 9, end="stall"), "did not end", 1),
}


@pytest.mark.parametrize(("reply", "explanation", "requests"), FAILURES.values(), ids=FAILURES)
async def test_a_failure_is_explained_and_the_chat_goes_on(office, reply, explanation, requests):
    office.server.default = reply
    async with office.chat() as chat:
        turn = await chat.escalate("sort this out")
        assert (turn.path, turn.ok, turn.calls, len(office.requests)) == ("model", False, [], requests)
        assert explanation in turn.reply
        assert len(turn.reply) < 500
        office.script("better now")
        assert (await chat.escalate("and now")).reply == "better now"


@pytest.mark.parametrize("deltas", [[], [{"content": "Hm"}], [{}] * 50])
async def test_a_silent_stream_times_out(office, monkeypatch, deltas):
    monkeypatch.setenv("OPENAI_TIMEOUT", "0.3")
    turn = await escalated(office, Reply(deltas, end="stall"))
    assert not turn.ok
    assert "OPENAI_TIMEOUT" in turn.reply


async def test_a_finished_reply_counts_though_the_stream_stays_open(office, monkeypatch):
    monkeypatch.setattr("kernel_host.escalation.provider.CLOSING_SECONDS", 0.05)
    turn = await escalated(office, say("All said.", end="linger"))
    assert (turn.ok, turn.reply) == (True, "All said.")


async def test_a_server_that_is_down_is_named(office, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unused.getsockname()[1]}"
        monkeypatch.setenv("OPENAI_BASE_URL", f"{address}/v1")
        turn = await escalated(office)
    assert not turn.ok
    assert f"Cannot reach the chat model at {address}" in turn.reply


async def test_a_server_that_does_not_stream_or_count_tokens_still_answers(office):
    whole = json.dumps({"choices": [{"message": {"content": "in one piece"}, "finish_reason": "stop"}]}, indent=1)
    async with office.chat(error(422, "stream_options: extra inputs are not permitted"), Reply(body=whole)) as chat:
        assert (await chat.escalate("sort this out")).reply == "in one piece"
        assert "stream_options" not in office.requests[1].body
        assert chat.stats.usage.unreported == 1


async def test_half_a_character_does_not_spoil_later_requests(office):
    async with office.chat(Reply([{"content": "\ud83d"}, {"content": "\ude00 \ud83d"}]), "fine") as chat:
        await chat.escalate("smile")
        assert (await chat.escalate("again")).ok
    assert "😀" in office.requests[1].text


@pytest.mark.parametrize(
    "refusal",
    [
        error(413, "Request too large"),
        error(400, "This model's maximum context length is 4096 tokens", code="context_length_exceeded"),
        error(400, "the request exceeds the available context size"),
    ],
)
async def test_a_request_that_is_too_large_is_shrunk(office, refusal):
    office.server.default = lambda request: refusal if len(request.text) > 12_000 else "short enough"
    turn = await escalated(office, call("echo", note="word ", repeat=9_000))
    assert (turn.ok, turn.reply) == (True, "short enough")
    assert "more characters" in office.requests[-1].results[0]


async def test_a_request_that_cannot_shrink_enough_is_explained(office):
    office.server.default = error(413, "Request too large")
    turn = await escalated(office)
    assert not turn.ok
    assert "larger context" in turn.reply
    assert len({request.text for request in office.requests}) == len(office.requests)


async def test_trimming_keeps_the_system_prompt_and_never_parts_a_call_from_its_result(office):
    async with office.chat(system_prompt="Be a pirate.") as chat:
        for number in range(12):
            office.script(call("echo", note="x", repeat=3_000 + 500 * number), f"answer {number}")
            assert (await chat.escalate(f"question {number}" + " and so on" * 200)).ok
    last = office.requests[-1]
    assert last.messages[0]["content"].startswith("Be a pirate.")
    assert last.messages[1]["role"] == "user"
    assert "answer 10" in last.text
    assert "question 0" not in last.text


@pytest.mark.parametrize(
    ("step", "moment"),
    [(calls(("rota", {"team": "a"}), ("nap", {}), ("echo", {})), ToolProgress), (say("Hm", end="stall"), TextDelta)],
)
async def test_a_cancelled_turn_leaves_a_valid_history(office, step, moment):
    async with office.chat(step, "still here"):
        chat = office.host.conversation(on_event=lambda event: isinstance(event, moment) and running.cancel())
        running = asyncio.create_task(chat.escalate("take your time"))
        with pytest.raises(asyncio.CancelledError):
            await running
        assert (await chat.escalate("are you there")).reply == "still here"
    if moment is ToolProgress:
        done, cancelled, waiting = office.requests[1].results
        assert (done, "cancelled" in cancelled, waiting) == ("Ada covers a", True, "Not run.")


async def test_a_whole_number_is_spelled_where_the_schema_wants_text(office):
    turn = await escalated(office, call("echo", note=12345, words=[7], repeat=1), "done")
    assert turn.calls[0].arguments == {"note": "12345", "words": ["7"], "repeat": 1}


def streamed_error(**fields):
    return Reply(body=f"data: {json.dumps({'error': {'message': 'upstream', **fields}})}\n\n")


@pytest.mark.parametrize(
    "failure", [streamed_error(code=429), streamed_error(type="overloaded_error"), Reply(finish="error")]
)
async def test_a_passing_failure_within_a_stream_is_retried(office, failure):
    assert (await escalated(office, failure, "done")).reply == "done"


async def test_a_reply_that_ends_in_an_error_is_no_answer_and_its_calls_do_not_run(office):
    turn = await escalated(office, Reply([{"content": "Let me"}, opening(A, id="1", index=0)], finish="error"))
    assert (turn.ok, turn.calls, "failed in the middle" in turn.reply) == (False, [], True)


@pytest.mark.parametrize(
    "message",
    [
        "Invalid schema for function 'office-echo': array schema missing items.",
        "tools[0].function_declarations[{at}].parameters.properties: should be non-empty",
        "tools.{at}.custom.input_schema: JSON schema is invalid",
    ],
)
async def test_a_tool_whose_schema_the_provider_refuses_is_left_out(office, message):
    turn = await escalated(office, lambda request: error(400, message.format(at=request.tools.index(ECHO))), "done")
    assert turn.reply == "done"
    assert set(office.requests[0].tools) - set(office.requests[1].tools) == {ECHO}
    assert "without office.echo" in office.notices("warning")[0]


async def test_a_model_that_cannot_call_tools_is_named_as_the_cause(office):
    turn = await escalated(office, error(400, "library/tiny does not support tools"))
    assert "Choose a model that can call tools" in turn.reply


async def test_the_reasoning_of_a_turns_last_reply_goes_back_with_its_calls(office):
    last = Reply([{"reasoning_content": "so Ada"}, {"content": "Ada."}])
    async with office.chat(call("rota", team="a"), last, "Fine.") as chat:
        await chat.escalate("sort this out")
        await chat.escalate("go on")
    assert office.requests[2].messages[-2] == {"role": "assistant", "content": "Ada.", "reasoning_content": "so Ada"}


@pytest.mark.parametrize("thought", ["<think>use {braces}</think>\n", "use {braces}</think>"])
async def test_thinking_reaches_neither_a_plugin_nor_the_history(office, thought):
    async with office.chat(f"{thought}Roses.", f"{thought}Hm.", "Fine.") as chat:
        assert (await chat.call("compose_poem", {"topic": "roses"})).reply == "Roses."
        await chat.escalate("sort this out")
        await chat.escalate("go on")
    assert "braces" not in office.requests[2].text


async def test_a_blank_for_an_optional_argument_that_is_no_text_leaves_it_out(office):
    turn = await escalated(office, call("echo", note="", repeat="", options="None"), "done")
    assert (turn.ok, turn.calls[0].arguments["note"], turn.calls[0].arguments.get("repeat")) == (True, "", None)
