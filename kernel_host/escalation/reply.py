"""Puts one reply together from streamed chunks, whichever way the provider cuts, numbers or encodes its tool calls."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kernel_host.escalation.thinking import without_thinking
from kernel_host.schema import too_deep

Message = dict[str, Any]

_NOT_JSON = {"": None, "None": None, "True": True, "False": False}
_CALL_FIELDS = {"id", "index", "type", "function"}
# Providers refuse the next round, or the model loses its thread, unless they get these back.
REASONING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details", "extra_content")


@dataclass(slots=True)
class ToolCall:
    id: str = ""
    index: Any = None
    name: str = ""
    arguments: str = ""
    extra: dict[str, Any] = field(default_factory=dict)
    """What the provider attached, such as a thought signature."""

    def parsed(self) -> dict[str, Any] | None:
        """The arguments, or None if they are not a JSON object."""
        value = _decoded(self.arguments.strip())
        if value in (None, "", []):
            return {}
        return value if isinstance(value, dict) and not too_deep(value) else None

    def to_json(self) -> dict[str, Any]:
        name = "".join(c if c.isascii() and (c.isalnum() or c in "-_") else "_" for c in self.name[:64]) or "unnamed"
        function = {"name": name, "arguments": json.dumps(self.parsed() or {}, ensure_ascii=False)}
        return {"id": self.id, "type": "function", "function": function, **self.extra}


@dataclass(slots=True)
class Reply:
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    finish: str | None = None
    tokens: tuple[int, int] | None = None
    """Prompt and completion tokens, if the provider counted them."""
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def answer(self) -> str:
        """The text, without the thinking that some models put before it."""
        return without_thinking(self.text).strip()

    @property
    def reasoning(self) -> Message:
        return {key: self.extra[key] for key in REASONING_FIELDS if key in self.extra}

    @property
    def size(self) -> tuple[int, ...]:
        """Changes whenever the model has produced something."""
        parts = (self.text, self.calls, self.calls[-1].arguments if self.calls else "", *self.extra.values())
        return tuple(len(part) for part in parts)

    def add(self, chunk: Mapping[str, Any]) -> str:
        """Take in one chunk, or a whole unstreamed reply, and return the text that it adds."""
        usage = chunk.get("usage") or {}
        if isinstance(usage.get("prompt_tokens"), int):
            self.tokens = usage["prompt_tokens"], int(usage.get("completion_tokens") or 0)
        choice = (chunk.get("choices") or [{}])[0]
        self.finish = choice.get("finish_reason") or self.finish
        delta = choice.get("delta") or choice.get("message") or {}
        for key in REASONING_FIELDS:
            if isinstance(value := delta.get(key), dict):
                self.extra[key] = self.extra.get(key, {}) | value
            elif isinstance(value, str | list):
                self.extra[key] = self.extra.get(key, value[:0]) + value
        for fragment in delta.get("tool_calls") or ():
            self._add_fragment(fragment)
        text = delta.get("content") or delta.get("refusal") or ""
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part.get("type") == "text")
        self.text += text
        return str(text)

    def drop_echoes(self) -> None:
        """Some providers close a call by sending it again, whole or bare. Running that would repeat a write."""
        calls: list[ToolCall] = []
        for call in self.calls:
            last = calls[-1] if calls else ToolCall()
            is_same = call.id and (call.id, call.index, call.name) == (last.id, last.index, last.name)
            if is_same and call.arguments in ("", last.arguments):
                last.extra |= call.extra
            else:
                calls.append(call)
        self.calls = calls

    def to_message(self) -> Message:
        message: Message = {"role": "assistant", "content": self.text or None}
        if self.calls:
            message["tool_calls"] = [call.to_json() for call in self.calls]
        return message | self.reasoning

    def _add_fragment(self, fragment: Mapping[str, Any]) -> None:
        function = fragment.get("function") or {}
        call_id, index, name = str(fragment.get("id") or ""), fragment.get("index"), str(function.get("name") or "")
        arguments = function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments)
        call = self._continued(call_id, index, name, arguments)
        if call is None:
            self.calls.append(call := ToolCall(index=index))
        call.id = call.id or call_id
        if name != call.name:
            call.name += name
        is_placeholder = call.arguments == "{}" and arguments.startswith("{")
        call.arguments = arguments if is_placeholder else call.arguments + arguments
        call.extra |= {key: value for key, value in fragment.items() if key not in _CALL_FIELDS and value is not None}

    def _continued(self, call_id: str, index: Any, name: str, arguments: str) -> ToolCall | None:
        """The call that a fragment extends, or None if it opens one."""
        earlier = [call for call in reversed(self.calls) if index is None or call.index == index]
        if not name:
            same_id = [call for call in earlier if call_id and call.id == call_id]
            last = [] if call_id else self.calls[-1:]
            return next(iter(same_id or earlier or last), None)
        if not earlier or (call_id and earlier[0].id not in ("", call_id)):
            return None
        # Some providers repeat the name in every fragment, and others give all their calls one id and one index.
        call = earlier[0]
        if not call.name:
            return call
        if not call.arguments:
            return call if name == call.name or not (call_id or arguments) else None
        is_whole = call.parsed() is not None
        return call if name == call.name and not is_whole else None


def fitted(value: Any, schema: Any) -> Any:
    """Decode a string where the schema wants anything but one, and spell a whole number where it wants one."""
    if not isinstance(schema, dict):
        return value
    options = [schema, *(option for key in ("anyOf", "oneOf", "allOf") for option in schema.get(key, ()))]
    options = [option for option in options if isinstance(option, dict)]
    types = [option["type"] for option in options if "type" in option]
    wanted = [name for entry in types for name in (entry if isinstance(entry, list) else [entry])]
    if isinstance(value, str) and wanted and "string" not in wanted:
        value = _NOT_JSON.get(value.strip(), _decoded(value))
    elif type(value) is int and set(wanted) - {"null"} == {"string"}:
        value = str(value)
    for option in options:
        if isinstance(value, dict) and isinstance(properties := option.get("properties"), dict):
            value = {name: fitted(member, properties.get(name)) for name, member in value.items()}
        elif isinstance(value, list) and "items" in option:
            value = [fitted(member, option["items"]) for member in value]
    return value


def json_object(text: str) -> dict[str, Any] | None:
    """The JSON object in a model's answer, which may stand in a code fence or among prose."""
    value = _decoded(text[text.find("{") : text.rfind("}") + 1])
    return value if isinstance(value, dict) and not too_deep(value) else None


def _decoded(value: Any) -> Any:
    """Undo every layer of JSON encoding; text that is not JSON comes back as it is."""
    try:
        while isinstance(value, str):
            value = json.loads(value, strict=False, parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError):
        pass
    return value


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a JSON number")
    return number
