"""An app with two tools of its own, a model that is always right about them, and the traffic that earns trust."""

import json
import re
from itertools import count

from tests.serve.support import PATH, eventually

ANSWERING = ("--answer", "track_*", "--max-wrong", "20")
APIS = ("chat/completions", "responses")
SYSTEM = "You are the assistant of a shop."

_numbers = count(1001)


def function(name, description, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": name, "description": description, "parameters": schema}


TRACK = function("track_order", "Track an order.", number={"type": "integer", "description": "The order's number"})
STOCK = function("count_stock", "Count the stock on a shelf.", shelf={"type": "integer", "description": "The shelf"})


def model(seen):
    """A script for the provider."""
    if found := re.fullmatch(r"track order (\d+)", seen.text or ""):
        return "track_order", {"number": int(found[1])}
    if found := re.fullmatch(r"count the stock on shelf (\d+)", seen.text or ""):
        return "count_stock", {"shelf": int(found[1])}
    return "It is on its way."


def tracking():
    return f"track order {next(_numbers)}"


def counting():
    return f"count the stock on shelf {next(_numbers)}"


def ask(client, text=None, *, api=APIS[0], functions=(TRACK, STOCK), system=SYSTEM, before=(), **more):
    messages = [{"role": "system", "content": system}, *before, {"role": "user", "content": text or tracking()}]
    if api == "responses":
        body = {"input": messages, "tools": [{"type": "function", **one} for one in functions]}
    else:
        body = {"messages": messages, "tools": [{"type": "function", "function": one} for one in functions]}
    return client.post(f"/v1/{api}", json={"model": "m", **body, **more})


def is_local(reply):
    assert reply.status_code == 200, reply.text
    return reply.headers[PATH] == "local"


def until_local(send):
    """The first local reply to `send()`."""
    return eventually(lambda: is_local(reply := send()) and reply)


def earn(client, **options):
    """Send traffic until nearly all of it is answered locally."""
    eventually(lambda: sum(is_local(ask(client, **options)) for _ in range(10)) >= 8)


def never_local(send):
    """An audit could explain one reply from the model, but not six."""
    return not any(is_local(send()) for _ in range(6))


def call_in(reply):
    data = reply.json()
    function = data["output"][0] if "output" in data else data["choices"][0]["message"]["tool_calls"][0]["function"]
    return function["name"], json.loads(function["arguments"])


def metric(client, name, **labels):
    lines = [line for line in client.get("/metrics").text.splitlines() if line.startswith(f"kernel_host_{name}")]
    wanted = [f'{label}="{value}"' for label, value in labels.items()]
    return sum(float(line.split()[-1]) for line in lines if all(label in line for label in wanted))
