"""Which requests the router may look at, and what it is told of them."""

import json
import re
from dataclasses import dataclass
from itertools import pairwise

from kernel_host.learning.turns import Earlier, asks
from kernel_host.serve import limits
from kernel_host.serve.gateway.tools import name_of
from kernel_host.serve.web import Json
from kernel_host.serve.wire.asked import Asked, Message, object_of, objects_of, string_of

REMEMBERED_CALLS = 5
REMEMBERED_CHARS = 20_000
MAX_MODEL_CHARS = 200

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Question:
    """All that is kept of a request while the model answers it."""

    text: str
    model: str
    must_call: bool
    history: list[Json]
    earlier: Earlier | None
    """None for the first message of a conversation."""
    is_steered: bool
    """`tool_choice` ruled out some tools, so the model's call does not show which tool the text is for."""


def question_of(asked: Asked) -> tuple[Question, list[Json]] | None:
    """The question and the tools that may answer it. None if the request is the provider's alone."""
    if not asked.tools or not asked.wants_only_a_call or not 0 < len(asked.model) <= MAX_MODEL_CHARS:
        return None
    text = asked.latest
    if not text or not text.strip() or len(text) > limits.MAX_ROUTED_CHARS or _HALF_A_CHARACTER.search(text):
        return None
    if len(asked.instructions) > limits.MAX_INSTRUCTION_CHARS or not asked.has_plain_instructions:
        return None
    tools, must_call = _choice(asked.body.get("tool_choice"), asked.tools)
    before = asked.messages[:-1]
    # A user's message straight after another, or after a tool's result, is not all that the model has to answer.
    if not 0 < len(tools) <= limits.MAX_INDEXED_TOOLS or (
        before and (before[-1].role != "assistant" or before[-1].calls)
    ):
        return None
    is_steered = len(tools) < len(asked.tools)
    return Question(text, asked.model, must_call, _history(before), _earlier(before), is_steered), tools


def _choice(choice: object, tools: list[Json]) -> tuple[list[Json], bool]:
    """The tools that `tool_choice` leaves, and whether one of them must be called."""
    if choice in (None, "auto", "required"):
        return tools, choice == "required"
    given = object_of(choice)
    if given.get("type") == "function":
        allowed, must_call = [given], True
    elif given.get("type") == "allowed_tools":
        given = object_of(given.get("allowed_tools")) or given
        allowed, must_call = objects_of(given.get("tools")), string_of(given.get("mode")) == "required"
    else:
        return [], False
    names = set(map(name_of, allowed))
    return [tool for tool in tools if name_of(tool) in names], must_call


def _history(before: list[Message]) -> list[Json]:
    """The latest run of turns that were each served by one call."""
    starts = [place for place, message in enumerate(before) if message.role == "user"][-REMEMBERED_CALLS:]
    history: list[Json] = []
    for start, end in pairwise([*starts, len(before)]):
        calls = [call for message in before[start:end] for call in message.calls]
        arguments = (
            calls[0].parsed() if len(calls) == 1 and len(calls[0].arguments) <= limits.MAX_KEPT_CALL_CHARS else None
        )
        if arguments is None or len(before[start].text) > limits.MAX_ROUTED_CHARS:
            history = []
        else:
            history.append({"text": before[start].text, "tool": calls[0].name, "arguments": arguments})
    return history


def _earlier(before: list[Message]) -> Earlier | None:
    if not before:
        return None
    said = "\n".join(part for message in before for part in (message.text, *(call.arguments for call in message.calls)))
    only_asked = len(before) > 1 and before[-2].role == "user" and asks(before[-1].text)
    return Earlier(said[-REMEMBERED_CHARS:], invites_answer=True, only_asked=only_asked)


def fits_limit(asked: Asked, name: str, arguments: Json) -> bool:
    """Whether a model could surely have made the call within the request's limit on tokens."""
    limit = asked.token_limit
    return limit is None or (isinstance(limit, int) and limit >= len(name + json.dumps(arguments)) / 2)
