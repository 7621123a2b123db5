"""Servers over Streamable HTTP and SSE, and signing in to them."""

import asyncio
import socket

import pytest

from kernel_host.tools.servers.failures import MAX_MESSAGE_BYTES
from tests.tools.support import KEY, call, health
from tests.tools.web import Web, sdk_server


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


@pytest.mark.parametrize("keys", [{}, {"type": "http"}])
async def test_f61_a_mounted_app_is_reached_through_its_redirect(bench, keys):
    with sdk_server("http", mounted=True) as (url, _):
        async with bench.configure({"s": {"url": url, **keys}}).open() as box:
            assert (await call(box, "s.add", a=2, b=3)).result == "5"


@pytest.mark.parametrize(("status", "target"), [(307, "/mcp"), (308, "/moved/"), (301, "/moved/"), (302, "/moved/")])
async def test_f61_a_redirect_on_the_same_origin_keeps_the_headers_and_runs_a_call_once(bench, web, status, target):
    web.redirect, web.demands_token, web.access = (status, web.base + target), True, {KEY}
    entry = {"url": f"{web.base}/moved", "headers": {"Authorization": f"Bearer {KEY}"}}
    async with bench.configure({"s": entry}).open() as box:
        assert (await call(box, "s.echo")).status == "ok" and len(web.calls) == 1


@pytest.mark.parametrize(("status", "target"), [(307, "{}/mcp"), (301, "{}/moved/"), (307, "/moved"), (302, "/page")])
async def test_f61_any_other_redirect_is_reported_and_takes_no_header_along(bench, web, status, target):
    with Web() as other:
        web.redirect = (status, target.format(other.base))
        async with bench.configure({"s": {"url": f"{web.base}/moved", "headers": {"X-Api-Key": KEY}}}).open() as box:
            assert "It redirects to" in health(box).cause and not other.headers


async def test_an_http_error_comes_with_the_servers_reason_and_without_secrets(bench, web):
    web.fault = lambda request: request.reply(403, {"error": {"code": 1, "message": f"{KEY} has no seat"}})
    async with bench.configure({"s": {"url": web.url, "headers": {"X-Api-Key": KEY}}}).open() as box:
        assert "HTTP 403 Forbidden: [redacted] has no seat." in (await call(box, "s.echo")).result
