"""Where each client keeps things in its file. Loading, editing and the consent preview all look through this."""

from typing import Any, NamedTuple

from kernel_host.config.document import Document, Node
from kernel_host.config.fields import Fields

MAX_ENTRIES = 2000

SERVER_SECTIONS = ("mcpServers", "servers", "context_servers", "mcp.servers")
MCP_KEYS = ("servers", "inputs", "allowed", "excluded")


class Named(NamedTuple):
    """An entry of a section. Its name is empty if it has none."""

    name: str
    node: Node


class Layout:
    """A section that occurs twice, as when two files were pasted together, is read both times."""

    def __init__(self, document: Document) -> None:
        self.top = Fields.of(document.root)
        in_mcp = [member for node in self.top.every("mcp") for member in Fields.of(node, '{"servers": {}}').members]
        self.mcp = Fields(member for member in in_mcp if not _is_server(member))
        self.server_sections = [*self.top.every(*SERVER_SECTIONS), *self.mcp.every("servers")]
        self.plugin_sections = self.top.every("localTools")
        self.servers = _entries(self.server_sections) + [Named(node.key, node) for node in in_mcp if _is_server(node)]
        if len(self.servers) > MAX_ENTRIES:
            raise self.servers[-1].node.mistake(f"this is past the limit of {MAX_ENTRIES} entries.")
        self.plugins = [Named(name or _class_name(node), node) for name, node in _entries(self.plugin_sections)]
        self.groups = _entries(self.top.every("groups"))
        self._excluded = {
            *self.mcp.strings("excluded", example='["server"]'),
            *self.top.strings("disabledMcpjsonServers", example='["server"]'),
        }
        self._allowed = set(self.mcp.strings("allowed", example='["server"]')) if self.mcp.node("allowed") else None

    def permits(self, server: str) -> bool:
        return server not in self._excluded and (self._allowed is None or server in self._allowed)

    def inputs(self) -> list[dict[str, Any]]:
        """VS Code's prompts."""
        sections = (*self.top.every("inputs"), *self.mcp.every("inputs"))
        return [node.value for section in sections for node in section.children if isinstance(node.value, dict)]

    def switches(self) -> list[tuple[str, bool]]:
        """OpenCode's rules on which tools are on, in each of its three forms and in the order in which they apply."""
        rules: list[tuple[str, bool]] = []
        for section in self.top.every("tools", "permission", "permissions"):
            for node in section.children:
                match node.value:
                    case {"action": str(pattern), "effect": effect}:
                        if node.value.get("resource", "*") == "*":  # others are about its files or commands
                            rules.append((pattern, effect != "deny"))
                    case bool() | str() as effect if node.key:
                        rules.append((node.key, effect not in (False, "deny")))
                    case {"*": effect}:
                        rules.append((node.key, effect != "deny"))
            if section.value == "deny":
                rules.append(("*", False))
        return rules


def is_switched_off(entry: Node) -> bool:
    """Read apart from the rest, so that an entry that is off needs to be neither complete nor right."""
    return any(node.value is False for node in entry.find("enabled")) or any(
        node.value is True for node in entry.find("disabled")
    )


def nested_launch(entry: Node) -> list[Node]:
    """The objects that hold a server's command or URL one level down: `transport`, and Zed's older `command`."""
    return [node for node in entry.find("transport") + entry.find("command") if isinstance(node.value, dict)]


def server_fields(entry: Node) -> Fields:
    """A server's keys at one level."""
    nested = nested_launch(entry)
    own = Fields.of(entry, '{"command": "uvx", "args": ["mcp-server-time"]}').members
    return Fields([member for member in own if member not in nested] + [m for node in nested for m in node.children])


def _is_server(member: Node) -> bool:
    """OpenCode puts its servers straight under "mcp"."""
    keys = member.value.keys() if isinstance(member.value, dict) else set()
    return member.key not in MCP_KEYS and bool(keys & {"type", "command", "url", "enabled"})


def _entries(sections: list[Node]) -> list[Named]:
    found: list[Named] = []
    for section in sections:
        if not isinstance(section.value, dict | list):
            raise section.mistake('must be a map, {"NAME": {...}}, or a list, [{"name": "NAME", ...}].')
        if len(found) + len(section.value) > MAX_ENTRIES:
            raise section.mistake(f"has more than the limit of {MAX_ENTRIES} entries.")
        for node in section.children:
            is_comment = isinstance(node.value, str) and node.key.startswith(("//", "#", "_", "$"))
            if node.value is not None and not is_comment:
                found.append(Named(node.key or _text_of(node, "name"), node))
    return found


def _class_name(entry: Node) -> str:
    return _text_of(entry, "class").replace(":", ".").rpartition(".")[2]


def _text_of(entry: Node, key: str) -> str:
    value = entry.value.get(key) if isinstance(entry.value, dict) else None
    return value.strip() if isinstance(value, str) else ""
