"""MCP servers as sources of tools, and the two things that are done to one by itself: check it, and sign in."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from kernel_host.config import ServerEntry, Transport
from kernel_host.errors import ConfigError, KernelHostError, ToolError
from kernel_host.secrets import Secrets
from kernel_host.tools.records import Health, State
from kernel_host.tools.servers.server import Server
from kernel_host.workspace import Workspace

SIGN_IN_SECONDS = 300.0
_MAX_SIGN_INS = 2  # with its first token in hand, a server may ask for a wider scope


async def check_server(entry: ServerEntry, workspace: Workspace, secrets: Secrets) -> Health:
    """Start the server, list and save its tools, and stop it."""
    return await _visit(Server(entry, workspace, secrets))


async def login(entry: ServerEntry, workspace: Workspace, secrets: Secrets, show_url: Callable[[str], None]) -> Health:
    """Sign in with OAuth. `show_url` gets the address for the user's browser. Raises `KernelHostError`."""
    from kernel_host.tools.servers.oauth import sign_in
    from kernel_host.tools.servers.tokens import Keyring, has_own_credentials

    if entry.error:
        raise ConfigError(entry.error)
    if entry.transport is Transport.STDIO:
        raise ConfigError(f'{entry.name} runs on this machine, and has no sign-in. Give it its key in "env".')
    if has_own_credentials(entry):
        raise ConfigError(f"{entry.name} has credentials in tools.json. Remove them to sign in instead.")
    entry = replace(entry, enabled=True)
    keyring = Keyring(entry, workspace, secrets.add)
    health = await _visit(Server(entry, workspace, secrets, token="unused"))  # its refusal says where to sign in
    try:
        for _ in range(_MAX_SIGN_INS):
            if health.state is State.FAILED:
                break
            async with asyncio.timeout(SIGN_IN_SECONDS):
                asked = await sign_in(keyring, show_url)
            if asked is None:
                return replace(health, warnings=["It did not ask for sign-in.", *health.warnings])
            health = await _visit(Server(entry, workspace, secrets, token="as saved"))
            if health.state is State.READY:
                return health
            if not (challenge := keyring.challenge()) or set(challenge.scopes) <= set(asked):
                break
        why = "It did not accept the token that it was given." if health.state is State.NEEDS_SIGN_IN else health.cause
    except TimeoutError:
        why = f"The browser did not come back within {SIGN_IN_SECONDS:g} s."
    except ToolError as error:
        why = secrets.redact(str(error))
    raise KernelHostError(f"Could not sign in to {entry.name}. {why}")


async def _visit(server: Server) -> Health:
    try:
        await server.refresh()
        return server.health()
    finally:
        await server.close()
