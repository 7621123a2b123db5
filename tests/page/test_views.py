"""Savings, lessons and tools, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.chat_server import call
from tests.serve.support import eventually
from tests.tools.web import sdk_server

UMBRELLA = "do I need an umbrella in Oslo"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"type": "function", "function": {"name": "get_weather", "description": "The weather.", "parameters": CITY}}


def through_gateway(firm, text, city):
    """One request of an app with its own tool, which the model answers with a call."""
    firm.script(call("get_weather", city=city))
    messages = [{"role": "user", "content": text}]
    body = {"model": "scripted", "stream": True, "tools": [WEATHER], "messages": messages}
    client = firm.served.client()
    client.post("/v1/chat/completions", json=body).raise_for_status()
    eventually(lambda: text in client.get("/api/lessons").text + client.get("/api/savings").text)


def test_savings_show_how_to_connect_and_then_the_keys_own_traffic(firm, tabs):
    tab = tabs(width=320)
    expect(tab.go("Savings")).to_contain_text(f"OPENAI_BASE_URL={firm.served.url}/v1")
    assert tab.overflow() == []
    through_gateway(firm, UMBRELLA, "Oslo")
    through_gateway(firm, "what is the weather in Lima", "Lima, Peru")
    eventually(lambda: firm.served.client().get("/api/savings").json()["disagreements"])
    tab.button("Refresh").click()
    view = tab.page.locator(".view")
    expect(view.locator(".legend li")).to_have_text(["Answered locally 0", "Would have been local 0", "Passed on 2"])
    expect(view.get_by_role("row").filter(has_text="get_weather")).to_contain_text("must agree with the model")
    expect(view.locator(".sides").first.locator("mark")).to_have_text(['"Lima"', '"Lima, Peru"'])
    assert tab.overflow() == []
    expect(tabs("bob").go("Savings")).to_contain_text("No traffic yet")


def test_lessons_are_searched_exported_for_eval_and_forgotten(firm, tabs, cli, tmp_path):
    tab = tabs(width=320)
    expect(tab.go("Lessons")).to_contain_text("Nothing is learned yet")
    through_gateway(firm, UMBRELLA, "Oslo")
    firm.script(call("rota", team="Zürich"), "Ada has it.")
    tab.page.get_by_role("link", name="Chat").click()
    tab.ask("who is holding the pager for Zürich")
    rows = tab.go("Lessons").get_by_role("listitem")
    expect(rows).to_have_count(2)
    assert tab.overflow() == []
    expect(tabs("bob").go("Lessons")).to_contain_text("Nothing is learned yet")

    tab.page.get_by_role("searchbox").fill("ROTA zürich")
    expect(rows).to_contain_text(['helpdesk.rota(team="Zürich")'])
    with tab.page.expect_download() as download:
        tab.button("Export cases").click()
    download.value.save_as(cases := tmp_path / "cases.jsonl")
    case = {"text": "who is holding the pager for Zürich", "tool": "helpdesk.rota", "arguments": {"team": ["Zürich"]}}
    assert json.loads(cases.read_text()) == case
    assert cli("eval", cases, "--dir", firm.folder).returncode == 0

    rows.get_by_role("button").click()
    expect(rows).to_have_count(0)
    tab.page.reload()
    expect(rows).to_contain_text([UMBRELLA])
    firm.script("I would have to look.")
    tab.page.get_by_role("link", name="Chat").click()
    tab.button("New chat").click()
    expect(tab.ask("who is holding the pager for Zürich")).to_contain_text("I would have to look.")


def test_the_operator_adds_a_server_that_works_at_once_and_removes_it(firm, tabs):
    tab, before = tabs(width=320), json.loads((firm.folder / "tools.json").read_text())
    view = tab.go("Tools")
    expect(view.locator("section").filter(has_text="archive")).to_contain_text("no-such-program")

    tab.button("Check the servers").click()
    expect(view).to_contain_text("has been checked")

    def add(url):
        view.get_by_label("Name").fill("sums")
        view.get_by_label("URL").fill(url)
        tab.button("Add").click()

    add(f"{firm.model.url}/nothing?key=${{OPENAI_BASE_URL}}")
    expect(view.get_by_role("alert")).to_contain_text("no space, $ or braces")
    with sdk_server("http") as (url, _):
        add(f"{url}/elsewhere")
        expect(view.get_by_role("alert")).to_contain_text("sums was not added")
        add(url)
        expect(view).to_contain_text("Added sums, with 1 tool.")

        other = tabs("bob")
        firm.script(call("sums.add", a=2, b=3), "Five.")
        other.ask("have the new server put those two figures together")
        other.press("Run it")
        assert firm.model.requests[-1].results == ["5"]
        expect(other.go("Tools")).to_contain_text("Only the operator")
        expect(other.page.locator(".view")).not_to_contain_text("no-such-program")

        view.get_by_text("sums", exact=True).click()
        tab.button("Remove sums").click()
        assert tab.overflow() == []
        tab.button("Remove").click()
        expect(view).to_contain_text("Removed sums.")
    assert json.loads((firm.folder / "tools.json").read_text()) == before
    assert "sums" not in firm.served.client().get("/api/tools").text


@pytest.mark.parametrize(
    ("tenant", "path", "body", "status"),
    [
        ("bob", "servers", {"name": "x", "url": "http://127.0.0.1:{port}/mcp"}, 403),
        ("bob", "servers/remove", {"name": "archive"}, 403),
        ("bob", "servers/check", {}, 403),
        (None, "servers", {"name": "x", "url": "http://127.0.0.1:{port}/mcp"}, 401),
        ("alice", "servers", {"name": "x", "url": "http://127.0.0.1:{port}/mcp", "command": "true"}, 400),
        ("alice", "servers", {"name": "x", "url": "true"}, 400),
        ("alice", "servers", {"name": "helpdesk", "url": "http://127.0.0.1:{port}/mcp"}, 400),
        ("alice", "servers/remove", {"name": "archive"}, 400),
        ("alice", "chat", {"text": 5}, 400),
        ("alice", "chat", {"text": "sum this up", "selection": "x" * 50_001}, 400),
    ],
)
def test_other_changes_are_refused(firm, tenant, path, body, status):
    before = (firm.folder / "tools.json").read_text()
    content = json.dumps(body).replace("{port}", str(firm.model.server_port))
    assert firm.served.client(tenant).post(f"/api/{path}", content=content).status_code == status
    assert ((firm.folder / "tools.json").read_text(), firm.model.requests) == (before, [])
