"""A request for a model and the model's answer, in the same terms for both APIs."""

import json
import secrets
import string
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from kernel_host.serve.keys import Tenant
from kernel_host.serve.web import Json

CALL_ID_PREFIX = "kh0"
_CALL_ID_CHARS = 9
"""Mistral accepts only ids of exactly nine letters or digits."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: str
    """JSON, if the model wrote it well."""
    id: str = ""

    def parsed(self) -> Json | None:
        try:
            arguments = json.loads(self.arguments or "{}")
        except (ValueError, RecursionError):
            return None
        return arguments if isinstance(arguments, dict) else None


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    is_plain: bool = True
    """It holds no picture, sound, file or other part that `text` leaves out."""


@dataclass(slots=True)
class Outcome:
    """What the provider answered."""

    calls: list[ToolCall] = field(default_factory=list)
    text: str = ""
    """The end of what it said in words."""
    tokens: int = 0
    is_complete: bool = False
    is_cut_short: bool = False
    """A limit or a filter stopped the model, so this may not be what it meant to answer."""


class Asked(ABC):
    """One request. Reading it never raises: whatever has an unexpected shape is the provider's to judge."""

    NEUTRAL: ClassVar[frozenset[str]] = frozenset(
        "model tools tool_choice parallel_tool_calls stream stream_options store user metadata safety_identifier"
        " prompt_cache_key prompt_cache_retention service_tier temperature top_p".split()
    )
    """Fields that are dealt with one by one, or have little bearing on which call a model makes."""

    def __init__(self, tenant: Tenant, body: Json) -> None:
        self.tenant, self.body = tenant, body
        self.model = string_of(body.get("model"))
        self.stream = body.get("stream") is True

    @cached_property
    def instructions(self) -> str:
        return "\n".join(message.text for message in self._all if message.role == "system")

    @cached_property
    def messages(self) -> list[Message]:
        """All but the instructions, oldest first."""
        return [message for message in self._all if message.role != "system"]

    @property
    def latest(self) -> str | None:
        """The last message, if it is a user's and is only text."""
        last = self.messages[-1] if self.messages else None
        return last.text if last and last.role == "user" and last.is_plain else None

    @property
    def has_plain_instructions(self) -> bool:
        """They are only text, and none follows the last message."""
        is_last = bool(self._all) and self._all[-1].role == "system"
        return not is_last and all(message.is_plain for message in self._all if message.role == "system")

    @property
    def tools(self) -> list[Json]:
        return objects_of(self.body.get("tools"))

    def release(self) -> None:
        """Let go of the parsed request, which is several times its size on the wire, while its answer is awaited."""
        self.body = {}
        for name in ("_all", "messages", "instructions"):
            vars(self).pop(name, None)

    @cached_property
    def _all(self) -> list[Message]:
        return list(self._read_messages())

    @abstractmethod
    def _read_messages(self) -> Iterator[Message]: ...

    @property
    @abstractmethod
    def wants_only_a_call(self) -> bool:
        """False if the request asks for something that a local call cannot give."""

    @property
    @abstractmethod
    def token_limit(self) -> object: ...

    @abstractmethod
    def reply(self, content: str | ToolCall) -> Json:
        """A whole answer."""

    @abstractmethod
    def call_events(self, reply: Json) -> Iterator[bytes]:
        """A `reply` that is a call, as a stream."""

    @abstractmethod
    def text_events(self, pieces: AsyncIterator[str], reply: Json) -> AsyncIterator[bytes]:
        """Stream the pieces as the text of a `reply` that was made empty."""

    @abstractmethod
    def error_event(self, error: Json) -> bytes: ...

    @abstractmethod
    def reader(self) -> "Reader": ...


class Reader(ABC):
    """Follows a provider's answer. Its methods may raise if that has an unexpected shape."""

    KEPT_CHARS = 2_000

    def __init__(self) -> None:
        self.outcome = Outcome()

    @abstractmethod
    def read_event(self, event: Json) -> None: ...

    @abstractmethod
    def read_whole(self, reply: Json) -> None: ...

    def _read_usage(self, data: Json) -> None:
        """A count that cannot be true is ignored, or it might overflow the store's column and stop all writes."""
        tokens = object_of(data.get("usage")).get("total_tokens")
        if isinstance(tokens, int | float) and 0 < tokens < 2**31:
            self.outcome.tokens = int(tokens)


def new_call_id() -> str:
    letters = string.ascii_letters + string.digits
    return CALL_ID_PREFIX + "".join(secrets.choice(letters) for _ in range(_CALL_ID_CHARS - len(CALL_ID_PREFIX)))


def is_own_call_id(call_id: object) -> bool:
    return isinstance(call_id, str) and len(call_id) == _CALL_ID_CHARS and call_id.startswith(CALL_ID_PREFIX)


def message_of(role: object, content: object, calls: tuple[ToolCall, ...] = ()) -> Message:
    """`content` is a string, or a list of parts."""
    role = "system" if role == "developer" else string_of(role)
    if not isinstance(content, list):
        return Message(role, string_of(content), calls, is_plain=isinstance(content, str | None))
    parts = [part for part in objects_of(content) if part.get("type") in ("text", "input_text", "output_text")]
    text = "\n".join(string_of(part.get("text")) for part in parts)
    return Message(role, text, calls, is_plain=len(parts) == len(content))


def call_of(function: object, call_id: object) -> ToolCall:
    fields = object_of(function)
    arguments = fields.get("arguments")  # some providers send an object
    written = json.dumps(arguments) if isinstance(arguments, dict) else string_of(arguments)
    return ToolCall(string_of(fields.get("name")), written, string_of(call_id))


def string_of(value: object) -> str:
    return value if isinstance(value, str) else ""


def object_of(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def objects_of(value: object) -> list[Json]:
    return [member for member in value if isinstance(member, dict)] if isinstance(value, list) else []
