"""Says what a workspace would start, for the user to agree to. It imports, runs and expands nothing."""

import json
import shlex
from collections.abc import Callable, Iterator

from kernel_host.config.document import Document, Node, shown
from kernel_host.config.fields import Fields
from kernel_host.config.launch import COMMAND_KEYS, URL_KEYS
from kernel_host.config.layout import Layout, is_switched_off, server_fields
from kernel_host.errors import ConfigError
from kernel_host.secrets import Secrets
from kernel_host.workspace import Workspace, read_env_file

MAX_LINE_CHARS = 2000


def describe_startup(workspace: Workspace) -> list[str]:
    """One line for each server, class, drop-in and file of variables. The lines hold no control characters."""
    lines: list[str] = []
    parts: list[Callable[[Workspace], Iterator[str]]] = [_entries, _drop_ins, _variables]
    for part in parts:
        try:
            lines.extend(part(workspace))
        except (ConfigError, OSError) as error:
            lines.append(f"cannot be shown: {error}")
    return [shown(line, MAX_LINE_CHARS) for line in lines] or ["no servers or plugins of its own"]


def _entries(workspace: Workspace) -> Iterator[str]:
    layout = Layout(Document.read(workspace.config_file))
    for name, node in layout.servers:
        if isinstance(node.value, dict) and layout.permits(name) and not is_switched_off(node):
            yield f"server {shown(name)}: {_server(server_fields(node))}"
    for name, node in layout.plugins:
        if not is_switched_off(node):
            yield from (f"plugin {shown(name)}: imports {path.value}" for path in node.find("class") if path.value)
            for settings in node.find("settings"):
                if settings.value:
                    yield f"plugin {shown(name)}: has the settings {_masked(settings)}"


def _server(fields: Fields) -> str:
    """Variables stay as written, since `${AWS_SECRET_ACCESS_KEY}` in a header is just what the user needs to see."""
    args = [str(item.value) for node in fields.every("args") for item in node.children]
    secrets = Secrets()
    secrets.collect([args, *(node.value for node in fields.every(*COMMAND_KEYS, *URL_KEYS))])
    parts = [f"runs {node.value} {shlex.join(args)}".strip() for node in fields.every(*COMMAND_KEYS) if node.value]
    parts += [f"connects to {node.value}" for node in fields.every(*URL_KEYS) if node.value]
    details = fields.every("cwd", "env", "envFile", "headers", "defaults", "readOnly", "autoApprove", "alwaysAllow")
    parts += [f"{node.key} {_masked(node)}" for node in details if node.value]
    return secrets.redact("; ".join(parts)) or "incomplete"


def _masked(node: Node) -> str:
    secrets = Secrets()
    secrets.collect(node.value)
    return json.dumps(secrets.redact_data(node.value), ensure_ascii=False)


def _drop_ins(workspace: Workspace) -> Iterator[str]:
    if workspace.plugins_dir.is_dir():
        for path in sorted(workspace.plugins_dir.iterdir()):
            if path.suffix == ".py":
                yield f"Python code: plugins/{path.name}"
            elif path.is_dir() and path.name != "__pycache__" and any(path.glob("*.py")):
                yield f"Python code: plugins/{path.name}/"


def _variables(workspace: Workspace) -> Iterator[str]:
    if workspace.has_env_file() and (values := read_env_file(workspace.env_file, {})):
        secrets = Secrets()
        secrets.collect(values)
        # A base URL decides where the user's own key and chat go, so its value matters.
        yield from (f".env sets {name}={secrets.redact(url)}" for name, url in values.items() if "BASE_URL" in name)
        if others := [name for name in values if "BASE_URL" not in name]:
            yield f".env sets {', '.join(others)}"
