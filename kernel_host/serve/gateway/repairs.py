"""Adds to our own calls in a history what some providers demand of every call, and refuse to go on without."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from kernel_host.serve.web import Json
from kernel_host.serve.wire.asked import is_own_call_id, objects_of


@dataclass(frozen=True)
class Repair:
    provider: re.Pattern[str]
    """Found in the name of the model or in the provider's address. Others may refuse fields that they do not know."""
    complaint: re.Pattern[bytes]
    """Found in the error of such a provider, which tells it apart where the names do not."""
    apply: Callable[[Json], None]


def _sign(message: Json) -> None:
    """Google documents this value for calls that Gemini did not make."""
    for call in _own_calls(message):
        if not call.get("extra_content"):
            call["extra_content"] = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def _add_reasoning(message: Json) -> None:
    message["reasoning_content"] = message.get("reasoning_content") or " "


REPAIRS = (
    Repair(re.compile(r"gemini|googleapis\.com", re.IGNORECASE), re.compile(rb"(?i)thought[_ ]?signature"), _sign),
    Repair(re.compile(r"deepseek", re.IGNORECASE), re.compile(rb"reasoning_content"), _add_reasoning),
)


def own_messages(body: Json) -> list[Json]:
    """The messages of a Chat Completions request that hold a call of ours."""
    return [message for message in objects_of(body.get("messages")) if _own_calls(message)]


def _own_calls(message: Json) -> list[Json]:
    return [call for call in objects_of(message.get("tool_calls")) if is_own_call_id(call.get("id"))]
