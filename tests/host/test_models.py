"""Where the chat model comes from, and which tools it is shown."""

import json

import pytest
from semantic_kernel import Kernel
from semantic_kernel.connectors.ai.open_ai import AzureChatCompletion, OpenAIChatCompletion
from semantic_kernel.functions import kernel_function

from kernel_host import ConfigError
from kernel_host.escalation.offer import MAX_OFFERED
from kernel_host.escalation.settings import chat_settings
from tests.chat_server import ChatServer, Reply, call, calls, error

KEY = "sk-proj-4fT9xQ2mL7vB1nZ8cR5w"
VAGUE = "how do I cook pasta"


def test_a_key_alone_means_openai_and_its_small_model():
    found = chat_settings({"OPENAI_API_KEY": f"{KEY}\n", "OPENAI_BASE_URL": ""})
    assert (found.base_url, found.model, found.key) == ("https://api.openai.com/v1", "gpt-4o-mini", KEY)


@pytest.mark.parametrize(("name", "value"), [("OPENAI_BASE_URL", "localhost:11434"), ("OPENAI_TIMEOUT", "soon")])
def test_a_setting_that_cannot_be_right_is_named(name, value):
    with pytest.raises(ConfigError, match=name):
        chat_settings({name: value})


async def test_a_servers_only_model_is_used_without_a_key(office, monkeypatch):
    monkeypatch.delenv("OPENAI_CHAT_MODEL_ID")
    office.server.models = ["tiny"]
    async with office.chat("Boil it.") as chat:
        assert (await chat.send(VAGUE)).ok
    assert office.requests[0].body["model"] == "tiny"


async def test_of_several_models_one_has_to_be_picked(office, monkeypatch):
    monkeypatch.delenv("OPENAI_CHAT_MODEL_ID")
    office.server.models = ["tiny", "huge"]
    async with office.chat("Boil it.") as chat:
        assert "tiny, huge" in (await chat.send(VAGUE)).reply
        office.host.chat_model.name = (await office.host.chat_model.choices())[1]
        await office.host.reload()
        assert (await chat.send(VAGUE)).ok
    assert office.requests[0].body["model"] == "huge"


@pytest.mark.parametrize("azure", [False, True])
async def test_a_users_kernel_lends_its_service_plugins_and_filters_and_is_unchanged(office, no_model, azure):
    from openai import AsyncAzureOpenAI, AsyncOpenAI

    @kernel_function
    def water(plant: str) -> str:
        """Water a plant."""
        return f"watered {plant}"

    async def watch(context, next):
        filtered.append(context.function.name)
        await next(context)

    if azure:
        client = AsyncAzureOpenAI(api_key=KEY, azure_endpoint=office.server.url, api_version="2024-10-21")
        service = AzureChatCompletion(deployment_name="mine", async_client=client, endpoint="https://unused.invalid")
    else:
        client = AsyncOpenAI(api_key=KEY, base_url=office.server.url)
        service = OpenAIChatCompletion("mine", async_client=client)
    kernel, filtered = Kernel(services=[service]), []
    kernel.add_function("garden", water)
    kernel.add_filter("function_invocation", watch)
    async with office.chat(call("water", plant="fern"), "Done.", kernel=kernel, yes=True) as chat:
        turn = await chat.escalate(f"my fern is dry and my key is {KEY}")
    assert (turn.calls[0].result, len(filtered)) == ("watered fern", 1)
    assert office.requests[0].body["model"] == "mine"
    assert ("/deployments/mine/" in office.requests[0].path) == azure
    assert KEY not in office.requests[0].text
    assert (list(kernel.plugins), len(kernel.function_invocation_filters)) == (["garden"], 1)
    assert (service.client, client.max_retries, client.is_closed()) == (client, 2, False)
    await client.close()


async def test_a_semantic_kernel_plugin_finds_the_chat_service_on_its_kernel(office, monkeypatch):
    monkeypatch.delenv("OPENAI_CHAT_MODEL_ID")
    (office.folder / "plugins" / "bard.py").write_text(
        "from semantic_kernel import Kernel\n"
        "from semantic_kernel.functions import kernel_function\n"
        "@kernel_function\n"
        "async def sing(kernel: Kernel) -> str:\n"
        "    return str(await kernel.invoke_prompt('Sing.'))\n"
    )
    choice = {"index": 0, "message": {"role": "assistant", "content": "La la"}}
    song = Reply(body=json.dumps({"choices": [choice]}), headers={"Content-Type": "application/json"})
    async with office.chat(song, call("sing"), song, "Lovely.", yes=True) as chat:
        assert (await chat.call("sing")).reply == "La la"
        assert (await chat.escalate("once more")).calls[0].result == "La la"
    assert {request.body["model"] for request in office.requests} == {"scripted"}


async def test_a_large_catalogue_is_capped_and_any_tool_can_be_found(office):
    office.add_machines(170)

    def find_one_not_shown(request):
        hidden.append(next(f"status_{n}" for n in range(170) if f"machines-status_{n}" not in request.tools))
        return call("find_tools", query=hidden[0])

    hidden = []
    async with office.chat(find_one_not_shown, lambda request: call(hidden[0]), "Up.", "Boil it.") as chat:
        turn = await chat.escalate(VAGUE)
        await chat.escalate("who wrote Hamlet")
    assert turn.calls[0].tool == f"machines.{hidden[0]}"
    assert all(len(request.tools) <= MAX_OFFERED + 1 and "find_tools" in request.tools for request in office.requests)
    # Found, and then still on offer in the next turn.
    assert [f"machines-{hidden[0]}" in request.tools for request in office.requests] == [False, True, True, True]


async def test_an_offer_of_everything_has_no_find_tools(office):
    async with office.chat("Boil it.") as chat:
        await chat.send(VAGUE)
        assert sorted(office.requests[0].tools) == sorted(tool.alias for tool in office.host.toolbox.tools.values())


async def test_the_offer_widens_once_after_two_failed_or_empty_calls(office):
    office.add_machines(60)
    misses = [call("rota", team="nobody"), call("rota", team="empty")]
    async with office.chat(*misses, *misses, "No luck.") as chat:
        await chat.escalate("show ticket 5")
    first, second, third, *later = (set(request.tools) for request in office.requests)
    assert first == second
    assert third - first
    assert later == [third, third]


@pytest.fixture
def intent(office, monkeypatch):
    with ChatServer() as server:
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("INTENT_ROUTER_MODEL", "small")
        monkeypatch.setenv("INTENT_ROUTER_BASE_URL", server.url)
        monkeypatch.setenv("INTENT_ROUTER_TIMEOUT", "0.9")
        yield server


@pytest.mark.parametrize("answer", ['```json\n{"groups": ["Payroll", "made-up"]}\n```', '["payroll"]', "payroll"])
async def test_the_intent_model_picks_the_groups_and_never_gets_the_main_key(office, intent, answer):
    intent.script.append(answer)
    async with office.chat("Boil it.") as chat:
        await chat.send(VAGUE)
    assert office.requests[0].tools == ["payroll-salary", "find_tools"]
    assert "- payroll: salary" in intent.requests[0].text
    assert KEY not in json.dumps(intent.requests[0].headers)


@pytest.mark.parametrize("answer", ["No idea, sorry", '{"groups": 7}', error(401), Reply(end="stall")])
async def test_a_late_or_senseless_intent_model_fails_open(office, intent, answer):
    intent.script.append(answer)
    async with office.chat("Boil it.") as chat:
        assert (await chat.send(VAGUE)).ok
        assert len(office.requests[0].tools) == len(office.host.toolbox.tools)


async def test_the_intent_model_is_not_asked_when_the_router_is_sure(office, intent):
    async with office.chat("Here.") as chat:
        assert (await chat.escalate("show ticket 41")).decision.confidence >= 0.8
    assert intent.requests == []


async def test_the_intent_model_shares_the_chat_models_server_by_default(office, intent, monkeypatch):
    monkeypatch.delenv("INTENT_ROUTER_BASE_URL")
    async with office.chat("payroll", "Boil it.") as chat:
        await chat.send(VAGUE)
    assert [request.body["model"] for request in office.requests] == ["small", "scripted"]
    assert office.requests[0].headers["authorization"] == f"Bearer {KEY}"


async def test_a_users_auto_invocation_filter_can_stop_change_and_end_the_models_calls(office):
    async def rule(context, next):
        assert context.chat_history[-1].content == "sort this out"
        if context.function.name == "get_ticket":
            raise PermissionError("no tickets")
        if context.function.name == "rota":
            context.arguments["team"] = "support"
            await next(context)
            context.function_result.value += ", checked"
            context.terminate = True

    kernel = Kernel()
    kernel.add_filter("auto_function_invocation", rule)
    last = calls(("rota", {"team": "a"}), ("rota", {"team": "b"}))
    async with office.chat(call("echo"), call("get_ticket", number=1), last, kernel=kernel) as chat:
        turn = await chat.escalate("sort this out")
        assert (await chat.send("show ticket 1")).ok
    assert [made.status for made in turn.calls] == ["declined", "error", "ok"]
    assert (turn.reply, len(office.requests)) == ("Ada covers support, checked", 3)
