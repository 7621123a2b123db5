"""When the gateway answers in a model's place, and when it must not."""

import asyncio
import json
from copy import deepcopy
from functools import partial
from itertools import count, permutations

import openai
import pytest

from kernel_host.serve import limits
from kernel_host.serve.gateway.budget import Budget
from kernel_host.serve.gateway.tools import read_tools
from tests.serve import shop
from tests.serve.provider import Provider, Raw
from tests.serve.shop import APIS, STOCK, TRACK, ask, call_in, earn, is_local, metric, never_local, until_local
from tests.serve.support import KEYS, Served, eventually

OTHERS = "audited", "strict", "clock", "later", "words", "lists", "cut", "known", "order", "live"
TENANTS = KEYS | {name: f"{name}-key-5e0c7a91" for name in OTHERS}
TURN = [{"role": "user", "content": "hello"}, {"role": "assistant", "content": "Hello."}]
CALL = {"id": "call_1", "type": "function", "function": {"name": "track_order", "arguments": '{"number": 1}'}}


@pytest.fixture(scope="module")
def provider():
    with Provider(shop.model) as provider:
        yield provider


@pytest.fixture(autouse=True)
def _right_model(provider):
    provider.script = shop.model


@pytest.fixture(scope="module")
def served(provider):
    keys = ",".join(map("=".join, TENANTS.items()))
    with Served(*shop.ANSWERING, env=provider.env | {"KERNEL_HOST_KEYS": keys}) as served:
        yield served


@pytest.fixture(scope="module")
def trusted(served):
    earn(client := served.client())
    return client


@pytest.mark.parametrize("api", APIS)
def test_an_earned_call_is_answered_without_the_provider(trusted, provider, api):
    texts = []
    reply = until_local(lambda: texts.append(shop.tracking()) or ask(trusted, texts[-1], api=api))
    assert call_in(reply) == ("track_order", {"number": int(texts[-1].split()[-1])})
    assert texts[-1] not in [seen.text for seen in provider.requests]
    assert metric(trusted, "tokens_saved_total", tenant="alice") >= 100


def test_a_tool_that_answer_does_not_name_is_only_counted(trusted):
    def is_counted():
        assert not is_local(ask(trusted, shop.counting()))
        return metric(trusted, "would_be_local_total", tenant="alice")

    eventually(is_counted)
    assert sum(hour["tokens_missed"] for hour in trusted.get("/data").json()["savings"]) >= 100


def test_an_app_whose_tools_always_differ_stops_being_indexed(served, provider):
    provider.script = lambda seen: ("track_order", {"number": 0})  # so that each request has something to teach
    client = served.client(TENANTS["lists"])

    def send(number):
        ask(client, f"track order {number}", functions=[TRACK | {"description": f"Track an order. List {number}."}])

    def is_learned(number):
        return f'"track order {number}"' in client.get("/data").text

    for number in range(1, limits.MAX_TOOL_LISTS_OF_A_TENANT + 1):
        eventually(lambda number=number: send(number) or is_learned(number))
    send(100)
    eventually(lambda: send(200) or is_learned(200))
    assert not is_learned(100)


@pytest.mark.parametrize("api", APIS)
def test_an_answer_that_was_cut_short_teaches_nothing_and_no_count_of_tokens_does_harm(served, provider, api):
    call = {"name": "track_order", "arguments": '{"number": 7}'}
    choice = {"message": {"tool_calls": [{"function": call}]}, "finish_reason": "length"}
    cut = {"choices": [choice], "status": "incomplete", "output": [{"type": "function_call", **call}]}
    provider.script = lambda seen: Raw(json.dumps(cut | {"usage": {"total_tokens": 10**30}}).encode())
    client = served.client(TENANTS["cut"])
    ask(client, "track order 7", api=api)
    provider.script = shop.model
    ask(client, later := shop.tracking(), api=api)
    kept = eventually(lambda: later in (reply := client.get("/data")).text and reply.json())
    assert "track order 7" not in [lesson["text"] for lesson in kept["lessons"]]
    assert kept["comparisons"] and all(one["tokens"] < 1000 for one in kept["comparisons"])


@pytest.mark.parametrize("content", [None, 7, [7, {"type": "output_text", "text": None}]], ids=str)
def test_a_message_of_ours_in_an_odd_shape_is_not_our_failure(trusted, content):
    ours = {"type": "message", "id": f"msg_kh{'0' * 32}", "role": "assistant", "content": content}
    assert ask(trusted, api="responses", before=[ours]).status_code == 200


def test_a_wording_that_is_known_well_adds_no_lessons_though_it_never_earns_trust(served):
    client = served.client(TENANTS["known"])

    def teaches_nothing():
        texts, last = [shop.tracking() for _ in range(10)], shop.counting()
        for text in (*texts, last):
            ask(client, text, model=text)
        kept = eventually(lambda: last in (reply := client.get("/data")).text and reply.json())
        return {lesson["text"] for lesson in kept["lessons"]}.isdisjoint(texts)

    eventually(teaches_nothing)
    assert 30 <= len(client.get("/data").json()["lessons"]) < limits.MAX_LESSONS_OF_A_TOOL / 2


async def test_a_burst_is_routed_only_until_the_budget_is_spent_and_the_next_one_afresh():
    budget = Budget(0)

    async def request():
        if budget.is_spent:
            return "passed on"
        with budget.spending():
            return "routed"

    for _ in range(2):
        assert await asyncio.gather(request(), request(), request()) == ["routed", "passed on", "passed on"]


def test_by_default_it_only_watches(provider):
    with Served("--max-wrong", "20", env=provider.env) as watching:
        client = watching.client()
        eventually(lambda: is_local(ask(client)) or metric(client, "would_be_local_total") >= 10)
        assert metric(client, "requests_total", path="local") == 0


@pytest.mark.parametrize(
    "fields",
    [
        {"tool_choice": "none"},
        {"tool_choice": {"type": "function", "function": {"name": "count_stock"}}},
        {
            "tool_choice": {
                "type": "allowed_tools",
                "allowed_tools": {"mode": "auto", "tools": [{"type": "function", "function": {"name": "count_stock"}}]},
            }
        },
        {"tool_choice": {"type": "custom", "custom": {"name": "track_order"}}},
        {"n": 2},
        {"logprobs": True},
        {"response_format": {"type": "json_object"}},
        {"modalities": ["text", "audio"]},
        {"functions": [TRACK]},
        {"max_tokens": 3},
        {"max_tokens": 3, "max_completion_tokens": None},
        {"store": True},
        {"api": "responses", "background": True},
        {"api": "responses", "conversation": "conv_1"},
        {"api": "responses", "text": "track order 5", "include": ["message.output_text.logprobs"]},
        {"text": [{"type": "text", "text": "track order 5"}, {"type": "image_url", "image_url": {"url": "data:,"}}]},
        {"before": [{"role": "user", "content": "count the stock on shelf 3"}]},
        {"messages": [{"role": "user", "content": "track order 5"}, {"role": "system", "content": shop.SYSTEM}]},
        {"system": [{"type": "text", "text": shop.SYSTEM}, {"type": "image_url", "image_url": {"url": "data:,"}}]},
    ],
    ids=str,
)
def test_what_a_local_call_cannot_honour_is_passed_on(trusted, fields):
    assert never_local(lambda: ask(trusted, **fields))


@pytest.mark.parametrize("marks", [{"defer_loading": True}, {"allowed_callers": ["programmatic"]}], ids=str)
def test_a_function_that_the_model_could_not_call_at_once_is_not_ours_to_call(marks):
    assert read_tools([{"type": "function", **one} for one in (TRACK | marks, STOCK)]).keys() == {STOCK["name"]}


def test_nothing_is_answered_after_a_tools_result(trusted):
    turn = [{"role": "user", "content": "track order 1"}, {"role": "assistant", "tool_calls": [CALL]}]
    result = {"role": "tool", "tool_call_id": "call_1", "content": "track order 2"}
    assert never_local(lambda: ask(trusted, messages=[{"role": "system", "content": shop.SYSTEM}, *turn, result]))


@pytest.mark.parametrize(
    "change",
    [
        {"model": "another"},
        {"system": "You are the assistant of a shop. Ask before you track anything."},
        {"reasoning_effort": "high"},
        {"functions": [TRACK | {"description": "Track an order. Numbers start at 0."}, STOCK]},
        {"functions": [TRACK, STOCK, shop.function("track_return", "Track a returned order.")]},
    ],
    ids=str,
)
def test_a_change_has_to_earn_trust_again(trusted, change):
    assert never_local(lambda: ask(trusted, **change))
    until_local(lambda: ask(trusted, **change))


def test_the_same_tools_in_any_order_share_one_router(served):
    client = served.client(TENANTS["order"])
    functions = [TRACK, STOCK, *(shop.function(name, f"Open the {name}.") for name in ("door", "till", "safe"))]
    earn(client, functions=functions)
    assert any(is_local(ask(client, functions=order)) for order in list(permutations(functions))[1:9])


def test_a_clock_in_the_instructions_does_not_reset_trust(served):
    client = served.client(TENANTS["clock"])
    earn(client, system="It is Monday, 4 January 2027, 09:15.")
    assert any(is_local(ask(client, system=f"It is Friday, {day} March 2027, 17:02.")) for day in range(1, 9))


def test_instructions_with_live_state_earn_trust_but_a_changed_rule_does_not_inherit_it(served):
    client, visits = served.client(TENANTS["live"]), count()

    def send(rule="Be brief."):
        return ask(client, system=f"{shop.SYSTEM} {rule}\nVisitors today: {next(visits)}")

    until_local(send)
    assert never_local(lambda: send("Ask before you track anything."))


def test_another_tenant_inherits_nothing(trusted, served):
    bob = served.client("bob")
    assert never_local(lambda: ask(bob, "track order 77"))
    assert {lesson["text"] for lesson in bob.get("/data").json()["lessons"]} <= {"track order 77"}
    assert "alice" not in bob.get("/metrics").text


def test_a_later_turn_is_checked_before_it_is_answered(served):
    earn(client := served.client(TENANTS["later"]))
    assert not any(is_local(ask(client, before=TURN)) for _ in range(5))
    until_local(lambda: ask(client, before=TURN))


def test_an_audit_that_differs_stops_the_answers_until_the_record_is_clear(served, provider):
    earn(client := served.client(TENANTS["audited"]))
    provider.script = lambda seen: ("track_order", {"number": 0})
    eventually(lambda: ask(client) and metric(client, "audits_total", result="differed"))
    provider.script = shop.model
    assert not any(is_local(ask(client)) for _ in range(10))
    until_local(lambda: ask(client))
    assert client.get("/data").json()["disagreements"][0]["theirs"] == [
        {"tool": "track_order", "arguments": {"number": 0}}
    ]


@pytest.mark.parametrize(("api", "stream"), [(APIS[0], True), (APIS[1], True), (APIS[1], False)])
def test_trust_is_earned_on_either_api_streamed_or_not(served, api, stream):
    reply = until_local(lambda: ask(served.client(TENANTS["words"]), api=api, stream=stream, model=f"{api}-{stream}"))
    assert reply.headers["content-type"].startswith("text/event-stream" if stream else "application/json")


def test_a_strict_schema_gets_null_for_what_was_not_said(served, provider):
    strict = deepcopy(TRACK) | {"strict": True}
    strict["parameters"]["properties"]["note"] = {"anyOf": [{"type": "string"}, {"type": "null"}]}
    strict["parameters"] |= {"required": ["number", "note"], "additionalProperties": False}
    provider.script = lambda seen: ("track_order", shop.model(seen)[1] | {"note": None})
    client = served.client(TENANTS["strict"])
    assert call_in(until_local(lambda: ask(client, functions=[strict, STOCK])))[1]["note"] is None


def test_our_response_is_expanded_for_the_provider_and_is_one_tenants_alone(trusted, served, provider):
    ours = until_local(lambda: ask(trusted, api="responses")).json()
    call = ours["output"][0]
    result = {"type": "function_call_output", "call_id": call["call_id"], "output": "shipped"}
    follow = {"model": "m", "previous_response_id": ours["id"], "input": [result]}
    for body in (
        follow,
        {"model": "m", "input": [call, result]},
        {"model": "m", "input": [{"type": "item_reference", "id": call["id"]}, result]},
    ):
        assert trusted.post("/v1/responses", json=body).status_code == 200
        assert provider.requests[-1].items[-2] == {
            name: call[name] for name in ("type", "call_id", "name", "arguments")
        }
    assert provider.requests[-3].items[1]["content"] == f"track order {json.loads(call['arguments'])['number']}"
    for helper in ("compact", "input_tokens"):
        assert trusted.post(f"/v1/responses/{helper}", json=follow).status_code == 200
        assert provider.requests[-1].items[-2]["call_id"] == call["call_id"]
    assert served.client("bob").post("/v1/responses", json=follow).status_code == 404
    assert trusted.get(f"/v1/responses/{ours['id']}").json()["output"] == [call]
    assert trusted.delete(f"/v1/responses/{ours['id']}").json()["deleted"]
    assert trusted.post("/v1/responses", json=follow).json()["error"]["code"] == "previous_response_not_found"


def test_openais_client_can_look_into_a_response_of_ours(trusted, served, provider):
    def send():
        return ask(trusted, api="responses", metadata={"shop": "Bern"})

    ours, asked = until_local(send).json()["id"], len(provider.requests)
    with openai.OpenAI(base_url=f"{served.url}/v1", api_key=KEYS["alice"], _strict_response_validation=True) as client:
        assert client.responses.retrieve(ours).metadata == {"shop": "Bern"}
        user, system = client.responses.input_items.list(ours)
        assert (user.role, system.content[0].text) == ("user", shop.SYSTEM)
        for only_in_the_background in (client.responses.cancel, partial(client.responses.retrieve, stream=True)):
            with pytest.raises(openai.BadRequestError):
                only_in_the_background(ours)
    assert len(provider.requests) == asked


def test_a_response_that_is_not_to_be_stored_is_not(trusted):
    ours = until_local(lambda: ask(trusted, api="responses", store=False)).json()
    assert trusted.get(f"/v1/responses/{ours['id']}").status_code == 404


@pytest.mark.parametrize("field", ["messages", "tools", "tool_choice", "model", "stream_options", "max_tokens"])
@pytest.mark.parametrize(
    "odd", [7, "x", [None, 7, {"type": [], "role": {}, "content": 7, "function": 7}], {"type": {}}], ids=str
)
def test_a_field_of_an_odd_shape_is_not_our_failure(trusted, served, provider, field, odd):
    provider.script = lambda seen: "Hello."
    assert ask(trusted, **{field: odd}).status_code == 200
    assert "unexpected" not in served.output
