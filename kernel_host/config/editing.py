"""The changes that kernel-host makes to `tools.json`. Each is made under a lock, on the file as it then is."""

import glob
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kernel_host.config.consent import digests
from kernel_host.config.document import Document, Node, shown
from kernel_host.config.layout import Layout, is_switched_off
from kernel_host.config.loader import interpret
from kernel_host.config.model import ServerEntry
from kernel_host.config.splice import appended, replaced, with_root, without
from kernel_host.errors import ConfigError
from kernel_host.files import make_private_folder, write_atomic
from kernel_host.secrets import Secrets
from kernel_host.workspace import Workspace

LOCK_WAIT_SECONDS = 10


@dataclass(frozen=True)
class NewServer:
    """A server that is not in the file yet. Check `entry`, then `save`."""

    workspace: Workspace
    entry: ServerEntry
    keys: Mapping[str, Any] = field(repr=False)
    secrets: Secrets = field(repr=False)
    """The workspace's secrets, with this server's."""

    def save(self) -> None:
        """Raises `ConfigError`."""
        _edit(self.workspace, lambda document: _with_server(document, self.entry.name, self.keys))


def new_server(
    workspace: Workspace,
    name: str,
    *,
    url: str | None = None,
    command: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
    transport: str | None = None,
) -> NewServer:
    """Prepare an entry, read just as it will be once saved. Variables in it are saved unexpanded.

    Raises `ConfigError` if the name is taken or the entry could not load.
    """
    if not name.strip():
        raise ConfigError("The server needs a name.")
    given = {
        "type": transport,
        "url": url,
        "command": command[0] if command else None,
        "args": list(command[1:]),
        "cwd": _folder_of_relative_paths(command, workspace),
        "env": dict(env or {}),
        "headers": dict(headers or {}),
    }
    keys = {key: value for key, value in given.items() if value}
    draft = Document(workspace.config_file, _with_server(Document.read(workspace.config_file), name, keys))
    config = interpret(draft, workspace)
    entry = next(server for server in config.servers if server.name == shown(name))
    if entry.error:
        # The place would be a line that the file does not have.
        problem = entry.error.removeprefix(str(workspace.config_file)).partition(" ")[2]
        raise ConfigError(f"Cannot add the server. {problem}")
    if not entry.enabled:
        raise ConfigError(f"A list of allowed or excluded servers in {workspace.config_file} rules out {entry.name}.")
    return NewServer(workspace, entry, keys, config.secrets)


def remove_server(workspace: Workspace, name: str) -> None:
    """Take every server of this name out of the file. Raises `ConfigError`."""

    def entry_in(document: Document) -> Node | None:
        return next((node for listed, node in Layout(document).servers if listed == name), None)

    def change(document: Document) -> str:
        if entry_in(document) is None:
            raise ConfigError(f'{workspace.config_file} has no server "{shown(name)}".')
        while entry := entry_in(document):
            document = Document(document.path, without(entry))
        return document.text

    _edit(workspace, change)


def remember_read_only(workspace: Workspace, source: str, tool: str) -> None:
    """Add a tool, by its own name, to its source's `readOnly`. Raises `ConfigError`."""
    pattern = glob.escape(tool)  # servers choose their tools' names, and "*" must not come to mean all of them

    def extend(listed: Node) -> str:
        if not isinstance(listed.value, list):
            raise listed.mistake('must be a list, such as ["get_*"].')
        return listed.document.text if pattern in listed.value else appended(listed, pattern)

    _edit(workspace, lambda document: _with_key(document, source, "readOnly", [pattern], extend))


def remember_default(workspace: Workspace, source: str, argument: str, value: Any) -> None:
    """Set one of a source's `defaults`. A variable in the value is saved unexpanded. Raises `ConfigError`."""

    def extend(defaults: Node) -> str:
        if not isinstance(defaults.value, dict):
            raise defaults.mistake('must be an object, such as {"repo_path": "${cwd}"}.')
        return _with_member(defaults, argument, value)

    _edit(workspace, lambda document: _with_key(document, source, "defaults", {argument: value}, extend))


def _with_key(document: Document, source: str, key: str, value: Any, extend: Callable[[Node], str]) -> str:
    """Give a source's entry this key, or call `extend` on the one that it has. A source without an entry gets one."""
    root = with_root(document)
    layout = Layout(root.document)
    named = [node for name, node in (*layout.servers, *layout.plugins) if name == source]
    # A server that is off may share its name with the pack that is running.
    entry = next((node for node in named if not is_switched_off(node)), None)
    if entry is None:
        return _with_entry(root, layout.plugin_sections, "localTools", source, {key: value})
    if not isinstance(entry.value, dict):
        raise entry.mistake("must be an object.")
    present = next((node for node in entry.find(key) if node.value is not None), None)
    return extend(present) if present else _with_member(entry, key, value)


def _with_server(document: Document, name: str, keys: Mapping[str, Any]) -> str:
    root = with_root(document)
    layout = Layout(root.document)
    plugins = [named for named in layout.plugins if not is_switched_off(named.node)]
    for taken, node in (*layout.servers, *plugins):
        if taken == name:
            raise node.mistake(f'"{shown(name)}" already exists. Choose another name, or edit that entry.')
    return _with_entry(root, layout.server_sections, "mcpServers", name, keys)


def _with_entry(root: Node, sections: list[Node], new_section: str, name: str, keys: Mapping[str, Any]) -> str:
    """Add an entry in the form, map or list, that its section has."""
    item = {"name": name, **keys}
    if not sections:
        return _with_member(root, new_section, [item] if new_section == "localTools" else {name: keys})
    if isinstance(sections[0].value, list):
        return appended(sections[0], item)
    return _with_member(sections[0], name, keys)


def _with_member(container: Node, key: str, value: Any) -> str:
    present = container.find(key)
    return replaced(present[-1], value) if present else appended(container, value, key)


def _folder_of_relative_paths(command: Sequence[str], workspace: Workspace) -> str | None:
    """`add notes -- python server.py` means the server.py where it was typed, while servers start in the workspace."""
    words = [word.partition("=")[2] if word.startswith("-") else word for word in command]
    if any(not Path(word).is_absolute() and os.path.exists(word) for word in words):  # noqa: PTH110 - never raises
        return None if Path.cwd().resolve() == workspace.root else str(Path.cwd())
    return None


def _edit(workspace: Workspace, change: Callable[[Document], str]) -> None:
    from filelock import FileLock, Timeout

    path = workspace.config_file
    try:
        with FileLock(make_private_folder(workspace.state_dir) / "config.lock", timeout=LOCK_WAIT_SECONDS):
            document = Document.read(path)
            text = change(document)
            if text == document.text:
                return
            changed = Document(path, text)  # what could not be read back is never written
            if path.exists() and not os.access(path, os.W_OK):  # replacing it would get round its mode
                raise ConfigError(f"{path} is read-only. Make it writable, or make the change yourself.")
            # The user's own change is consent to it, and to nothing else that has come into the file.
            added = digests(workspace, changed) - digests(workspace, document) if workspace.has_consent() else None
            write_atomic(path, text)
            if added:
                workspace.grant_consent(added)
    except Timeout:
        raise ConfigError(f"Another kernel-host is changing {path}. Try again.") from None
    except UnicodeEncodeError:
        raise ConfigError(f"Cannot change {path}: the new text is not valid Unicode.") from None
    except OSError as error:
        raise ConfigError(f"Cannot change {path}: {error}") from error
