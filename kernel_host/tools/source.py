"""What plugins and servers have in common: a list of tools, a state of health, and a way to call one."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kernel_host.config import Entry
from kernel_host.config.model import DEFAULT_TIMEOUT_SECONDS
from kernel_host.schema import COMBINATORS, problem, properties_of
from kernel_host.tools.provider import alias_of
from kernel_host.tools.records import Health, State, Tool
from kernel_host.tools.running import Running
from kernel_host.tools.semantic import FunctionInvocationContext, KernelParameterMetadata

START_UP_SECONDS = 30.0
MIN_START_UP_SECONDS = 10.0


@dataclass(frozen=True, slots=True)
class Spec:
    """A tool as its source declares it, secrets removed, before `tools.json` has its say."""

    name: str
    description: str
    schema: dict[str, Any]
    """An object schema whose `properties` is a dict."""
    read_only: bool = False
    destructive: bool | None = False
    """None if a server's tool does not say."""
    capabilities: Sequence[str] = ()
    examples: Sequence[str | Mapping[str, Any]] = ()
    counterexamples: Sequence[str] = ()
    hidden: Sequence[str] = ()
    """Arguments that only `defaults` can give."""
    parameters: Sequence[KernelParameterMetadata] = ()
    """For the user's filters to look at."""


class Source:
    """By itself, a source that is switched off or could not be loaded."""

    log: Path | None = None

    def __init__(self, entry: Entry, kind: str, cause: str | None = None) -> None:
        self.entry = entry
        self.kind = kind
        self.cause = (cause or entry.error) if entry.enabled else None
        self.state = State.DISABLED if not entry.enabled else State.FAILED if self.cause else State.READY
        self.specs: dict[str, Spec] = {}
        self.warnings: list[str] = []

    @property
    def start_up_seconds(self) -> float:
        """A `timeout` of the entry's own counts for starting too, but a short one is meant for calls."""
        is_default = self.entry.timeout == DEFAULT_TIMEOUT_SECONDS
        return START_UP_SECONDS if is_default else max(self.entry.timeout, MIN_START_UP_SECONDS)

    async def ready(self) -> None:
        """Return once a call can be made, with `specs` up to date. Raises `ToolError`."""

    async def invoke(self, name: str, context: FunctionInvocationContext, running: Running) -> Any:
        raise NotImplementedError

    def own_values(self) -> Sequence[object]:
        """What the source was configured with. A secret in there is no news to it."""
        return [self.entry.defaults]

    def pinned(self, name: str) -> dict[str, Any]:
        if not (defaults := self.entry.defaults):
            return {}
        properties = properties_of(self.specs[name].schema)
        return {key: _typed(value, properties[key]) for key, value in defaults.items() if key in properties}

    def tools(self) -> list[Tool]:
        return [self._tool(spec) for spec in self.specs.values() if self.entry.includes(spec.name)]

    def health(self) -> Health:
        warnings = list(self.warnings)
        if self.specs:
            warnings += self.entry.unmatched(self.specs)
            warnings += [
                f'"defaults" pins "{argument}", which no tool of {self.entry.name} takes.'
                for argument in self.entry.defaults
                if not any(argument in self.pinned(name) for name in self.specs)
            ]
        count = sum(map(self.entry.includes, self.specs))
        return Health(self.entry.name, self.kind, self.state, count, self.cause, self.log, warnings)

    def _tool(self, spec: Spec) -> Tool:
        entry = self.entry
        name = f"{entry.name}.{spec.name}"
        hidden = frozenset([*spec.hidden, *self.pinned(spec.name)])
        return Tool(
            name=name,
            source=entry.name,
            bare_name=spec.name,
            alias=alias_of(name),
            description=spec.description,
            schema=_without(spec.schema, hidden),
            read_only=spec.read_only or entry.is_read_only(spec.name),
            destructive=entry.is_destructive(spec.name, spec.destructive),
            marked_destructive=bool(spec.destructive) and not entry.names_as_read_only(spec.name),
            auto_approved=entry.is_auto_approved(spec.name),
            private=entry.private,
            fallback=self.kind == "pack",
            capabilities=list(dict.fromkeys([*entry.capabilities, *spec.capabilities])),
            examples=[_unpinned(example, hidden) for example in (*spec.examples, *entry.examples_for(spec.name))],
            counterexamples=[*spec.counterexamples, *entry.counterexamples_for(spec.name)],
            hidden=hidden,
        )


def _typed(value: Any, schema: Any) -> Any:
    """A variable always expands to text, so "${PORT}" is read as JSON where the tool takes that and no text."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            parsed, wanted = json.loads(value), {"properties": {"value": schema}}
            if problem(wanted, {"value": value}) and not problem(wanted, {"value": parsed}):
                return parsed
    return value


def _without(schema: dict[str, Any], hidden: frozenset[str]) -> dict[str, Any]:
    if not hidden:
        return schema
    visible = dict(schema)
    if isinstance(properties := schema.get("properties"), dict):
        visible["properties"] = {name: part for name, part in properties.items() if name not in hidden}
    if isinstance(required := schema.get("required"), list):
        visible["required"] = [name for name in required if isinstance(name, str) and name not in hidden]
    for keyword in COMBINATORS:
        if isinstance(members := schema.get(keyword), list):
            visible[keyword] = [_without(part, hidden) if isinstance(part, dict) else part for part in members]
    return visible


def _unpinned(example: str | Mapping[str, Any], hidden: frozenset[str]) -> str | Mapping[str, Any]:
    if isinstance(example, str) or not hidden.intersection(example.get("arguments") or ()):
        return example
    return {**example, "arguments": {name: v for name, v in example["arguments"].items() if name not in hidden}}
