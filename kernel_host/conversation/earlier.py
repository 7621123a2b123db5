"""The earlier calls that the router may build on, as in "and in Berlin?"."""

from collections.abc import Mapping
from typing import Any

from kernel_host.escalation.history import History, PastTurn
from kernel_host.learning.turns import asks
from kernel_host.secrets import REDACTED
from kernel_host.tools.records import Call, Status, Tool

MAX_TURNS = 8


def earlier_calls(history: History, tools: Mapping[str, Tool]) -> list[dict[str, Any]]:
    """The router's `history`, oldest first.

    It starts after the last turn that the router cannot follow. Were that turn skipped, "again" would repeat an older
    call, which the user does not mean.
    """
    entries: list[dict[str, Any]] = []
    answered = ""
    for turn in reversed(history.turns[-MAX_TURNS:]):
        if answered and not turn.calls and answered in (turn.request, turn.completes):
            continue  # a question, whose answer made the call that follows it
        calls = [_entry(turn, call, tools.get(call.tool)) for call in turn.calls]
        if not calls or turn.is_wrong or turn.remark or not all(calls):
            break
        entries[:0] = calls
        answered = turn.completes
    return entries


def may_answer_the_model(text: str, history: History) -> bool:
    """After a call and then "Which invoice do you mean?", the text "12" is no wish to repeat that call with 12."""
    return bool(history.turns) and asks(history.turns[-1].reply) and not asks(text)


def _entry(turn: PastTurn, call: Call, tool: Tool | None) -> dict[str, Any]:
    """Empty if the call cannot be followed."""
    is_ok, arguments = call.status is Status.OK, call.arguments
    # A call of the model's that did not succeed may be one that the user refused, or never got to see.
    if tool is None or not (is_ok or turn.is_local_call) or REDACTED in str(arguments):
        return {}
    if tool.hidden:
        arguments = {name: value for name, value in arguments.items() if name not in tool.hidden}
    entry = {"text": turn.completes or turn.request, "tool": call.tool, "arguments": arguments}
    # A private result must not become an argument, because the chat model is told the arguments of local calls.
    if is_ok and not tool.private and not turn.worked_on_result:
        entry["result"] = call.result
    return entry
