"""The chat, in Chromium."""

import json
import re

from playwright.sync_api import expect

from tests.chat_server import call, error, say
from tests.page.helpdesk import MARKUP
from tests.serve.support import KEYS, eventually

ROTA = "who is holding the pager for payments"
GRAPH = {
    "decision": "complete",
    "response": "The inner planets.",
    "graphSpec": {
        "nodes": [{"name": name} for name in ("Sun", "Venus", "Earth", "Moon", "Mars")],
        "edges": [
            *({"source": name, "target": "Sun", "relation": "orbits"} for name in ("Venus", "Earth", "Mars")),
            {"source": "Moon", "target": "Earth", "relation": "orbits"},
        ],
    },
}


def test_the_printed_link_signs_in_and_a_wrong_key_does_not(firm, tabs):
    tab = tabs(None)
    for wrong in ("nonsense", "schlüssel→"):
        tab.page.get_by_label("Key").fill(wrong)
        tab.page.keyboard.press("Enter")
        expect(tab.page.get_by_label("Key")).to_have_value("")
        expect(tab.page.get_by_role("alert")).to_contain_text("did not accept")
    tab.page.goto(re.search(r"Page +(\S+)", firm.served.output)[1])
    expect(tab.page.locator("header")).to_contain_text("alice")
    assert "key" not in tab.page.url
    tab.ask("show ticket 8")
    tab.button("Sign out").click()
    tab.page.get_by_label("Key").fill(f" {KEYS['bob']} ")
    tab.button("Sign in").click()
    expect(tab.page.locator("header")).to_contain_text("bob")
    expect(tab.page.locator(".reply")).to_have_count(0)


def test_a_local_result_is_a_table_with_its_time_and_reason(firm, tabs):
    tab = tabs()
    reply = tab.ask("list the open tickets")
    expect(reply.get_by_role("columnheader")).to_have_text(["ticket", "title", "owner", "urgent"])
    expect(reply.locator(".footer")).to_contain_text(re.compile(r"Local[\d.]+ m?s"))
    tab.ask("show ticket 8")
    expect(tab.press("Why").get_by_role("row", name="number 8")).to_be_visible()
    expect(tab.ask("show ticket 404").locator(".problem")).to_have_text("There is no ticket 404.")
    assert firm.model.requests == []


def test_markdown_streams_and_stop_ends_the_turn(firm, tabs):
    firm.script(say("## Plan\n\n- **first** step\n- second", end="stall"))
    tab = tabs()
    tab.type("tell me a story about the sea")
    expect(tab.reply.get_by_role("listitem")).to_have_text(["first step", "second"])
    expect(tab.reply.locator("strong")).to_have_text("first")
    expect(tab.press("Stop")).to_contain_text("Stopped.")

    tab.type("take a nap")
    expect(tab.reply).to_contain_text("Running helpdesk.nap")
    eventually(firm.is_asleep)
    tab.page.keyboard.press("Escape")
    assert eventually(lambda: firm.done) == ["woken"]
    expect(tab.ask("show ticket 8")).to_contain_text("Ticket 8")


def test_an_approval_shows_the_call_and_survives_a_reload(firm, tabs):
    tab = tabs("bob")
    tab.ask("delete invoice 30")
    tab.press("Don’t run")
    expect(tab.ask("delete invoice 31").locator(".approval .call")).to_have_text("helpdesk.delete_invoiceinvoice: 31")
    tab.page.reload()
    expect(tab.page.locator(".asked")).to_have_text(["delete invoice 30", "no", "delete invoice 31"])
    assert firm.done == []
    expect(tab.press("Run it")).to_contain_text("Deleted 31")
    assert firm.done == ["bob deleted 31"]
    expect(tab.button("Run it")).to_have_count(0)

    tab.ask("show a ticket")
    tab.page.reload()
    expect(tab.ask("77")).to_contain_text("Ticket 77")
    tab.button("New chat").click()
    tab.page.reload()
    expect(tab.page.get_by_text("What do you need?")).to_be_visible()


def test_a_yes_does_not_approve_a_call_that_the_tab_never_showed_or_another_keys(firm):
    def send(tenant, **body):
        return [json.loads(line) for line in firm.served.client(tenant).post("/api/chat", json=body).iter_lines()]

    firm.script("To what?")
    turn = send("alice", text="delete invoice 31")[0]["turn"]
    send("bob", text="yes", after=[turn], saw_approval=True)
    assert firm.served.client("bob").post("/api/wrong", json={"turn": turn}).status_code == 404
    send("alice", text="yes", after=[turn])
    assert firm.done == []


def test_wrong_unlearns_an_earlier_reply_and_offers_the_model(firm, tabs):
    firm.script(call("rota", team="payments"), "Ada has it.", "Ask Lin.", "Ask Lin again.")
    tab = tabs()
    expect(tab.ask(ROTA)).to_contain_text(re.compile("Ran helpdesk.rota.*Ada has it.*Learned.*Chat model"))
    tab.button("New chat").click()
    expect(tab.ask(ROTA)).to_contain_text("Ada covers payments")
    tab.ask("show ticket 8")
    tab.page.get_by_role("button", name="Wrong").first.click()
    expect(tab.page.locator(".reply").first).to_contain_text("is not for helpdesk.rota")
    expect(tab.press("Ask the chat model")).to_contain_text("Ask Lin.")
    tab.button("New chat").click()
    expect(tab.ask(ROTA)).to_contain_text("Ask Lin again.")


def test_text_from_users_tools_and_models_stays_text(firm, tabs):
    firm.script(
        f"{MARKUP}\n\n![chart](https://images.example/a.png) [go](javascript:alert(1)) [ok](https://a.example/b)"
    )
    tab = tabs()
    expect(tab.ask("show ticket 13").locator(".result")).to_have_text(MARKUP.replace("\u202e", "\\u202e"))
    reply = tab.ask(f"what do you make of {MARKUP}")
    expect(reply).to_contain_text('<img src=x onerror="document.title=1">')
    expect(reply.get_by_role("link")).to_have_text(["[image: chart]", "ok"])
    tab.page.reload()
    expect(tab.page.locator(".reply")).to_have_count(2)
    expect(tab.page.locator(".log :is(img, script)")).to_have_count(0)
    assert tab.page.title() == "Chat · kernel-host"
    policy = firm.served.client(None).get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy and "https:" not in policy


def test_a_built_graph_shows_as_its_picture(firm, tabs):
    firm.script(json.dumps(GRAPH))
    tab = tabs()
    tab.ask("create a graph of the solar system")
    picture = tab.press("Run it").get_by_role("img", name=re.compile("Graph .* solar system"))
    assert picture.evaluate("(image) => image.decode().then(() => image.naturalWidth)") > 100
    tab.page.reload()
    expect(picture).to_be_visible()


def test_a_failed_model_and_a_lost_server_are_named_and_the_request_is_kept(firm, tabs):
    firm.script(error(401, "bad key"))
    with firm.replica() as served:
        tab = tabs(served=served)
        expect(tab.ask("tell me a story about the sea").get_by_role("alert")).to_contain_text("key")
    expect(tab.ask("show ticket 8").get_by_role("alert")).to_contain_text("cannot be reached")
    tab.button("Edit and send again").click()
    expect(tab.field).to_have_value("show ticket 8")
    expect(tab.go("Tools").get_by_role("alert")).to_contain_text("cannot be reached")


def test_the_keyboard_alone_approves_a_call_and_changes_the_view(firm, tabs):
    tab = tabs(width=320, height=640)
    keyboard = tab.page.keyboard

    def reach(name):
        for _ in range(20):
            keyboard.press("Shift+Tab")
            if tab.page.evaluate("() => document.activeElement.textContent") == name:
                return keyboard.press("Enter")
        raise AssertionError(f"{name} cannot be reached")

    expect(tab.field).to_be_focused()
    keyboard.type("delete invoice 31\n")
    tab.finished()
    reach("Run it")
    expect(tab.finished()).to_contain_text("Deleted 31")
    expect(tab.field).to_be_focused()
    tab.ask("list the open tickets")
    assert tab.overflow() == []
    reach("About")
    expect(tab.page.get_by_role("heading", level=2)).to_have_text(
        ["Fedlex", "Onlinekommentar", "Open-Meteo", "GeoNames"]
    )
