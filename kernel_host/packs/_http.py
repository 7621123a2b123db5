"""One bounded HTTP request for a pack. Every failure is a `ToolError` that names the service and the cause.

No message holds a URL's query or password, since either may be a key. httpx loads on the first request.
"""

import asyncio
import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from kernel_host import ToolError, call_context

if TYPE_CHECKING:
    import ssl

    import httpx

TIMEOUT_SECONDS = 30.0
MAX_REPLY_BYTES = 20_000_000
MAX_REASON_CHARS = 200
KEY_PARAMETER = "apikey"


class StatusError(ToolError):
    """The service answered with an error `status`. Catch it to explain one, such as 404, in the pack's own words."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def url_setting(name: str, default: str, path: str = "") -> str:
    """The running pack's setting `name` as an HTTP URL. `path` goes after its own path, and before its query."""
    value = call_context().settings.get(name) or default
    with suppress(ValueError):
        if isinstance(value, str) and (parts := urlsplit(value.strip())).scheme in ("http", "https") and parts.hostname:
            return parts._replace(path=parts.path.rstrip("/") + path).geturl()
    raise ToolError(f'The setting "{name}" in tools.json must be an http or https URL, such as {default}.')


async def fetch(
    service: str,
    url: str,
    *,
    params: Mapping[str, str | float] | None = None,
    form: Mapping[str, str] | None = None,
    accept: str = "*/*",
    timeout: float = TIMEOUT_SECONDS,
    max_bytes: int = MAX_REPLY_BYTES,
) -> bytes:
    """GET `url`, or POST `form` to it, and return the body. `timeout` covers the whole exchange."""
    import httpx

    headers = {"Accept": accept, "User-Agent": "kernel-host"}
    body = bytearray()
    try:
        async with (
            asyncio.timeout(timeout),
            httpx.AsyncClient(verify=_set_up(), timeout=None, follow_redirects=True, headers=headers) as client,
            client.stream(
                "GET" if form is None else "POST", httpx.URL(url).copy_merge_params(params or {}), data=form
            ) as reply,
        ):
            async for chunk in reply.aiter_bytes():
                body += chunk
                if len(body) > max_bytes:
                    raise ToolError(f"{service} sent more than the limit of {max_bytes:,} bytes.")
    except TimeoutError:
        raise ToolError(f"{service} did not answer within {timeout:g} seconds. Try again later.") from None
    except (httpx.InvalidURL, UnicodeError):
        raise ToolError(f"The request to {service} is not a valid URL. Check its settings and the input.") from None
    except httpx.HTTPError as error:
        cause = _without_key(str(error), params) or type(error).__name__
        raise ToolError(f"Could not reach {service} at {urlsplit(url).hostname}: {cause}") from None
    if not reply.is_success:
        raise StatusError(_refusal(service, reply, _without_key(_reason(body), params)), reply.status_code)
    return bytes(body)


async def fetch_json(
    service: str,
    url: str,
    *,
    params: Mapping[str, str | float] | None = None,
    form: Mapping[str, str] | None = None,
    accept: str = "application/json",
    timeout: float = TIMEOUT_SECONDS,
) -> dict[str, Any]:
    """As `fetch`, for a reply that must be a JSON object."""
    body = await fetch(service, url, params=params, form=form, accept=accept, timeout=timeout)
    if (data := _json_object(body)) is not None:
        return data
    start = body.lstrip()[:1]
    sent = "a web page" if start == b"<" else "something unreadable" if start else "an empty reply"
    raise ToolError(f"{service} sent {sent} in place of data. It may be down, or a proxy may be in the way.")


@cache
def _set_up() -> "ssl.SSLContext":
    """Once a process: load the certificates, which is slow, and keep keys out of the URLs that httpx logs."""
    import httpx

    def hide_key(record: logging.LogRecord) -> bool:
        if isinstance(record.args, tuple):
            record.args = tuple(
                value.copy_remove_param(KEY_PARAMETER) if isinstance(value, httpx.URL) else value
                for value in record.args
            )
        return True

    logging.getLogger("httpx").addFilter(hide_key)
    return httpx.create_ssl_context()


def _json_object(body: bytes | bytearray) -> dict[str, Any] | None:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) else None


def _reason(body: bytearray) -> str:
    data = _json_object(body) or {}
    return str(data.get("reason") or data.get("message") or "")


def _without_key(text: str, params: Mapping[str, str | float] | None) -> str:
    if key := (params or {}).get(KEY_PARAMETER):
        text = text.replace(str(key), "[key]")
    return " ".join(text.split())[:MAX_REASON_CHARS]


def _refusal(service: str, reply: "httpx.Response", reason: str) -> str:
    status = f"HTTP {reply.status_code}: {reason}" if reason else f"HTTP {reply.status_code}"
    if reply.status_code == 429:
        wait = reply.headers.get("Retry-After", "")
        when = f"in {wait} seconds" if wait.isdecimal() else "later"
        return f"{service} has had too many requests ({status}). Try again {when}."
    if reply.is_server_error:
        return f"{service} is not available ({status}). Try again later."
    return f"{service} refused the request ({status})."
