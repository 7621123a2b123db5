"""The earlier calls of a conversation, in a checked shape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kernel_host.errors import KernelHostError
from kernel_host.routing.catalogue.alignment import flattened
from kernel_host.routing.catalogue.entry import Entry
from kernel_host.routing.decision import Action, Decision
from kernel_host.routing.pipeline import Pipeline
from kernel_host.routing.read.draft import missing, nested

_REMEMBERED = 8


@dataclass(frozen=True, slots=True)
class Earlier:
    text: str
    tool: str
    entry: Entry
    values: dict[str, Any]
    """By their slots' names."""
    result: Any = None


def earlier_calls(history: Sequence[Mapping[str, Any]], pipeline: Pipeline) -> list[Earlier]:
    """The calls since the last turn that made none, or that used a tool which is gone. Raises `KernelHostError`."""
    calls: list[Earlier] = []
    for turn in list(history or ())[-_REMEMBERED:]:
        if not isinstance(turn, Mapping) or not isinstance(turn.get("arguments") or {}, Mapping):
            raise KernelHostError('Each entry of a history is a dict with "text", "tool" and a dict of "arguments".')
        if (tool := str(turn.get("tool"))) not in pipeline.catalogue.tools:
            calls = []
            continue
        entry = pipeline.entry_of(tool)
        values = flattened(turn.get("arguments") or {}, entry.slots)
        calls.append(Earlier(str(turn.get("text") or ""), tool, entry, values, turn.get("result")))
    return calls


def open_question(earlier: Sequence[Earlier]) -> Decision | None:
    """The question that the last call leaves open, if it lacks a required argument."""
    for last in earlier[-1:]:
        if absent := missing(last.entry.slots, last.values):
            return Decision(Action.ASK, "", last.tool, nested(last.entry.slots, last.values), absent)
    return None
