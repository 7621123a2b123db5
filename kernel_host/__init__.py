"""Answer tool requests locally when that is safe, and through a chat model when it is not.

Names load on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kernel_host.conversation import Conversation
    from kernel_host.errors import ConfigError, KernelHostError, ToolError
    from kernel_host.host import Host
    from kernel_host.plugin import CallContext, call_context, hints
    from kernel_host.routing.decision import Action, Decision
    from kernel_host.routing.router import Router
    from kernel_host.tools.records import Approval, ApprovalRequest, Call
    from kernel_host.turn import Turn

__all__ = [
    "Action",
    "Approval",
    "ApprovalRequest",
    "Call",
    "CallContext",
    "ConfigError",
    "Conversation",
    "Decision",
    "Host",
    "KernelHostError",
    "Router",
    "ToolError",
    "Turn",
    "call_context",
    "hints",
]

_MODULES = {
    "conversation": ("Conversation",),
    "errors": ("ConfigError", "KernelHostError", "ToolError"),
    "host": ("Host",),
    "plugin": ("CallContext", "call_context", "hints"),
    "routing.decision": ("Action", "Decision"),
    "routing.router": ("Router",),
    "tools.records": ("Approval", "ApprovalRequest", "Call"),
    "turn": ("Turn",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
