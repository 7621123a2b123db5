"""What happens in a turn, as the events that the page draws."""

from collections.abc import Iterator

from kernel_host.routing.decision import Decision
from kernel_host.serve.page import nodes
from kernel_host.serve.page.forms import shown_call
from kernel_host.serve.web import Json
from kernel_host.serve.workspace.conversations import failure_of
from kernel_host.tools.records import Call, Status
from kernel_host.turn import (
    Event,
    Notice,
    NoticeKind,
    TextDelta,
    ToolFinished,
    ToolProgress,
    ToolStarted,
    Turn,
    TurnPath,
)
from kernel_host.visible import exact, inert

NEIGHBOURS_SHOWN = 5

Happening = Event | Turn | Json
"""An event of the conversation, the turn at its end, or an event that is ready for the page."""

_WAITING = {"type": "status", "text": "Waiting for the chat model"}


class Showing:
    def __init__(self) -> None:
        self._is_escalated = False
        self._streamed = ""
        self._passage = ""
        """The model's text since the last thing that was not text."""
        self._blocks: list[nodes.Node] | None = None
        """What the page has of that passage."""

    @property
    def is_writing(self) -> bool:
        return bool(self._passage)

    def events(self, batch: list[Happening]) -> list[Json]:
        events: list[Json] = []
        for happening in batch:
            if isinstance(happening, TextDelta):
                self._streamed += happening.text
                self._passage += happening.text
            else:
                events += [*self._text(), *self._other(happening)]
                self._passage, self._blocks = "", None
        return [*events, *self._text()]

    def _text(self) -> Iterator[Json]:
        """Only the blocks that changed are sent. `kept` counts those before them, and is null for a new passage."""
        if not self._passage.strip():
            return
        before, self._blocks = self._blocks, nodes.markdown(self._passage)
        pairs = list(zip(before or (), self._blocks, strict=False))
        kept = next((at for at, (old, new) in enumerate(pairs) if old != new), len(pairs))
        if before is None:
            yield {"type": "status", "text": "Writing"}
        yield {"type": "text", "kept": None if before is None else kept, "blocks": self._blocks[kept:]}

    def _other(self, happening: Happening) -> Iterator[Json]:
        match happening:
            case dict():
                yield happening
            case Notice(NoticeKind.ESCALATED):
                self._is_escalated = True
                yield _WAITING
            case Notice(kind, text):
                yield _note(kind, text)
            case ToolStarted(tool):
                yield {"type": "status", "text": f"Running {inert(tool)}"}
            case ToolProgress(tool, text):
                yield {"type": "status", "text": inert(f"Running {tool}: {text}")}
            case ToolFinished(call):
                yield from self._call(call)
            case Turn():
                yield from self._end(happening)

    def _call(self, call: Call) -> Iterator[Json]:
        step = {"type": "call", **shown_call(call.tool, call.arguments), "status": call.status, "ms": call.ms}
        if self._is_escalated:
            yield from (step | {"content": nodes.result(call.result)}, _WAITING)
        else:
            yield step
            if call.status is not Status.DECLINED:
                yield {"type": "result", "ok": call.status is Status.OK, "content": nodes.result(call.result)}

    def _end(self, turn: Turn) -> Iterator[Json]:
        if turn.path is not TurnPath.MODEL and not turn.calls and turn.reply:
            yield {"type": "result", "ok": True, "content": ["p", {}, inert(turn.reply)]}
        if turn.stopped:
            yield _note(NoticeKind.WARNING, turn.stopped)
        failure, pending = failure_of(turn, self._streamed), turn.pending
        yield {
            "type": "end",
            "path": turn.path,
            "ok": turn.ok,
            "ms": turn.ms,
            "request": turn.request,
            "error": failure and inert(failure),
            "why": _why(turn.decision),
            "can_correct": turn.path in (TurnPath.LOCAL, TurnPath.MODEL) and not failure,
            "approval": pending
            and shown_call(pending.tool, pending.arguments)
            | {"reason": inert(pending.reason), "destructive": pending.destructive},
        }


def _note(kind: NoticeKind, text: str) -> Json:
    return {"type": "note", "kind": kind, "text": inert(text)}


def _why(decision: Decision | None) -> Json:
    if decision is None:
        return {"reason": "This was your answer to the request for approval.", "arguments": [], "neighbours": []}
    return {
        "reason": inert(decision.reason),
        "stopped_by": decision.stopped_by and inert(decision.stopped_by),
        "certainty": decision.certainty,
        "arguments": [
            [inert(name), exact(value), inert(decision.filled_from.get(name, ""))]
            for name, value in decision.arguments.items()
        ],
        "neighbours": [
            [inert(near.text), inert(near.tool), near.similarity] for near in decision.neighbours[:NEIGHBOURS_SHOWN]
        ],
    }
