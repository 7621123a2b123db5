"""What requests to a server and to its sign-in service share: a limit of size, and plain words for a failure."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import httpx

from kernel_host.errors import ToolError
from kernel_host.tools.servers.failures import MAX_MESSAGE_BYTES, TOO_LARGE

_SIGN_IN_REQUEST_SECONDS = 20.0
_MAX_REASON_CHARS = 2_000


class Bounded(httpx.AsyncByteStream):
    """Fails when a body, or one event of a stream, outgrows the limit."""

    def __init__(self, stream: httpx.AsyncByteStream, is_events: bool, failed: Callable[[ToolError], None]) -> None:
        self._stream = stream
        self._is_events = is_events
        self._failed = failed

    @classmethod
    def limit(cls, response: httpx.Response, failed: Callable[[ToolError], None] = lambda error: None) -> None:
        assert isinstance(response.stream, httpx.AsyncByteStream)
        is_events = response.headers.get("content-type", "").startswith("text/event-stream")
        response.stream = cls(response.stream, is_events, failed)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            ends_event = self._is_events and (b"\n\n" in chunk or b"\n\r\n" in chunk)
            size = 0 if ends_event else size + len(chunk)
            if size > MAX_MESSAGE_BYTES:
                self._failed(error := ToolError(TOO_LARGE))
                raise error
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


@asynccontextmanager
async def sign_in_client() -> AsyncIterator[httpx.AsyncClient]:
    """A client for the sign-in service, which is not to see the entry's headers. Its failures become `ToolError`."""

    async def limit(response: httpx.Response) -> None:
        Bounded.limit(response)

    headers = {"Accept": "application/json", "Accept-Encoding": "identity"}
    try:
        async with httpx.AsyncClient(
            headers=headers, timeout=_SIGN_IN_REQUEST_SECONDS, event_hooks={"response": [limit]}
        ) as client:
            yield client
    except httpx.RequestError as error:
        raise unreachable(error) from None


async def send_on_origin(client: httpx.AsyncClient, request: httpx.Request) -> httpx.Response:
    """Follow only a redirect that keeps the method, and keeps what the request holds on its origin."""
    for _ in range(client.max_redirects):
        response = await client.send(request)
        again = response.next_request
        if again is None or _way(again) != _way(request):
            break
        request = again
    return response


def _way(request: httpx.Request) -> tuple[object, ...]:
    return request.method, request.url.scheme, request.url.netloc


def unreachable(error: httpx.RequestError) -> ToolError:
    host = error.request.url.netloc.decode()
    return ToolError(f"Cannot connect to {host}: {str(error) or 'no answer'}. Check that it is running.")


def reason_in(response: httpx.Response) -> str:
    """What the body of an HTTP error says, as JSON-RPC, OAuth or plain text puts it. A web page says nothing."""
    try:
        body = response.json()
    except httpx.ResponseNotRead:
        return ""
    except (ValueError, RecursionError):
        body = response.text
    match body:
        case {"error": {"message": str(message)} as error}:
            reason = f"{message} {json.dumps(error['data'], ensure_ascii=False)}" if error.get("data") else message
        case {"error": str(code), "error_description": str(description)}:
            reason = f"{code}: {description}"
        case {"error": str(reason)} | {"message": str(reason)} | {"detail": str(reason)} | str(reason):
            pass
        case _:
            reason = ""
    # A long one is dropped and not cut, as cutting could leave half of a secret unrecognised.
    is_useful = len(reason) <= _MAX_REASON_CHARS and not reason.lstrip().startswith("<")
    return reason.strip() if is_useful and reason.strip() != response.reason_phrase else ""
