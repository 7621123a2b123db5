"""Turns values typed as text into the types that a tool's schema asks for. Text for a string is never altered."""

import json
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from kernel_host.cli.text import exact
from kernel_host.config.model import suggestion
from kernel_host.errors import ConfigError
from kernel_host.schema import branches, inlined, properties_of
from kernel_host.tools.records import Tool

Schema = Mapping[str, Any]

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", list: "array", dict: "object", type(None): "null"}


def split_pair(pair: str, separator: str = "=") -> tuple[str, str]:
    name, found, value = pair.partition(separator)
    if not found or not name.strip():
        raise ConfigError(f"Expected NAME{separator}VALUE, not {exact(pair)}. Put a value with spaces in quotes.")
    return name.strip(), value


def parameters(tool: Tool) -> dict[str, Schema]:
    """Each argument's own schema, the required ones first."""
    properties = properties_of(inlined(tool.schema))
    names = dict.fromkeys([*required(tool), *properties])
    return {name: schema if isinstance(schema := properties.get(name), dict) else {} for name in names}


def required(tool: Tool) -> list[str]:
    names = tool.schema.get("required")
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


def parse_arguments(tool: Tool, pairs: Iterable[str]) -> dict[str, Any]:
    """Raises `ConfigError` for a name that the tool lacks, or that is given twice and takes no list."""
    known = parameters(tool)
    declares_none = not known and not tool.hidden
    is_open = tool.schema.get("additionalProperties", declares_none) is not False or "patternProperties" in tool.schema
    arguments: dict[str, Any] = {}
    for name, text in map(split_pair, pairs):
        if name in tool.hidden:
            raise ConfigError(f'{exact(name)} can be set only by "defaults" for {tool.source} in tools.json.')
        if name not in known and not is_open:
            hint = suggestion(name, known) or f" It takes {', '.join(known) or 'none'}."
            raise ConfigError(f"{tool.name} has no argument {exact(name)}.{hint}")
        schema = known.get(name, {})
        value = parse_value(schema, text)
        if name in arguments:
            if "array" not in _types(schema):
                raise ConfigError(f"{name} is given twice, and takes one value.")
            value = [*_as_list(arguments[name]), *_as_list(value)]
        arguments[name] = value
    return arguments


def parse_value(schema: Schema, text: str) -> Any:
    """Text that fits no type of the schema stays text, so that checking the call reports it as it was typed."""
    types = _types(schema)
    for member in _members(schema):
        if text == (member if isinstance(member, str) else json.dumps(member)):
            return member
    with suppress(ValueError, RecursionError):
        value = json.loads(text, parse_float=_finite, parse_constant=_finite)
        kind = _JSON_TYPES.get(type(value))
        fits = kind in types or (kind == "integer" and "number" in types) or (kind is not None and not types)
        # Where text is allowed too, "1.10" and "null" are more likely a version and a word.
        could_be_text = (not types or "string" in types) and kind not in ("array", "object")
        if fits and not (could_be_text and (value is None or json.dumps(value) != text)):
            return value
    if not types or "string" in types:
        return text
    if "boolean" in types and text.casefold() in _BOOLEANS:
        return _BOOLEANS[text.casefold()]
    with suppress(ValueError):
        if types & {"integer", "number"}:
            return int(text)
    with suppress(ValueError):
        if "number" in types:
            return _finite(text)
    return [parse_value(_items(schema), text)] if "array" in types else text


def describe_type(schema: Schema) -> str:
    if members := _members(schema):
        return " | ".join(member if isinstance(member, str) else exact(member) for member in members)
    names = [f"list of {describe_type(_items(schema))}" if name == "array" else name for name in sorted(_types(schema))]
    return " or ".join(name for name in names if name != "null") or "any"


def _types(schema: Schema) -> set[str]:
    return {name for branch in branches(schema) for name in _as_list(branch.get("type")) if isinstance(name, str)}


def _members(schema: Schema) -> list[Any]:
    return [member for branch in branches(schema) for member in _as_list(branch.get("enum", branch.get("const")))]


def _items(schema: Schema) -> Schema:
    return next((branch["items"] for branch in branches(schema) if isinstance(branch.get("items"), dict)), {})


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a JSON number")
    return number
