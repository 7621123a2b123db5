"""How to reach one server, from any client's way of saying it."""

import hashlib
import os
import re
import shlex
import shutil
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from kernel_host.config.document import Node
from kernel_host.config.environment import inherited
from kernel_host.config.fields import Fields, items
from kernel_host.config.model import ServerEntry, Transport, suggestion
from kernel_host.config.oauth import OAUTH_KEYS, oauth_client
from kernel_host.config.variables import Variables
from kernel_host.errors import ConfigError
from kernel_host.secrets import Secrets
from kernel_host.workspace import read_env_file

TYPE_KEYS = ("type", "transport", "transportType")
URL_KEYS = ("httpUrl", "url", "serverUrl")
COMMAND_KEYS = ("command", "path")
ENV_KEYS = ("env", "environment")
LAUNCH_KEYS = (*TYPE_KEYS, *URL_KEYS, *COMMAND_KEYS, "args", *ENV_KEYS, "envFile", "cwd", "headers", *OAUTH_KEYS)

_TRANSPORTS = {
    "stdio": Transport.STDIO,
    "local": Transport.STDIO,
    "http": Transport.HTTP,
    "streamablehttp": Transport.HTTP,
    "sse": Transport.SSE,
    "remote": Transport.AUTO,
}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SCRIPT_OPTION = re.compile(r"-[a-z]?c|-e|-command", re.IGNORECASE)


class Launcher:
    """Reads the launch keys of one file's servers, and tells `secrets` of each value as soon as it is expanded."""

    def __init__(self, variables: Variables, secrets: Secrets, warnings: list[str]) -> None:
        self._warnings = warnings
        self._variables = variables
        self._secrets = secrets
        self._inherited = inherited(variables.environ)

    def complete(self, entry: ServerEntry, node: Node, fields: Fields) -> ServerEntry:
        """The entry with its transport, and its command or URL. Raises `Mistake`."""
        command, url = _command(fields), fields.filled(*URL_KEYS)
        stated = _stated_transport(fields)
        entry = replace(entry, command="", args=(), url="")
        if stated is None and command and url:
            raise node.mistake('has both a "command" and a URL. Remove one, or choose with "type": "stdio" or "http".')
        own_env = self._own_env(fields)
        # An entry's own variables serve in its other keys, as in "args": ["--header", "X-Key: ${KEY}"].
        variables = _with(self._variables, own_env)
        if command and stated in (None, Transport.STDIO):
            entry = self._process(entry, command, fields, variables, own_env)
        elif url and stated is not Transport.STDIO:
            transport = stated or (Transport.HTTP if url.key == "httpUrl" else Transport.AUTO)
            entry = replace(entry, transport=transport, url=_url(url, variables), headers=_headers(fields, variables))
            entry = replace(entry, oauth=oauth_client(fields, variables, self._warnings))
            self._secrets.add(entry.oauth.secret)
        elif stated is None:
            raise node.mistake('needs a "command" to start or a "url" to connect to.')
        else:
            needed = "command" if stated is Transport.STDIO else "url"
            raise node.mistake(f'a server of this type needs a "{needed}". Add one, or change the type.')
        self._secrets.collect([entry.args, entry.url, entry.headers])
        reach = (entry.transport.value, entry.command, entry.args, str(entry.cwd), own_env, entry.url, entry.headers)
        return replace(entry, fingerprint=hashlib.sha256(ascii(reach).encode()).hexdigest()[:32])

    def _own_env(self, fields: Fields) -> dict[str, str]:
        from_file: dict[str, str] = {}
        if node := fields.filled("envFile"):
            path = self._variables.root / self._variables.text(node)
            try:
                from_file = read_env_file(path, self._variables.environ)
            except ConfigError as error:
                raise node.mistake(str(error)) from error
        self._secrets.collect(from_file)
        variables = _with(self._variables, from_file)
        env = {}
        sections = [Fields.of(fields.node(key), '{"NAME": "value"}') for key in ENV_KEYS]
        for node in Fields(member for section in sections for member in section.members).nodes():
            if not node.key or "=" in node.key or not node.key.isprintable():
                raise node.mistake('is not a name for a variable. Write "NAME": "value".')
            env[node.key] = variables.text(node)
        self._secrets.collect(env)
        return from_file | env

    def _process(
        self, entry: ServerEntry, node: Node, fields: Fields, variables: Variables, own_env: dict[str, str]
    ) -> ServerEntry:
        cwd = variables.root
        if folder := fields.filled("cwd"):
            cwd /= variables.text(folder)
            if not os.path.isdir(cwd):  # noqa: PTH112 - unlike Path's, it never raises
                raise folder.mistake(f"there is no folder {cwd}. A relative path starts at the workspace.")
        is_list = isinstance(node.value, list)
        words: list[str] = []
        listed = items(fields.node("args"), '["-y", "some-server"], one item for each argument')
        for item in (*(node.children if is_list else [node]), *listed):
            # In a script for a shell or an interpreter, $name is the script's own.
            words.append(variables.text(item, bare=not (words and _SCRIPT_OPTION.fullmatch(words[-1]))))
        if os.name == "nt":  # names have no case there, and "Path" must replace "PATH"
            own_env = {name.upper(): value for name, value in own_env.items()}
        env = self._inherited | own_env
        command, *args = words if is_list else [*_split(words[0].strip(), cwd, env), *words[1:]]
        if not command:
            raise node.mistake("is empty once its variables are expanded. Set them.")
        if command != Path(command).name:
            command = str(cwd / command)
        return replace(entry, command=command, args=tuple(args), env=env, cwd=cwd)


def as_written(entry: ServerEntry, fields: Fields) -> ServerEntry:
    """The entry with its command and URL unchecked and unexpanded, which still tell its twin if it cannot start."""
    nodes = [item for node in fields.every(*COMMAND_KEYS, "args") for item in node.children or [node]]
    command, *args = [node.value for node in nodes if isinstance(node.value, str)] or [""]
    url = next((node.value for node in fields.every(*URL_KEYS) if isinstance(node.value, str) and node.value), "")
    return replace(entry, command=command, args=tuple(args), url=url)


def _command(fields: Fields) -> Node | None:
    """OpenCode gives the program and its arguments as one list."""
    node = fields.node("command")
    if node and isinstance(node.value, list):
        return node if node.value else None
    return fields.filled(*COMMAND_KEYS)


def _with(variables: Variables, extra: dict[str, str]) -> Variables:
    return replace(variables, environ=ChainMap(extra, dict(variables.environ))) if extra else variables


def _stated_transport(fields: Fields) -> Transport | None:
    node = fields.filled(*TYPE_KEYS)
    if node is None:
        return None
    transport = _TRANSPORTS.get(re.sub(r"[\s_-]", "", node.value).lower())
    if transport is None:
        raise node.mistake(f'must be "stdio", "http" or "sse".{suggestion(node.value, _TRANSPORTS)}')
    return transport


def _split(command: str, cwd: Path, env: Mapping[str, str]) -> list[str]:
    """Cursor takes a whole command line as `command`. A program's path may hold spaces too, and stays whole."""
    if " " not in command or shutil.which(cwd / command):
        return [command]
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError:
        return [command]
    is_program = words[0] == Path(words[0]).name or shutil.which(cwd / words[0], path=env.get("PATH"))
    return words if is_program else [command]


def _url(node: Node, variables: Variables) -> str:
    url = variables.text(node).strip()
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        is_usable = False
    if not is_usable:
        raise node.mistake("must be an http:// or https:// address, such as https://example.com/mcp.")
    return url


def _headers(fields: Fields, variables: Variables) -> dict[str, str]:
    """Checked here because an HTTP library's complaint would quote the value."""
    headers = {}
    for node in Fields.of(fields.node("headers"), '{"Authorization": "Bearer ${TOKEN}"}').nodes():
        value = variables.text(node).strip()
        if not _HEADER_NAME.fullmatch(node.key):
            raise node.mistake("is not a header's name. Leave out spaces and the colon.")
        if not (value.isascii() and value.isprintable()):
            raise node.mistake("a header takes one line of ASCII. Remove the line break or special character.")
        headers[node.key] = value
    return headers
