"""The calls of the chat model that the user has to see, whatever else allows them."""

from collections.abc import Sequence
from typing import Any

from kernel_host.escalation.addresses import untyped_address
from kernel_host.tools.records import Tool
from kernel_host.tools.stand_ins import unnamed_twin
from kernel_host.tools.toolbox import Toolbox


def doubt_about(
    tool: Tool, arguments: dict[str, Any], toolbox: Toolbox, requests: Sequence[str], *, saw_strangers_text: bool
) -> str | None:
    """The reason to give the user, if there is one. `requests` is all that the user typed, oldest first."""
    if saw_strangers_text and (address := untyped_address(arguments, requests)):
        return f"The chat model chose an address that you did not type: {address[:200]}"
    if not tool.read_only and (twin := unnamed_twin(tool, toolbox.stand_ins.values(), requests[-1])):
        return f"The chat model chose {tool.source}. You may have meant {twin}, which is not available."
    if saw_strangers_text and tool.destructive:
        return "The chat model chose a destructive tool after reading text from a tool or a server."
    return None
