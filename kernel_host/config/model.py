"""What `tools.json` says, in one shape whatever its dialect, with variables expanded.

Fields that may hold secrets stay out of `repr`, and so out of logs and tracebacks.
"""

import glob
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from kernel_host.secrets import Secrets

DEFAULT_TIMEOUT_SECONDS = 60.0
DEFAULT_LANGUAGE = "en"

Example = str | Mapping[str, Any]
"""A request, or `{"text": request, "arguments": {...}}`."""


class Transport(StrEnum):
    STDIO = "stdio"
    HTTP = "http"
    """Streamable HTTP."""
    SSE = "sse"
    AUTO = "auto"
    """A bare URL: try Streamable HTTP, then SSE."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """What servers and plugins have in common. `Entry(name=...)` is a source that `tools.json` does not mention.

    The methods take a tool's own name, without its source.
    """

    name: str
    enabled: bool = True
    error: str | None = None
    """A mistake in the entry, with its place and fix. Such a source is listed as failed and must not be loaded."""
    capabilities: Sequence[str] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Argument to value, pinned in each tool of the source that has such an argument."""
    examples: Mapping[str, Sequence[Example]] = field(default_factory=dict)
    counterexamples: Mapping[str, Sequence[str]] = field(default_factory=dict)
    read_only: Sequence[str] = ()
    auto_approve: Sequence[str] = ()
    include_tools: Mapping[str, Sequence[str]] | None = None
    """Each list, by the key that holds it. A tool has to be in all of them."""
    exclude_tools: Mapping[str, Sequence[str]] = field(default_factory=dict)
    switches: Sequence[tuple[str, bool]] = ()
    """OpenCode's rules: a glob over `source_tool`, and whether such a tool is on. The last that fits counts."""
    private: bool = False
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    """In seconds."""

    def includes(self, tool: str) -> bool:
        full_name = re.sub(r"[^\w-]", "_", f"{self.name}_{tool}")
        return (
            all(self._matches(tool, patterns) for patterns in (self.include_tools or {}).values())
            and not any(self._matches(tool, patterns) for patterns in self.exclude_tools.values())
            and next((is_on for pattern, is_on in reversed(self.switches) if _fits(full_name, pattern)), True)
        )

    def is_read_only(self, tool: str) -> bool:
        return self._matches(tool, self.read_only)

    def names_as_read_only(self, tool: str) -> bool:
        return self._names(tool, self.read_only)

    def is_destructive(self, tool: str, mark: bool | None) -> bool:
        """`mark` is what the tool says of itself. MCP takes a tool that says nothing, None, to be destructive."""
        if mark is None:
            return not (self.is_read_only(tool) or self._names(tool, self.auto_approve))
        return mark and not self._names(tool, self.read_only)

    def is_auto_approved(self, tool: str) -> bool:
        return self._matches(tool, self.auto_approve)

    def examples_for(self, tool: str) -> list[Example]:
        return [*self.examples.get(tool, ()), *self.examples.get(f"{self.name}.{tool}", ())]

    def counterexamples_for(self, tool: str) -> list[str]:
        return [*self.counterexamples.get(tool, ()), *self.counterexamples.get(f"{self.name}.{tool}", ())]

    def unmatched(self, tools: Iterable[str]) -> list[str]:
        """Warn of each tool that the entry names and the source lacks. Pass all its tools, excluded ones too."""
        own = list(tools)
        known = {*own, *(f"{self.name}.{tool}" for tool in own)}
        lists = {
            "readOnly": self.read_only,
            "autoApprove": self.auto_approve,
            **(self.include_tools or {}),
            **self.exclude_tools,
            "examples": self.examples,
            "counterexamples": self.counterexamples,
        }
        return [
            f'"{key}" names "{pattern}", which is no tool of {self.name}.{suggestion(pattern, own)}'
            for key, patterns in lists.items()
            for pattern in patterns
            if pattern not in known and not any(self._matches(tool, [pattern]) for tool in own)
        ]

    def _names(self, tool: str, patterns: Iterable[str]) -> bool:
        """By its very name. A glob may have caught the tool by accident."""
        return any(pattern.removeprefix(f"{self.name}.") == glob.escape(tool) for pattern in patterns)

    def _matches(self, tool: str, patterns: Iterable[str]) -> bool:
        # Only a literal "source." is a prefix: were the glob matched against the full name, "git*" would fit
        # every tool of a server called git.
        prefix = f"{self.name}."
        return any(_fits(tool, pattern) or _fits(tool, pattern.removeprefix(prefix)) for pattern in patterns)


@dataclass(frozen=True, kw_only=True)
class OAuthClient:
    """What an entry says about signing in. Without an id, kernel-host registers itself with the sign-in service."""

    id: str = ""
    secret: str = field(default="", repr=False)
    scopes: Sequence[str] = ()
    redirect_uri: str = ""


@dataclass(frozen=True, kw_only=True)
class ServerEntry(Entry):
    transport: Transport = Transport.STDIO
    command: str = ""
    args: Sequence[str] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The whole environment of the process: what it inherits, then `envFile`, then `env`."""
    cwd: Path | None = None
    """Where the process starts: the workspace, unless the entry says otherwise."""
    url: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    oauth: OAuthClient = OAuthClient()
    fingerprint: str = ""
    """Changes when the way to reach the server does; holds no secret. A key for saved tool lists."""


@dataclass(frozen=True, kw_only=True)
class PluginEntry(Entry):
    """Without `class_path`, the entry configures the pack or drop-in called `name`."""

    class_path: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, kw_only=True)
class Group:
    name: str
    tools: Sequence[str] = ()
    sources: Sequence[str] = ()
    keywords: Sequence[str] = ()
    examples: Sequence[str] = ()

    def includes(self, source: str, tool: str) -> bool:
        """A group named after a source holds that source. `tools` may name a source, a tool, or `source.tool`."""
        return (
            source == self.name
            or any(_fits(source, pattern) for pattern in self.sources)
            or any(
                source == pattern or _fits(tool, pattern) or ("." in pattern and _fits(f"{source}.{tool}", pattern))
                for pattern in self.tools
            )
        )


@dataclass(frozen=True, kw_only=True)
class Config:
    servers: Sequence[ServerEntry] = ()
    plugins: Sequence[PluginEntry] = ()
    groups: Sequence[Group] = ()
    learn: bool | None = None
    """None when the file does not say."""
    language: str = DEFAULT_LANGUAGE
    """The language of the requests, one of `LANGUAGES`."""
    warnings: Sequence[str] = ()
    """Each with its place and fix. A mistake that stops one entry is in that entry's `error` instead."""
    environ: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The real environment over the workspace's `.env`. Read `OPENAI_*` and the like from here."""
    secrets: Secrets = field(default_factory=Secrets, repr=False, compare=False)

    def resolve_groups(self, tools: Iterable[tuple[str, str]]) -> dict[str, dict[str, list[str]]]:
        """The router's `groups`, given each tool as `(source, own name)`."""
        pairs = list(tools)
        return {
            group.name: {
                "tools": [f"{source}.{tool}" for source, tool in pairs if group.includes(source, tool)],
                "keywords": list(group.keywords),
                "examples": list(group.examples),
            }
            for group in self.groups
        }


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to append that offers the nearest known word, or nothing."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word[:100].casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""


def _fits(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)
