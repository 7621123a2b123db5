"""A caller's tools: what the router is told of them, and when two calls of one are the same."""

from dataclasses import dataclass
from typing import Any

from kernel_host.schema import inlined, problem, properties_of
from kernel_host.serve.gateway.context import fingerprint
from kernel_host.serve.web import Json
from kernel_host.serve.wire.asked import object_of, string_of


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    schema: Json
    version: str
    stand_ins: Json
    """For each argument that is required and yet can be left unsaid, its default or null. Strict schemas have those."""

    def for_router(self) -> Json:
        required = [name for name in _required(self.schema) if name not in self.stand_ins]
        return {"name": self.name, "description": self.description, "inputSchema": self.schema | {"required": required}}

    def completed(self, arguments: Json) -> Json | None:
        """The arguments as a model would have to send them, or None if they do not fit the schema."""
        whole = arguments | {name: value for name, value in self.stand_ins.items() if name not in arguments}
        return None if problem(self.schema, whole) else whole

    def said(self, arguments: Json) -> Json:
        """Without the nulls that only mean that nothing was said."""
        properties = properties_of(self.schema)
        return {
            name: value
            for name, value in arguments.items()
            if value is not None or object_of(properties.get(name)).get("default") is not None
        }

    def is_same_call(self, ours: Json, theirs: Json) -> bool:
        """An argument that is left out equals its default. All else must be equal, case and spaces included."""
        properties = properties_of(self.schema)
        defaults = {name: object_of(properties.get(name)).get("default") for name in ours | theirs}
        return _equal(defaults | ours, defaults | theirs)


def definition_of(tool: Json) -> Json:
    """Chat Completions wraps what Responses leaves flat."""
    return object_of(tool.get(string_of(tool.get("type")) or "function")) or tool


def name_of(tool: Json) -> str:
    return string_of(definition_of(tool).get("name")) or string_of(tool.get("type"))


def read_tools(listed: list[Json]) -> dict[str, Tool]:
    """The functions in a list. A name that occurs twice is left out, as there is no telling which is meant."""
    names = sorted(map(name_of, listed))
    tools = {}
    for entry in listed:
        definition, name = definition_of(entry), name_of(entry)
        if _is_callable(entry) and definition.get("name") == name and names.count(name) == 1:
            description, schema = (
                string_of(definition.get("description")),
                inlined(object_of(definition.get("parameters"))),
            )
            tools[name] = Tool(
                name, description, schema, fingerprint([name, description, schema, names]), _stand_ins(schema)
            )
    return tools


def _is_callable(entry: Json) -> bool:
    """Responses can hold a function back until the model has searched for it, or keep it for the model's programs."""
    callers = entry.get("allowed_callers")
    is_direct = not isinstance(callers, list) or "direct" in callers
    return entry.get("type") == "function" and is_direct and not entry.get("defer_loading")


def _required(schema: Json) -> list[str]:
    required = schema.get("required")
    return [name for name in required if isinstance(name, str)] if isinstance(required, list) else []


def _stand_ins(schema: Json) -> Json:
    properties, stand_ins = properties_of(schema), {}
    for name in _required(schema):
        part = object_of(properties.get(name))
        if "default" in part:
            stand_ins[name] = part["default"]
        elif _names_null(part):
            stand_ins[name] = None
    return stand_ins


def _names_null(part: Json) -> bool:
    kind, options = part.get("type"), part.get("anyOf") or part.get("oneOf")
    return (
        kind == "null"
        or (isinstance(kind, list) and "null" in kind)
        or (isinstance(options, list) and any(_names_null(object_of(option)) for option in options))
    )


def _equal(one: Any, other: Any) -> bool:
    """As JSON: 1 equals 1.0, but not true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return all(_equal(one.get(name), other.get(name)) for name in one | other)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_equal, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)
