"""Runs the router's calls, in order. The first that fails or is refused stops the rest."""

from collections.abc import Sequence
from textwrap import shorten

from kernel_host.conversation.approvals import Approvals
from kernel_host.conversation.memory import Memory, Postponed, Step
from kernel_host.escalation.addresses import untyped_address
from kernel_host.routing.decision import Decision
from kernel_host.tools.records import Call, Scope, Status, Tool
from kernel_host.tools.toolbox import Toolbox
from kernel_host.turn import Observer, ToolFinished, Turn, TurnPath

INEXACT = "is destructive, and this wording is not one of its examples."
_MAX_VALUES_CHARS = 60


def needs_the_model(decision: Decision, tool: Tool, memory: Memory, approvals: Approvals) -> bool:
    """Whether a destructive call would run on the router's word alone, with nobody to look at it."""
    is_unseen = approvals.yes or (_is_trusted(tool, memory) and not approvals.can_ask)
    return tool.destructive and not decision.exact and is_unseen


def doubt_about(decision: Decision, tool: Tool, text: str, memory: Memory) -> str | None:
    """Why the user has to see a call that would otherwise run unasked."""
    if tool.destructive and not decision.exact and _is_trusted(tool, memory):
        return f"This tool {INEXACT}"
    # A follow-up can take a value from a result, or from a call that a stranger's text led the model to make.
    if decision.leans_on_history and (
        address := untyped_address(decision.arguments, [text, *memory.history.requests()])
    ):
        return f"This call goes to an address that you did not type: {address[:200]}"
    return None


async def run_steps(
    steps: Sequence[Step], memory: Memory, toolbox: Toolbox, scope: Scope, approvals: Approvals, emit: Observer
) -> Turn:
    """Run the calls as part of the history's last turn."""
    past, turn = memory.history.turns[-1], Turn(TurnPath.LOCAL, True, "")
    for at, step in enumerate(steps):
        past.remark = f"The user cancelled {step.tool}. It may or may not have taken effect."
        call = await toolbox.call(step.tool, step.arguments, scope, confirm=step.doubt)
        if approvals.postponed:
            past.remark = f"The user did not confirm {step.tool}, so the host did not run it."
            memory.postponed, turn.ok = Postponed(approvals.postponed, list(steps[at:])), False
            break
        past.remark = ""
        tool = toolbox.routable.get(step.tool)
        memory.history.add_local_call(past, call, private=tool is None or tool.private)
        turn.calls.append(call)
        emit(ToolFinished(call))
        if call.status is not Status.OK:
            turn.ok = False
            if rest := steps[at + 1 :]:
                past.remark = f"The host then did not run {_names(rest)}."
            if rest or len(past.calls) > 1:
                turn.stopped = _what_ran(past.calls, rest)
            break
    turn.reply = "\n\n".join(filter(None, [*(call.result for call in turn.calls), turn.stopped]))
    return turn


def _is_trusted(tool: Tool, memory: Memory) -> bool:
    return tool.read_only or tool.auto_approved or tool.name in memory.always


def _what_ran(calls: Sequence[Call], rest: Sequence[Step]) -> str:
    *done, last = calls
    outcome = "was declined" if last.status is Status.DECLINED else "failed"
    tools = [call.tool for call in calls] + [step.tool for step in rest]

    def named(some: Sequence[Call]) -> str:
        """Calls of one tool are told apart by their values, which a `Call` has without secrets."""
        return ", ".join(one.tool + (_values(one) if tools.count(one.tool) > 1 else "") for one in some)

    sentences = [f"Stopped at call {len(calls)} of {len(tools)}: {named([last])} {outcome}."]
    sentences.append(f"Already run: {named(done)}." if done else "Nothing ran before it.")
    return " ".join([*sentences, f"Not run: {_names(rest)}."] if rest else sentences)


def _values(call: Call) -> str:
    return f"({shorten(', '.join(map(str, call.arguments.values())), _MAX_VALUES_CHARS, placeholder='…')})"


def _names(calls: Sequence[Call | Step]) -> str:
    return ", ".join(call.tool for call in calls)
