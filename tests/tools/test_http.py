"""Servers over Streamable HTTP and SSE, and signing in to them."""

import asyncio
import socket
import stat
import sys

import httpx
import pytest

from kernel_host.errors import ConfigError, KernelHostError
from kernel_host.tools.servers import login
from kernel_host.tools.servers.failures import MAX_MESSAGE_BYTES
from tests.tools.support import KEY, call, health
from tests.tools.web import Web, sdk_server


@pytest.fixture
def web(bench):
    with Web() as web:
        bench.configure({"s": {"url": web.url}})
        yield web


@pytest.mark.parametrize("transport", ["http", "sse"])
async def test_the_sdks_server_is_reached_by_type_or_by_bare_url_and_its_outage_is_reported(bench, transport):
    with sdk_server(transport) as (url, stop):
        async with bench.configure({"s": {"url": url}, "typed": {"url": url, "type": transport}}).open() as box:
            assert health(box).kind == transport
            for name in ("s", "typed"):
                assert (await call(box, f"{name}.add", a=2, b=3)).result == "5"
            await asyncio.to_thread(stop)
            outcome = await call(box, "s.add", a=2, b=3)
            assert outcome.status == "error" and "server s " in outcome.result and "s.add" in box.tools


async def test_a_wrong_address_fails_with_its_cause(bench, web):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        servers = {
            "Cannot connect": {"url": f"http://127.0.0.1:{unused.getsockname()[1]}/mcp?key={KEY}"},
            "404": {"url": f"{web.base}/nothing"},
            "not MCP": {"url": f"{web.base}/page"},
            "405": {"url": web.url, "type": "sse"},
        }
        async with bench.configure(servers).open() as box:
            for name in servers:
                assert name in health(box, name).cause and KEY not in health(box, name).cause


@pytest.mark.parametrize("status", [404, 400])
async def test_a_forgotten_session_is_opened_again_and_each_call_runs_once(bench, web, status):
    web.unknown_session = status
    async with bench.open() as box:
        web.sessions.clear()
        calls = await asyncio.gather(*(call(box, "s.echo", n=n) for n in range(4)))
    assert [one.status for one in calls] == ["ok"] * 4
    assert len(web.calls) == 4 and len(web.sessions) == 1


FAULTS = {
    "404 again": (lambda request: request.reply(404), "404", 2),
    "500": (lambda request: request.reply(500), "HTTP 500", 1),
    "429": (lambda request: request.reply(429), "HTTP 429", 1),
    "html": (lambda request: request.reply(200, "<html>", "text/html"), "not MCP", 1),
    "broken json": (lambda request: request.reply(200, '{"jsonrpc'), "not MCP", 1),
    "accepted only": (lambda request: request.reply(202), "not MCP", 1),
    "empty stream": (lambda request: request.reply(200, ": hi\n\n", "text/event-stream"), "without answering", 1),
    "hang-up": (lambda request: None, "disconnected", 1),
    "huge": (lambda request: request.reply(200, "x" * (MAX_MESSAGE_BYTES + 1)), "limit of 32 MB", 1),
    "redirect": (lambda request: request.reply(307, Location="http://127.0.0.1:1/mcp"), "redirects", 1),
}


@pytest.mark.parametrize("name", FAULTS)
async def test_a_call_that_gets_no_answer_fails_at_once_and_the_next_works(bench, web, name):
    web.fault, cause, attempts = FAULTS[name]
    async with bench.open() as box:
        outcome = await call(box, "s.echo")
        assert outcome.status == "error" and cause in outcome.result and len(web.calls) == attempts
        web.fault = None
        assert (await call(box, "s.echo")).status == "ok"


async def test_headers_are_sent_and_a_rejected_one_is_not_taken_for_a_need_to_sign_in(bench, web):
    web.demands_token = True
    async with bench.configure({"s": {"url": web.url, "headers": {"Authorization": f"Bearer {KEY}"}}}).open() as box:
        assert health(box).state == "failed" and "Authorization" in health(box).cause
        web.access.add(KEY)
        await box.refresh()
        assert health(box).state == "ready"


async def sign_in(bench, web):
    """Play the browser."""
    web.demands_token = True
    visits = []

    def browse(url):
        visits.append(asyncio.create_task(asyncio.to_thread(httpx.get, url, follow_redirects=True)))

    config = bench.config()
    try:
        return await login(config.servers[0], bench.workspace, config.secrets, browse)
    finally:
        assert [page.status_code for page in await asyncio.gather(*visits)] == [200]


async def test_a_server_needs_sign_in_until_login_even_in_a_running_chat(bench, web):
    web.demands_token = True
    async with bench.open() as box:
        assert health(box).state == "needs sign-in" and "kernel-host login s" in health(box).cause
        assert (await sign_in(bench, web)).state == "ready"
        await box.refresh()
        (token,) = web.access
        outcome = await call(box, "s.result", value={"content": [{"type": "text", "text": token}]})
        assert outcome.result == "[redacted]"
    (file,) = (bench.workspace.data_dir / "sign-ins").glob("*.json")
    assert token in file.read_text() and not file.is_relative_to(bench.root)
    assert sys.platform == "win32" or stat.S_IMODE(file.stat().st_mode) == 0o600


async def test_an_expired_token_is_renewed_after_a_restart(bench, web):
    web.token_life = 0
    await sign_in(bench, web)
    web.token_life = 3600
    for _ in range(2):
        async with bench.open() as box:
            assert (await call(box, "s.echo")).status == "ok"
    assert web.grants == ["authorization_code", "refresh_token"]


async def test_a_revoked_token_is_renewed_once_for_two_chats(bench, web):
    await sign_in(bench, web)
    async with bench.open() as one, bench.open() as two:
        await asyncio.gather(one.refresh(), two.refresh())
        web.access.clear()
        calls = await asyncio.gather(*(call(box, "s.echo") for box in (one, two, one, two)))
    assert [outcome.status for outcome in calls] == ["ok"] * 4 and len(web.calls) == 4
    assert web.grants == ["authorization_code", "refresh_token"]


async def test_only_a_refused_renewal_asks_for_sign_in_again(bench, web):
    await sign_in(bench, web)
    web.access.clear()
    web.token_status = 503
    async with bench.open() as box:
        assert "503" in (await call(box, "s.echo")).result and health(box).state == "failed"
        web.token_status = 200
        assert (await call(box, "s.echo")).status == "ok"
        web.access.clear()
        web.refresh.clear()
        assert "kernel-host login s" in (await call(box, "s.echo")).result and health(box).state == "needs sign-in"


async def test_a_token_does_not_follow_an_entry_to_another_address(bench, web):
    await sign_in(bench, web)
    with Web() as other:
        async with bench.configure({"s": {"url": other.url}}).open():
            assert other.headers and not any("Authorization" in headers for headers in other.headers)


async def test_a_refused_sign_in_says_so_and_keeps_the_earlier_one(bench, web):
    await sign_in(bench, web)
    web.user_agrees = False
    with pytest.raises(KernelHostError, match="access_denied"):
        await sign_in(bench, web)
    async with bench.open() as box:
        assert (await call(box, "s.echo")).status == "ok"


async def test_a_stdio_server_has_no_sign_in(bench):
    config = bench.configure({"s": bench.server()}).config()
    with pytest.raises(ConfigError, match="has no sign-in"):
        await login(config.servers[0], bench.workspace, config.secrets, print)
