"""A scripted OpenAI-compatible server on 127.0.0.1, as strict about requests as the real providers are.

    with ChatServer(call("get_time", place="Lima"), say("It is noon.")) as server:
        run_cli("ask", "...", env=server.env)
        assert "get_time" in server.requests[0].tools[0]

Each request takes the next step of the script; when the script is used up, `server.default` answers. A step is a
`Reply`, a string (short for `say`), or a function from the `Request` to either.
"""

import json
import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from itertools import count

from tests.local_server import LocalServer

PROMPT_TOKENS, COMPLETION_TOKENS = 100, 10
_ids = count(1)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def tools(self):
        """The names of the functions on offer."""
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]

    @property
    def text(self):
        """The whole request, to check what did and did not reach the provider."""
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def results(self):
        return [message["content"] for message in self.messages if message["role"] == "tool"]

    def function(self, tool):
        """The offered name of `tool` ("get_time" or "clock.get_time"); `tool` itself if it is not on offer."""
        ending = r"(^|[-_])" + r"[-_]+".join(map(re.escape, tool.split("."))) + "$"
        return next((name for name in self.tools if re.search(ending, name)), tool)


@dataclass
class Reply:
    """A stream of `deltas`; or, if `body` is set, that body as it is."""

    deltas: list = field(default_factory=list)
    finish: str | None = "stop"
    usage: bool = True
    end: str = "done"
    """After the deltas: "done" ends properly, "cut" hangs up, "stall" goes silent, "linger" does so once finished."""
    status: int | None = 200
    """None hangs up without an answer."""
    body: str | None = None
    headers: dict = field(default_factory=dict)


def say(text, **options):
    return Reply([{"content": piece} for piece in re.findall(r"\s*\S+|\s+", text)], **options)


def call(tool, /, **arguments):
    return calls((tool, arguments))


def calls(*pairs):
    """Parallel calls, each `(tool, arguments)`. Arguments that are a string are sent as they are."""

    def step(request):
        deltas = []
        for index, (tool, arguments) in enumerate(pairs):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            deltas.append(fragment(index=index, id=f"call_{next(_ids)}", name=request.function(tool), arguments=""))
            deltas += [fragment(index=index, arguments=text[at : at + 40]) for at in range(0, len(text), 40)]
        return Reply(deltas, finish="tool_calls")

    return step


def fragment(**fields):
    """A delta with one piece of a tool call."""
    function = {key: fields.pop(key) for key in ("name", "arguments") if key in fields}
    return {"tool_calls": [{**fields, "function": function}]}


def error(status, message="failed", code=None, headers=None):
    body = json.dumps({"error": {"message": message, "code": code}})
    return Reply(status=status, body=body, headers={"Content-Type": "application/json", **(headers or {})})


def violation(body):
    """Why a real provider would answer 400, if it would."""
    names = [tool["function"]["name"] for tool in body.get("tools", [])]
    if body.get("tools") == [] or len(names) > 128 or len(set(names)) < len(names):
        return "tools must be 1 to 128 distinct functions"
    waiting, seen = set(), set()
    for message in body["messages"]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return "a tool message answers no call"
            waiting.remove(message["tool_call_id"])
        elif waiting:
            return "a tool call has no answer"
        if not message.get("content") and not message.get("tool_calls"):
            return "a message is empty"
        for tool_call in message.get("tool_calls", []):
            if not tool_call["id"] or tool_call["id"] in seen:
                return "tool call ids must be unique"
            waiting.add(tool_call["id"])
            seen.add(tool_call["id"])
            names.append(tool_call["function"]["name"])
            try:
                json.loads(tool_call["function"]["arguments"]).keys()
            except (ValueError, TypeError, AttributeError):
                return "arguments must be a JSON object"
    if not all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names):
        return "invalid function name"
    return "a tool call has no answer" if waiting else None


class ChatServer(LocalServer):
    request_queue_size = 128

    def __init__(self, *script, models=("scripted",), default=None):
        super().__init__(_Handler)
        self.script = deque(script)
        self.default = default or error(400, "the script has no more replies")
        self.models = models
        self.url += "/v1"
        self.env = {"OPENAI_BASE_URL": self.url, "OPENAI_CHAT_MODEL_ID": "scripted"}

    def reply_to(self, request):
        self.requests.append(request)
        if problem := violation(request.body):
            return error(400, problem)
        step = self.script.popleft() if self.script else self.default
        while callable(step):
            step = step(request)
        return say(step) if isinstance(step, str) else step


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        listing = {"object": "list", "data": [{"id": name, "object": "model"} for name in self.server.models]}
        self.send(Reply(body=json.dumps(listing), headers={"Content-Type": "application/json"}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with suppress(ConnectionError):  # the client may have given up
            self.send(self.server.reply_to(Request(self.path, headers, body)))

    def send(self, reply):
        if reply.status is None:
            return
        self.send_response(reply.status)
        for name, value in {"Content-Type": "text/event-stream", **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if reply.body is not None:
            self.wfile.write(reply.body.encode())
            return
        for delta in reply.deltas:
            self.event(choices=[{"index": 0, "delta": delta}])
        if reply.end in ("done", "linger"):
            self.event(choices=[{"index": 0, "delta": {}, "finish_reason": reply.finish}])
        if reply.end in ("stall", "linger"):
            self.server.closing.wait()
        elif reply.end == "done":
            if reply.usage:
                self.event(choices=[], usage={"prompt_tokens": PROMPT_TOKENS, "completion_tokens": COMPLETION_TOKENS})
            self.wfile.write(b"data: [DONE]\n\n")

    def event(self, **fields):
        chunk = {"id": "chunk", "object": "chat.completion.chunk", "created": 0, "model": "scripted", **fields}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def log_message(self, *arguments):
        pass
