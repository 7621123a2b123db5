"""The Chat Completions API."""

import json
import time
import uuid
from collections.abc import AsyncIterator, Iterator

from kernel_host.serve.web import Json
from kernel_host.serve.wire.asked import Asked, Message, Reader, ToolCall, call_of, message_of, object_of, objects_of

_BEYOND_A_CALL = ("logprobs", "top_logprobs", "audio", "functions", "function_call", "prediction", "stop", "store")


class ChatAsked(Asked):
    NEUTRAL = Asked.NEUTRAL | {
        *"messages n response_format modalities max_tokens max_completion_tokens seed".split(),
        *"frequency_penalty presence_penalty".split(),
    }

    def _read_messages(self) -> Iterator[Message]:
        for message in objects_of(self.body.get("messages")):
            calls = tuple(
                call_of(call.get("function"), call.get("id")) for call in objects_of(message.get("tool_calls"))
            )
            yield message_of(message.get("role"), message.get("content"), calls)

    @property
    def wants_only_a_call(self) -> bool:
        body = self.body
        return (
            not any(map(body.get, _BEYOND_A_CALL))
            and body.get("web_search_options") is None
            and body.get("n") in (None, 1)
            and body.get("response_format") in (None, {"type": "text"})
            and body.get("modalities") in (None, ["text"])
        )

    @property
    def token_limit(self) -> object:
        limit = self.body.get("max_completion_tokens")
        return self.body.get("max_tokens") if limit is None else limit

    def reply(self, content: str | ToolCall) -> Json:
        message: Json = {"role": "assistant", "content": content, "refusal": None}
        if isinstance(content, ToolCall):
            function = {"name": content.name, "arguments": content.arguments}
            message |= {"content": None, "tool_calls": [{"id": content.id, "type": "function", "function": function}]}
        reason = "tool_calls" if isinstance(content, ToolCall) else "stop"
        return {
            "id": f"chatcmpl-kh{uuid.uuid4().hex}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": self.model,
            "choices": [{"index": 0, "message": message, "logprobs": None, "finish_reason": reason}],
            "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        }

    def call_events(self, reply: Json) -> Iterator[bytes]:
        message = reply["choices"][0]["message"]
        yield _chunk(reply, message | {"tool_calls": [{"index": 0, **message["tool_calls"][0]}]})
        yield self._ending(reply)

    async def text_events(self, pieces: AsyncIterator[str], reply: Json) -> AsyncIterator[bytes]:
        yield _chunk(reply, {"role": "assistant", "content": ""})
        async for piece in pieces:
            yield _chunk(reply, {"content": piece})
        yield self._ending(reply)

    def error_event(self, error: Json) -> bytes:
        return _event(error)

    def reader(self) -> Reader:
        return _ChatReader()

    def _ending(self, reply: Json) -> bytes:
        ending = _chunk(reply, {}, reply["choices"][0]["finish_reason"])
        if object_of(self.body.get("stream_options")).get("include_usage"):
            ending += _event(reply | {"object": "chat.completion.chunk", "choices": []})
        return ending + b"data: [DONE]\n\n"


def _chunk(reply: Json, delta: Json, reason: str | None = None) -> bytes:
    choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}
    return _event(reply | {"object": "chat.completion.chunk", "choices": [choice], "usage": None})


def _event(data: Json) -> bytes:
    return f"data: {json.dumps(data)}\n\n".encode()


class _ChatReader(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._places: dict[object, int] = {}

    def read_event(self, event: Json) -> None:
        self._read(event, "delta")

    def read_whole(self, reply: Json) -> None:
        self._read(reply, "message")
        self.outcome.is_complete = bool(reply.get("choices"))

    def _read(self, data: Json, field: str) -> None:
        outcome = self.outcome
        self._read_usage(data)
        for choice in objects_of(data.get("choices")):
            said = object_of(choice.get(field))
            outcome.text = (outcome.text + message_of("assistant", said.get("content")).text)[-self.KEPT_CHARS :]
            for call in objects_of(said.get("tool_calls")):
                self._add(call_of(call.get("function"), call.get("id")), call.get("index"), is_whole=field == "message")
            outcome.is_complete |= choice.get("finish_reason") not in (None, "", "error")
            outcome.is_cut_short |= choice.get("finish_reason") in ("length", "content_filter", "error")

    def _add(self, part: ToolCall, index: object, *, is_whole: bool) -> None:
        """Some providers give every call the same index, or none, so a new id starts a new call too."""
        calls, place = self.outcome.calls, self._places.get(index)
        if is_whole or place is None or (part.name and part.id not in ("", calls[place].id)):
            self._places[index] = len(calls)
            calls.append(part)
        else:
            begun = calls[place]
            calls[place] = ToolCall(begun.name or part.name, begun.arguments + part.arguments, begun.id)
