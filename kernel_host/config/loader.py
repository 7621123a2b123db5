"""Reads a whole `tools.json`. Only a file that cannot be understood at all raises; the rest is reported and loads."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from kernel_host.config.consent import check_consent
from kernel_host.config.document import Document, Mistake
from kernel_host.config.entries import E, EntryReader
from kernel_host.config.fields import Fields
from kernel_host.config.layout import MCP_KEYS, SERVER_SECTIONS, Layout, Named, is_switched_off
from kernel_host.config.model import DEFAULT_LANGUAGE, Config, Group
from kernel_host.config.restrictions import RESTRICTING_KEYS, resembled
from kernel_host.config.variables import Variables, input_variable
from kernel_host.languages import LANGUAGES
from kernel_host.secrets import Secrets
from kernel_host.workspace import Workspace

FORMAT_VERSION = 1

TOP_KEYS = (
    *SERVER_SECTIONS,
    *("localTools", "groups", "learn", "language", "version", "$schema", "mcp", "inputs", "disabledMcpjsonServers"),
    *("globalShortcut", "preferences"),  # Claude Desktop writes these for itself
    *("tools", "permission", "permissions"),  # OpenCode's rules
)
_RESTRICTING_TOP_KEYS = ("localTools", "disabledMcpjsonServers", "permission")
_MISPLACED = (
    'this restricts nothing here. Move it into the entry that it is for, as in "time": {"excludeTools": [...]}.'
)
_NEVER_SECRET = ("name", "class", "description", "examples", "counterexamples", "capabilities")


def load_config(workspace: Workspace) -> Config:
    """Read the workspace's `tools.json` and `.env`; either may be missing. Starts nothing. Raises `ConfigError`."""
    document = Document.read(workspace.config_file)
    check_consent(workspace, document)
    return interpret(document, workspace)


def interpret(document: Document, workspace: Workspace) -> Config:
    layout = Layout(document)
    _check_version(layout.top)
    _refuse_lost_restrictions(layout)
    warnings: list[str] = []
    layout.top.warn_of_unknown(TOP_KEYS, warnings, ' If this is a server, move it into "mcpServers".')
    layout.mcp.warn_of_unknown(MCP_KEYS, warnings)

    environ = workspace.environ()
    secrets = Secrets()
    secrets.collect_named(environ)
    for _, node in (*layout.servers, *layout.plugins):
        # Entries that are off or wrong count too: a tool that reads files can come across this one.
        if isinstance(node.value, dict):
            secrets.collect({key: value for key, value in node.value.items() if key not in _NEVER_SECRET})
    variables = Variables(workspace.root, environ, _input_defaults(layout, environ, secrets))
    reader = EntryReader(variables, secrets, warnings)

    switches = layout.switches()
    servers = _distinct(
        layout.servers, lambda named: reader.server(named, permitted=layout.permits(named.name), switches=switches)
    )
    running = {server.name for server in servers if server.enabled}
    plugins = _distinct(layout.plugins, reader.plugin)
    for index, plugin in enumerate(plugins):
        if plugin.enabled and plugin.class_path and plugin.name in running:
            node = next(node for name, node in layout.plugins if name == plugin.name)
            plugins[index] = replace(plugin, error=node.note("a server has this name too. Rename one of the two."))
    groups = _merged([group for named in layout.groups if (group := reader.group(named))])
    learn = _learn(layout.top, warnings)
    language = _language(layout.top, warnings)
    return Config(
        servers=[replace(entry, error=entry.error and secrets.redact(entry.error)) for entry in servers],
        plugins=[replace(entry, error=entry.error and secrets.redact(entry.error)) for entry in plugins],
        groups=groups,
        learn=learn,
        language=language,
        warnings=[secrets.redact(warning) for warning in warnings],
        environ=environ,
        secrets=secrets,
    )


def _check_version(top: Fields) -> None:
    node = top.node("version")
    if node and isinstance(node.value, int) and node.value > FORMAT_VERSION:
        raise node.mistake(f"this kernel-host reads version {FORMAT_VERSION} of the format. Upgrade it.")


def _refuse_lost_restrictions(layout: Layout) -> None:
    """Outside an entry there is no telling which source a restriction was meant for, so nothing may start."""
    for fields, known, restricting in (
        (layout.top, TOP_KEYS, _RESTRICTING_TOP_KEYS),
        (layout.mcp, MCP_KEYS, ("allowed", "excluded")),
    ):
        for node in fields.unknown(known):
            if (meant := resembled(node.key, [*known, *RESTRICTING_KEYS])) in restricting:
                raise node.mistake(f'unknown key, and its restrictions would be lost. Did you mean "{meant}"?')
            if meant in RESTRICTING_KEYS:
                raise node.mistake(_MISPLACED)
    strays = [node for name, node in (*layout.servers, *layout.plugins) if name in RESTRICTING_KEYS]
    for node in (*strays, *(node for section in layout.top.every("tools") for node in section.find("exclude"))):
        if isinstance(node.value, bool | list):
            raise node.mistake(_MISPLACED)


def _learn(top: Fields, warnings: list[str]) -> bool | None:
    try:
        for node in top.unknown(TOP_KEYS):
            if node.value is False and resembled(node.key.removesuffix("ing"), ["learn"]):
                raise node.mistake('this may be meant as "learn".')
        return top.flag("learn")
    except Mistake as mistake:
        warnings.append(f"{mistake} Learning is off until then.")
        return False


def _language(top: Fields, warnings: list[str]) -> str:
    """A locale such as "de-CH" or "fr_FR.UTF-8" stands for its language."""
    node = top.node("language")
    if node is None:
        return DEFAULT_LANGUAGE
    code = re.split("[-_]", str(node.value).strip().lower())[0]
    if code in LANGUAGES:
        return code
    choices = ", ".join(f'"{language}"' for language in LANGUAGES)
    warnings.append(node.note(f"must be one of {choices}. Requests are read as English until then."))
    return DEFAULT_LANGUAGE


def _input_defaults(layout: Layout, environ: Mapping[str, str], secrets: Secrets) -> dict[str, str]:
    """VS Code's `inputs`. One that is malformed has no default, so whatever uses it names the variable to set."""
    defaults = {}
    for prompt in layout.inputs():
        key = str(prompt.get("id"))
        if isinstance(prompt.get("default"), str):
            defaults[key] = prompt["default"]
        if prompt.get("password"):
            secrets.add(environ.get(input_variable(key), defaults.get(key, "")))
    return defaults


def _distinct(entries: list[Named], read: Callable[[Named], E]) -> list[E]:
    """One record a name. Of two different entries that are both on, neither is picked: it may be the wrong database."""
    by_name: dict[str, list[Named]] = {}
    for named in entries:
        by_name.setdefault(named.name or named.node.path, []).append(named)
    records = []
    for same in by_name.values():
        first, *others = [named for named in same if not is_switched_off(named.node)] or same
        record = read(first)
        rivals = [other for other in others if other.node.value != first.node.value]
        if not (rivals and record.enabled):
            records.append(record)
            continue
        error = rivals[0].node.note(f"line {first.node.line} has this name too. Rename or remove one.")
        records.append(replace(record, error=error))
        # A drop-in that no record names would load, and without the restrictions that its entry asks for.
        records += [
            replace(read(rival), name=rival.node.path, error=error) for rival in rivals if rival.node.find("class")
        ]
    return records


def _merged(groups: list[Group]) -> list[Group]:
    """Groups only steer, so two of one name add up."""
    merged: dict[str, Group] = {}
    for group in groups:
        known = merged.get(group.name, Group(name=group.name))
        merged[group.name] = Group(
            name=group.name,
            tools=(*known.tools, *group.tools),
            sources=(*known.sources, *group.sources),
            keywords=(*known.keywords, *group.keywords),
            examples=(*known.examples, *group.examples),
        )
    return list(merged.values())
