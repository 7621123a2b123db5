"""Puts the server together from its parts."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from kernel_host.config import Config
from kernel_host.serve import api, upkeep
from kernel_host.serve.guard import Guard
from kernel_host.serve.keys import Keys
from kernel_host.serve.metrics import Metrics
from kernel_host.serve.own_tools import OwnTools
from kernel_host.serve.page.files import file_routes
from kernel_host.serve.refusal import Refusal
from kernel_host.serve.services import Services
from kernel_host.serve.settings import Settings
from kernel_host.serve.store import Store, database
from kernel_host.serve.tenants import Tenants
from kernel_host.serve.user_files import UserFiles
from kernel_host.workspace import Workspace

if TYPE_CHECKING:
    from kernel_host.host import Host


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
    tenants = Tenants(keys.by_name, store, UserFiles(workspace.data_dir), settings, secrets)
    services = Services(workspace, config, settings, keys, secrets, store, tenants, Metrics(), on_host)
    async with tenants.kept_in_step(), OwnTools(services) as own, api.opened(services, own.answer) as v1:
        routes = [*v1, Route("/mcp", own), Route("/api/{rest:path}", own), *file_routes(), *upkeep.routes(services)]
        yield Starlette(routes=routes, middleware=_middleware(services), exception_handlers={HTTPException: _refuse})


def _middleware(services: Services) -> list[Middleware]:
    guard = Middleware(Guard, services)
    if not (origins := services.settings.origins):
        return [guard]
    # It comes first, since a browser sends no key with its preflight, and must be able to read a refusal.
    anything = {"allow_methods": ["*"], "allow_headers": ["*"], "expose_headers": ["*"]}
    return [Middleware(CORSMiddleware, origins, allow_private_network=True, **anything), guard]  # type: ignore[arg-type]


async def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    hint = " OpenAI's API is under /v1/." if error.status_code == 404 else ""
    response = Refusal(error.status_code, f"{error.detail.rstrip('.')}.{hint}").response()
    response.headers.update(error.headers or {})
    return response
