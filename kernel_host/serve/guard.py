"""What every request passes first: the checks of Host, Origin and key, and the limits on size and number."""

import asyncio
import ipaddress
import logging
import re
import socket
from collections import Counter
from functools import lru_cache

from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kernel_host.errors import KernelHostError
from kernel_host.serve import limits
from kernel_host.serve.keys import Tenant
from kernel_host.serve.refusal import Refusal, refusal_for
from kernel_host.serve.services import Services

HEALTH = "/healthz"
_PUBLIC = re.compile(rf"{HEALTH}|/|/word|/static/.*")
"""What may be read without a key: the health, and the page's static files."""

log = logging.getLogger(__name__)


def tenant_of(request: HTTPConnection) -> Tenant:
    tenant: Tenant = request.scope["state"]["tenant"]
    return tenant


class Guard:
    def __init__(self, app: ASGIApp, services: Services) -> None:
        self._app, self._services = app, services
        settings = services.settings
        names = ("localhost", socket.gethostname(), settings.host, *settings.allowed_hosts)
        self._hosts = {_without_port(name) for name in names}
        self._origins = settings.origins
        self._open: Counter[str] = Counter()
        self._open_in_all = self._bytes_in_all = 0
        services.metrics.open_requests.set_function(lambda: self._open_in_all)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_started = False

        async def noting_start(message: Message) -> None:
            nonlocal has_started
            has_started = True
            await send(message)

        try:
            await self._admit(scope, receive, noting_start)
        except ClientDisconnect:
            pass
        except Exception as error:
            if not isinstance(error, KernelHostError):
                log.exception("A request failed")
            refusal = refusal_for(error, self._services.secrets)
            self._services.metrics.refusals.labels(refusal.status).inc()
            if not has_started:
                await refusal.response()(scope, receive, send)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        if scope["path"] != HEALTH:  # a load balancer asks under whatever name it has for this replica
            self._check_site(headers.get(b"host", "").lower(), headers.get(b"origin"))
        if scope["method"] in ("GET", "HEAD") and _PUBLIC.fullmatch(scope["path"]):
            await self._app(scope, receive, send)
            return
        tenant = scope.setdefault("state", {})["tenant"] = self._tenant(headers.get(b"authorization", ""))
        if (
            self._open_in_all >= limits.MAX_REQUESTS_AT_ONCE
            or self._open[tenant.name] >= limits.MAX_REQUESTS_OF_A_TENANT
        ):
            raise Refusal(429, "Too many requests are open at once. Try again in a moment.", "too_many_requests")
        _check_size(int(headers.get(b"content-length", 0)))
        size, has_body = 0, False

        async def within_limits() -> Message:
            nonlocal size, has_body
            if has_body:
                return await receive()
            try:
                async with asyncio.timeout(limits.BODY_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise Refusal(408, f"The request's body paused for more than {limits.BODY_SECONDS} seconds.") from None
            has_body, more = not message.get("more_body"), len(message.get("body", b""))
            size += more
            self._bytes_in_all += more
            _check_size(size)
            # Small requests go on while large ones wait, so that one tenant's uploads do not stop the others.
            if size > 2**20 and self._bytes_in_all > limits.MAX_BODY_BYTES_AT_ONCE:
                raise Refusal(429, "Too many large requests are open at once.", "too_many_requests")
            return message

        self._open[tenant.name] += 1
        self._open_in_all += 1
        try:
            await self._app(scope, within_limits, send)
        finally:
            self._open[tenant.name] -= 1
            self._open_in_all -= 1
            self._bytes_in_all -= size

    def _check_site(self, host: str, origin: str | None) -> None:
        """A web page can point a name of its own at this machine, but it cannot pose as an address."""
        name = _without_port(host)
        if name not in self._hosts and not _is_address(name):
            raise Refusal(
                403, f"This server does not answer to {name[:100]!r}. Start it with --allow-host to change that."
            )
        if origin is not None and origin.lower() not in {f"http://{host}", f"https://{host}", *self._origins}:
            raise Refusal(403, f"Pages of {origin[:100]!r} may not call this server. --allow-origin permits a site.")

    def _tenant(self, authorization: str) -> Tenant:
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() == "bearer" and (tenant := self._services.keys.tenant(token.strip())):
            return tenant
        message = "Send one of kernel-host's own keys, not the provider's, as 'Authorization: Bearer KEY'."
        raise Refusal(401, message, "invalid_api_key")


def _check_size(size: int) -> None:
    if size > limits.MAX_BODY_BYTES:
        raise Refusal(413, f"The request is larger than {limits.MAX_BODY_BYTES // 2**20} MB.", "request_too_large")


def _without_port(host: str) -> str:
    return re.sub(r":\d*$", "", host.lower()).rstrip(".")


@lru_cache(maxsize=64)
def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True
