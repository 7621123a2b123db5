"""What a conversation does with the router's plans and questions, and what it tells the router of earlier turns."""

import asyncio
import json
import sys

import pytest

from kernel_host import KernelHostError, Router
from kernel_host.turn import Pin, PinOffered, ToolStarted
from tests.chat_server import call, say

REPO_SERVER = """
from mcp.server.fastmcp import FastMCP

server = FastMCP("repo")

@server.tool()
def status(repo_path: str) -> str:
    "Show the status of a repository."
    return repo_path

server.run()
"""
STATUS_EXAMPLES = [
    {"text": "repository status", "arguments": {}},
    *({"text": f"repository status of {path}", "arguments": {"repo_path": path}} for path in ("/srv/a", "/opt/b")),
]


@pytest.fixture
def histories(monkeypatch):
    """The `history` of each `plan`. Parts joined by " // " are planned one by one, whatever the router makes of it."""
    seen = []

    def plan(router, text, history=()):
        seen.append(history)
        return [router.decide(part) for part in text.split(" // ")]

    monkeypatch.setattr(Router, "plan", plan)
    return seen


def outcomes(turn):
    return [(*made.arguments.values(), made.status) for made in turn.calls]


async def test_several_calls_run_in_order_and_each_write_is_confirmed(office, histories):
    asked = []
    async with office.chat(call("read_result", id=1), "Fire.", approve=lambda r: not asked.append(r.arguments)) as chat:
        turn = await chat.send("show ticket 1 // delete invoice 2 // delete invoice 3")
        await chat.escalate("summarise the ticket")
    assert (turn.ok, turn.stopped, asked) == (True, None, [{"invoice": 2}, {"invoice": 3}])
    assert turn.reply == "Ticket 1: the printer is on fire\n\nDeleted 2\n\nDeleted 3"
    assert office.requests[1].results == ["Ticket 1: the printer is on fire"]


async def test_a_refusal_stops_the_rest_and_says_what_ran(office, histories):
    async with office.chat("Hm.") as chat:
        turn = await chat.send("show ticket 1 // delete invoice 2 // salary of employee 3")
        await chat.escalate("what happened")
    assert (turn.ok, outcomes(turn)) == (False, [(1, "ok"), (2, "declined")])
    assert turn.stopped == (
        "Stopped at call 2 of 3: office.delete_invoice was declined. "
        "Already run: office.get_ticket. Not run: payroll.salary."
    )
    assert turn.reply.endswith(turn.stopped) and "did not run payroll.salary" in office.requests[0].text


async def test_calls_of_one_tool_are_told_apart_when_they_stop(office, histories):
    office.edit_plugin('return f"Ticket {number}', '1 / number\n    return f"Ticket {number}')
    async with office.chat() as chat:
        turn = await chat.send("show ticket 1 // show ticket 0")
    assert turn.stopped.endswith("office.get_ticket(0) failed. Already run: office.get_ticket(1).")


async def test_a_failure_stops_the_rest(office, histories):
    office.edit_plugin('return f"Ticket {number}', '1 / number\n    return f"Ticket {number}')
    async with office.chat(yes=True) as chat:
        turn = await chat.send("show ticket 0 // delete invoice 2")
    assert outcomes(turn) == [(0, "error")] and "Not run: office.delete_invoice." in turn.reply


async def test_a_cancelled_plan_runs_no_further_call_and_the_model_hears_what_ran(office, histories):
    def cancel_second(event):
        if event == ToolStarted("office.nap"):
            running.cancel()

    office.configure(office={"examples": {"nap": ["take a nap"]}})
    async with office.chat("Hm."):
        chat = office.host.conversation(yes=True, on_event=cancel_second)
        running = asyncio.create_task(chat.send("show ticket 1 // take a nap // delete invoice 2"))
        await asyncio.wait([running])
        await chat.escalate("what happened")
    notes = office.requests[0].messages[2]["content"]
    assert "ran office.get_ticket" in notes and "cancelled office.nap" in notes and "delete_invoice" not in notes


async def test_a_postponed_plan_goes_on_after_the_yes(office, histories):
    async with office.chat(postpone=True) as chat:
        first = await chat.send("show ticket 1 // delete invoice 2 // show ticket 3")
        second = await office.host.conversation(postpone=True, state=chat.state()).resume(True)
    assert (outcomes(first), outcomes(second)) == ([(1, "ok")], [(2, "ok"), (3, "ok")])


async def test_the_router_is_told_of_local_calls_and_of_the_models(office, histories):
    async with office.chat(call("rota", team="ops"), "Ada.") as chat:
        for text in ("show a ticket", "5", "thanks"):
            await chat.send(text)
        await chat.escalate("who is on duty in ops")
        await chat.send("salary of employee 9")
        await chat.send("hello")
    assert [tuple(entry.values()) for entry in histories[-1]] == [
        ("show a ticket", "office.get_ticket", {"number": 5}, "Ticket 5: the printer is on fire"),
        ("who is on duty in ops", "office.rota", {"team": "ops"}, "Ada covers ops"),
        ("salary of employee 9", "payroll.salary", {"employee": 9}),
    ]


BREAKS = {
    "the model only talked": ["Boil it."],
    "the model's call was declined": [call("delete_invoice", invoice=4), "Fine."],
    "the model failed": [],
}


@pytest.mark.parametrize("steps", BREAKS.values(), ids=BREAKS)
async def test_a_follow_up_cannot_reach_past_a_turn_that_the_router_cannot_follow(office, histories, steps):
    async with office.chat(*steps) as chat:
        await chat.send("show ticket 1")
        await chat.escalate("something else")
        await chat.send("hello")
    assert histories[-1] == []


async def test_a_result_that_the_model_worked_on_is_not_offered_as_the_last_answer(office, histories):
    async with office.chat(call("get_ticket", number=12), "It has 32.") as chat:
        await chat.escalate("how many letters has ticket 12")
        await chat.send("hello")
    assert [list(entry) for entry in histories[-1]] == [["text", "tool", "arguments"]]


async def test_f55_a_turn_without_an_answer_leaves_nothing_to_echo(office, monkeypatch):
    monkeypatch.setenv("OPENAI_TIMEOUT", "0.3")
    async with office.chat(say("", end="stall"), learn=True) as chat:
        assert not (await chat.send("how do I cook pasta")).ok
        monkeypatch.delenv("OPENAI_TIMEOUT")
        await office.host.reload()
        office.script("Boil it.")
        assert (await chat.send("try again")).ok
    _, message = office.requests[-1].messages
    assert message["role"] == "user" and "cook pasta" in message["content"] and message["content"].endswith("try again")


async def test_f55_an_echo_of_the_hosts_note_is_no_answer(office):
    async with office.chat(lambda request: request.messages[-2]["content"]) as chat:
        await chat.send("show ticket 1")
        turn = await chat.escalate("who is on duty")
    assert not turn.ok and "repeated a note" in turn.reply


CHANGES = {
    "pinned": lambda office: office.configure(office={"defaults": {"number": 4}}),
    "renamed": lambda office: office.edit_plugin("def get_ticket(number:", "def get_ticket(key:"),
    "excluded": lambda office: office.configure(office={"excludeTools": ["get_ticket"]}),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
async def test_f75_a_question_does_not_outlive_its_tool(office, no_model, change):
    async with office.chat() as chat:
        await chat.send("show a ticket")
        change(office)
        await office.host.reload()
        assert chat.question is None
        assert (await chat.send("512")).calls == []


async def test_a_question_outlives_a_reload_that_leaves_its_tool_alone(office):
    async with office.chat() as chat:
        await chat.send("show a ticket")
        await office.host.reload()
        assert (await chat.send("512")).ok


async def test_a_dot_is_where_the_user_started_and_a_repeated_answer_can_be_pinned(office, tmp_path, monkeypatch):
    (office.folder / "repo.py").write_text(REPO_SERVER)
    entry = {"command": sys.executable, "args": ["repo.py"], "readOnly": ["*"], "examples": {"status": STATUS_EXAMPLES}}
    office.configure(mcpServers={"repo": entry})
    monkeypatch.chdir(tmp_path)
    async with office.chat() as chat:
        with pytest.raises(KernelHostError, match="nothing to pin"):
            await chat.pin()
        for answer, folder in (("./src", tmp_path / "src"), (".", tmp_path), (".", tmp_path)):
            assert not any(isinstance(event, PinOffered) for event in office.events)
            chat.reset()
            await chat.send("repository status")
            assert (await chat.send(answer)).reply == str(folder)
        assert office.events[-1] == PinOffered(Pin("repo", "repo_path", "${cwd}"))
        await chat.pin()
        assert (await chat.send("repository status")).reply == str(tmp_path)
    saved = json.loads((office.folder / "tools.json").read_text())
    assert saved["mcpServers"]["repo"]["defaults"] == {"repo_path": "${cwd}"}
