"""Turns suites and recordings into requests, each with the answer that the provider will give."""

import json
import random
from collections.abc import Sequence
from pathlib import Path

from benchmarks.gateway.stage import Json, Request
from benchmarks.measure import Skipped, load_suite

SEED = 1


def functions(tools: list[Json]) -> list[Json]:
    """As an app would send them: without examples and annotations."""
    definitions = [
        {"name": tool["name"].replace(".", "-"), "description": tool["description"], "parameters": tool["inputSchema"]}
        for tool in tools
    ]
    return [{"type": "function", "function": definition} for definition in definitions]


def labelled(suites: Path, name: str, more_tools: Sequence[Json] = ()) -> list[Request]:
    """A suite's cases, shuffled. The provider answers with the label."""
    tools, cases = load_suite(suites, name)
    offered = functions([*tools, *more_tools])
    random.Random(SEED).shuffle(cases)
    return [Request.of([{"role": "user", "content": case["text"]}], offered, _label(case)) for case in cases]


def recorded(suites: Path, name: str) -> list[Request]:
    """One request for each of a real model's messages, with the conversations shuffled."""
    try:
        tools = json.loads((suites / name / "tools.json").read_bytes())
        conversations = list(map(json.loads, (suites / name / "conversations.jsonl").read_bytes().splitlines()))
    except FileNotFoundError:
        raise Skipped(f"there is no recording {name} in {suites}; name the folder with --suites") from None
    random.Random(SEED).shuffle(conversations)
    requests = []
    for conversation in conversations:
        names, messages = conversation.get("tool_names"), conversation["messages"]
        offered = [tool for tool in tools if names is None or tool["function"]["name"] in names]
        answers = [(place, message) for place, message in enumerate(messages) if message["role"] == "assistant"]
        requests += [Request.of(messages[:place], offered, message) for place, message in answers]
    return requests


def calls_of(message: Json) -> list[tuple[str, Json]]:
    made = [call["function"] for call in message.get("tool_calls") or ()]
    return [(function["name"], json.loads(function["arguments"])) for function in made]


def _label(case: Json) -> Json:
    if not case["tool"]:
        return {"role": "assistant", "content": "I have no tool for that."}
    arguments = {name: accepted[0] for name, accepted in case.get("arguments", {}).items() if "" not in accepted}
    function = {"name": case["tool"].replace(".", "-"), "arguments": json.dumps(arguments)}
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "call_1", "type": "function", "function": function}],
    }
