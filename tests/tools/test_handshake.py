"""Agreeing on a version of MCP, with servers that keep the rules and servers that do not."""

import json
from pathlib import Path

import pytest

from kernel_host.tools.servers.connect import VERSIONS
from tests.tools.support import call, health, is_running

OLD = "2025-03-26"
INFO = {"capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
WELCOME = {"result": {"protocolVersion": OLD, **INFO}}


def refusal(message="Unsupported protocol version", code=-32602, **data):
    return {"error": {"code": code, "message": message, "data": data or None}}


@pytest.fixture(params=["stdio", "http 200", "http 400"])
def shaking(request, bench, web):
    """Open a toolbox on a server with these replies to `initialize`. Over HTTP, a refusal has either status."""

    def open_with(handshakes):
        if request.param == "stdio":
            return bench.serve(env={"HANDSHAKES": json.dumps(handshakes)})

        def screen(http, message):
            if message.get("method") == "initialize" and request.param == "http 400":
                reply = handshakes.get(message["params"]["protocolVersion"]) or handshakes["other"]
                return "error" in reply and http.reply(400, {"jsonrpc": "2.0", "id": None, **reply})
            return False

        web.screen, web.handler.handshakes = screen, handshakes
        return bench.open()

    return open_with


@pytest.mark.parametrize(
    "refused",
    [
        refusal(supported=["2024-11-05", OLD], requested=VERSIONS[0]),
        refusal(f"Bad Request: protocol {VERSIONS[0]} is unknown (supported: {OLD})", -32000),
        refusal(code=-32022, supported=["2026-07-28", OLD]),
    ],
)
async def test_f62_a_refusal_that_names_an_older_version_is_followed_by_that_version(bench, shaking, refused):
    async with shaking({OLD: WELCOME, "other": refused}) as box:
        assert (await call(box, "s.echo")).status == "ok"
        assert sum(map(is_running, bench.pids())) <= 1


async def test_f62_a_server_of_only_a_newer_version_fails_with_its_reason_and_ours(shaking):
    async with shaking({"other": refusal(code=-32022, supported=["2026-07-28"], requested=VERSIONS[0])}) as box:
        cause = health(box).cause
        assert "Unsupported protocol version" in cause and "2026-07-28" in cause and ", ".join(VERSIONS) in cause
        assert '"url"' not in cause


async def test_f62_a_server_that_refuses_every_version_is_given_up_on(shaking):
    async with shaking({"other": refusal(supported=VERSIONS)}) as box:
        assert health(box).state == "failed" and "Unsupported protocol version" in health(box).cause


async def test_f62_any_other_refusal_is_reported_as_it_is(shaking):
    async with shaking({"other": refusal("Your trial ended on 2025-03-26"), OLD: WELCOME}) as box:
        assert "Your trial ended" in health(box).cause


async def test_f62_a_server_that_echoes_any_version_and_then_refuses_its_header_gets_an_older_one(bench, web):
    def screen(request, message):
        is_known = request.headers.get("MCP-Protocol-Version", OLD) == OLD
        return not is_known and request.reply(400, f"Unsupported protocol version. Use {OLD}.", "text/plain")

    web.screen = screen
    web.handler.handshakes = {version: {"result": {"protocolVersion": version, **INFO}} for version in VERSIONS}
    async with bench.open() as box:
        assert (await call(box, "s.echo")).status == "ok"


@pytest.mark.parametrize(
    "result",
    [
        {},
        {"protocolVersion": OLD},
        {"protocolVersion": OLD, "capabilities": {"tools": True}, "serverInfo": {"name": "s"}, "instructions": []},
        {"protocolVersion": "2024-10-07", **INFO},
        {"protocolVersion": 1, **INFO},
        {"protocolVersion": "é\n", "capabilities": None},
    ],
    ids=str,
)
@pytest.mark.parametrize("shaking", ["stdio", "http 200"], indirect=True)
async def test_a_sloppy_answer_to_the_handshake_will_do(shaking, result):
    async with shaking({"other": {"result": result}}) as box:
        assert (await call(box, "s.echo")).status == "ok"


@pytest.mark.parametrize("status", [200, 400, 404, 405, 500])
async def test_a_server_may_refuse_the_notification_that_ends_the_handshake(bench, web, status):
    web.screen = lambda request, message: "id" not in message and request.reply(status)
    web.handler.handshakes = {"other": {"result": {"protocolVersion": OLD}}}
    async with bench.open() as box:
        assert (await call(box, "s.echo")).status == "ok"
    assert web.headers[-1]["MCP-Protocol-Version"] == OLD


def test_f62_the_manual_names_the_versions():
    manual = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text(encoding="utf-8")
    assert all(version in manual for version in VERSIONS)
