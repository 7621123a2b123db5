"""A provider that answers at once with the message in the request's header `x-answer`. Its argument is the port."""

import asyncio
import json
import sys

from aiohttp import web

WORDS = {"role": "assistant", "content": "That is done."}
USAGE = {"prompt_tokens": 1900, "completion_tokens": 30, "total_tokens": 1930}


async def complete(request: web.Request) -> web.StreamResponse:
    await request.read()
    reply = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m"}
    if "x-endless" in request.headers:
        return await _trickle(request, reply | {"choices": [{"index": 0, "delta": {"content": "word "}}]})
    message = json.loads(request.headers["x-answer"]) if "x-answer" in request.headers else WORDS
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if message.get("tool_calls") else "stop"}
    return web.json_response(reply | {"choices": [choice], "usage": USAGE})


async def _trickle(request: web.Request, chunk: object) -> web.StreamResponse:
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    while True:
        await response.write(f"data: {json.dumps(chunk)}\n\n".encode())
        await asyncio.sleep(1)


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    limits = {"max_field_size": 2**16, "backlog": 1024}
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None, handler_cancellation=True, **limits)  # type: ignore[arg-type]
