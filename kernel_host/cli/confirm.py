"""Asks whether a call may run. Every character of the call is shown, and none can disguise or displace another."""

import shutil
from collections.abc import Mapping
from typing import Any

from rich.cells import cell_len

from kernel_host.cli.output import Style
from kernel_host.cli.screen import Screen
from kernel_host.cli.text import count, exact, exact_name, one_line
from kernel_host.tools.records import Approval, ApprovalRequest

_MENU = "[y] yes   [n] no   [a] always in this chat"
_REMEMBER = "   [r] this tool only reads: remember"
_ANSWERS = {
    **dict.fromkeys(["y", "yes"], Approval.YES),
    **dict.fromkeys(["n", "no"], Approval.NO),
    **dict.fromkeys(["a", "always"], Approval.ALWAYS),
}
_REMEMBERING = dict.fromkeys(["r", "remember"], Approval.READ_ONLY)
REASON_CHARS = 300


async def confirm(screen: Screen, request: ApprovalRequest) -> Approval:
    side, tool = screen.side, exact_name(request.tool)
    columns, rows = shutil.get_terminal_size()
    lines = argument_lines(request.arguments)
    menu, keys, answers = _MENU, "y/N/a", _ANSWERS
    if request.may_only_read:
        menu, keys, answers = _MENU + _REMEMBER, "y/N/a/r", _ANSWERS | _REMEMBERING
    heading, reason, question = f"Confirm: {tool}", one_line(request.reason, REASON_CHARS), f"Run {tool}? [{keys}]"
    height = sum(cell_len(line) // columns + 1 for line in [heading, *lines, reason, menu, question])
    overflows = height > rows
    if overflows:
        # Padding one value must not push the others out of sight, so the short ones go last.
        lines = argument_lines(dict(sorted(request.arguments.items(), key=lambda item: -len(exact(item[1])))))

    side.line(heading, Style.STRONG)
    for line in lines or ["  (no arguments)"]:
        side.line(line)
    if overflows:
        size = f"{count(len(request.arguments), 'argument')} in {count(height, 'line')}"
        side.line(f"This call has {size}: scroll up to read all of it.", Style.WARNING)
    side.line(reason, Style.WARNING if request.may_only_read else Style.ERROR)
    side.line(menu, Style.QUIET)
    return await screen.keyboard.choose(question, answers, Approval.NO)


def argument_lines(arguments: Mapping[str, Any]) -> list[str]:
    """Text of several lines continues behind a bar, so that it cannot pass for another argument or for a question."""
    lines = []
    for name, value in arguments.items():
        parts = value.splitlines(keepends=True) if isinstance(value, str) else []
        if len(parts) > 1:
            lines.append(f"  {exact_name(name)}:")
            lines += [f"    │ {exact(part)[1:-1]}" for part in parts]
        else:
            lines.append(f"  {exact_name(name)}: {exact(value)}")
    return lines
