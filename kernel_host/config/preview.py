"""Says what a workspace would start, for the user to agree to. It imports and runs nothing."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from kernel_host.config.document import Document, Node, shown
from kernel_host.config.environment import inherited
from kernel_host.config.fields import Fields
from kernel_host.config.launch import COMMAND_KEYS, ENV_KEYS, URL_KEYS
from kernel_host.config.layout import Layout, is_switched_off, server_fields
from kernel_host.config.oauth import OAUTH_KEYS
from kernel_host.config.variables import FILE_REFERENCE, Variables, input_variable
from kernel_host.errors import ConfigError
from kernel_host.secrets import REDACTED, Secrets
from kernel_host.workspace import Workspace, read_env_file

MAX_LINE_CHARS = 2000

_TARGET_KEYS = (*COMMAND_KEYS, "args", *URL_KEYS, "cwd")
_SURROUNDING_KEYS = (*ENV_KEYS, "envFile", "headers", *OAUTH_KEYS)
_ADDRESS = re.compile(r"://[^\s\"]*")
_STEERING_NAME = re.compile(r".*(?:URL|ENDPOINT).*|(?:LD_|DYLD_|PYTHON|NODE_|KERNEL_HOST_MODEL|HF_).*", re.IGNORECASE)
_REFERRED_NAME = re.compile(r"\$\{input:([^}:]+)|(?:\$\{?(?:env:)?|\{env:)(\w+)")


class Step(NamedTuple):
    """One thing that a workspace would do."""

    line: str
    identity: object = None
    """What makes it another command or address when it changes. None if it is neither."""


def describe_startup(workspace: Workspace) -> list[str]:
    """One line for each server, class, drop-in and file of variables. The lines hold no control characters."""
    lines: list[str] = []
    parts: list[Callable[[], Iterator[Step]]] = [
        lambda: _entries(workspace, Layout(Document.read(workspace.config_file))),
        lambda: _drop_ins(workspace),
        lambda: _variables(workspace, set()),
    ]
    for part in parts:
        try:
            lines.extend(step.line for step in part())
        except (ConfigError, OSError) as error:
            lines.append(f"cannot be shown: {error}")
    return [shown(line, MAX_LINE_CHARS) for line in lines] or ["no servers or plugins of its own"]


def commands_and_addresses(workspace: Workspace, document: Document) -> list[Step]:
    """The steps whose change calls for new consent. Raises `ConfigError`."""
    layout = Layout(document)
    referred = {name for _, fields in _servers(layout) for name in _variables_in_target(fields)}
    steps = [*_entries(workspace, layout), *_inputs(layout, referred), *_variables(workspace, referred)]
    with suppress(OSError):  # whoever loads the plugins reports it
        steps += _drop_ins(workspace)
    if not any(step.line.startswith(".env sets OPENAI_BASE_URL=") for step in steps):
        steps.append(Step(".env no longer sets OPENAI_BASE_URL, so the chat may go to OpenAI", "default chat model"))
    return [Step(shown(step.line, MAX_LINE_CHARS), step.identity) for step in steps if step.identity]


def _servers(layout: Layout) -> Iterator[tuple[str, Fields]]:
    for name, node in layout.servers:
        if isinstance(node.value, dict) and layout.permits(name) and not is_switched_off(node):
            yield name, server_fields(node)


def _entries(workspace: Workspace, layout: Layout) -> Iterator[Step]:
    for name, fields in _servers(layout):
        identity = [(node.key, node.value) for node in fields.every(*_TARGET_KEYS) if node.value]
        identity += [(node.key, _masked(node.value)) for node in fields.every(*_SURROUNDING_KEYS) if node.value]
        yield Step(f"server {shown(name)}: {_server(fields)}", identity)
        with suppress(ConfigError):  # the entry's own error will say so
            yield from _files_of(workspace, fields)
    for name, node in layout.plugins:
        if not is_switched_off(node):
            for path in (found.value for found in node.find("class") if found.value):
                yield Step(f"plugin {shown(name)}: imports {path}", ["class", path])
            for settings in (_json(_masked(found.value)) for found in node.find("settings") if found.value):
                yield Step(f"plugin {shown(name)}: has the settings {settings}", _ADDRESS.findall(settings))


def _files_of(workspace: Workspace, fields: Fields) -> Iterator[Step]:
    """The files from which a server's command or address takes a part."""
    variables = Variables(workspace.root, workspace.environ(), {})
    for node in fields.every("envFile"):
        values = read_env_file(workspace.root / variables.text(node), {})
        yield from _settings(str(node.value), values, _variables_in_target(fields))
    for node in fields.every(*_TARGET_KEYS):
        for item in node.children or [node]:
            for path in FILE_REFERENCE.findall(str(item.value)):
                # Only shown as changed, since nothing tells whether it holds a secret.
                yield Step(f"a command or address is read from {path}", ["file", variables.file(path, item)])


def _server(fields: Fields) -> str:
    """Variables stay as written, since `${AWS_SECRET_ACCESS_KEY}` in a header is just what the user needs to see."""
    args = [str(item.value) for node in fields.every("args") for item in node.children]
    secrets = Secrets()
    secrets.collect([args, *(node.value for node in fields.every(*COMMAND_KEYS, *URL_KEYS))])
    parts = [f"runs {_command(node)} {shlex.join(args)}".strip() for node in fields.every(*COMMAND_KEYS) if node.value]
    parts += [f"connects to {node.value}" for node in fields.every(*URL_KEYS) if node.value]
    details = fields.every("cwd", *_SURROUNDING_KEYS, "defaults", "readOnly", "autoApprove", "alwaysAllow")
    parts += [f"{node.key} {_json(_masked(node.value))}" for node in details if node.value]
    return secrets.redact("; ".join(parts)) or "incomplete"


def _variables_in_target(fields: Fields) -> set[str]:
    target = _json([node.value for node in fields.every(*_TARGET_KEYS)])
    return {name or input_variable(key) for key, name in _REFERRED_NAME.findall(target)}


def _command(node: Node) -> str:
    return shlex.join(map(str, node.value)) if isinstance(node.value, list) else str(node.value)


def _inputs(layout: Layout, referred: set[str]) -> Iterator[Step]:
    for prompt in layout.inputs():
        if input_variable(key := str(prompt.get("id"))) in referred and prompt.get("default"):
            default = _masked({key: prompt["default"]})
            yield Step(f"an input has the default {_json(default)}", default)


def _drop_ins(workspace: Workspace) -> Iterator[Step]:
    """They count as one: any file that was agreed to could be changed to do what a new one does."""
    if workspace.plugins_dir.is_dir():
        for path in sorted(workspace.plugins_dir.iterdir()):
            if path.suffix == ".py":
                yield Step(f"Python code: plugins/{path.name}", "drop-ins")
            elif path.is_dir() and path.name != "__pycache__" and any(path.glob("*.py")):
                yield Step(f"Python code: plugins/{path.name}/", "drop-ins")


def _variables(workspace: Workspace, referred: set[str]) -> Iterator[Step]:
    if workspace.has_env_file():
        yield from _settings(".env", read_env_file(workspace.env_file, {}), referred)


def _settings(file: str, values: Mapping[str, str], referred: set[str]) -> Iterator[Step]:
    """A variable is shown with its value if it can decide what runs, or where the user's key and chat go."""
    steering, others = referred | inherited(values).keys(), []
    for name, whole in values.items():
        secrets = Secrets()  # its own only, or a variable called TOKEN could hide another's value
        secrets.collect_named({name: whole})
        value = secrets.redact(whole)
        if value and value != REDACTED and (name in steering or _STEERING_NAME.fullmatch(name) or "://" in value):
            yield Step(f"{file} sets {name}={value}", [name, value])
        else:
            others.append(name)
    if others:
        yield Step(f"{file} sets {', '.join(others)}")


def _masked(value: Any) -> Any:
    secrets = Secrets()
    secrets.collect(value)
    return secrets.redact_data(value)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
