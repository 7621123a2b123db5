"""The Responses API."""

import json
import re
import time
import uuid
from collections.abc import AsyncIterator, Iterator
from itertools import count

from kernel_host.serve.keys import Tenant
from kernel_host.serve.web import Json
from kernel_host.serve.wire.asked import (
    Asked,
    Message,
    Reader,
    ToolCall,
    call_of,
    message_of,
    object_of,
    objects_of,
    string_of,
)

_OWN_ID = re.compile(r"(?:resp|fc|msg)_kh([0-9a-f]{32})")
# With these, part of the conversation or of the instructions is at the provider, where we cannot read it.
_BEYOND_A_CALL = ("previous_response_id", "conversation", "prompt", "background", "top_logprobs")
_ECHOED: Json = {
    "instructions": None,
    "max_output_tokens": None,
    "metadata": {},
    "parallel_tool_calls": True,
    "store": True,
    "temperature": 1.0,
    "text": {"format": {"type": "text"}},
    "tool_choice": "auto",
    "tools": [],
    "top_p": 1.0,
    "truncation": "disabled",
}
_NO_USAGE = {
    "input_tokens": 0,
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens": 0,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 0,
}


def turn_key(identifier: object) -> str | None:
    """What a response of ours is stored under, given its id or that of its item. None for the provider's ids."""
    found = _OWN_ID.fullmatch(identifier) if isinstance(identifier, str) else None
    return f"response:{found[1]}" if found else None


class ResponsesAsked(Asked):
    NEUTRAL = Asked.NEUTRAL | set("input instructions include text max_output_tokens max_tool_calls truncation".split())

    def __init__(self, tenant: Tenant, body: Json) -> None:
        super().__init__(tenant, body)
        self._follows = body.get("previous_response_id")
        self._numbers = count()

    @property
    def items(self) -> list[Json]:
        given = self.body.get("input")
        return [{"role": "user", "content": given}] if isinstance(given, str) else objects_of(given)

    @property
    def is_stored(self) -> bool:
        return self.body.get("store") is not False

    def _read_messages(self) -> Iterator[Message]:
        if instructions := self.body.get("instructions"):
            yield message_of("system", instructions)
        for item in self.items:
            kind = item.get("type") or "message"
            if kind == "message" and "role" in item:
                yield message_of(item["role"], item.get("content"))
            elif kind == "function_call":
                yield Message("assistant", calls=(call_of(item, item.get("call_id")),))
            elif kind == "function_call_output":
                yield message_of("tool", item.get("output"))
            elif kind != "reasoning":
                yield Message("assistant", is_plain=False)

    @property
    def wants_only_a_call(self) -> bool:
        form = object_of(self.body.get("text")).get("format")
        wants_odds = "logprobs" in str(self.body.get("include"))
        return not any(map(self.body.get, _BEYOND_A_CALL)) and form in (None, {"type": "text"}) and not wants_odds

    @property
    def token_limit(self) -> object:
        return self.body.get("max_output_tokens")

    def reply(self, content: str | ToolCall) -> Json:
        token = uuid.uuid4().hex
        item: Json
        if isinstance(content, ToolCall):
            call = {"call_id": content.id, "name": content.name, "arguments": content.arguments}
            item = {"type": "function_call", "id": f"fc_kh{token}", **call}
        else:
            item = {"type": "message", "id": f"msg_kh{token}", "role": "assistant", "content": [text_part(content)]}
        return {
            "id": f"resp_kh{token}",
            "object": "response",
            "created_at": int(time.time()),
            "status": "completed",
            "error": None,
            "incomplete_details": None,
            "model": self.model,
            "previous_response_id": self._follows,
            "output": [item | {"status": "completed"}],
            "usage": _NO_USAGE,
            **{name: usual if self.body.get(name) is None else self.body[name] for name, usual in _ECHOED.items()},
        }

    def call_events(self, reply: Json) -> Iterator[bytes]:
        item = reply["output"][0]
        place = {"item_id": item["id"], "output_index": 0}
        yield self._opening(reply, item | {"arguments": ""})
        yield self._event("response.function_call_arguments.delta", **place, delta=item["arguments"])
        yield self._event(
            "response.function_call_arguments.done", **place, name=item["name"], arguments=item["arguments"]
        )
        yield self._ending(reply)

    async def text_events(self, pieces: AsyncIterator[str], reply: Json) -> AsyncIterator[bytes]:
        item = reply["output"][0]
        place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        yield self._opening(reply, item | {"content": []})
        yield self._event("response.content_part.added", **place, part=text_part(""))
        said = []
        async for piece in pieces:
            said.append(piece)
            yield self._event("response.output_text.delta", **place, delta=piece, logprobs=[])
        part = text_part("".join(said))
        yield self._event("response.output_text.done", **place, text=part["text"], logprobs=[])
        yield self._event("response.content_part.done", **place, part=part)
        yield self._ending(with_text(reply, part["text"]))

    def error_event(self, error: Json) -> bytes:
        # OpenAI's documents put the details beside the type, and its own clients look for them under "error".
        return self._event("error", **{name: error["error"][name] for name in ("code", "message", "param")}, **error)

    def reader(self) -> Reader:
        return _ResponsesReader()

    def _opening(self, reply: Json, item: Json) -> bytes:
        begun: Json = reply | {"status": "in_progress", "output": [], "usage": None}
        return (
            self._event("response.created", response=begun)
            + self._event("response.in_progress", response=begun)
            + self._event("response.output_item.added", output_index=0, item=item | {"status": "in_progress"})
        )

    def _ending(self, reply: Json) -> bytes:
        done = self._event("response.output_item.done", output_index=0, item=reply["output"][0])
        return done + self._event("response.completed", response=reply)

    def _event(self, kind: str, /, **data: object) -> bytes:
        event = {"type": kind, "sequence_number": next(self._numbers), **data}
        return f"event: {kind}\ndata: {json.dumps(event)}\n\n".encode()


def with_text(reply: Json, text: str) -> Json:
    return reply | {"output": [reply["output"][0] | {"content": [text_part(text)]}]}


def text_part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


class _ResponsesReader(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._items: list[Json] = []

    def read_event(self, event: Json) -> None:
        if event.get("type") == "response.output_item.done":
            self._items.append(event["item"])
        elif event.get("type") in ("response.completed", "response.incomplete"):
            self.read_whole(event["response"])

    def read_whole(self, reply: Json) -> None:
        outcome = self.outcome
        for item in objects_of(reply.get("output")) or self._items:  # some providers end a stream without the items
            if item.get("type") == "message":
                outcome.text = message_of("assistant", item.get("content")).text[-self.KEPT_CHARS :]
            elif item.get("type") == "function_call":
                outcome.calls.append(call_of(item, item.get("call_id")))
            elif item.get("type") != "reasoning":  # one of the provider's own tools, such as its web search
                outcome.calls.append(ToolCall(string_of(item.get("type")), ""))
        self._read_usage(reply)
        outcome.is_cut_short = reply.get("status") == "incomplete"
        outcome.is_complete = "output" in reply and reply.get("status") in (None, "completed", "incomplete")
