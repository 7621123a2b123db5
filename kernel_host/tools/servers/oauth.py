"""Signs in to a server: OAuth's authorization code flow with PKCE, as MCP prescribes it.

The SDK's provider starts only from a refusal that it meets itself, replaces the scopes where it should add to them, and
does not check who answered. So the steps are taken here, with its helpers.
"""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from mcp.client.auth import PKCEParameters
from mcp.client.auth.utils import issuers_match
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken

from kernel_host.errors import ToolError
from kernel_host.tools.servers.browser import Browser
from kernel_host.tools.servers.discovery import Guard, Service, discover
from kernel_host.tools.servers.tokens import Challenge, Keyring, SignIn, request_tokens
from kernel_host.tools.servers.web import reason_in, send_on_origin, sign_in_client

_OFFLINE = "offline_access"
_OWN_CLIENT = 'Register one with {}, and add "oauth": {{"clientId": "...", "clientSecret": "..."}} to the entry.'


class _UnknownScope(ToolError):
    pass


async def sign_in(keyring: Keyring, show_url: Callable[[str], None]) -> list[str] | None:
    """Replace the saved sign-in, and return the scopes asked for; None if the server takes none. Raises `ToolError`."""
    entry, challenge, earlier = keyring.entry, keyring.challenge(), keyring.sign_in()
    async with sign_in_client() as web:
        guard = await discover(web, entry.url, challenge.metadata_url if challenge else None)
    if not (challenge or earlier or guard.is_published or entry.oauth.id):
        return None
    if earlier and earlier.client.issuer and not issuers_match(earlier.client.issuer, guard.service.issuer):
        if earlier.client.client_id == entry.oauth.id:
            raise ToolError(
                f'Its "clientId" belongs to {earlier.client.issuer}, but it now signs in with {guard.service.issuer}. '
                f"Register a client there, or delete {keyring.path} if the same one is valid."
            )
        earlier = None
    challenge = challenge or Challenge()
    needed = _distinct(challenge.scopes or guard.default_scopes, entry.oauth.scopes)
    # A new token replaces the old one, so it has to allow all that the old one did.
    granted = (earlier.tokens.scope or "").split() if earlier else []
    offline = [_OFFLINE] if _OFFLINE in (guard.service.scopes_supported or ()) else []
    wanted = _distinct(granted, challenge.earlier_scopes, needed, offline)

    browser = Browser(entry.oauth.redirect_uri, show_url)
    async with browser.listening():
        try:
            keyring.save(await _authorize(keyring, guard, browser, wanted))
        except _UnknownScope:
            if set(wanted) == set(needed):
                raise
            keyring.save(await _authorize(keyring, guard, browser, needed))
    return wanted


async def _authorize(keyring: Keyring, guard: Guard, browser: Browser, scopes: list[str]) -> SignIn:
    service, pkce, scope = guard.service, PKCEParameters.generate(), " ".join(scopes)
    client = await _client(keyring, service, browser.redirect_uri, scope)
    query = {
        "response_type": "code",
        "client_id": client.client_id or "",
        "code_challenge": pkce.code_challenge,
        "code_challenge_method": "S256",
        "resource": guard.resource,
        "scope": scope,
        "prompt": "consent" if _OFFLINE in scopes else "",  # OpenID Connect ignores that scope without it
    }
    reply = await browser.visit(service.authorization_endpoint, {key: text for key, text in query.items() if text})
    form = {
        "grant_type": "authorization_code",
        "code": _code_in(reply, service),
        "code_verifier": pkce.code_verifier,
        "redirect_uri": browser.redirect_uri,
        "resource": guard.resource,
    }
    response = await request_tokens(service.token_endpoint, client, form)
    try:
        tokens = OAuthToken.model_validate_json(response.content)
    except ValueError:
        why = reason_in(response) if response.is_error else ""
        raise ToolError(f"Its sign-in service gave no token (HTTP {response.status_code}). {why}".strip()) from None
    tokens.scope = tokens.scope or scope or None  # left out, it is what was asked for
    return SignIn(
        client=client, token_url=service.token_endpoint, resource=guard.resource, tokens=tokens, obtained=time.time()
    )


def _code_in(reply: dict[str, str], service: Service) -> str:
    """RFC 9207: a reply from another service is not acted on, and its error is not shown."""
    is_due = "iss" in reply or service.authorization_response_iss_parameter_supported
    if is_due and reply.get("iss") != service.issuer:
        raise ToolError(f"The reply does not name {service.issuer} as its sender, so it was not used.")
    if not reply.get("code"):
        failure = _UnknownScope if reply.get("error") == "invalid_scope" else ToolError
        raise failure(f"The sign-in was refused: {reply.get('error_description') or reply.get('error')}")
    return reply["code"]


async def _client(keyring: Keyring, service: Service, redirect_uri: str, scope: str) -> OAuthClientInformationFull:
    """The entry's own client, else a newly registered one."""
    own, methods = keyring.entry.oauth, service.token_endpoint_auth_methods_supported or []
    takes_only_post = "client_secret_post" in methods and "client_secret_basic" not in methods
    with_secret = "client_secret_post" if takes_only_post else "client_secret_basic"
    known = {"redirect_uris": [redirect_uri], "issuer": service.issuer}
    if own.id:
        method = with_secret if own.secret else "none"
        given = {"client_id": own.id, "client_secret": own.secret or None, "token_endpoint_auth_method": method}
        return OAuthClientInformationFull.model_validate(given | known)
    if not service.registration_endpoint:
        raise ToolError(f"Its sign-in service registers no clients by itself. {_OWN_CLIENT.format(service.issuer)}")
    metadata = {
        "client_name": "kernel-host",
        "application_type": "native",
        "redirect_uris": [redirect_uri],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": "none" if "none" in methods or not methods else with_secret,
    } | ({"scope": scope} if scope else {})
    async with sign_in_client() as web:
        response = await send_on_origin(web, web.build_request("POST", service.registration_endpoint, json=metadata))
    with suppress(ValueError, TypeError):
        client = OAuthClientInformationFull.model_validate(response.json() | known)
        if response.is_success and client.client_id:
            keyring.hide(client.client_secret or "")
            return client
    why = reason_in(response) if response.is_error else ""
    failure = _UnknownScope if "scope" in why else ToolError
    raise failure(
        f"Its sign-in service did not register a client (HTTP {response.status_code}{why and ': '}{why}). "
        + _OWN_CLIENT.format(service.issuer)
    )


def _distinct(*lists: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(scope for scopes in lists for scope in scopes))
