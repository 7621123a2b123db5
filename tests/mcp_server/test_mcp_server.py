"""MCP's own client against `kernel-host mcp` as a process, and against `/mcp` of a real `serve`."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import httpx
import pytest
from mcp import ClientSession, McpError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from tests.conftest import COMMAND
from tests.serve.support import KEYS, Served

HERE = Path(__file__).parent
SECRET = "sk-desk-5f2c9a7e41b8d3c6"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    (folder / "plugins").mkdir()
    shutil.copy(HERE / "desk.py", folder / "plugins")
    shutil.copy(HERE.parent / "host/payroll.py", folder / "plugins")
    desk = {
        "name": "desk",
        "defaults": {"project": "OPS"},
        "excludeTools": ["wipe_disk"],
        "settings": {"log": str(folder / "deleted")},
    }
    off = [{"name": name, "enabled": False} for name in ("clock", "calculator", "weather")]
    servers = {
        "time": {"command": sys.executable, "args": ["-m", "mcp_server_time"]},
        "broken": {"command": "no-such-program"},
        "vault": {"command": "no-such-program", "private": True},
    }
    config = {"localTools": [*off, desk, {"name": "payroll", "private": True}], "mcpServers": servers}
    (folder / "tools.json").write_text(json.dumps(config))
    return folder


@asynccontextmanager
async def over_stdio(folder):
    env = os.environ | {"DESK_API_KEY": SECRET}
    server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp", "--dir", str(folder)], env=env)
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield session


@pytest.fixture(scope="module")
def served(folder):
    with Served("--dir", folder, env={"DESK_API_KEY": SECRET}) as served:
        yield served


@asynccontextmanager
async def over_http(served, tenant="alice"):
    async with (
        httpx.AsyncClient(headers={"authorization": f"Bearer {KEYS[tenant]}"}, trust_env=False, timeout=120) as client,
        streamable_http_client(f"{served.url}/mcp", http_client=client) as (received, sent, _),
        ClientSession(received, sent) as session,
    ):
        await session.initialize()
        yield session


@pytest.fixture(params=["stdio", "http"])
def connect(request, folder):
    (folder / "deleted").write_text("")
    if request.param == "http":
        return partial(over_http, request.getfixturevalue("served"))
    return partial(over_stdio, folder)


async def text(session, front, **given):
    result = await session.call_tool(front, given)
    return ("Error: " if result.isError else "") + result.content[0].text


async def search(session, query, **options):
    return json.loads(await text(session, "search_tools", query=query, **options))


async def test_three_tools_say_what_they_may_do_and_a_search_finds_the_rest(connect):
    async with connect() as session:
        listed = (await session.list_tools()).tools
        hints = {tool.name: (tool.annotations.readOnlyHint, tool.annotations.destructiveHint) for tool in listed}
        assert hints == {
            "search_tools": (True, False),
            "call_read_only_tool": (True, False),
            "call_tool": (False, True),
        }
        assert "desk, time." in listed[0].description

        [ticket] = (await search(session, "look at a support ticket", limit=1))["tools"]
        assert (ticket["name"], ticket["callWith"]) == ("desk.get_ticket", "call_read_only_tool")
        assert list(ticket["inputSchema"]["properties"]) == ["number"]
        invoice = (await search(session, "delete_invoice", limit=None))["tools"][0]
        assert (invoice["callWith"], invoice["annotations"]["destructiveHint"]) == ("call_tool", True)
        assert [tool["name"][:5] for tool in (await search(session, "Time", limit=2))["tools"]] == ["time."] * 2

        everything = await search(session, "salary of employee 17", limit=25)
        assert len(everything["tools"]) == 7
        assert everything["unavailableSources"] == ["broken"]
        assert not any(word in json.dumps(everything) + str(listed) for word in ("payroll", "wipe_disk", "vault"))


async def test_calls_keep_the_rules_of_the_workspace(connect, folder):
    async with connect() as session:

        async def read(name, **arguments):
            return await text(session, "call_read_only_tool", name=name, arguments=arguments)

        assert await read("desk.get_ticket", number=4, project="HR") == "OPS-4: the printer is on fire in Zürich"
        assert "Asia/Tokyo" in await read("time.get_current_time", timezone="Asia/Tokyo")
        assert await read("desk.show_token") == "The token is [redacted]"

        assert "did not run. Use call_tool" in await read("desk.delete_invoice", invoice=1)
        assert await text(session, "call_tool", name="desk.delete_invoice", arguments={"invoice": 2}) == "Deleted 2"
        assert (folder / "deleted").read_text() == "2\n"

        for hidden in ("payroll.salary", "salary", "payroll.salar", "desk.wipe_disk", "vault.open"):
            for front in ("call_tool", "call_read_only_tool"):
                said = await text(session, front, name=hidden, arguments={"employee": 17})
                assert said.startswith(f'Error: There is no tool "{hidden}".')
                assert "payroll" not in said.replace(hidden, "")

        assert await read("desk.get_ticket", number=0) == "Error: There is no ticket 0."
        assert "do not fit desk.get_ticket" in await read("desk.get_ticket", number="four")
        assert 'Did you mean "desk.get_ticket"' in await read("desk.get_tiket")
        assert "broken is not available" in await read("broken.anything")
        assert "do not fit call_tool" in await text(session, "call_tool", name="desk.delete_invoice", invoice=3)
        with pytest.raises(McpError, match="Unknown tool"):
            await session.call_tool("desk.get_ticket", {"number": 4})

        lines = []

        async def note(step, total, line):
            lines.append((step, line))

        await session.call_tool("call_read_only_tool", {"name": "desk.count_stock"}, progress_callback=note)
        assert lines == [(1, "Shelf A"), (2, "Shelf B"), (3, "Shelf C")]


def test_bad_lines_get_an_error_and_only_messages_reach_stdout(folder):
    lines = [b"not json", b"\xff\xfe", b"", b"x" * 5_000_000, b'{"jsonrpc": "2.0", "id": 7, "method": "ping"}']
    command = [*COMMAND, "mcp", "--dir", folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(b"\r\n".join([*lines, b""]))
        process.stdin.flush()
        answers = [json.loads(process.stdout.readline()) for _ in range(4)]
        rest, errors = process.communicate(timeout=60)
    assert [answer["error"]["code"] for answer in answers[:3]] == [-32700, -32700, -32600]
    assert answers[3] == {"jsonrpc": "2.0", "id": 7, "result": {}}
    assert (process.returncode, rest) == (0, b"")
    assert b"a plugin that prints" in errors
    assert b"Traceback" not in errors


async def test_over_http_a_key_is_needed_and_names_the_user(served):
    for tenant in KEYS:
        async with over_http(served, tenant) as session:
            assert await text(session, "call_read_only_tool", name="desk.who_am_i") == tenant
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert served.client(None).post("/mcp", json=ping).status_code == 401
    assert served.client().post("/mcp", json=ping, headers={"origin": "https://other.example"}).status_code == 403
    assert served.client().get("/mcp").status_code == 405
