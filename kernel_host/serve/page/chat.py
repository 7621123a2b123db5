"""The page's chat. Each turn is saved under a name of its own, so that any reply can be marked as wrong."""

import asyncio
import json
import time
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Annotated

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from kernel_host.errors import KernelHostError
from kernel_host.secrets import Secrets
from kernel_host.serve import limits
from kernel_host.serve.guard import tenant_of
from kernel_host.serve.page.forms import Body, body_of
from kernel_host.serve.page.pictures import pictures_of
from kernel_host.serve.page.showing import Happening, Showing
from kernel_host.serve.refusal import Refusal, refusal_for
from kernel_host.serve.services import Services
from kernel_host.serve.web import Json, json_response, own_headers
from kernel_host.serve.workspace.conversations import CANNOT_HOLD, Conversations
from kernel_host.serve.workspace.relay import Relay
from kernel_host.tools.records import Tool
from kernel_host.turn import Notice, NoticeKind

MAX_SELECTION_CHARS = 50_000
MAX_EXAMPLES = 6
MIN_PAUSE_SECONDS = 0.03

_FORGOTTEN = (
    f"The server no longer has the earlier turns. It keeps them for {limits.TURN_SECONDS // 3600} hours at most."
)

TurnId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]


class Said(Body):
    text: str
    selection: str = Field("", max_length=MAX_SELECTION_CHARS)
    after: list[TurnId] = Field([], max_length=2)
    """The turn to go on from, and then the one to try if that is not found."""
    saw_approval: bool = False
    escalate: bool = False
    from_document: bool = False
    """`text` is itself a selection."""


class Marked(Body):
    turn: TurnId


@dataclass
class Chat:
    services: Services
    conversations: Conversations

    async def session(self, request: Request) -> Response:
        host = self.services.host
        return json_response(
            {
                "name": tenant_of(request).name,
                "version": version("kernel-host"),
                "has_model": host.chat_model is not None,
                "examples": _examples(list(host.toolbox.tools.values())),
            }
        )

    async def prepare(self, request: Request) -> Response:
        """Asked at the first keystroke, so that the router is loaded by the time the request is typed."""
        with suppress(KernelHostError):  # The turn will meet it again, and say so.
            await self.services.host.router()
        return json_response({})

    async def send(self, request: Request) -> Response:
        said, relay = await body_of(request, Said), Relay[Happening]()
        batches = relay.run(self._take_turn(tenant_of(request).name, said, relay.report))
        return StreamingResponse(
            _lines(batches, self.services.secrets), headers=own_headers(), media_type="application/x-ndjson"
        )

    async def wrong(self, request: Request) -> Response:
        tenant, name = tenant_of(request).name, _name((await body_of(request, Marked)).turn)
        restored = await self.conversations.restore(tenant, [name])
        if not restored.is_known:
            raise Refusal(404, _FORGOTTEN)
        try:
            correction = await restored.conversation.wrong()
        except KernelHostError as error:
            raise Refusal(409, str(error)) from error
        await self.conversations.save(tenant, name, restored.conversation)
        return json_response({"message": correction.message})

    async def _take_turn(self, tenant: str, said: Said, report: Callable[[Happening], None]) -> None:
        identifier, after = uuid.uuid4().hex, said.after[:1] if said.saw_approval else said.after
        restored = await self.conversations.restore(tenant, [_name(turn) for turn in after], report)
        conversation, name = restored.conversation, _name(identifier)
        report({"type": "started", "turn": identifier})
        if after and not restored.is_known:
            report(Notice(NoticeKind.WARNING, _FORGOTTEN))
        if said.from_document:
            conversation.stop_learning()
        try:
            if said.escalate:
                turn = await conversation.escalate(said.text)
            else:
                turn = await restored.answer(said.text, saw_approval=said.saw_approval, attachment=said.selection)
        finally:  # A stopped turn is remembered too, as its call may have taken effect.
            await asyncio.shield(self.conversations.save(tenant, name, conversation))
        if turn.pending and not await self.conversations.hold(tenant, name, turn.pending.tool):
            raise KernelHostError(CANNOT_HOLD.format(turn.pending.tool))
        async for title, svg in pictures_of(turn.calls, self.services.host, tenant):
            report({"type": "picture", "title": title, "svg": svg})
        report(turn)


async def _lines(batches: AsyncIterator[list[Happening]], secrets: Secrets) -> AsyncIterator[str]:
    showing = Showing()
    try:
        async for batch in batches:
            started = time.perf_counter()
            yield _written(await asyncio.to_thread(showing.events, batch))
            # The whole text is parsed each time, so the longer it grows the less often that is done.
            if showing.is_writing:
                await asyncio.sleep(max(MIN_PAUSE_SECONDS, 4 * (time.perf_counter() - started)))
    except KernelHostError as error:
        yield _written([{"type": "end", "error": str(refusal_for(error, secrets))}])


def _written(events: list[Json]) -> str:
    return "".join(f"{json.dumps(event)}\n" for event in events)


def _name(turn: str) -> str:
    return f"page:{turn}"


def _examples(tools: list[Tool]) -> list[Json]:
    """A request to try for each of a few tools that only read, from as many sources as possible."""
    by_source: dict[str, list[str]] = {}
    for tool in tools:
        if tool.read_only and tool.examples:
            example = tool.examples[0]
            by_source.setdefault(tool.source, []).append(example if isinstance(example, str) else example["text"])
    ranked = [(rank, source, text) for source, texts in by_source.items() for rank, text in enumerate(texts)]
    return [{"source": source, "text": text} for _, source, text in sorted(ranked)[:MAX_EXAMPLES]]
