"""Keeps a server's OAuth tokens, for the owner alone and outside the workspace, and renews them.

The SDK's provider forgets over a restart when a token expires and where to renew it, and it sends one request at a
time. So requests are authorised here.
"""

import hashlib
import time
from base64 import b64encode
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar
from urllib.parse import quote

import httpx
from filelock import AsyncFileLock
from mcp.client.auth.utils import extract_field_from_www_auth
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import BaseModel

from kernel_host.config import ServerEntry
from kernel_host.errors import ToolError
from kernel_host.files import write_atomic
from kernel_host.tools.servers.failures import NeedsSignIn
from kernel_host.tools.servers.opening import TokenUse
from kernel_host.tools.servers.web import send_on_origin, sign_in_client
from kernel_host.workspace import Workspace

_MAX_SCOPES = 200

Record = TypeVar("Record", bound=BaseModel)


class SignIn(BaseModel):
    version: Literal[1] = 1
    client: OAuthClientInformationFull
    token_url: str
    resource: str | None
    tokens: OAuthToken
    obtained: float

    @property
    def is_due(self) -> bool:
        """Whether nine tenths of the token's life are over."""
        life = self.tokens.expires_in
        return life is not None and time.time() > self.obtained + 0.9 * life


class Challenge(BaseModel):
    """What the server asked for when it turned requests away. `login` is another process, and may meet none itself."""

    version: Literal[1] = 1
    metadata_url: str | None = None
    scopes: list[str] = []
    """Of the last refusal."""
    earlier_scopes: list[str] = []


def has_own_credentials(entry: ServerEntry) -> bool:
    return any(name.lower() == "authorization" for name in entry.headers) or bool(httpx.URL(entry.url).userinfo)


def wants_sign_in(response: httpx.Response) -> bool:
    return response.status_code == 401 or "insufficient_scope" in response.headers.get("www-authenticate", "")


class Keyring:
    """One server's saved sign-in and challenge. `hide` is told each secret before it is used."""

    def __init__(
        self, entry: ServerEntry, workspace: Workspace, hide: Callable[[str], None], use: TokenUse = "renewed"
    ) -> None:
        self.entry = entry
        self.hide = hide
        self._use = "unused" if has_own_credentials(entry) else use
        # Named after the URL too, so that a token never follows an edited entry to another address.
        name = f"{hashlib.sha256(ascii((entry.name, entry.url)).encode()).hexdigest()[:32]}.json"
        self.path = workspace.data_dir / "sign-ins" / name
        self._challenge_path = workspace.state_dir / "challenges" / name

    def auth(self) -> httpx.Auth | None:
        sign_in = None if self._use == "unused" else self.sign_in()
        return _Bearer(self, sign_in, renews=self._use == "renewed") if sign_in else None

    def sign_in(self) -> SignIn | None:
        if sign_in := _load(SignIn, self.path):
            if self.entry.oauth.secret and sign_in.client.client_id == self.entry.oauth.id:
                sign_in.client.client_secret = self.entry.oauth.secret  # the user may have replaced it since
            self._hide_secrets_of(sign_in)
        return sign_in

    def save(self, sign_in: SignIn) -> None:
        self._hide_secrets_of(sign_in)
        try:
            write_atomic(self.path, sign_in.model_dump_json(), private=True)
        except OSError as error:
            raise ToolError(f"The sign-in cannot be saved in {self.path}: {error.strerror}.") from error

    def challenge(self) -> Challenge | None:
        return _load(Challenge, self._challenge_path)

    def note_challenge(self, response: httpx.Response) -> None:
        before = self.challenge() or Challenge()
        now = Challenge(
            metadata_url=extract_field_from_www_auth(response, "resource_metadata") or before.metadata_url,
            scopes=(extract_field_from_www_auth(response, "scope") or "").strip('"').split()[:_MAX_SCOPES],
            earlier_scopes=list(dict.fromkeys([*before.earlier_scopes, *before.scopes]))[-_MAX_SCOPES:],
        )
        with suppress(OSError):  # `login` then reports that it cannot save either
            write_atomic(self._challenge_path, now.model_dump_json(), private=True)

    def _hide_secrets_of(self, sign_in: SignIn) -> None:
        for secret in (sign_in.tokens.access_token, sign_in.tokens.refresh_token, sign_in.client.client_secret):
            self.hide(secret or "")


async def request_tokens(url: str, client: OAuthClientInformationFull, form: dict[str, str]) -> httpx.Response:
    """Ask the token endpoint, as this client. Raises `ToolError` if it cannot be reached."""
    form, headers = {**form, "client_id": client.client_id or ""}, {}
    if client.client_secret and client.token_endpoint_auth_method == "client_secret_post":
        form["client_secret"] = client.client_secret
    elif client.client_secret and client.token_endpoint_auth_method != "none":  # Basic is OAuth's default
        pair = f"{quote(form['client_id'], safe='')}:{quote(client.client_secret, safe='')}"
        headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
    async with sign_in_client() as web:
        return await send_on_origin(web, web.build_request("POST", url, data=form, headers=headers))


def _load(kind: type[Record], path: Path) -> Record | None:
    try:
        return kind.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None


class _Bearer(httpx.Auth):
    def __init__(self, keyring: Keyring, sign_in: SignIn, *, renews: bool) -> None:
        self._renews = renews
        self._keyring = keyring
        self._sign_in = sign_in

    async def async_auth_flow(self, request: httpx.Request) -> AsyncGenerator[httpx.Request, httpx.Response]:
        may_renew = self._renews and request.method != "DELETE"  # a farewell is not worth the wait
        if self._sign_in.is_due and self._sign_in.tokens.refresh_token and may_renew:
            await self._renew(self._sign_in)
        used = self._sign_in
        response = yield self._signed(request)
        if response.status_code == 401 and may_renew:  # it did not run the request, so repeating it is safe
            self._keyring.note_challenge(response)
            await self._renew(used)
            yield self._signed(request)

    def _signed(self, request: httpx.Request) -> httpx.Request:
        request.headers["Authorization"] = f"Bearer {self._sign_in.tokens.access_token}"
        return request

    async def _renew(self, stale: SignIn) -> None:
        # A refresh token may serve only once, and another call or another chat may be renewing too.
        async with AsyncFileLock(self._keyring.path.with_suffix(".lock"), mode=0o600):
            self._sign_in = self._keyring.sign_in() or self._sign_in
            if self._sign_in.obtained == stale.obtained:
                self._sign_in = await self._renewed(self._sign_in)
                self._keyring.save(self._sign_in)

    async def _renewed(self, old: SignIn) -> SignIn:
        if not old.tokens.refresh_token:
            raise NeedsSignIn(self._keyring.entry.name)
        form = {"grant_type": "refresh_token", "refresh_token": old.tokens.refresh_token}
        response = await request_tokens(
            old.token_url, old.client, form | ({"resource": old.resource} if old.resource else {})
        )
        if response.is_server_error or response.status_code == 429:
            raise ToolError(f"Its sign-in service answered HTTP {response.status_code}. Try again later.")
        try:
            tokens = OAuthToken.model_validate_json(response.content)
        except ValueError:
            raise NeedsSignIn(self._keyring.entry.name) from None
        tokens.refresh_token = tokens.refresh_token or old.tokens.refresh_token
        tokens.scope = tokens.scope or old.tokens.scope
        return old.model_copy(update={"tokens": tokens, "obtained": time.time()})
