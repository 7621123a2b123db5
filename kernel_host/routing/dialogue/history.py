"""The earlier calls of a conversation, in a checked shape."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

from kernel_host.errors import KernelHostError
from kernel_host.routing.catalogue.alignment import flattened
from kernel_host.routing.catalogue.entry import Entry
from kernel_host.routing.decision import Action, Decision
from kernel_host.routing.pipeline import Pipeline
from kernel_host.routing.read.draft import missing, nested

_REMEMBERED = 8
_SEARCHED = 20_000


@dataclass
class PastCall:
    text: str
    tool: str
    entry: Entry
    arguments: Mapping[str, Any]
    result: Any = None

    @cached_property
    def values(self) -> dict[str, Any]:
        """By their slots' names. A request that leans on nothing never asks for them."""
        return flattened(self.arguments, self.entry.slots)

    def mentions(self, word: str) -> bool:
        """Whether its request or its result has a word."""
        return bool(re.search(rf"\b{re.escape(word)}\b", f"{self.text} {self.result or ''}"[:_SEARCHED], re.IGNORECASE))


def past_calls(history: Sequence[Mapping[str, Any]], pipeline: Pipeline) -> list[PastCall]:
    """The calls since the last turn that made none, or that used a tool which is gone. Raises `KernelHostError`."""
    calls: list[PastCall] = []
    for turn in list(history or ())[-_REMEMBERED:]:
        if not isinstance(turn, Mapping) or not isinstance(given := turn.get("arguments") or {}, Mapping):
            raise KernelHostError('Each entry of a history is a dict with "text", "tool" and a dict of "arguments".')
        if (tool := str(turn.get("tool"))) in pipeline.catalogue.tools:
            calls.append(
                PastCall(str(turn.get("text") or ""), tool, pipeline.entry_of(tool), given, turn.get("result"))
            )
        else:
            calls = []
    return calls


def last_turn(calls: Sequence[PastCall]) -> list[PastCall]:
    """The calls that the latest request made, the last first."""
    text = calls[-1].text
    return list(takewhile(lambda call: call.text == text, reversed(calls))) if text else [calls[-1]]


def open_question(last: PastCall) -> Decision | None:
    """The question that a call leaves open, if it lacks a required argument."""
    absent = missing(last.entry.slots, last.values)
    return Decision(Action.ASK, "", last.tool, nested(last.entry.slots, last.values), absent) if absent else None
