"""Passes a request to the provider, and its answer back, byte for byte."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from urllib.parse import unquote, urlencode
from urllib.request import getproxies, proxy_bypass

import aiohttp
from starlette.types import Scope, Send
from yarl import URL

from kernel_host.escalation.settings import ModelSettings
from kernel_host.serve import limits
from kernel_host.serve.refusal import Refusal
from kernel_host.serve.settings import Settings
from kernel_host.serve.web import PATH_HEADER
from kernel_host.serve.wire.asked import Reader

CONNECT_SECONDS = 15

_OF_ONE_HOP = set(
    b"connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer transfer-encoding "
    b"upgrade content-length".split()
)
# The caller's credentials in each usual place, and what describes its connection to us.
_NOT_SENT = _OF_ONE_HOP | set(
    b"authorization api-key x-api-key x-goog-api-key cookie host origin referer accept-encoding expect forwarded"
    b" x-forwarded-for x-forwarded-host x-forwarded-proto x-real-ip".split()
)
# The body is passed back decoded. The rest speaks of the provider's site, and would be taken to speak of ours.
_NOT_RETURNED = {
    *_OF_ONE_HOP,
    *b"content-encoding set-cookie alt-svc strict-transport-security".split(),
    PATH_HEADER.encode(),
}


class Provider:
    def __init__(self, settings: ModelSettings, session: aiohttp.ClientSession) -> None:
        self._session, self._key, self._query = session, settings.key, urlencode(settings.query)
        self.base = URL(settings.base_url) if settings.base_url else None
        # aiohttp could read these variables itself, but does so in a thread for every request.
        proxies = {} if not self.base or proxy_bypass(self.base.host or "") else getproxies()
        self._proxy = proxies.get(self.base.scheme) if self.base else None

    @classmethod
    @asynccontextmanager
    async def open(cls, settings: ModelSettings) -> AsyncIterator["Provider"]:
        async with aiohttp.ClientSession(
            # Many servers drop an idle connection after 5 seconds, and a request sent at that moment would be lost.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=limits.PROVIDER_SILENCE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),  # a jar would carry one tenant's cookies into another's requests
            skip_auto_headers=("Content-Type", "User-Agent"),
        ) as session:
            yield cls(settings, session)

    def is_at(self, settings: Settings) -> bool:
        """Whether the provider's address is the server's own, as it is in a shell that was set up for the app."""
        own = URL(settings.url)
        names = {own.host, "localhost"} if own.host in ("127.0.0.1", "::1") else {own.host}
        return self.base is not None and self.base.port == own.port and self.base.host in names

    async def send(self, scope: Scope, body: bytes) -> aiohttp.ClientResponse:
        """Raises `Refusal` if there is no answer. Leave the result with `async with`."""
        sent = dict(scope["headers"])
        callers_key = sent[b"authorization"].partition(b" ")[2].strip()
        headers = [
            (name.decode(), value.decode(errors="replace"))
            for name, value in scope["headers"]
            if name not in _NOT_SENT and callers_key not in value.split()
        ]
        if self._key:
            headers.append(("authorization", f"Bearer {self._key}"))
        url = self._url(scope, callers_key.decode())
        try:
            return await self._session.request(
                scope["method"], url, data=body or None, headers=headers, allow_redirects=False, proxy=self._proxy
            )
        except (aiohttp.ClientError, TimeoutError) as error:
            raise failure(error) from error

    def _url(self, scope: Scope, callers_key: str) -> URL:
        if not self.base:
            message = "kernel-host has no provider. Start it with OPENAI_API_KEY, or with OPENAI_BASE_URL."
            raise Refusal(503, message, "no_provider", path="model")
        path: str = scope["raw_path"].decode("latin-1")
        if not path.startswith("/v1/") or ".." in scope["path"].replace("\\", "/").replace(";", "/").split("/"):
            raise Refusal(404, "That path leads out of /v1/.")
        pairs = f"{self._query}&{scope['query_string'].decode('latin-1')}".split("&")
        query = "&".join(pair for pair in pairs if pair and unquote(pair.partition("=")[2]) != callers_key)
        base = str(self.base).rstrip("/")
        return URL(f"{base}{path.removeprefix('/v1')}{'?' if query else ''}{query}", encoded=True)


def failure(error: Exception) -> Refusal:
    """aiohttp's own messages may hold the provider's URL, which is not the caller's to know."""
    if isinstance(error, TimeoutError):
        return Refusal(504, "The provider did not answer in time.", "provider_timeout", path="model")
    message = f"kernel-host could not get an answer from the provider ({type(error).__name__}). Check OPENAI_BASE_URL."
    return Refusal(502, message, "provider_unreachable", path="model")


async def relay(
    answer: aiohttp.ClientResponse, send: Send, overhear: Callable[[bytes], None] | None = None, begun: bytes = b""
) -> None:
    """Pass each piece on as it comes. `begun` is what was read already.

    If the provider breaks off, the reply is left unfinished, so that the caller does not take it for a whole one.
    """
    headers = [(name.lower(), value) for name, value in answer.raw_headers]
    headers = [pair for pair in headers if pair[0] not in _NOT_RETURNED and not pair[0].startswith(b"access-control-")]
    headers.append((PATH_HEADER.encode(), b"model"))
    if answer.content_length is not None and "content-encoding" not in answer.headers:
        headers.append((b"content-length", str(answer.content_length).encode()))
    await send({"type": "http.response.start", "status": answer.status, "headers": headers})
    has_more = True
    while has_more:
        try:
            piece, begun = begun or await answer.content.readany(), b""
        except (aiohttp.ClientError, TimeoutError):
            return
        has_more = not answer.content.at_eof()
        if overhear:
            overhear(piece)
        await send({"type": "http.response.body", "body": piece, "more_body": has_more})


class Listener:
    """Reads an answer while it passes. Of a stream it holds one event at a time."""

    def __init__(self, reader: Reader, content_type: str) -> None:
        self._reader: Reader | None = reader
        self._is_stream = content_type == "text/event-stream"
        self._unread = bytearray()

    def hear(self, piece: bytes) -> None:
        if self._reader is None:
            return
        self._unread += piece
        if len(self._unread) > limits.MAX_BODY_BYTES:
            self._reader, self._unread = None, bytearray()
        elif self._is_stream and b"\n" in piece:
            *lines, self._unread = self._unread.split(b"\n")
            for line in lines:
                self._read_line(line)

    def finish(self) -> Reader | None:
        """The reader, unless the answer made no sense to it."""
        if self._is_stream:
            self._read_line(self._unread)
        elif self._reader:
            self._read(self._reader.read_whole, self._unread)
        return self._reader

    def _read_line(self, line: bytearray) -> None:
        data = line[5:].strip() if line.startswith(b"data:") else None
        if self._reader and data and data != b"[DONE]":
            self._read(self._reader.read_event, data)

    def _read(self, read: Callable[..., None], data: bytearray) -> None:
        try:
            read(json.loads(data))
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
            self._reader = None
