"""Names and schemas that chat providers accept. One bad tool would make a provider reject the whole request."""

import re
import zlib
from collections.abc import Mapping
from typing import Any

from kernel_host.schema import COMBINATORS, inlined, properties_of

MAX_ALIAS_CHARS = 64
MAX_DESCRIPTION_CHARS = 1_024

_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*\.[A-Za-z0-9_-]+")
_TYPE_NAMES = {name: name for name in ("string", "integer", "number", "boolean", "array", "object", "null")} | {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}
_KEYWORD_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("description", "format", "pattern"), (str,)),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"), (int, float)),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), (int,)),
    **dict.fromkeys(("enum", "required", "examples", "anyOf", "oneOf", "allOf", "prefixItems"), (list,)),
    **dict.fromkeys(("properties", "items"), (dict,)),
    "additionalProperties": (dict, bool),
    "uniqueItems": (bool,),
}


def alias_of(name: str) -> str:
    """`source-tool`, with a checksum where that loses anything, so an alias never depends on the other tools."""
    if len(name) <= MAX_ALIAS_CHARS and _PLAIN_NAME.fullmatch(name):
        return name.replace(".", "-")
    # No hyphen, so that it cannot equal a plain alias. The end of a name says more than its start.
    stem = re.sub(r"[^A-Za-z0-9]+", "_", name)[-(MAX_ALIAS_CHARS - 10) :]
    return f"{'' if stem[:1].isalpha() else '_'}{stem}_{zlib.crc32(name.encode(errors='replace')):08x}"


def function_definition(alias: str, description: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    parameters = inlined({**schema, "type": "object"}, _repair)
    # Providers refuse these at the top level. The call is still checked against the whole schema.
    parameters["properties"] = properties_of(parameters)
    for keyword in (*COMBINATORS, "enum"):
        parameters.pop(keyword, None)
    function = {"name": alias, "description": description[:MAX_DESCRIPTION_CHARS], "parameters": parameters}
    return {"type": "function", "function": function}


def _repair(node: dict[str, Any]) -> None:
    """Keep the well-formed keywords that tell a model something, and add those that providers insist on."""
    declared = node.get("type")
    names = [str(name).lower() for name in (declared if isinstance(declared, list) else [declared])]
    types = list(dict.fromkeys(_TYPE_NAMES[name] for name in names if name in _TYPE_NAMES))
    for keyword in list(node):
        if keyword not in ("default", "const") and type(node[keyword]) not in _KEYWORD_TYPES.get(keyword, ()):
            del node[keyword]
    if types:
        node["type"] = types[0] if len(types) == 1 else types
    if "array" in types:
        node.setdefault("items", {})
    if "object" in types:
        node.setdefault("properties", {})
    if "properties" in node:
        node["properties"] = {k: {} if v is True else v for k, v in node["properties"].items() if v is not False}
    if "required" in node:
        required = dict.fromkeys(name for name in node["required"] if isinstance(name, str))
        node["required"] = list(required)
        for name in required:
            node.setdefault("properties", {}).setdefault(name, {})
