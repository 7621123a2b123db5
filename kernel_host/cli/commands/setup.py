"""`init`, `add` and `login`: each ends by saying what to do next."""

import os
import re
import shlex
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from kernel_host.cli.arguments import split_pair
from kernel_host.cli.output import Style
from kernel_host.cli.session import OK, Session
from kernel_host.cli.text import count, exact, one_line
from kernel_host.config import check_consent, load_config, new_server
from kernel_host.config.model import suggestion
from kernel_host.errors import ConfigError, KernelHostError
from kernel_host.tools.records import State
from kernel_host.workspace import init_workspace

_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_ADDRESS_WITHOUT_SCHEME = re.compile(r"[\w.-]+:\d+(/|$)|[\w.-]+\.(com|org|net|io|ai|dev|app)/")


async def init(session: Session, target: str | None) -> int:
    out = session.screen.out
    workspace, written = init_workspace(target or session.folder or os.environ.get("KERNEL_HOST_DIR") or ".")
    with suppress(ConfigError):  # the next command reports a tools.json that was there already and is broken
        check_consent(workspace)
    root = one_line(str(workspace.root))
    out.line(
        f"Started a workspace in {root}" if workspace.config_file in written else f"{root} is already a workspace."
    )
    for path in written:
        out.line(f"  wrote {path.relative_to(workspace.root)}", Style.QUIET)
    out.line("\nNext:")
    if workspace.root != Path.cwd():
        out.line(f"  cd {shlex.quote(root)}")
    steps = [
        ["kernel-host chat", "talk to the tools"],
        ["kernel-host add NAME -- COMMAND", "add an MCP server; or put a Python file into plugins/"],
    ]
    out.table(steps, indent=2)
    return OK


async def add(session: Session, name: str, target: list[str], *, env: list[str], headers: list[str]) -> int:
    screen, workspace = session.screen, await session.workspace()
    is_url = len(target) == 1 and bool(_WEB_ADDRESS.match(target[0]) or re.match(r"\$\{\w*URL\}", target[0]))
    if not is_url and _ADDRESS_WITHOUT_SCHEME.match(target[0]):
        raise ConfigError(f"{exact(target[0])} looks like an address. Start it with https:// or http://.")
    if env if is_url else headers:
        raise ConfigError("--env goes with a command, and --header with a URL.")
    server = new_server(
        workspace,
        name,
        url=target[0] if is_url else None,
        command=() if is_url else target,
        env=dict(map(split_pair, env)),
        headers={key: value.strip() for key, value in (split_pair(header, ":") for header in headers)},
    )
    session.secrets = server.secrets
    screen.side.status(f"Checking {name}")
    from kernel_host.tools.servers import check_server

    health = await check_server(server.entry, workspace, server.secrets)
    if health.state not in (State.READY, State.NEEDS_SIGN_IN):
        raise KernelHostError(f"{name} was not added. {health.cause}")
    server.save()
    session.warn(health.warnings)
    screen.out.line(one_line(f"Added {name} to {workspace.config_file}"), Style.GOOD)
    if health.state == State.NEEDS_SIGN_IN:
        screen.out.line(f"It needs sign-in: kernel-host login {shlex.quote(name)}")
    else:
        screen.out.line(f"It has {count(health.tools, 'tool')}: kernel-host tools {shlex.quote(name)}")
    return OK


async def login(session: Session, name: str) -> int:
    screen, workspace = session.screen, await session.workspace()
    config = load_config(workspace)
    session.secrets = config.secrets
    session.warn(config.warnings)
    servers = {entry.name: entry for entry in config.servers}
    if name not in servers:
        hint = suggestion(name, servers) or " Add it with kernel-host add."
        raise ConfigError(f"{workspace.config_file} has no server {exact(name)}.{hint}")

    def show_url(url: str) -> None:
        if not _WEB_ADDRESS.match(url):  # the server chose it, and any other scheme would start a program
            raise KernelHostError(f"{name} wants you to sign in at {exact(url)}, which is not a web address.")
        screen.out.line(f"Sign in to {one_line(name)} in your browser. If none opens, go to:\n{one_line(url)}")
        screen.side.status("Waiting for the sign-in")
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()  # some browsers block

    screen.side.status(f"Connecting to {name}")
    from kernel_host.tools import servers as mcp

    health = await mcp.login(servers[name], workspace, config.secrets, show_url)
    session.warn(health.warnings)
    screen.out.line(f"{one_line(name)} is ready, with {count(health.tools, 'tool')}.", Style.GOOD)
    return OK
