"""Stand-ins for the tools of a source that has never listed any, where it looks like the twin of one that has.

The router asks which twin is meant only if it knows both. Without stand-ins, a request meant for `db-staging` would
run on `db-prod` for no better reason than that staging did not start.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from pathlib import PurePath
from urllib.parse import urlsplit

from kernel_host.config import Entry, ServerEntry
from kernel_host.tools.provider import alias_of
from kernel_host.tools.records import State, Tool
from kernel_host.tools.source import Source

_UNLISTED = (State.FAILED, State.NEEDS_SIGN_IN, State.CONNECTING)
_STAGES = frozenset(
    "prod production prd live stage staging stg preprod dev development test testing qa uat sandbox demo "
    "local remote work personal home primary replica main backup old new eu us".split()
)
_SAYS_NOTHING = frozenset("mcp server servers service tool tools plugin api my the".split())
_LAUNCHERS = re.compile(r"(?:npx|uvx?|pipx|bunx?|pnpm|yarn|deno|node|python[\d.]*|docker|podman|cmd|run|exec|dlx)")
_OPTIONS_WITH_A_VALUE = frozenset("-e --env --env-file -v --volume --mount --name --with --from --directory".split())


def stand_ins(sources: Sequence[Source], tools: Collection[Tool]) -> dict[str, Tool]:
    """By name: each tool of a likely twin, as the unlisted source would have it."""
    found: dict[str, Tool] = {}
    for unlisted in sources:
        if unlisted.specs or unlisted.state not in _UNLISTED or unlisted.kind == "pack":
            continue
        entry = unlisted.entry
        twins = {source.entry.name for source in sources if look_alike(entry, source.entry)}
        for tool in tools:
            if tool.source in twins and not tool.fallback and entry.includes(tool.bare_name):
                name = f"{entry.name}.{tool.bare_name}"
                found[name] = replace(
                    tool, name=name, source=entry.name, alias=alias_of(name), examples=(), counterexamples=()
                )
    return found


def name_words(name: str) -> set[str]:
    """The words of a source's name that say something: `dbStaging2` and `mcp-db-staging` are both db, staging."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return set(words) - _SAYS_NOTHING


def look_alike(one: Entry, other: Entry) -> bool:
    """Whether two sources are likely to have the same tools."""
    words, others = name_words(one.name), name_words(other.name)
    if words and others and words - _STAGES == others - _STAGES:
        return True
    programs = _program(one), _program(other)
    # A shared word alone says little, as google-drive and google-calendar show. It counts if nothing else is known.
    return programs[0] == programs[1] if all(programs) else bool(words & others - _STAGES)


def unnamed_twin(tool: Tool, likely: Iterable[Tool], said: str) -> str | None:
    """The unlisted source that may have been meant instead of this tool's, unless the user's words rule it out."""
    twins = (each.source for each in likely if each.bare_name == tool.bare_name)
    own, words = name_words(tool.source), name_words(said)
    is_named = tool.source.casefold() in said.casefold().split()
    return next((twin for twin in twins if not is_named and not (own - name_words(twin)) & words), None)


def _program(entry: Entry) -> str:
    """What a server runs, apart from its options and its stage. Empty if that is not known."""
    if not isinstance(entry, ServerEntry):
        return ""
    words = [entry.command, *entry.args]
    # A bridge such as mcp-remote is the same program for every server behind it.
    if url := entry.url or next((word for word in words if word.startswith(("http://", "https://"))), ""):
        return _site(url)
    for at, (before, word) in enumerate(pairwise(["", *words])):
        is_option = word.startswith("-") or word == "/c" or before in _OPTIONS_WITH_A_VALUE
        if not is_option and not _LAUNCHERS.fullmatch(PurePath(word).name.removesuffix(".exe")):
            subcommands = set(takewhile(str.isalpha, words[at + 1 :])) - _STAGES
            return " ".join([re.sub(r"(?<=.)(?:@|==)[^/]*$", "", word), *sorted(subcommands)])
    return ""


def _site(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    words = re.findall(r"[a-z]+|\d+", f"{parts.netloc.rpartition('@')[2]} {parts.path}".casefold())
    return " ".join(word for word in words if word not in _STAGES)
