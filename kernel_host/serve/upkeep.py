"""The routes for looking after the server: its health, its metrics, and a tenant's own data."""

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from kernel_host.serve.guard import HEALTH, tenant_of
from kernel_host.serve.refusal import Refusal
from kernel_host.serve.services import Services
from kernel_host.serve.web import json_response


def routes(services: Services) -> list[BaseRoute]:
    async def health(request: Request) -> Response:
        # Without its database a replica still passes requests on, so a load balancer should keep it.
        return json_response({"status": "ok", "database": "ok" if services.tenants.is_in_step else "down"})

    async def metrics(request: Request) -> Response:
        return Response(services.metrics.text_for(tenant_of(request)), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def data(request: Request) -> Response:
        caller = tenant_of(request)
        name = request.query_params.get("tenant", caller.name)
        if name != caller.name and not (caller.is_operator and request.method == "DELETE"):
            raise Refusal(403, "Only a tenant can list its data, and only that tenant or the operator can erase it.")
        if request.method != "DELETE":
            return json_response(await services.tenants.listed(name))
        try:
            existed = await services.tenants.erase(name)
        except OSError as error:
            raise Refusal(500, f"All is erased but some files that a plugin keeps: {error.strerror}.") from error
        if not existed:
            raise Refusal(404, "No tenant of that name has a key or any data.")
        return json_response({"tenant": name, "erased": True})

    services.metrics.database_up.set_function(lambda: services.tenants.is_in_step)
    return [Route(HEALTH, health), Route("/metrics", metrics), Route("/data", data, methods=["GET", "DELETE"])]
