"""The routes for looking after the server: its health, its metrics, and a tenant's own data."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from kernel_host.serve.guard import HEALTH, tenant_of
from kernel_host.serve.refusal import Refusal
from kernel_host.serve.services import Services
from kernel_host.serve.store import queries


@asynccontextmanager
async def mount(services: Services) -> AsyncIterator[list[BaseRoute]]:
    async def health(request: Request) -> Response:
        # Without its database a replica still passes requests on, so a load balancer should keep it.
        return JSONResponse({"status": "ok", "database": "ok" if services.tenants.is_in_step else "down"})

    async def metrics(request: Request) -> Response:
        return Response(services.metrics.text_for(tenant_of(request)), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def data(request: Request) -> Response:
        caller = tenant_of(request)
        name = request.query_params.get("tenant", caller.name)
        if name != caller.name and not (caller.is_operator and request.method == "DELETE"):
            raise Refusal(403, "Only a tenant can list its data, and only that tenant or the operator can erase it.")
        if request.method == "DELETE":
            if not await services.tenants.erase(name):
                raise Refusal(404, "No tenant of that name has a key or any data.")
            return JSONResponse({"tenant": name, "erased": True})
        memory = services.tenants[name]
        await memory.save()
        kept = await services.store.read(queries.everything, memory.name)
        return Response(json.dumps(kept), headers={"cache-control": "no-store"}, media_type="application/json")

    services.public.add(HEALTH)
    services.metrics.database_up.set_function(lambda: services.tenants.is_in_step)
    yield [Route(HEALTH, health), Route("/metrics", metrics), Route("/data", data, methods=["GET", "DELETE"])]
