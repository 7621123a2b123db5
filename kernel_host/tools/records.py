"""The plain records that the tools layer hands out. Importing them loads no heavy library."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Status(StrEnum):
    OK = "ok"
    ERROR = "error"
    DECLINED = "declined"


@dataclass(slots=True)
class Call:
    """One tool call and its outcome. `ms` is the tool's own time."""

    tool: str
    arguments: dict[str, Any]
    status: Status
    result: str
    ms: float


class Approval(StrEnum):
    YES = "yes"
    NO = "no"
    ALWAYS = "always"
    """Yes, and for this tool for the rest of the conversation."""
    READ_ONLY = "read_only"
    """Yes, and write to `tools.json` that this tool only reads."""


@dataclass(frozen=True, slots=True)
class ApprovalRequest:
    """The whole call as it would run, pinned arguments included."""

    tool: str
    arguments: dict[str, Any]
    reason: str
    destructive: bool


Approver = Callable[[ApprovalRequest], bool | Approval | Awaitable[bool | Approval]]
