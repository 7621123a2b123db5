"""A tool as the router sees it: the parts of its MCP record that bear on routing, in a checked shape."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kernel_host.errors import ConfigError
from kernel_host.routing.text.lexicon import key_of

MAX_DESCRIPTION_CHARS = 1_000
MAX_EXAMPLE_CHARS = 1_000

_NAME_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
_SENTENCE_END = re.compile(r"(?<=[a-z)]{2}[.!?])\s+|\n\s*\n|\n(?=\s*(?:[-*:]|[A-Z]\w+:))")
_ARGUMENT_LINE = re.compile(r"^[ \t*-]*(?::param )?(\w+)(?: \([^)\n]*\))?: +(.+)$", re.MULTILINE)


def name_words(name: str) -> list[str]:
    """`getHTTPStatus` and `get_http-status` are both get, http, status."""
    return [word.lower() for word in _NAME_WORDS.findall(name)]


def name_keys(name: str) -> tuple[str, ...]:
    return tuple(map(key_of, name_words(name)))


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
    destructive: bool
    yields: bool
    """Bundled or deprecated: another tool that fits as well comes first."""
    capabilities: list[str]
    examples: list[Example]
    counterexamples: list[str]

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Tool":
        name = record.get("name") if isinstance(record, Mapping) else None
        if not isinstance(name, str) or not name:
            raise ConfigError(f"Each tool is a dict with a name, as in MCP's tools/list; got {str(record)[:80]}.")
        group = str(record.get("group") or name)
        description = str(record.get("description") or "")[:MAX_DESCRIPTION_CHARS].strip()
        annotations, schema = _mapping(record.get("annotations")), _mapping(record.get("inputSchema"))
        arguments = _mapping(schema.get("properties"))
        documented = {name: text for name, text in _ARGUMENT_LINE.findall(description) if name in arguments}
        description = _ARGUMENT_LINE.sub(lambda line: "" if line[1] in documented else line[0], description)
        read_only = annotations.get("readOnlyHint") is True
        return cls(
            name=name,
            group=group,
            has_group=bool(record.get("group")),
            words=name_words(name.removeprefix(f"{group}.")),
            sentences=[" ".join(part.split()) for part in _SENTENCE_END.split(description) if part.strip()],
            documented=documented,
            schema=schema,
            read_only=read_only,
            destructive=not read_only and annotations.get("destructiveHint") is True,
            yields=bool(record.get("fallback")) or re.search(r"\bDEPRECATED\b|\bDeprecated\b", description) is not None,
            capabilities=[str(topic) for topic in record.get("capabilities") or ()],
            examples=[_example(name, example) for example in record.get("examples") or ()],
            counterexamples=[str(text)[:MAX_EXAMPLE_CHARS] for text in record.get("counterexamples") or ()],
        )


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
