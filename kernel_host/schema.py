"""Checks arguments against a JSON Schema that a stranger wrote.

A check never raises, never fetches a reference, and takes bounded time whatever the schema's patterns and references.
A part of a schema that is invalid or past a limit is left for the tool itself to enforce. `format` is not asserted.
"""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

MAX_SCHEMA_DEPTH = 24
MAX_SCHEMA_NODES = 4_000
MAX_ARGUMENT_DEPTH = 64
# Look-around and back-references need a backtracking engine, which is safe only on short text.
MAX_BACKTRACKED_CHARS = 200
_MAX_BACKTRACKS = 2_000
_MAX_PATTERN_BYTES = 1 << 20
_MAX_PATTERNS = 100
_MAX_REPAIRS = 50
_MAX_MESSAGE_CHARS = 300

_ONE_SCHEMA = {"items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else"}
COMBINATORS = ("allOf", "anyOf", "oneOf")
_SCHEMA_LISTS = {*COMBINATORS, "prefixItems"}
_SCHEMA_MAPS = {"properties", "patternProperties", "dependentSchemas"}
# These name or hold other schemas, or cost exponential time when nested.
_DROPPED = {"$ref", "$dynamicRef", "$defs", "definitions", "$id", "$schema", "dependencies", "contentSchema"} | {
    "additionalItems",
    "unevaluatedItems",
    "unevaluatedProperties",
}


def problem(schema: Mapping[str, Any], arguments: Mapping[str, Any], *, partial: bool = False) -> str | None:
    """Say why the arguments do not fit the schema, or return None. `partial` lets required arguments be absent."""
    required = schema.get("required")
    if not partial and isinstance(required, list):
        missing = [name for name in required if isinstance(name, str) and name not in arguments]
        if missing:
            return f"{', '.join(missing)} {'is' if len(missing) == 1 else 'are'} required"
    if too_deep(arguments):
        return f"the arguments are nested more than {MAX_ARGUMENT_DEPTH} levels deep"
    try:
        validator = _validator(json.dumps({**schema, "required": []}, default=str))
    except (ValueError, TypeError, RecursionError):
        return None
    try:
        error = next(validator.iter_errors(dict(arguments)), None)
    except (ValueError, TypeError) as cause:
        return f"the arguments are not JSON ({cause})"
    if error is None:
        return None
    place = ".".join(map(str, error.instance_path))
    message = error.message
    if len(message) > _MAX_MESSAGE_CHARS:
        message = f"{message[: _MAX_MESSAGE_CHARS // 2]} … {message[-_MAX_MESSAGE_CHARS // 2 :]}"
    return f"{place}: {message}" if place else str(message)


def canonical(data: object) -> str:
    """JSON that is the same for equal data, whatever the order of its keys. Stored hashes are made from it."""
    return json.dumps(data, sort_keys=True, default=str)


def branches(schema: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """The schema, and each one that it combines with `allOf`, `anyOf` or `oneOf`."""
    members = [member for key in COMBINATORS if isinstance(schema.get(key), list) for member in schema[key]]
    return [schema, *(branch for member in members if isinstance(member, dict) for branch in branches(member))]


def properties_of(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Each property that an object's schema declares, in whichever of its branches."""
    found: dict[str, Any] = {}
    for branch in branches(schema):
        if isinstance(properties := branch.get("properties"), dict):
            found |= {name: part for name, part in properties.items() if name not in found}
    return found


def without_needless_nulls(schema: Mapping[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """Leave out, at any depth, each null that stands for an optional value which cannot be null."""

    def prune(part: Any, value: Any) -> Any:
        if not isinstance(part, dict) or not _holds_null(value):
            return value
        shapes = [branch for branch in branches(part) if branch.keys() & {"properties", "items"}]
        if len(shapes) != 1 or value is None:
            return value
        if isinstance(value, list):
            return [prune(shapes[0].get("items"), item) for item in value]
        properties, required = shapes[0].get("properties", {}), shapes[0].get("required")
        return {
            name: prune(properties.get(name), item)
            for name, item in value.items()
            if item is not None
            or (isinstance(required, list) and name in required)
            or not problem({"properties": {name: properties.get(name, {})}}, {name: None})
        }

    pruned: dict[str, Any] = prune(inlined(schema), arguments) if _holds_null(arguments) else arguments
    return pruned


def _holds_null(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_null, value.values() if isinstance(value, dict) else value))
    return value is None


def too_deep(value: Any, limit: int = MAX_ARGUMENT_DEPTH) -> bool:
    """Whether JSON data is nested more than `limit` levels deep."""
    if not isinstance(value, dict | list):
        return False
    return limit == 0 or any(too_deep(v, limit - 1) for v in (value.values() if isinstance(value, dict) else value))


def inlined(schema: Mapping[str, Any], repair: Callable[[dict[str, Any]], None] = lambda node: None) -> dict[str, Any]:
    """Copy a schema without references, calling `repair` on each of its parts.

    A reference that is recursive, remote or dangling, and any part past the limits, becomes a schema that admits more.
    """
    nodes = cuts = 0

    def cut(node: Any) -> dict[str, Any]:
        nonlocal cuts
        cuts += 1
        kept = ("type", "description")
        return {key: node[key] for key in kept if isinstance(node, dict) and isinstance(node.get(key), str)}

    def expand(node: Any, depth: int, trail: tuple[str, ...]) -> dict[str, Any]:
        nonlocal nodes
        nodes += 1
        if not isinstance(node, dict) or depth > MAX_SCHEMA_DEPTH or nodes > MAX_SCHEMA_NODES:
            return cut(node)
        cuts_before = cuts
        out: dict[str, Any] = {}
        if isinstance(reference := node.get("$ref"), str):
            target = _pointed_at(schema, reference)
            out = cut(target) if reference in trail else expand(target, depth + 1, (*trail, reference))
        for key, value in node.items():
            if key == "items" and isinstance(value, list):
                key = "prefixItems"
            if key in _ONE_SCHEMA:
                out[key] = copy(value, depth + 1, trail)
            elif key in _SCHEMA_LISTS:
                if isinstance(value, list) and value:
                    out[key] = [copy(member, depth + 1, trail) for member in value]
            elif key in _SCHEMA_MAPS:
                if isinstance(value, dict):
                    out[key] = out.get(key, {}) | {name: copy(v, depth + 1, trail) for name, v in value.items()}
            elif key not in _DROPPED:
                out[key] = value
        if cuts > cuts_before:  # Under these keywords a looser part would make the whole stricter.
            out = {"anyOf" if key == "oneOf" else key: v for key, v in out.items() if key not in ("not", "if")}
        return out

    def copy(node: Any, depth: int, trail: tuple[str, ...]) -> Any:
        if isinstance(node, bool):
            return node
        out = expand(node, depth, trail)
        repair(out)
        return out

    root: dict[str, Any] = copy(dict(schema), 0, ("#",))
    return root


def _pointed_at(root: Any, reference: str) -> Any:
    if not reference.startswith("#"):
        return None
    for step in unquote(reference).split("/")[1:]:
        if isinstance(root, list):
            root = {str(index): member for index, member in enumerate(root)}
        root = root.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(root, Mapping) else None
    return root


class _Pattern:
    """The `pattern` keyword: in linear time where the pattern allows that, else on short text only."""

    def __init__(self, parent_schema: dict[str, Any], value: Any, schema_path: list[str | int]) -> None:
        self._pattern = value

    def validate(self, instance: Any) -> None:
        if isinstance(instance, str) and isinstance(self._pattern, str):
            matcher = _matcher(self._pattern, len(instance) <= MAX_BACKTRACKED_CHARS)
            if matcher and not matcher.is_valid(instance):
                raise ValueError(f'"{instance}" does not match {self._pattern}')


@lru_cache(maxsize=4 * _MAX_PATTERNS)
def _matcher(pattern: str, may_backtrack: bool) -> Any:
    from jsonschema_rs import Draft202012Validator, FancyRegexOptions, RegexOptions

    engine = (
        FancyRegexOptions(backtrack_limit=_MAX_BACKTRACKS, size_limit=_MAX_PATTERN_BYTES)
        if may_backtrack
        else RegexOptions(size_limit=_MAX_PATTERN_BYTES)
    )
    try:
        return Draft202012Validator({"pattern": pattern}, pattern_options=engine)
    except ValueError:
        return None


@lru_cache(maxsize=512)
def _validator(schema_json: str) -> Any:
    from jsonschema_rs import Draft202012Validator, RegexOptions, ValidationError

    patterns = 0

    def adapt(node: dict[str, Any]) -> None:
        nonlocal patterns
        if node.get("nullable") is True and isinstance(node.get("type"), str):  # OpenAPI's way to say it
            node["type"] = [node["type"], "null"]
        patterns += ("pattern" in node) + len(node.get("patternProperties", ()))
        if patterns > _MAX_PATTERNS:
            node.pop("pattern", None)
            _drop(node, ["patternProperties"])

    schema = inlined(json.loads(schema_json), adapt)
    linear = RegexOptions(size_limit=_MAX_PATTERN_BYTES)
    for _ in range(_MAX_REPAIRS):
        try:
            return Draft202012Validator(
                schema, keywords={"pattern": _Pattern}, pattern_options=linear, validate_formats=False, offline=True
            )
        except ValidationError as error:
            if not _drop(schema, error.instance_path):
                break
    return Draft202012Validator({})


def _drop(node: Any, path: list[Any]) -> bool:
    """Remove the keyword at or above `path`, so that the rest of the schema still counts."""
    if not path or not isinstance(node, dict) or path[0] not in node:
        return False
    key, rest = path[0], path[1:]
    if key in _ONE_SCHEMA and _drop(node[key], rest):
        return True
    if key in _SCHEMA_LISTS | _SCHEMA_MAPS and rest and _drop(node[key][rest[0]], rest[1:]):
        return True
    del node[key]
    if key == "patternProperties":
        node.pop("additionalProperties", None)
    return True
