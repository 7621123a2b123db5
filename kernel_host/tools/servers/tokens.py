"""Keeps a server's OAuth tokens, for the owner alone and outside the workspace, and renews them.

The SDK's provider signs in, but over a restart it forgets when a token expires and where to renew it, and it sends
one request at a time. So later requests are authorised here.
"""

import hashlib
import time
from collections.abc import AsyncGenerator, Callable
from pathlib import Path
from typing import Literal

import httpx
from filelock import AsyncFileLock
from mcp.client.auth.oauth2 import OAuthContext
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import BaseModel

from kernel_host.config import ServerEntry
from kernel_host.errors import ToolError
from kernel_host.files import write_atomic
from kernel_host.tools.servers.failures import NeedsSignIn
from kernel_host.tools.servers.http import has_own_credentials
from kernel_host.workspace import Workspace

_RENEWAL_SECONDS = 20.0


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

    def save(self, path: Path) -> None:
        try:
            write_atomic(path, self.model_dump_json(), private=True)
        except OSError as error:
            raise ToolError(f"The sign-in cannot be saved in {path}: {error.strerror}.") from error


def token_file(entry: ServerEntry, workspace: Workspace) -> Path:
    """Named after the URL too, so that a token never follows an edited entry to another address."""
    digest = hashlib.sha256(ascii((entry.name, entry.url)).encode()).hexdigest()[:32]
    return workspace.data_dir / "sign-ins" / f"{digest}.json"


def saved_sign_in(entry: ServerEntry, workspace: Workspace, hide: Callable[[str], None]) -> httpx.Auth | None:
    path = token_file(entry, workspace)
    sign_in = None if has_own_credentials(entry) else _load(path)
    return _Bearer(entry.name, path, sign_in, hide) if sign_in else None


def _load(path: Path) -> SignIn | None:
    try:
        return SignIn.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None


class _Bearer(httpx.Auth):
    def __init__(self, server: str, path: Path, sign_in: SignIn, hide: Callable[[str], None]) -> None:
        self._server = server
        self._path = path
        self._sign_in = sign_in
        self._hide = hide

    async def async_auth_flow(self, request: httpx.Request) -> AsyncGenerator[httpx.Request, httpx.Response]:
        is_farewell = request.method == "DELETE"
        if self._sign_in.is_due and self._sign_in.tokens.refresh_token and not is_farewell:
            await self._renew(self._sign_in)
        used = self._sign_in
        response = yield self._signed(request)
        if response.status_code == 401 and not is_farewell:  # it did not run the request, so repeating it is safe
            await self._renew(used)
            yield self._signed(request)

    def _signed(self, request: httpx.Request) -> httpx.Request:
        tokens = self._sign_in.tokens
        for secret in (tokens.access_token, tokens.refresh_token, self._sign_in.client.client_secret):
            self._hide(secret or "")
        request.headers["Authorization"] = f"Bearer {tokens.access_token}"
        return request

    async def _renew(self, stale: SignIn) -> None:
        # A refresh token may serve only once, and another call or another chat may be renewing too.
        async with AsyncFileLock(self._path.with_suffix(".lock"), mode=0o600):
            self._sign_in = _load(self._path) or self._sign_in
            if self._sign_in.obtained == stale.obtained:
                self._sign_in = await self._renewed(self._sign_in)
                self._sign_in.save(self._path)

    async def _renewed(self, old: SignIn) -> SignIn:
        if not old.tokens.refresh_token:
            raise NeedsSignIn(self._server)
        form = {"grant_type": "refresh_token", "refresh_token": old.tokens.refresh_token}
        form |= {"client_id": old.client.client_id or ""} | ({"resource": old.resource} if old.resource else {})
        context = OAuthContext("", old.client, None, None, None, client_info=old.client)  # type: ignore[arg-type]
        form, headers = context.prepare_token_auth(form, {"Accept": "application/json"})
        async with httpx.AsyncClient(timeout=_RENEWAL_SECONDS) as client:
            response = await client.post(old.token_url, data=form, headers=headers)
        if response.is_server_error or response.status_code == 429:
            raise ToolError(f"Its sign-in service answered HTTP {response.status_code}. Try again later.")
        try:
            tokens = OAuthToken.model_validate_json(response.content)
        except ValueError:
            raise NeedsSignIn(self._server) from None
        tokens.refresh_token = tokens.refresh_token or old.tokens.refresh_token
        return old.model_copy(update={"tokens": tokens, "obtained": time.time()})
