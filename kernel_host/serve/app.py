"""Puts the server together from its parts."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from kernel_host.config import Config
from kernel_host.serve import api, own_tools, upkeep
from kernel_host.serve.guard import Guard
from kernel_host.serve.keys import Keys
from kernel_host.serve.metrics import Metrics
from kernel_host.serve.refusal import Refusal
from kernel_host.serve.services import Services
from kernel_host.serve.settings import Settings
from kernel_host.serve.store import Store, StoreError, database
from kernel_host.serve.tenants import Tenants
from kernel_host.workspace import Workspace

if TYPE_CHECKING:
    from kernel_host.host import Host

PARTS = (own_tools.mount, api.mount, upkeep.mount)
"""Each is entered before the port opens, gives its routes, and is left once the last request has ended."""


@asynccontextmanager
async def open_app(
    workspace: Workspace, config: Config, settings: Settings, keys: Keys, on_host: Callable[["Host"], None]
) -> AsyncIterator[ASGIApp]:
    """`on_host` is called once the workspace's tools are loaded. Raises `ConfigError`."""
    secrets = config.secrets
    secrets.collect(settings.database or "")
    for key in keys.by_name.values():
        secrets.add(key)
    file = workspace.data_dir / "serve.sqlite"
    store = Store(database.postgres(settings.database) if settings.database else database.sqlite(file))
    tenants = Tenants(keys.by_name, store, settings, secrets)
    services = Services(workspace, config, settings, keys, secrets, store, tenants, Metrics(), on_host)
    async with tenants.kept_in_step(), AsyncExitStack() as parts:
        routes = [route for mount in PARTS for route in await parts.enter_async_context(mount(services))]
        handlers = {HTTPException: _refuse, StoreError: _refuse}
        app = Starlette(routes=routes, middleware=_middleware(services), exception_handlers=handlers)
        app.state.services = services
        yield app


def _middleware(services: Services) -> list[Middleware]:
    guard = Middleware(Guard, services)
    if not (origins := [origin.lower().rstrip("/") for origin in services.settings.allowed_origins]):
        return [guard]
    # It comes first, since a browser sends no key with its preflight, and must be able to read a refusal.
    anything = {"allow_methods": ["*"], "allow_headers": ["*"], "expose_headers": ["*"]}
    return [Middleware(CORSMiddleware, origins, allow_private_network=True, **anything), guard]  # type: ignore[arg-type]


async def _refuse(request: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        raise Refusal(503, "kernel-host cannot reach its database. Try again in a moment.", "database_down") from error
    hint = " OpenAI's API is under /v1/." if error.status_code == 404 else ""
    response = Refusal(error.status_code, f"{error.detail.rstrip('.')}.{hint}").response()
    response.headers.update(error.headers or {})
    return response
