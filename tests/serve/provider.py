"""A scripted provider for both of OpenAI's APIs, which is as strict as the real one about ids that it did not issue."""

import json
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.local_server import LocalServer

KEY = "provider-key-7d41c9e2f0"


@dataclass
class Raw:
    """An answer as it stands. `body` may be an iterator of pieces, which are sent as they come."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=lambda: {"content-type": "application/json"})


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    raw: bytes
    connection: object

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def items(self):
        given = self.body.get("messages", self.body.get("input"))
        return [{"role": "user", "content": given}] if isinstance(given, str) else given

    @property
    def text(self):
        """The last message, if it is a user's."""
        last = self.items[-1]
        content = last["content"] if last.get("role") == "user" else None
        return content[0].get("text") if isinstance(content, list) else content


class Provider(LocalServer):
    """`script(seen)` returns words, a call as `(tool, arguments)`, a list of calls, or `Raw`."""

    request_queue_size = 128

    def __init__(self, script=lambda seen: "Hello."):
        super().__init__(_Handler)
        self.script = script
        self.issued = set()
        self.env = {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": KEY}

    def handle_error(self, request, client_address):
        """Callers hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        seen = Seen(self.command, self.path, headers, raw, self.connection)
        self.server.requests.append(seen)
        answer = self._objection(seen) or self.server.script(seen)
        if not isinstance(answer, Raw):
            write = self._responses if "responses" in self.path else self._chat
            answer = write(seen.body, [answer] if isinstance(answer, tuple) else answer)
        self.send_response(answer.status)
        for name, value in answer.headers.items():
            self.send_header(name, value)
        if isinstance(answer.body, bytes):
            self.send_header("content-length", str(len(answer.body)))
            self.end_headers()
            self.wfile.write(answer.body)
            return
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for piece in answer.body:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_DELETE = do_POST

    def _objection(self, seen):
        if seen.method != "POST" or not seen.path.startswith("/v1/responses") or "content-encoding" in seen.headers:
            return None
        named = {seen.body.get("previous_response_id"), *(item.get("id") for item in seen.items)}
        results = {item["call_id"] for item in seen.items if item.get("type") == "function_call_output"}
        calls = {item["call_id"] for item in seen.items if item.get("type") == "function_call"}
        unknown = (named | (results - calls)) - self.server.issued - {None}
        return unknown and Raw(json.dumps({"error": {"message": f"Not found: {unknown}"}}).encode(), 404)

    def _id(self, prefix):
        self.server.issued.add(made := f"{prefix}_{uuid.uuid4().hex}")
        return made

    def _chat(self, body, answer):
        calls = [
            {"id": self._id("call"), "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for name, arguments in ([] if isinstance(answer, str) else answer)
        ]
        message = (
            {"role": "assistant", "content": None, "tool_calls": calls}
            if calls
            else {"role": "assistant", "content": answer}
        )
        reason = "tool_calls" if calls else "stop"
        reply = {"id": self._id("chatcmpl"), "object": "chat.completion", "created": 1, "model": body["model"]}
        usage = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}
        if not body.get("stream"):
            choice = {"index": 0, "message": message, "finish_reason": reason}
            return Raw(json.dumps(reply | {"choices": [choice], "usage": usage}).encode())
        deltas = [{"role": "assistant", "content": message["content"]}]
        for index, call in enumerate(calls):
            name, arguments = call["function"].values()
            deltas.append({"tool_calls": [{**call, "index": index, "function": {"name": name, "arguments": ""}}]})
            deltas += [
                {"tool_calls": [{"index": index, "function": {"arguments": part}}]}
                for part in (arguments[:4], arguments[4:])
            ]
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": reason})
        chunks = [json.dumps(reply | {"object": "chat.completion.chunk", "choices": [choice]}) for choice in choices]
        return stream(f"data: {chunk}\n\n".encode() for chunk in [*chunks, "[DONE]"])

    def _responses(self, body, answer):
        if isinstance(answer, str):
            part = {"type": "output_text", "text": answer, "annotations": []}
            items = [{"type": "message", "id": self._id("msg"), "role": "assistant", "content": [part]}]
        else:
            items = [
                {
                    "type": "function_call",
                    "id": self._id("fc"),
                    "call_id": self._id("call"),
                    "name": name,
                    "arguments": json.dumps(arguments),
                }
                for name, arguments in answer
            ]
        items = [item | {"status": "completed"} for item in items]
        details = {
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
        reply = {"id": self._id("resp"), "object": "response", "created_at": 1, "model": body["model"], "output": items}
        reply |= {"status": "completed", "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
        reply["usage"] = {"input_tokens": 90, "output_tokens": 10, "total_tokens": 100, **details}
        if not body.get("stream"):
            return Raw(json.dumps(reply).encode())
        events = [("created", {"response": reply | {"status": "in_progress", "output": []}})]
        for index, item in enumerate(items):
            place = {"output_index": index, "item_id": item["id"]}
            if item["type"] == "message":
                place["content_index"] = 0
                events.append(("output_item.added", place | {"item": item | {"content": []}}))
                events.append(("content_part.added", place | {"part": part | {"text": ""}}))
                events.append(("output_text.delta", place | {"delta": answer, "logprobs": []}))
            else:
                events.append(("output_item.added", place | {"item": item | {"arguments": ""}}))
                events.append(("function_call_arguments.delta", place | {"delta": item["arguments"]}))
            events.append(("output_item.done", place | {"item": item}))
        events.append(("completed", {"response": reply}))
        events = [{"type": f"response.{kind}", "sequence_number": n, **data} for n, (kind, data) in enumerate(events)]
        return stream(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode() for event in events)


def stream(pieces):
    return Raw(pieces, headers={"content-type": "text/event-stream"})
