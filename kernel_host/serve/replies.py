"""Answers of our own, in the form that the request asked for."""

from collections.abc import AsyncIterator
from contextlib import suppress

from starlette.responses import Response, StreamingResponse

from kernel_host.errors import KernelHostError
from kernel_host.serve import turns
from kernel_host.serve.refusal import refusal_for
from kernel_host.serve.services import Services
from kernel_host.serve.store import StoreError
from kernel_host.serve.web import Json, json_response, own_headers
from kernel_host.serve.wire.asked import Asked, ToolCall
from kernel_host.serve.wire.responses import ResponsesAsked, with_text

EVENTS = "text/event-stream"


async def call_reply(asked: Asked, call: ToolCall, services: Services) -> Response | None:
    """None if the caller may refer to the turn later, and it may not be stored. Raises `StoreError`."""
    reply = asked.reply(call)
    if isinstance(asked, ResponsesAsked) and asked.is_stored and not await turns.keep(asked, reply, services):
        return None
    if asked.stream:
        return Response(b"".join(asked.call_events(reply)), headers=own_headers(), media_type=EVENTS)
    return json_response(reply)


async def text_reply(asked: Asked, text: str | AsyncIterator[str], path: str, services: Services) -> Response:
    """`path` is `local` or `model`. An error that `text` raises becomes an error reply, or an error event."""
    pieces = _once(text) if isinstance(text, str) else text
    if not asked.stream:
        reply = asked.reply("".join([piece async for piece in pieces]))
        await _try_to_keep(asked, reply, services)
        return json_response(reply, path)
    reply = asked.reply("")

    async def kept() -> AsyncIterator[str]:
        said = []
        async for piece in pieces:
            said.append(piece)
            yield piece
        if isinstance(asked, ResponsesAsked):  # before the last event, upon which the next request may follow
            await _try_to_keep(asked, with_text(reply, "".join(said)), services)

    async def events() -> AsyncIterator[bytes]:
        try:
            async for event in asked.text_events(kept(), reply):
                yield event
        except KernelHostError as error:
            yield asked.error_event(refusal_for(error, services.secrets).to_json())

    return StreamingResponse(events(), headers=own_headers(path), media_type=EVENTS)


async def _try_to_keep(asked: Asked, reply: Json, services: Services) -> None:
    """The work is done by now, so the answer goes out even if nobody can refer to it later."""
    if isinstance(asked, ResponsesAsked) and asked.is_stored:
        with suppress(StoreError):
            await turns.keep(asked, reply, services)


async def _once(text: str) -> AsyncIterator[str]:
    yield text
