"""MCP servers as sources of tools, and the two things that are done to one by itself: check it, and sign in."""

from collections.abc import Callable
from dataclasses import replace

from kernel_host.config import ServerEntry, Transport
from kernel_host.errors import ConfigError, KernelHostError
from kernel_host.secrets import Secrets
from kernel_host.tools.records import Health, State
from kernel_host.tools.servers.server import Server
from kernel_host.workspace import Workspace

SIGN_IN_SECONDS = 300.0


async def check_server(entry: ServerEntry, workspace: Workspace, secrets: Secrets) -> Health:
    """Start the server, list and save its tools, and stop it."""
    return await _visit(Server(entry, workspace, secrets))


async def login(entry: ServerEntry, workspace: Workspace, secrets: Secrets, show_url: Callable[[str], None]) -> Health:
    """Sign in with OAuth. `show_url` gets the address for the user's browser. Raises `KernelHostError`."""
    from kernel_host.tools.servers.http import has_own_credentials
    from kernel_host.tools.servers.oauth import Flow
    from kernel_host.tools.servers.tokens import token_file

    if entry.error:
        raise ConfigError(entry.error)
    if entry.transport is Transport.STDIO:
        raise ConfigError(f'{entry.name} runs on this machine, and has no sign-in. Give it its key in "env".')
    if has_own_credentials(entry):
        raise ConfigError(f"{entry.name} has credentials in tools.json. Remove them to sign in instead.")
    flow = Flow(token_file(entry, workspace), secrets, show_url)
    async with flow.listening(entry.url) as auth:
        patient = replace(entry, enabled=True, timeout=SIGN_IN_SECONDS)
        health = await _visit(Server(patient, workspace, secrets, auth=auth))
    if health.state is not State.READY:
        why = "It did not accept the token that it was given." if health.state is State.NEEDS_SIGN_IN else health.cause
        raise KernelHostError(f"Could not sign in to {entry.name}. {why}")
    return health if flow.has_signed_in else replace(health, warnings=["It did not ask for sign-in.", *health.warnings])


async def _visit(server: Server) -> Health:
    try:
        await server.refresh()
        return server.health()
    finally:
        await server.close()
