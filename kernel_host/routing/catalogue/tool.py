"""A tool as the router sees it: the parts of its record that bear on routing, in a checked shape."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kernel_host.errors import ConfigError
from kernel_host.routing.language import name_words
from kernel_host.routing.limits import MAX_DESCRIPTION_CHARS, MAX_EXAMPLE_CHARS

_SENTENCE_END = re.compile(r"(?<=[a-z)]{2}[.!?])\s+|\n\s*\n|\n(?=\s*(?:[-*:]|[A-Z]\w+:))")
_ARGUMENT_LINE = re.compile(r"^[ \t*-]*(?::param )?(\w+)(?: \([^)\n]*\))?: +(.+)$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    arguments: Mapping[str, Any] | None
    """None if the example gives only the wording."""


@dataclass(slots=True)
class Tool:
    name: str
    group: str
    has_group: bool
    words: list[str]
    """The words of its name, without those of its group in front."""
    sentences: list[str]
    documented: dict[str, str]
    """What a docstring's lines say of each argument. `sentences` leaves those lines out."""
    schema: Mapping[str, Any]
    read_only: bool
    is_fallback: bool
    """Bundled or deprecated: another tool that fits as well comes first."""
    capabilities: list[str]
    examples: list[Example]
    counterexamples: list[str]

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Tool":
        """Raises `ConfigError`."""
        record = as_mcp(record)
        name = record.get("name")
        if not isinstance(name, str) or not name:
            raise ConfigError(f"Each tool is a dict with a name, as in MCP or OpenAI's API; got {str(record)[:80]}.")
        group = str(record.get("group") or name)
        description = str(record.get("description") or "")[:MAX_DESCRIPTION_CHARS].strip()
        schema = _mapping(record.get("inputSchema"))
        arguments = _mapping(schema.get("properties"))
        documented = {name: text for name, text in _ARGUMENT_LINE.findall(description) if name in arguments}
        description = _ARGUMENT_LINE.sub(lambda line: "" if line[1] in documented else line[0], description)
        return cls(
            name=name,
            group=group,
            has_group=bool(record.get("group")),
            words=name_words(name.removeprefix(f"{group}.").rpartition("__")[2] or name),
            sentences=[" ".join(part.split()) for part in _SENTENCE_END.split(description) if part.strip()],
            documented=documented,
            schema=schema,
            read_only=_mapping(record.get("annotations")).get("readOnlyHint") is True,
            is_fallback=bool(record.get("fallback") or re.search(r"\bDEPRECATED\b|\bDeprecated\b", description)),
            capabilities=[str(topic) for topic in record.get("capabilities") or ()],
            examples=[_example(name, example) for example in record.get("examples") or ()],
            counterexamples=[str(text)[:MAX_EXAMPLE_CHARS] for text in record.get("counterexamples") or ()],
        )


def as_mcp(record: object) -> dict[str, Any]:
    """A tool as in MCP, from that form or from one of OpenAI's: Chat's wraps the tool in `function`."""
    flat = {**_mapping(record), **_mapping(_mapping(record).get("function"))}
    return {"inputSchema": flat.get("parameters"), **flat}


def is_provider_tool(record: object) -> bool:
    """Whether it is one of OpenAI's that has no arguments by a schema, such as `web_search` or a custom tool."""
    return _mapping(record).get("type", "function") != "function" and "inputSchema" not in _mapping(record)


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _example(tool: str, example: object) -> Example:
    if isinstance(example, str):
        return Example(example[:MAX_EXAMPLE_CHARS], None)
    if isinstance(example, Mapping) and isinstance(example.get("text"), str):
        arguments = example.get("arguments")
        if arguments is None or isinstance(arguments, Mapping):
            return Example(example["text"][:MAX_EXAMPLE_CHARS], arguments)
    raise ConfigError(f'An example of {tool} is neither a string nor {{"text", "arguments"}}: {str(example)[:80]}.')
