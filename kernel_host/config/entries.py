"""Turns one entry of `tools.json` into its record. A mistake becomes the record's `error` and stops nothing else."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from kernel_host.config.document import Mistake, Node, shown
from kernel_host.config.fields import Fields, items, strings
from kernel_host.config.launch import LAUNCH_KEYS, Launcher, as_written
from kernel_host.config.layout import Named, is_switched_off, server_fields
from kernel_host.config.model import (
    DEFAULT_TIMEOUT_SECONDS,
    Entry,
    Example,
    Group,
    PluginEntry,
    ServerEntry,
    suggestion,
)
from kernel_host.config.restrictions import ALLOW_LISTS, DENY_LISTS, may_restrict
from kernel_host.config.variables import Variables
from kernel_host.secrets import Secrets

E = TypeVar("E", bound=Entry)

MAX_NAME_CHARS = 200
MAX_UNKNOWN_KEYS = 50
MAX_TIMEOUT_SECONDS = 24 * 60 * 60
MILLISECONDS_ABOVE = 3600
"""Cline writes seconds, up to an hour; Gemini CLI and OpenCode write milliseconds."""

COMMON_KEYS = (
    *("name", "description", "enabled", "disabled", "capabilities", "defaults", "examples", "counterexamples"),
    *("readOnly", "autoApprove", "alwaysAllow", "private", "timeout", *ALLOW_LISTS, *DENY_LISTS),
)
PLUGIN_KEYS = (*COMMON_KEYS, "class", "settings")
GROUP_KEYS = ("name", "description", "tools", "sources", "keywords", "examples")

_SIGN_IN = 'Sign in with kernel-host login, or put a token in "headers".'
UNSUPPORTED_KEYS = {
    "trust": 'To skip confirmation, list the tools in "readOnly" or "autoApprove".',
    "authProviderType": _SIGN_IN,
    "headersHelper": _SIGN_IN,
    "settings": 'A server takes its settings through "env" or "args".',
}
OTHER_CLIENTS_KEYS = ("source", "dev", "gallery", "version", "sandboxEnabled")
"""Bookkeeping of other clients, which changes nothing about a server. The sandbox has to be off."""
SERVER_KEYS = (*COMMON_KEYS, *LAUNCH_KEYS, *UNSUPPORTED_KEYS, *OTHER_CLIENTS_KEYS)

_TOOLS = '["get_*", "search"], or ["*"] for every tool'


class EntryReader:
    def __init__(self, variables: Variables, secrets: Secrets, warnings: list[str]) -> None:
        self._variables = variables
        self._secrets = secrets
        self._warnings = warnings
        self._launcher = Launcher(variables, secrets, warnings)

    def server(self, named: Named, *, permitted: bool, switches: Sequence[tuple[str, bool]]) -> ServerEntry:
        entry = ServerEntry(name=_label(named), switches=switches)
        if not permitted or is_switched_off(named.node):
            return replace(entry, enabled=False)
        try:
            fields = server_fields(named.node)
            entry = as_written(entry, fields)
            self._check_keys(fields, SERVER_KEYS, " If this is another server, a } is missing above it.")
            if (sandbox := fields.node("sandboxEnabled")) and sandbox.value:
                raise sandbox.mistake(
                    "kernel-host has no sandbox. To run the server with your own rights, remove this."
                )
            self._warnings += [
                node.note(f"not supported, ignored. {UNSUPPORTED_KEYS[node.key]}")
                for node in fields.every(*UNSUPPORTED_KEYS)
                if node.value
            ]
            _name(named)
            entry = self._common(entry, fields)
            return self._launcher.complete(entry, named.node, fields)
        except Mistake as mistake:
            return replace(entry, error=str(mistake))

    def plugin(self, named: Named) -> PluginEntry:
        entry = PluginEntry(name=_label(named), enabled=not is_switched_off(named.node))
        try:
            fields = Fields.of(named.node, '{"name": "weather", "enabled": true}')
            # Read first: even when it is off or wrong, the entry must say which drop-in it holds back.
            if node := fields.filled("class"):
                entry = replace(entry, class_path=node.value.strip())
            self._check_keys(fields, PLUGIN_KEYS, " If this is an MCP server, move it to mcpServers.")
            _name(named)
            if not entry.enabled:
                return entry
            entry = self._common(entry, fields)
            return replace(entry, settings=self._map(fields.node("settings"), '{"units": "metric"}'))
        except Mistake as mistake:
            if entry.enabled:
                return replace(entry, error=str(mistake))
            self._warnings.append(str(mistake))  # whatever it was meant to switch off is still on
            return entry

    def group(self, named: Named) -> Group | None:
        try:
            if isinstance(named.node.value, list):
                return Group(name=_name(named), tools=tuple(strings(named.node, "")))
            fields = Fields.of(named.node, '{"tools": ["git.*"], "keywords": ["commit"]}')
            fields.warn_of_unknown(GROUP_KEYS, self._warnings)
            return Group(
                name=_name(named),
                tools=fields.strings("tools", example='["git.git_log", "orders.*"]'),
                sources=fields.strings("sources", example='["git"]'),
                keywords=fields.strings("keywords", example='["invoice", "pull request"]'),
                examples=fields.strings("examples", example='["where is my parcel"]'),
            )
        except Mistake as mistake:
            self._warnings.append(f"{mistake} The group is ignored.")
            return None

    def _check_keys(self, fields: Fields, known: Sequence[str], misplaced: str) -> None:
        unknown = fields.unknown(known)
        if len(unknown) > MAX_UNKNOWN_KEYS:
            raise unknown[0].mistake(
                f"this is one of more than {MAX_UNKNOWN_KEYS} unknown keys. Check the braces above it."
            )
        for node in unknown:
            if may_restrict(node.key, node.value, known):
                fix = (
                    suggestion(node.key, known)
                    or ' The keys that restrict are "includeTools", "excludeTools" and "private".'
                )
                raise node.mistake(
                    f"unknown key. It may be meant to restrict this source, which therefore stays off.{fix}"
                )
        fields.warn_of_unknown(known, self._warnings, misplaced)

    def _common(self, entry: E, fields: Fields) -> E:
        for switch in ("enabled", "disabled"):
            fields.flag(switch)  # "false" in quotes must not leave the source running
        examples = Fields.of(fields.node("examples"), '{"tool_name": ["a request that it serves"]}')
        counterexamples = Fields.of(
            fields.node("counterexamples"), '{"tool_name": ["a request that it must not serve"]}'
        )
        return replace(
            entry,
            capabilities=fields.strings("capabilities", example='["date", "timezone"]'),
            examples={
                node.key: [self._example(item) for item in items(node, '["a request"]')] for node in examples.nodes()
            },
            counterexamples={node.key: strings(node, '["a request"]') for node in counterexamples.nodes()},
            read_only=fields.strings("readOnly", example=_TOOLS),
            auto_approve=fields.strings("autoApprove", "alwaysAllow", example=_TOOLS),
            include_tools=_lists_of_tools(fields, ALLOW_LISTS) or None,
            exclude_tools=_lists_of_tools(fields, DENY_LISTS),
            private=bool(fields.flag("private")),
            timeout=_seconds(fields.node("timeout")),
            defaults=self._map(fields.node("defaults"), '{"repo_path": "${cwd}"}'),
        )

    def _map(self, node: Node | None, example: str) -> dict[str, Any]:
        Fields.of(node, example)
        values: dict[str, Any] = self._variables.data(node) if node else {}
        self._secrets.collect(values)
        return values

    def _example(self, node: Node) -> Example:
        if isinstance(node.value, str):
            return node.value
        form = '{"text": "last 5 commits", "arguments": {"max_count": 5}}'
        fields = Fields.of(node, f"{form}, or the request alone in quotes")
        fields.warn_of_unknown(("text", "arguments"), self._warnings)
        text, arguments = fields.filled("text"), fields.node("arguments")
        if text is None:
            raise node.mistake(f'needs a "text", as in {form}.')
        Fields.of(arguments, '{"max_count": 5}').nodes()
        return {"text": text.value, "arguments": arguments.value} if arguments else str(text.value)


def _lists_of_tools(fields: Fields, keys: Sequence[str]) -> dict[str, list[str]]:
    nodes = [node for key in keys if (node := fields.node(key))]
    return {node.key: ["*"] if node.value == "*" else strings(node, _TOOLS) for node in nodes}


def _label(named: Named) -> str:
    """What to list the entry as, even if its name is the mistake."""
    return shown(named.name, MAX_NAME_CHARS) if named.name.strip() else named.node.path


def _name(named: Named) -> str:
    if not named.name.strip():
        raise named.node.mistake('needs a name, as in {"name": "time", ...}.')
    if len(named.name) > MAX_NAME_CHARS or not named.name.isprintable():
        raise named.node.mistake(f"needs a name of at most {MAX_NAME_CHARS} printable characters.")
    return named.name


def _seconds(node: Node | None) -> float:
    if node is None:
        return DEFAULT_TIMEOUT_SECONDS
    if isinstance(node.value, bool) or not isinstance(node.value, int | float) or node.value <= 0:
        raise node.mistake(
            f"must be a number above 0, without quotes: seconds, or above {MILLISECONDS_ABOVE}, milliseconds."
        )
    return float(min(node.value / 1000 if node.value > MILLISECONDS_ABOVE else node.value, MAX_TIMEOUT_SECONDS))
