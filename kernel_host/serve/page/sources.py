"""The workspace's sources of tools, and the one change that a browser may make to them: a remote server, by URL."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import Request
from starlette.responses import Response

from kernel_host.config import Transport, new_server, remove_server
from kernel_host.errors import ConfigError
from kernel_host.serve.guard import tenant_of
from kernel_host.serve.keys import Tenant
from kernel_host.serve.page.forms import Body, body_of
from kernel_host.serve.refusal import Refusal
from kernel_host.serve.services import Services
from kernel_host.serve.web import Json, json_response
from kernel_host.tools.records import Health, State, Tool
from kernel_host.tools.servers import check_server
from kernel_host.visible import inert

MAX_DESCRIPTION_CHARS = 400

_NAME = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)
# tools.json expands variables, by which an address could carry the server's secrets away.
_URL = re.compile(r"https?://[^\s${}]{1,2000}", re.IGNORECASE)


class Named(Body):
    name: str


class Remote(Named):
    url: str


class Sources:
    def __init__(self, services: Services) -> None:
        self._services, self._host = services, services.host
        self._workspace = services.workspace
        self._editing = asyncio.Lock()

    async def listed(self, request: Request) -> Response:
        tenant, toolbox = tenant_of(request), self._host.toolbox
        locked, remote = self._why_locked(tenant), self._remote()
        tools: dict[str, list[Json]] = {}
        for tool in toolbox.tools.values():
            tools.setdefault(tool.source, []).append(_shown(tool))
        sources = [
            _health(source, tenant)
            | {"tools": tools.get(source.name, []), "can_remove": not locked and source.name in remote}
            for source in sorted(toolbox.health(), key=lambda source: source.state is State.DISABLED)
        ]
        can_check = tenant.is_operator and any(entry.enabled for entry in self._host.config.servers)
        return json_response({"sources": sources, "locked": locked, "can_check": can_check})

    async def check(self, request: Request) -> Response:
        """A server starts when it is first called, so until then nobody knows how it is doing."""
        if not tenant_of(request).is_operator:
            raise Refusal(403, "Only the operator can check the servers.")
        await self._host.toolbox.refresh()
        return json_response({"message": "Each server has been checked."})

    async def add(self, request: Request) -> Response:
        async with self._changing(request):
            given = await body_of(request, Remote)
            if not _NAME.fullmatch(given.name):
                raise Refusal(400, "A name has up to 64 letters, digits, hyphens and underscores.")
            if not _URL.fullmatch(given.url):
                raise Refusal(400, "The URL must start with https:// or http://, and hold no space, $ or braces.")
            if any(tool.source == given.name for tool in self._host.toolbox.tools.values()):
                raise Refusal(400, f"There is already a source called {given.name}. Choose another name.")
            server = await asyncio.to_thread(new_server, self._workspace, given.name, url=given.url)
            health = await check_server(server.entry, self._workspace, server.secrets)
            if health.state not in (State.READY, State.NEEDS_SIGN_IN):
                raise Refusal(400, inert(f"{given.name} was not added. {health.cause}"))
            await asyncio.to_thread(server.save)
        if health.state is State.NEEDS_SIGN_IN:
            return json_response({"message": f"Added {given.name}. It needs sign-in: kernel-host login {given.name}"})
        return json_response({"message": f"Added {given.name}, with {health.tools} tool{'s' * (health.tools != 1)}."})

    async def remove(self, request: Request) -> Response:
        async with self._changing(request):
            name = (await body_of(request, Named)).name
            if name not in self._remote():
                raise Refusal(
                    400, "Only a remote MCP server can be removed here. Edit tools.json for any other source."
                )
            await asyncio.to_thread(remove_server, self._workspace, name)
        return json_response({"message": f"Removed {inert(name)}."})

    @asynccontextmanager
    async def _changing(self, request: Request) -> AsyncIterator[None]:
        """Lets only the operator into the block, and puts its change to use."""
        if locked := self._why_locked(tenant_of(request)):
            raise Refusal(403, locked)
        try:
            async with self._editing:
                yield
                await self._host.reload()
        except ConfigError as error:
            raise Refusal(400, self._services.secrets.redact(str(error))) from error

    def _why_locked(self, tenant: Tenant) -> str | None:
        if self._services.settings.database:
            return "With --database this list is read-only, as each replica reads its own tools.json."
        return None if tenant.is_operator else "Only the operator can add or remove a server."

    def _remote(self) -> set[str]:
        return {entry.name for entry in self._host.config.servers if entry.transport is not Transport.STDIO}


def _health(source: Health, tenant: Tenant) -> Json:
    """A cause may quote a server's log, which may quote any key's request. So only the operator reads it."""
    cause = source.cause if tenant.is_operator else source.cause and "The operator can see why."
    return {
        "name": source.name,
        "kind": source.kind,
        "state": source.state,
        "cause": cause and inert(cause),
        "warnings": [inert(warning) for warning in source.warnings if tenant.is_operator],
    }


def _shown(tool: Tool) -> Json:
    description = " ".join(tool.description.split())
    return {
        "name": inert(tool.bare_name),
        "description": inert(description[:MAX_DESCRIPTION_CHARS]) + "…" * (len(description) > MAX_DESCRIPTION_CHARS),
        "read_only": tool.read_only,
        "asks": not tool.auto_approved,
        "destructive": tool.destructive,
        "private": tool.private,
    }
