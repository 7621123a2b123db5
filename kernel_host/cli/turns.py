"""Shows a conversation's turns as they happen: for people, or as one line of JSON each."""

from collections.abc import Awaitable
from typing import TYPE_CHECKING

from kernel_host.cli.output import Output, Style
from kernel_host.cli.session import Session
from kernel_host.cli.text import duration, one_line, signature
from kernel_host.escalation.model import HOW_TO_CONFIGURE
from kernel_host.routing.decision import Action
from kernel_host.tools.records import Approval, ApprovalRequest, Call, Status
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

if TYPE_CHECKING:
    from kernel_host.host import Host

SUMMARY_CHARS = 200
_NOTICE_STYLES = {NoticeKind.ESCALATED: Style.QUIET, NoticeKind.LEARNED: Style.GOOD, NoticeKind.WARNING: Style.WARNING}


class TurnView:
    """In a `transcript`, the lines about a turn go with its reply; otherwise stdout gets the reply alone."""

    def __init__(self, session: Session, host: "Host", *, transcript: bool) -> None:
        screen = self._screen = session.screen
        self._transcript = transcript
        self._can_approve = session.yes or screen.interactive
        approve = self._confirm if screen.interactive and not session.yes else None
        self.conversation = host.conversation(approve, yes=session.yes, on_event=self._on_event)
        self._streamed: list[str] = []
        self._escalated = False
        self._lessons: list[str] = []

    async def show(self, step: Awaitable[Turn]) -> Turn:
        """Run one turn of `self.conversation`."""
        self._streamed, self._escalated, self._lessons = [], False, []
        self._screen.side.status("Working")
        try:
            turn = await step
        finally:
            self._screen.settle()
        if self._screen.as_json:
            self._screen.emit(turn.to_json())
        else:
            self._show_outcome(turn)
        for lesson in self._lessons:
            self._note(lesson, Style.GOOD)
        if not self._can_approve and any(call.status == Status.DECLINED for call in turn.calls):
            self._note("There is no terminal to confirm it in. To run such calls unasked, pass --yes.", Style.QUIET)
        return turn

    async def _confirm(self, request: ApprovalRequest) -> Approval:
        from kernel_host.cli.confirm import confirm  # it needs rich, which only a terminal pays for

        return await confirm(self._screen, request)

    @property
    def _notes(self) -> Output:
        return self._screen.out if self._transcript else self._screen.side

    def _note(self, text: str, style: Style) -> None:
        self._screen.settle()
        self._notes.line(one_line(text), style)

    def _on_event(self, event: Event) -> None:
        match event:
            case TextDelta(text) if not self._screen.as_json:
                self._streamed.append(text)
                self._screen.out.stream(text)
            case ToolStarted(tool):
                self._screen.side.status(f"Running {tool}")
            case ToolProgress(tool, text):
                self._note(text, Style.QUIET)
                self._screen.side.status(f"Running {tool}")
            case ToolFinished(call) if self._escalated and not self._screen.as_json:
                self._show_model_call(call)
                self._screen.side.status("Waiting for the chat model")
            case Notice(NoticeKind.LEARNED, text):
                self._lessons.append(text)
            case Notice(kind, text):
                self._escalated |= kind == NoticeKind.ESCALATED
                if kind == NoticeKind.WARNING or not self._screen.as_json:
                    self._note(text, _NOTICE_STYLES[kind])
                self._screen.side.status("Waiting for the chat model" if self._escalated else "Working")

    def _show_model_call(self, call: Call) -> None:
        """The user did not word this call, so its arguments are shown."""
        shown = one_line(signature(call.tool, call.arguments), SUMMARY_CHARS)
        if call.status == Status.OK:
            self._note(f"Executed: {shown} (chat model + {duration(call.ms)} tool)", Style.QUIET)
        elif call.status == Status.DECLINED:
            self._note(f"Declined: {shown}", Style.WARNING)
        else:
            self._note(f"Failed: {shown}: {one_line(call.result, SUMMARY_CHARS)}", Style.ERROR)

    def _show_outcome(self, turn: Turn) -> None:
        out = self._screen.out
        if turn.path == TurnPath.MODEL:
            if turn.reply.strip() != "".join(self._streamed).strip():
                out.line(turn.reply, Style.PLAIN if turn.ok else Style.ERROR)
        elif turn.path == TurnPath.NONE and turn.decision and self._transcript and self._screen.interactive:
            # The reply also names the nearest tools, which the chat is about to offer by number.
            out.line(one_line(turn.decision.reason), Style.WARNING)
            out.line(f"No chat model is configured. {HOW_TO_CONFIGURE}", Style.QUIET)
        elif not turn.calls:
            is_question = turn.decision is not None and turn.decision.action == Action.ASK
            out.line(turn.reply, Style.PLAIN if turn.ok or is_question else Style.WARNING)
        elif (call := turn.calls[-1]).status == Status.DECLINED:
            out.line(turn.reply, Style.WARNING)
        else:
            times = f"({duration(max(turn.ms - call.ms, 0))} local + {duration(call.ms)} tool)"
            if turn.ok:
                out.result(turn.reply)
            else:
                out.line(turn.reply, Style.ERROR)
            self._note(f"{'Executed' if turn.ok else 'Failed'}: {call.tool} {times}", Style.QUIET)
