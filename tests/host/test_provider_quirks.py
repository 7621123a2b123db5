"""Providers that want their requests changed, name a wait, think aloud, or write their calls as text."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host.escalation.failures import ModelError, failure
from kernel_host.escalation.settings import chat_settings, intent_settings
from kernel_host.escalation.thinking import Speech
from kernel_host.escalation.written import Prose, written_calls
from kernel_host.turn import TextDelta
from tests.chat_server import Reply, call, error, fragment

NEEDS_NO_EFFORT = error(
    400, "Function tools with reasoning_effort are not supported for this model. Set reasoning_effort to 'none'."
)
CALL = '{"name": "office-rota", "arguments": {"team": "a"}}'


def trickled(text):
    return Reply([{"content": text[at : at + 3]} for at in range(0, len(text), 3)])


def shown(office):
    return "".join(event.text for event in office.events if isinstance(event, TextDelta))


async def escalated(office, *steps, text="sort this out"):
    async with office.chat(*steps, learn=True) as chat:
        return await chat.escalate(text)


async def test_f65_reasoning_is_switched_off_for_tools_once_the_provider_demands_it(office):
    async with office.chat(NEEDS_NO_EFFORT, "one", "two", "Roses.") as chat:
        assert [(await chat.escalate(text)).reply for text in ("sort this out", "go on")] == ["one", "two"]
        await chat.call("compose_poem", {"topic": "roses"})
    assert [request.body.get("reasoning_effort") for request in office.requests] == [None, "none", "none", None]


async def test_f65_a_change_that_does_not_help_is_tried_once_and_not_kept(office):
    async with office.chat(NEEDS_NO_EFFORT, NEEDS_NO_EFFORT, "fine") as chat:
        turn = await chat.escalate("sort this out")
        assert (turn.ok, "reasoning_effort" in turn.reply) == (False, True)
        await chat.escalate("go on")
    assert [request.body.get("reasoning_effort") for request in office.requests] == [None, "none", None]


def exhausted(delay, message="You exceeded your current quota."):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    return [{"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}}]


@pytest.mark.parametrize(
    ("body", "headers", "seconds"),
    [
        (exhausted("17s"), {}, 17),
        (exhausted("57s", "Please retry in 57.8s."), {}, 57.8),
        (exhausted("0s"), {}, None),
        ({"error": {"message": "failed", "metadata": {"raw": json.dumps(exhausted("4s"))}}}, {}, 4),
        ("Rate limit reached. Please try again in 1m2.5s.", {}, 62.5),
        ("Please try again in 250ms.", {}, 0.25),
        ("Please retry after 6 seconds.", {}, 6),
        ("Please retry after 6 seconds.", {"retry-after": "2"}, 2),
        ("slow down", {"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        ("Try again in a while.", {}, None),
    ],
)
def test_f66_a_wait_is_read_wherever_the_provider_names_it(body, headers, seconds):
    assert failure(429, body, headers, key_variable="KEY").retry_after == seconds


async def test_f66_the_wait_in_the_body_is_kept(office):
    turn = await escalated(office, Reply(status=429, body=json.dumps(exhausted("0.25s"))), "done")
    assert (turn.reply, "0.25 s" in office.notices("warning")[0]) == ("done", True)


@pytest.mark.parametrize("thought", ["<think>hm</think>\n\n", "\n<thinking>hm</thinking>", "[THINK]hm[/THINK] "])
async def test_f67_thinking_is_neither_shown_nor_in_the_reply(office, thought):
    thinks_then_calls = Reply([{"content": thought}, fragment(id="1", name="office-rota", arguments='{"team": "a"}')])
    turn = await escalated(office, thinks_then_calls, trickled(f"{thought}It is Ada."))
    assert turn.reply == shown(office) == "It is Ada."
    assert office.requests[1].messages[-2]["content"] == thought


async def test_f67_a_model_whose_template_opens_the_thought_is_remembered(office):
    async with office.chat(trickled("Let me see.\n</think>\nOne."), trickled("Hm.</think>Two."), "Three.") as chat:
        assert (await chat.escalate("sort this out")).reply == "One."
        office.events.clear()
        assert [(await chat.escalate(text)).reply for text in ("go on", "and on")] == ["Two.", "Three."]
    assert shown(office) == "Two.Three."


async def test_f67_reasoning_goes_back_until_the_provider_refuses_it(office):
    thinks = Reply([{"reasoning": "so "}, {"reasoning": "rota"}, fragment(id="1", name="office-echo")])
    refusal = error(400, "'messages.2' : property 'reasoning' is unsupported")
    turn = await escalated(office, thinks, refusal, call("rota", team="a"), "done")
    assert turn.reply == "done"
    assert [request.messages[2].get("reasoning") for request in office.requests[1:]] == ["so rota", None, None]


@pytest.mark.parametrize("path", ["", "/", "/chat/completions"])
async def test_f68_the_query_of_a_base_url_goes_with_every_request(office, monkeypatch, path):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{office.server.url}{path}?api-version=2025-04-01&team=a%2Fb")
    assert (await escalated(office, "done")).reply == "done"
    assert office.requests[0].path == "/v1/chat/completions?api-version=2025-04-01&team=a%2Fb"


def test_a_time_out_of_up_to_an_hour_is_in_seconds_but_for_the_intent_model():
    assert [chat_settings({"OPENAI_TIMEOUT": text}).timeout for text in ("1800", "30000")] == [1800, 30]
    assert intent_settings({"INTENT_ROUTER_MODEL": "small", "INTENT_ROUTER_TIMEOUT": "2000"}).timeout == 2


def test_f68_a_query_stays_with_its_own_server():
    environ = {"OPENAI_BASE_URL": "http://127.0.0.1:1/v1?code=a", "INTENT_ROUTER_MODEL": "small"}
    assert intent_settings(environ).query == {"code": "a"}
    assert intent_settings(environ | {"INTENT_ROUTER_BASE_URL": "http://127.0.0.1:2/v1"}).query == {}


@pytest.mark.parametrize("text", [CALL, f"<think>which?</think><tool_call>\n{CALL}\n</tool_call>"])
async def test_f54_a_call_written_as_text_runs_unseen_and_teaches_nothing(office, text):
    turn = await escalated(office, trickled(text), "It is Ada.", text="who is on duty in team a")
    assert (turn.ok, [made.result for made in turn.calls]) == (True, ["Ada covers a"])
    assert turn.reply == shown(office) == "It is Ada."
    assert office.notices("learned") == []


async def test_f54_a_written_call_is_not_repeated_and_a_write_still_needs_approval(office):
    turn = await escalated(office, CALL, CALL)
    assert (turn.ok, turn.reply, len(turn.calls)) == (True, "Ada covers a", 1)
    turn = await escalated(office, '{"name": "delete_invoice", "arguments": {"invoice": 4}}', "No.")
    assert [made.status for made in turn.calls] == ["declined"]


async def test_f54_a_broken_written_call_fails_the_turn(office):
    turn = await escalated(office, f"<tool_call>{CALL[:-9]}", text="who is on duty in team a")
    assert (turn.ok, turn.calls, office.notices("learned"), shown(office)) == (False, [], [], "")
    assert "wrote a tool call as text" in turn.reply


def read(text, request="sort this out"):
    prose, calls = written_calls(text, request, "office-rota".__eq__)
    return prose, [made.parsed() for made in calls]


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{CALL}\n```",
        f"```xml\n<tool_call>{CALL}</tool_call>\n```",
        f"[{CALL}]",
        f"<tool_call>{CALL}",
        f"[TOOL_CALLS] [{CALL}]",
        '[TOOL_CALLS]office-rota[ARGS]{"team": "a"}',
        '<|python_tag|>{"type": "function", "name": "office-rota", "parameters": {"team": "a"}}',
        '<function=office-rota>{"team": "a"}</function>',
        "<tool_call>\n<function=office-rota>\n<parameter=team>\na\n</parameter>\n</function>\n</tool_call>",
        '{"tool_calls": [{"id": "1", "function": {"name": "office-rota", "arguments": "{\\"team\\": \\"a\\"}"}}]}',
        '[office-rota(team="a")]',
    ],
)
def test_f54_each_familys_way_of_writing_a_call_is_read(text):
    assert read(text) == ("", [{"team": "a"}])


def test_f54_marked_calls_may_follow_prose():
    assert read(f"Let me look. <tool_call>{CALL}</tool_call><tool_call>{CALL}") == ("Let me look.", [{"team": "a"}] * 2)


@pytest.mark.parametrize(
    ("text", "request_"),
    [
        (f"You could try {CALL}, I think.", "help"),
        (f"<tool_call>{CALL}</tool_call> The result is Bob.", "help"),
        (CALL.replace("office-rota", "unknown"), "help"),
        (CALL.replace('{"team": "a"}', "[1]"), "help"),
        (CALL[:-3], "help"),
        ("<tool_call>rota for team a</tool_call>", "help"),
        (CALL, "write the JSON for a call of rota"),
    ],
)
def test_f54_a_doubtful_call_is_neither_run_nor_an_answer(text, request_):
    with pytest.raises(ModelError, match="not run"):
        read(text, request_)


ANSWERS = [
    '{"name": "Ada", "age": 36}',
    '{"name": "Ada"}',
    "[1, 2]",
    "print(end='')",
    "[a link](page.html) and x < y",
    "Qwen writes `<tool_call>{...}` and ends a thought with `</think>`.",
    "Put <think> before it and </think> after it.",
    "```python\nx = 1\n```",
    "<b",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(ANSWERS), st.sampled_from(["", "<think>a < b</think>\n"]), st.integers(1, 12))
def test_an_ordinary_answer_arrives_whole_however_it_is_cut(answer, thought, step):
    pieces, text = [], thought + answer
    speech, prose = Speech(begins_in_thought=False), Prose(pieces.append)
    for at in range(0, len(text), step):
        prose.add(speech.add(text[at : at + step]))
    prose.add(speech.rest())
    prose.release()
    assert ("".join(pieces), read(answer)) == (answer, (answer, []))
