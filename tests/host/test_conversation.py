import asyncio

import pytest

from kernel_host import Approval, ConfigError, Host, KernelHostError
from kernel_host.escalation.history import MAX_HISTORY_CHARS
from kernel_host.turn import TextDelta, ToolFinished, ToolStarted
from tests.chat_server import COMPLETION_TOKENS, PROMPT_TOKENS, Reply, call, error, fragment


async def test_a_local_turn_makes_no_model_request(office):
    async with office.chat() as chat:
        turn = await chat.send("show ticket 88")
    assert (turn.path, turn.ok, turn.reply) == ("local", True, "Ticket 88: the printer is on fire")
    assert list(turn.to_json()) == ["path", "ok", "reply", "calls", "ms"]
    assert office.events == [ToolStarted("office.get_ticket"), ToolFinished(turn.calls[0])]
    assert office.requests == []


@pytest.mark.parametrize(("text", "ok"), [("hello", True), ("  ", False), ("word " * 100_000, False)], ids=range(3))
async def test_rules_answer_without_a_tool_or_a_model(office, text, ok):
    async with office.chat() as chat:
        turn = await chat.send(text)
    assert (turn.path, turn.ok, turn.calls, office.requests) == ("rule", ok, [], [])


async def test_a_missing_argument_is_asked_for(office):
    async with office.chat() as chat:
        question = await chat.send("show a ticket")
        assert (question.path, question.ok, question.calls) == ("local", False, [])
        await chat.send("")
        turn = await chat.send("512")
    assert (turn.request, turn.calls[0].arguments) == ("show a ticket", {"number": 512})


async def test_the_user_can_change_the_subject_instead_of_answering(office):
    async with office.chat("What about 512?") as chat:
        await chat.send("show a ticket")
        assert (await chat.send("salary of employee 9")).calls[0].tool == "payroll.salary"
        assert [call.tool for call in (await chat.send("512")).calls] in ([], ["payroll.salary"])


async def test_without_a_model_an_escalation_names_the_nearest_tools_and_the_fix(office, no_model):
    async with office.chat() as chat:
        turn = await chat.send("don't show ticket 88")
    assert (turn.path, turn.ok) == ("none", False)
    assert "office.get_ticket" in turn.reply
    assert "OPENAI_API_KEY" in turn.reply


async def test_the_streamed_pieces_add_up_to_the_reply(office):
    first = Reply([{"content": "Looking."}, fragment(id="1", name="office-rota", arguments='{"team": "a"}')])
    async with office.chat(first, "It is Ada.") as chat:
        turn = await chat.send("how do I cook pasta")
    assert turn.reply == "Looking.\n\nIt is Ada."
    assert "".join(event.text for event in office.events if isinstance(event, TextDelta)) == turn.reply
    assert office.notices("escalated") == [turn.decision.reason]


async def test_a_turn_fails_if_its_last_call_did_and_succeeds_if_the_model_recovers(office):
    failing = call("rota", team="nobody")
    async with office.chat(failing, "Sorry.", failing, call("rota", team="a"), "Ada.") as chat:
        assert [(await chat.escalate("who is it")).ok for _ in range(2)] == [False, True]
    assert office.requests[1].results[0].startswith("Error: There is no such team")


async def test_a_local_result_stays_here_until_the_model_asks_for_it(office):
    async with office.chat(call("read_result", id=1), "A printer burns.") as chat:
        await chat.send("show ticket 88")
        await chat.send("show ticket 89")
        await chat.send("summarise the first of those")
    before, after = office.requests
    assert "show ticket 88" in before.text
    assert "office.get_ticket" in before.text
    assert "printer" not in before.text
    assert after.results == ["Ticket 88: the printer is on fire"]


async def test_a_new_conversation_forgets_history_questions_and_always(office):
    asked = []
    async with office.chat("Hm.", approve=lambda request: asked.append(request) or Approval.ALWAYS) as chat:
        await chat.send("delete invoice 3")
        await chat.send("show a ticket")
        chat.reset()
        await chat.send("512")
        await chat.send("delete invoice 4")
    assert [message["role"] for message in office.requests[0].messages] == ["system", "user"]
    assert len(asked) == 2


async def test_a_direct_call_takes_a_bare_name_and_needs_no_index(office):
    async with Host.open(office.folder, lazy=True) as host:
        assert (await host.conversation().call("rota", {"team": "a"})).reply == "Ada covers a"
        with pytest.raises(ConfigError):
            await host.conversation().call("no_such_tool")


async def test_a_plugin_can_use_the_chat_model(office):
    async with office.chat("Roses are red", error(401)) as chat:
        good, bad = [await chat.call("compose_poem", {"topic": "roses"}) for _ in range(2)]
    assert (good.reply, bad.ok) == ("Roses are red", False)
    assert "401" in bad.reply
    assert office.requests[0].messages == [{"role": "user", "content": "A poem on roses"}]


async def test_statistics_count_turns_and_the_tokens_reported(office):
    async with office.chat(call("rota", team="a"), "Ada.") as chat:
        for text in ("hello", "show ticket 1", "show ticket 2", "how do I cook pasta"):
            await chat.send(text)
    usage = chat.stats.usage
    assert chat.stats.local_share == 0.75
    assert (usage.prompt_tokens, usage.completion_tokens) == (2 * PROMPT_TOKENS, 2 * COMPLETION_TOKENS)


async def test_a_long_chat_sends_a_bounded_history(office):
    async with office.chat(call("read_result"), "Fire.") as chat:
        for number in range(400):
            await chat.send(f"show ticket {number}")
        await chat.send("summarise that")
    assert len(str(office.requests[0].messages)) < MAX_HISTORY_CHARS + 1000
    assert office.requests[1].results == ["Ticket 399: the printer is on fire"]


async def test_fifty_conversations_at_once_share_nothing(office):
    office.server.default = lambda request: request.results[0] if request.results else call("read_result")

    async def person(number):
        chat = office.host.conversation(approve=lambda request: number % 2 == 0)
        await chat.send("show a ticket")
        await asyncio.sleep(0)
        await chat.send(str(number))
        return (await chat.send("summarise that")).reply, (await chat.send(f"delete invoice {number}")).ok

    async with office.chat():
        seen = await asyncio.gather(*map(person, range(100, 150)))
    assert seen == [(f"Ticket {n}: the printer is on fire", n % 2 == 0) for n in range(100, 150)]


async def test_a_reload_routes_to_the_tools_as_they_are_now(office, no_model):
    async with office.chat() as chat:
        office.edit_plugin("def get_ticket", "def read_ticket")
        await office.host.reload()
        assert (await chat.send("show ticket 88")).calls[0].tool == "office.read_ticket"
        (office.folder / "tools.json").write_text("{ broken")
        with pytest.raises(ConfigError):
            await office.host.reload()
        assert (await chat.send("show ticket 88")).ok


async def test_a_conversation_that_outlives_its_host_says_so(office):
    async with office.chat() as chat:
        pass
    with pytest.raises(KernelHostError, match="host is closed"):
        await chat.send("show ticket 1")


async def test_a_plugin_learns_whose_conversation_calls_it(office):
    office.edit_plugin('f"Ada covers {team}"', 'f"{call_context().user} asks"')
    async with office.chat(call("rota", team="a"), "Done.", user="dana") as chat:
        others = [office.host.conversation(user=user) for user in ("ana", "bo", None)]
        turns = await asyncio.gather(*(other.call("rota", {"team": "a"}) for other in others), chat.escalate("who"))
    assert [turn.calls[0].result for turn in turns] == ["ana asks", "bo asks", "None asks", "dana asks"]
