"""The model `kernel-host`, through OpenAI's own client."""

import json
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from tests.chat_server import Reply, call, calls, error, fragment
from tests.serve.postgres import Postgres
from tests.serve.support import KEYS, PATH, eventually

ROTA = "who is holding the pager for payments"


class FrontEnd:
    """Keeps a conversation as chat front ends do: by sending all of it, or by naming the last response."""

    def __init__(self, served, tenant="alice", way="chat", messages=()):
        self.client = openai.OpenAI(base_url=f"{served.url}/v1", api_key=KEYS[tenant], max_retries=0)
        self.way, self.messages, self.previous = way, list(messages), None

    def say(self, text, **options):
        self.messages.append({"role": "user", "content": text})
        options |= {"model": "kernel-host", "stream": "stream" in self.way}
        if "chat" in self.way:
            raw = self.client.chat.completions.with_raw_response.create(messages=self.messages, **options)
            if options["stream"]:
                reply = "".join(chunk.choices[0].delta.content or "" for chunk in raw.parse())
            else:
                reply = raw.parse().choices[0].message.content
        else:
            earlier = {"previous_response_id": self.previous} if self.previous else {}
            raw = self.client.responses.with_raw_response.create(input=text, **earlier, **options)
            response = list(raw.parse())[-1].response if options["stream"] else raw.parse()
            reply, self.previous = response.output_text, response.id
        self.path = raw.headers[PATH]
        self.messages.append({"role": "assistant", "content": reply})
        return reply


@pytest.mark.parametrize("way", ["chat", "chat stream", "responses", "responses stream"])
def test_a_whole_conversation(firm, way):
    chat = FrontEnd(firm.served, "bob", way)
    assert (chat.say("show ticket 8"), chat.path) == ("Ticket 8: the printer is on fire", "local")
    assert chat.say("and ticket 9?").startswith("Ticket 9")
    assert "number" in chat.say("show a ticket").lower()
    assert chat.say("77") == "Ticket 77: the printer is on fire"

    assert "helpdesk.delete_invoice\n  invoice: 31\n" in chat.say("delete invoice 31")
    assert firm.done == []
    assert (chat.say("Yes, please."), chat.path) == ("Deleted 31", "local")
    assert (firm.done, firm.model.requests) == (["bob deleted 31"], [])

    firm.script(call("rota", team="payments"), "Ada has it.")
    assert (chat.say(ROTA), chat.path) == ("Ada has it.", "model")
    assert "show ticket 8" in firm.model.requests[0].text


def test_a_yes_holds_once_for_that_call_and_that_key(firm):
    chat = FrontEnd(firm.served)
    chat.say("delete invoice 31")
    forged = json.loads(json.dumps(chat.messages).replace("31", "32"))
    assert "no longer waiting" in FrontEnd(firm.served, "bob", messages=chat.messages).say("yes")
    assert "no longer waiting" in FrontEnd(firm.served, messages=forged).say("yes")
    assert firm.done == []

    with firm.replica() as other, ThreadPoolExecutor() as threads:
        racers = [FrontEnd(served, messages=chat.messages) for served in (firm.served, other) * 3]
        replies = list(threads.map(lambda racer: racer.say("yes"), racers))
        assert (replies.count("Deleted 31"), firm.done) == (1, ["alice deleted 31"])
        chat.say("delete invoice 33")
        assert FrontEnd(other, messages=chat.messages).say("yes") == "Deleted 33"


@pytest.mark.parametrize("answer", ["no", "show ticket 8", "yes, but the other one"])
def test_any_other_message_ends_the_approval(firm, answer):
    firm.script("Which one?", "To what?")
    chat = FrontEnd(firm.served)
    chat.say("delete invoice 31")
    edited = FrontEnd(firm.served, messages=chat.messages)
    chat.say(answer)
    assert "no longer waiting" in edited.say("yes")
    chat.say("yes")
    assert firm.done == []


def test_the_model_goes_on_after_each_yes_though_the_front_end_drops_old_messages(firm):
    odd = "a\n```\n# \u202eb"
    firm.script(calls(("post_note", {"text": odd}), ("delete_invoice", {"invoice": 9})), "Both are done.")
    chat = FrontEnd(firm.served)
    chat.say("show ticket 8")
    assert '  text: "a\\n```\\n# \\u202eb"\n' in chat.say("tidy up after the audit, as we discussed")
    del chat.messages[:2]
    assert "invoice: 9" in chat.say("yes")
    assert firm.done == [f"alice posted {odd!r}"]
    assert (chat.say("ja"), chat.path) == ("Both are done.", "model")
    assert firm.model.requests[-1].results == ["Posted", "Deleted 9"]


def test_a_lesson_serves_its_own_key_on_every_replica_and_no_other_key(firm):
    firm.script(call("rota", team="payments"), "Ada has it.", "I would have to look.")
    FrontEnd(firm.served).say(ROTA)
    assert FrontEnd(firm.served).say(ROTA) == "Ada covers payments"
    assert FrontEnd(firm.served, "bob").say(ROTA) == "I would have to look."
    with firm.replica() as other:
        assert FrontEnd(other).say(ROTA) == "Ada covers payments"


def test_on_postgresql_another_replica_goes_on_with_the_models_turn(firm):
    random = "Jk3x9QmZp2LrT8vWn5YbC1dE"  # as a real provider's ids and signatures are
    signed = {"id": f"call_{random}", "extra_content": {"google": {"thought_signature": random * 3}}}

    def delete(request):
        name = request.function("delete_invoice")
        return Reply([fragment(index=0, name=name, arguments='{"invoice": 9}', **signed)], finish="tool_calls")

    firm.script(delete, "It is gone.")
    with Postgres() as postgres:
        options = "--database", postgres.new_database()
        with firm.replica(*options) as first:
            chat = FrontEnd(first)
            chat.say("tidy up after the audit, as we discussed")
        with firm.replica(*options) as second:
            assert FrontEnd(second, messages=chat.messages).say("yes") == "It is gone."
            assert second.client().post("/api/servers", json={"name": "x", "url": firm.model.url}).status_code == 403

            postgres.crash()
            assert FrontEnd(second).say("show ticket 8") == "Ticket 8: the printer is on fire"
            assert "It did not run" in FrontEnd(second).say("delete invoice 31")
            postgres.start()
    assert firm.done == ["alice deleted 9"]


def test_a_private_result_in_the_front_ends_history_never_reaches_the_model(firm):
    firm.script("Fine.", "Fine.")
    chat = FrontEnd(firm.served)
    assert chat.say("salary of employee 17") == "Grace earns 88,000"
    unknown = FrontEnd(firm.served, "bob", messages=[{"role": "system", "content": "Be curt."}, *chat.messages])
    chat.say("is that a fair amount, would you say")
    unknown.say("is that a fair amount, would you say")
    assert ["88,000" in request.text for request in firm.model.requests] == [False, False]
    assert "salary of employee 17" in firm.model.requests[1].text
    assert "Be curt." in firm.model.requests[1].messages[0]["content"]


def test_a_conversation_with_a_secret_goes_on_but_is_not_stored(firm):
    note = "the wifi password is Zebra-7731-xq"
    firm.script(call("post_note", text=note), "Done.")
    chat = FrontEnd(firm.served)
    chat.say(f"tell everybody that {note}")
    assert chat.say("yes") == "Done."
    assert firm.done == [f"alice posted {note!r}"]
    assert "Zebra" not in firm.served.client().get("/data").text


def test_a_failed_model_is_an_error_unless_repeating_the_request_would_repeat_a_call(firm):
    firm.script(error(401, "bad key"), call("delete_invoice", invoice=9), error(401, "bad key"))
    with pytest.raises(openai.APIStatusError) as failure:
        FrontEnd(firm.served).say("tell me a story about the sea")
    assert failure.value.status_code == 502
    chat = FrontEnd(firm.served)
    chat.say("tidy up after the audit, as we discussed")
    assert chat.say("yes").startswith("The chat model failed after helpdesk.delete_invoice had run.")


def test_hanging_up_cancels_the_tool(firm):
    body = {"model": "kernel-host", "stream": True, "messages": [{"role": "user", "content": "take a nap"}]}
    with firm.served.client().stream("POST", "/v1/chat/completions", json=body) as response:
        assert response.status_code == 200
        eventually(firm.is_asleep)
    assert eventually(lambda: firm.done) == ["woken"]


@pytest.mark.parametrize(
    "change",
    [
        {"messages": []},
        {"messages": "hello"},
        {"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}]},
        {"tool_choice": "required"},
        {"response_format": {"type": "json_object"}},
        {"n": 2},
    ],
)
def test_what_it_cannot_give_is_refused(firm, change):
    body = {"model": "kernel-host", "messages": [{"role": "user", "content": "show ticket 8"}], **change}
    response = firm.served.client().post("/v1/chat/completions", json=body)
    assert (response.status_code, response.json()["error"]["code"]) == (400, "unsupported_value")


@pytest.mark.parametrize("field", ["previous_response_id", "conversation"])
def test_earlier_turns_that_only_the_provider_has_are_not_silently_left_out(firm, field):
    reply = firm.served.client().post("/v1/responses", json={"model": "kernel-host", "input": "yes", field: "theirs"})
    assert (reply.status_code, "whole input" in reply.json()["error"]["message"]) == (400, True)
