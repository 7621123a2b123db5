"""Servers that have never listed their tools, because they failed or are slow to start."""

import json
import sys
from pathlib import Path

import pytest

from kernel_host import ConfigError, Host
from kernel_host.config import ServerEntry
from kernel_host.tools.stand_ins import look_alike
from tests.chat_server import call

FAULTY = str(Path(__file__).parents[1] / "tools" / "faulty_server.py")
CLOSE = {
    "name": "close_case",
    "description": "Close a case.",
    "inputSchema": {"type": "object", "properties": {"case": {"type": "integer"}}, "required": ["case"]},
    "annotations": {"destructiveHint": False},
}
EXAMPLES = {"close_case": [{"text": f"close case {case}", "arguments": {"case": case}} for case in (4, 71, 305)]}
LATE = "import os, runpy, sys, time\nwhile not os.path.exists('go'): time.sleep(0.02)\nrunpy.run_path(sys.argv.pop(), run_name='__main__')"  # noqa: E501


def server(office, *args, **env):
    (tools := office.folder / "listed.json").write_text(json.dumps([CLOSE]))
    return {
        "command": sys.executable,
        "args": [*args, FAULTY],
        "env": {"TOOLS": str(tools), **env},
        "examples": EXAMPLES,
    }


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("kernel_host.host.PATIENCE_SECONDS", 0.01)


@pytest.mark.parametrize(("down", "up"), [("db-staging", "db-prod"), ("zurich", "geneva")])
async def test_f50_a_request_does_not_run_on_a_twin_because_the_other_never_started(office, down, up):
    office.configure(mcpServers={up: server(office), down: server(office, TOKEN="${NEVER_SET_TOKEN}")})
    async with office.chat("Which one?", yes=True) as chat:
        question = await chat.send("close case 12")
        assert (question.calls, down in question.reply, up in question.reply) == ([], True, True)
        refused = await chat.send(down)
        assert not refused.ok and "NEVER_SET_TOKEN" in refused.reply
        await chat.send("close case 12")
        for text in (up, f"close case 12 on {up}"):
            turn = await chat.send(text)
            assert (turn.ok, turn.calls[0].tool) == (True, f"{up}.close_case")
        await chat.escalate("get rid of case 13")
    assert f"{down} probably has the same tools" in office.requests[0].messages[0]["content"]
    assert not any(name.startswith(down.replace("-", "_")) for name in office.requests[0].tools)


@pytest.mark.parametrize("other", [{"command": "${NEVER_SET_PROGRAM}"}, {"name": "db-staging", "disabled": True}])
async def test_f50_an_unrelated_or_disabled_server_raises_no_question(office, other):
    name = other.get("name", "mail-prod")
    office.configure(mcpServers={"db-prod": server(office), name: {"command": "mailer", **other}})
    async with office.chat(yes=True) as chat:
        assert (await chat.send("close case 12")).ok


async def test_f50_neither_the_model_nor_a_bare_name_picks_the_twin_that_happens_to_run(office):
    up = server(office) | {"autoApprove": ["close_case"]}
    office.configure(mcpServers={"db-prod": up, "db-staging": server(office, TOKEN="${NEVER_SET_TOKEN}")})
    async with office.chat(*[call("db-prod.close_case", case=12), "Done."] * 2) as chat:
        assert "db-staging" in (await chat.escalate("get rid of case 12")).calls[0].result
        assert (await chat.escalate("get rid of case 12 on prod")).ok
        with pytest.raises(ConfigError, match="Several tools"):
            await chat.call("close_case", {"case": 12})


def entry(name, *launch):
    return ServerEntry(name=name, command=launch[0], args=launch[1:]) if launch else ServerEntry(name=name)


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        (entry("githubWork"), entry("github_personal"), True),
        (entry("google-drive", "npx", "gdrive"), entry("google-calendar", "npx", "gcal"), False),
        (entry("files", "acme", "serve", "files"), entry("mail", "acme", "serve", "mail"), False),
        (entry("crm-zurich"), entry("crm-geneva", "crm"), True),
        (entry("pg1"), entry("pg2"), True),
        (entry("staging"), entry("production"), True),
        (entry("a", "npx", "-y", "@acme/db@1.2", "one.db"), entry("b", "npx", "@acme/db", "two.db"), True),
        (
            ServerEntry(name="a", url="https://staging.acme.test/mcp"),
            ServerEntry(name="b", url="https://acme.test/mcp"),
            True,
        ),
        (entry("mcp-server-git", "uvx", "mcp-server-git"), entry("mcp-server-time", "uvx", "mcp-server-time"), False),
        (
            entry("a", "docker", "run", "-e", "KEY", "acme/db"),
            entry("b", "docker", "run", "-e", "KEY", "acme/mail"),
            False,
        ),
        (entry("a", "npx", "mcp-remote", "https://a.test"), entry("b", "npx", "mcp-remote", "https://b.test"), False),
    ],
)
def test_twins_are_told_by_name_program_or_address(one, other, alike):
    assert look_alike(one, other) is alike


async def test_f80_a_server_that_hangs_holds_up_no_other_request(office, impatient):
    office.configure(mcpServers={"archive": server(office, "-c", LATE)})
    office.script("Boil it.")
    async with Host.open(office.folder, lazy=True) as host:
        chat = host.conversation()
        assert (await chat.send("show ticket 3")).ok and (await chat.call("rota", {"team": "a"})).ok
        assert (await chat.send("how do I cook pasta")).ok
        assert [entry.name for entry in host.toolbox.starting] == ["archive"]
    assert "unavailable: archive" in office.requests[0].messages[0]["content"]


async def test_f80_a_request_that_only_the_slow_server_can_serve_waits_for_it(office, no_model, impatient):
    office.configure(mcpServers={"archive": server(office, "-c", LATE)})
    async with Host.open(office.folder, lazy=True) as host:
        await host.router()
        (office.folder / "go").touch()
        assert (await host.conversation(yes=True).send("close case 12")).calls[0].tool == "archive.close_case"


async def test_f80_a_twin_that_is_still_starting_is_asked_about_and_waited_for(office, impatient):
    office.configure(mcpServers={"db-prod": server(office)})
    async with office.chat():
        office.configure(mcpServers={"db-prod": server(office), "db-staging": server(office, "-c", LATE)})
    async with Host.open(office.folder, lazy=True) as host:
        chat = host.conversation(yes=True)
        assert (await chat.send("close case 12")).calls == []
        (office.folder / "go").touch()
        turn = await chat.send("staging")
    assert (turn.ok, turn.calls[0].tool) == (True, "db-staging.close_case")
