"""Signing in to a server with OAuth, and staying signed in."""

import asyncio
import socket
import stat
import sys

import httpx
import pytest

from kernel_host.errors import ConfigError, KernelHostError
from kernel_host.tools import servers
from kernel_host.tools.servers import login
from tests.tools.support import call, health
from tests.tools.web import Web


async def sign_in(bench, web, demanded=True):
    """Play the browser."""
    web.demands_token = demanded
    visits = []

    def browse(url):
        visits.append(asyncio.create_task(asyncio.to_thread(httpx.get, url, follow_redirects=True)))

    config = bench.config()
    try:
        return await login(config.servers[0], bench.workspace, config.secrets, browse)
    finally:
        assert all(page.status_code == 200 for page in await asyncio.gather(*visits))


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


def scopes_asked(web):
    return [set(query.get("scope", "").split()) for query in web.authorizations]


def demand_scopes(web, **by_tool):
    """Turn away only calls: with 401 if there is no token, and with 403 if it lacks the tool's scope."""

    def screen(request, message):
        scope = by_tool.get((message.get("params") or {}).get("name"))
        held = web.scopes.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if scope is None or scope in (held or ()):
            return False
        error = "" if held is None else 'error="insufficient_scope", '
        challenge = f'Bearer {error}scope="{scope}", resource_metadata="{web.base}{web.metadata_path}"'
        return request.reply(401 if held is None else 403, WWW_Authenticate=challenge)

    web.screen = screen


async def test_f63_login_answers_the_challenges_that_calls_met_and_keeps_earlier_scopes(bench, web):
    web.metadata_path = "/named/only/in/the/challenge"
    demand_scopes(web, echo="read", grow="write")
    async with bench.open() as box:
        for tool in ("s.echo", "s.grow"):
            assert "kernel-host login s" in (await call(box, tool)).result
            assert not (await sign_in(bench, web, demanded=False)).warnings
            assert (await call(box, tool)).status == "ok"
        assert (await call(box, "s.echo")).status == "ok"
    assert scopes_asked(web) == [{"read"}, {"read", "write"}]


async def test_f63_scopes_that_came_by_default_outlast_a_renewal_and_a_step_up(bench, web):
    web.resource_metadata = {"scopes_supported": ["read"]}
    await sign_in(bench, web)
    web.resource_metadata = {"scopes_supported": ["list"]}
    web.access.clear()
    async with bench.open() as box:
        assert (await call(box, "s.echo")).status == "ok"
        demand_scopes(web, grow="write")
        assert (await call(box, "s.grow")).status == "error"
    await sign_in(bench, web)
    assert scopes_asked(web)[-1] == {"read", "list", "write"}


async def test_f63_login_goes_on_to_a_wider_scope_that_listing_needs(bench, web):
    def screen(request, message):
        held = web.scopes.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if message.get("method") == "tools/list" and "list" not in held:
            return request.reply(403, WWW_Authenticate='Bearer error="insufficient_scope", scope="list"')
        return False

    web.screen, web.resource_metadata = screen, {"scopes_supported": ["read"]}
    assert (await sign_in(bench, web)).state == "ready"
    assert scopes_asked(web) == [{"read"}, {"read", "list"}]


async def test_f63_a_scope_that_is_no_longer_known_does_not_block_signing_in(bench, web):
    web.resource_metadata = {"scopes_supported": ["old"]}
    await sign_in(bench, web)
    web.resource_metadata, web.unknown_scopes = {"scopes_supported": ["new"]}, {"old"}
    assert (await sign_in(bench, web)).state == "ready" and scopes_asked(web)[-1] == {"new"}


async def test_f63_login_before_any_refusal_signs_in_only_where_the_server_says_how(bench, web):
    web.metadata_path = "/nowhere"
    assert (await sign_in(bench, web, demanded=False)).warnings == ["It did not ask for sign-in."]
    web.metadata_path = "/.well-known/oauth-protected-resource/mcp"
    assert not (await sign_in(bench, web, demanded=False)).warnings and len(web.access) == 1


async def test_a_server_that_never_takes_the_token_sends_the_user_to_the_browser_once(bench, web):
    web.screen = lambda request, message: request.reply(401)
    with pytest.raises(KernelHostError, match="did not accept the token"):
        await sign_in(bench, web)
    assert len(web.authorizations) == 1


@pytest.mark.parametrize(
    ("methods", "is_basic"),
    [(None, True), (["client_secret_post"], False), (["client_secret_post", "client_secret_basic"], True)],
)
async def test_f64_the_entrys_own_client_signs_in_and_renews(bench, web, monkeypatch, methods, is_basic):
    with socket.create_server(("127.0.0.1", 0)) as free:
        back = f"http://127.0.0.1:{free.getsockname()[1]}/back"
    monkeypatch.setenv("MY_WORD", "s3cr3t-c1")
    client = {"clientId": "mine", "clientSecret": "${MY_WORD}", "redirectUri": back, "scopes": ["extra"]}
    bench.configure({"s": {"url": web.url, "oauth": client}})
    web.metadata = {"registration_endpoint": None, "token_endpoint_auth_methods_supported": methods}
    await sign_in(bench, web)
    web.access.clear()
    async with bench.open() as box:
        assert (await call(box, "s.echo")).status == "ok"
    (query,) = web.authorizations
    assert (query["client_id"], query["redirect_uri"], query["scope"]) == ("mine", back, "extra")
    assert [("basic" in form, form["client_id"]) for form in web.token_requests] == [(is_basic, "mine")] * 2
    assert not web.registrations and "s3cr3t" not in str(query)


@pytest.mark.parametrize("endpoint", [None, "/gone"])
async def test_f64_without_registration_the_error_says_which_keys_to_add(bench, web, endpoint):
    web.metadata = {"registration_endpoint": endpoint and web.base + endpoint}
    with pytest.raises(KernelHostError, match=r'"oauth": \{"clientId"'):
        await sign_in(bench, web)


async def test_f64_an_own_client_is_not_presented_to_another_service(bench, web):
    bench.configure({"s": {"url": web.url, "oauth": {"clientId": "mine", "clientSecret": "s3cr3t-c1"}}})
    await sign_in(bench, web)
    with Web() as other:
        web.resource_metadata = {"authorization_servers": [other.base]}
        with pytest.raises(KernelHostError, match="now signs in with"):
            await sign_in(bench, web)
        assert not other.authorizations and not other.token_requests


@pytest.mark.parametrize(
    ("is_promised", "iss", "is_taken"),
    [
        (True, "{}", True),
        (False, "{}", True),
        (False, None, True),
        (True, None, False),
        (True, "{}/", False),
        (False, "", False),
        (False, "https://other.example", False),
    ],
)
async def test_f64_a_code_is_used_only_if_the_reply_names_the_right_issuer(bench, web, is_promised, iss, is_taken):
    web.metadata = {"authorization_response_iss_parameter_supported": is_promised}
    web.extra_reply = {} if iss is None else {"iss": iss.format(web.base), "error_description": "call this number"}
    if is_taken:
        assert (await sign_in(bench, web)).state == "ready"
    else:
        with pytest.raises(KernelHostError, match="as its sender, so it was not used"):
            await sign_in(bench, web)
        assert not web.token_requests


@pytest.mark.parametrize("offered", [[], ["offline_access"]])
async def test_f64_it_registers_as_a_native_app_and_asks_for_offline_access_where_offered(bench, web, offered):
    web.resource_metadata = {"scopes_supported": ["read"], "resource": web.base}
    web.metadata = {"scopes_supported": ["read", "admin", *offered]}
    web.metadata["authorization_endpoint"] = f"{web.base}/as/authorization?tenant=ours"
    await sign_in(bench, web)
    (registration,), (query,), (form,) = web.registrations, web.authorizations, web.token_requests
    assert registration["application_type"] == "native"
    assert query["scope"].split() == registration["scope"].split() == ["read", *offered]
    assert query["resource"] == form["resource"] == web.base and query["tenant"] == "ours"


@pytest.mark.parametrize(
    ("document", "keys", "message"),
    [
        ("metadata", {"issuer": "https://other.example"}, "calls itself https://other.example"),
        ("metadata", {"authorization_endpoint": "file:///bin/sh"}, "not an https:// address"),
        ("metadata", {"code_challenge_methods_supported": ["plain"]}, "PKCE"),
        ("resource_metadata", {"resource": "https://other.example/mcp"}, "are for https://other.example/mcp"),
    ],
)
async def test_documents_that_do_not_fit_the_server_stop_the_sign_in(bench, web, document, keys, message):
    setattr(web, document, keys)
    with pytest.raises(KernelHostError, match=message):
        await sign_in(bench, web)
    assert not web.registrations and not web.authorizations


async def test_a_browser_that_never_comes_back_ends_the_wait(bench, web, monkeypatch):
    monkeypatch.setattr(servers, "SIGN_IN_SECONDS", 0.2)
    web.demands_token, config = True, bench.config()
    with pytest.raises(KernelHostError, match="did not come back"):
        await login(config.servers[0], bench.workspace, config.secrets, lambda url: None)


async def test_a_server_that_is_its_own_sign_in_service_may_name_itself_only_on_its_origin(bench, web):
    web.metadata_path, web.screen = "/nowhere", lambda request, message: not web.access and request.reply(401)
    web.metadata = {"issuer": "https://other.example"}
    with pytest.raises(KernelHostError, match="calls itself"):
        await sign_in(bench, web)
    web.metadata = {"issuer": f"{web.base}/oauth"}
    assert (await sign_in(bench, web)).state == "ready"
