"""Shows a conversation's turns as they happen: for people, or as one line of JSON each."""

from collections.abc import Awaitable, Sequence
from typing import TYPE_CHECKING

from kernel_host.cli.explain import explain
from kernel_host.cli.output import Output, Style
from kernel_host.cli.session import Session
from kernel_host.cli.text import duration, exact, exact_name, one_line
from kernel_host.escalation.model import HOW_TO_CONFIGURE
from kernel_host.routing.decision import Action, Cause, Decision
from kernel_host.tools.records import Approval, ApprovalRequest, Call, Status
from kernel_host.turn import (
    Event,
    Notice,
    NoticeKind,
    PinOffered,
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
VALUE_CHARS = 160
CALL_CHARS = 600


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
        self._afterwards: list[tuple[str, Style]] = []
        self._unshown: Call | None = None
        """The latest local call. If it is the turn's last, it is shown together with the turn's time."""

    async def show(self, step: Awaitable[Turn]) -> Turn:
        """Run one turn of `self.conversation`."""
        self._streamed, self._escalated, self._afterwards = [], False, []
        self._screen.side.status("Working")
        try:
            turn = await step
        except BaseException:
            self._show_local_call()
            raise
        finally:
            self._screen.settle()
        if self._screen.as_json:
            self._screen.emit(turn.to_json())
        else:
            self._show_outcome(turn)
        for text, style in self._afterwards:
            self._note(text, style)
        if not self._can_approve and any(call.status == Status.DECLINED for call in turn.calls):
            self._note("There is no terminal to confirm it in. To run such calls unasked, pass --yes.", Style.QUIET)
        return turn

    async def _confirm(self, request: ApprovalRequest) -> Approval:
        from kernel_host.cli.confirm import confirm  # it needs rich, which only a terminal pays for

        self._show_local_call()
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
                self._show_local_call()
                self._screen.side.status(f"Running {tool}")
            case ToolProgress(tool, text):
                self._note(text, Style.QUIET)
                self._screen.side.status(f"Running {tool}")
            case ToolFinished(call) if self._escalated and not self._screen.as_json:
                self._show_model_call(call)
                self._screen.side.status("Waiting for the chat model")
            case ToolFinished(call) if not self._screen.as_json:
                self._show_local_call()
                self._unshown = call
            case PinOffered(pin):
                offer = (
                    f"To keep it as {exact_name(pin.argument)} for all tools of {exact_name(pin.source)}, type /pin."
                )
                self._afterwards.append((f"That answer was needed again. {offer}", Style.QUIET))
            case Notice(NoticeKind.LEARNED, text):
                self._afterwards.append((text, Style.GOOD))
            case Notice(NoticeKind.ESCALATED, _, cause):
                self._escalated = True
                if not self._screen.as_json:  # The router's own reason is for /why.
                    fits_none = cause is Cause.NO_TOOL
                    self._note(
                        "No tool fits; asking the chat model." if fits_none else "Asking the chat model.", Style.QUIET
                    )
                self._screen.side.status("Waiting for the chat model")
            case Notice(_, text):
                self._note(text, Style.WARNING)
                self._screen.side.status("Waiting for the chat model" if self._escalated else "Working")

    def _show_local_call(self, local_ms: float | None = None) -> None:
        """The line names the arguments, so that the user sees if a part of the request was lost."""
        call, self._unshown, out = self._unshown, None, self._screen.out
        if call is None:
            return
        if call.status == Status.DECLINED:
            out.line(call.result, Style.WARNING)
            return
        if succeeded := call.status == Status.OK:
            out.result(call.result)
        else:
            out.line(call.result, Style.ERROR)
        times = ("" if local_ms is None else f"{duration(local_ms)} local + ") + f"{duration(call.ms)} tool"
        arguments = f" with {_arguments(call)}" if call.arguments else ""
        self._note(f"{'Executed' if succeeded else 'Failed'}: {call.tool} ({times}){arguments}", Style.QUIET)

    def _show_model_call(self, call: Call) -> None:
        shown = f"{exact_name(call.tool)}({_arguments(call)})"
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
        else:
            self._show_local_call(max(turn.ms - sum(call.ms for call in turn.calls), 0))
            if turn.stopped:
                out.line(one_line(turn.stopped), Style.WARNING)


def explain_all(out: Output, decisions: Sequence[Decision]) -> None:
    for number, decision in enumerate(decisions, 1):
        if number > 1:
            out.line()
        if len(decisions) > 1:
            out.line(f"Call {number} of {len(decisions)}", Style.QUIET)
        explain(out, decision)


def _arguments(call: Call) -> str:
    """Each long value is cut by itself, so that it cannot hide the arguments after it."""
    values = (f"{exact_name(name)}={one_line(exact(value), VALUE_CHARS)}" for name, value in call.arguments.items())
    return one_line(", ".join(values), CALL_CHARS)
