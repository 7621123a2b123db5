"""OpenAI's API under /v1/: reads each request, and hands it to the workspace, the gateway or the provider."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import aiohttp
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import Message, Receive, Scope, Send

from kernel_host.errors import ConfigError
from kernel_host.escalation.settings import chat_settings
from kernel_host.serve import limits, turns
from kernel_host.serve.gateway.answering import Gateway
from kernel_host.serve.gateway.provider import Provider, relay
from kernel_host.serve.gateway.routers import Routers
from kernel_host.serve.gateway.study import Study
from kernel_host.serve.guard import tenant_of
from kernel_host.serve.refusal import Refusal
from kernel_host.serve.services import Services
from kernel_host.serve.settings import OWN_MODEL
from kernel_host.serve.web import PATH_HEADER, Json, json_response
from kernel_host.serve.wire.asked import Asked, object_of, objects_of
from kernel_host.serve.wire.chat import ChatAsked
from kernel_host.serve.wire.responses import ResponsesAsked, turn_key

LAST_STUDY_SECONDS = 5
LISTING_SECONDS = 10
OWN_LISTING = {"id": OWN_MODEL, "object": "model", "created": 0, "owned_by": "kernel-host"}

Handler = Callable[[Request, bytes, Send], Awaitable[Response | None]]
"""Returns the response, or None if it has sent one."""
OwnModel = Callable[[Asked], Awaitable[Response]]


@asynccontextmanager
async def opened(services: Services, own_model: OwnModel) -> AsyncIterator[list[BaseRoute]]:
    """The routes. Leave it once the last request has ended. Raises `ConfigError`."""
    async with Provider.open(chat_settings(services.config.environ)) as provider:
        if provider.is_at(services.settings):
            raise ConfigError("OPENAI_BASE_URL names this server itself. Set it to the provider's address for `serve`.")
        routers = Routers(services)
        study = Study(services, routers)
        api = _Api(services, provider, Gateway(services, provider, routers, study), own_model)
        try:
            yield [
                Route("/v1/chat/completions", _Endpoint(api.chat), methods=["POST"]),
                Route("/v1/responses", _Endpoint(api.responses), methods=["POST"]),
                Route("/v1/responses/compact", _Endpoint(api.about_a_history), methods=["POST"]),
                Route("/v1/responses/input_tokens", _Endpoint(api.about_a_history), methods=["POST"]),
                Route("/v1/responses/{rest:path}", _Endpoint(api.stored_response)),
                Route("/v1/models", _Endpoint(api.models), methods=["GET"]),
                Route(f"/v1/models/{OWN_MODEL}", lambda request: json_response(OWN_LISTING)),
                Route("/v1/{rest:path}", _Endpoint(api.other)),
            ]
        finally:
            await study.finish(LAST_STUDY_SECONDS)
            routers.close()


@dataclass
class _Endpoint:
    """Runs a handler, and cancels it if the caller hangs up."""

    handler: Handler

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        body = await request.body()
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as patience:

                async def watch() -> None:
                    await receive()
                    patience.reschedule(0)

                watching = asyncio.create_task(watch())
                try:
                    if response := await self.handler(request, body, send):
                        await response(scope, _never, send)
                except TimeoutError as error:
                    raise Refusal(504, "The request took too long.") from error
                finally:
                    watching.cancel()


async def _never() -> Message:
    return await asyncio.Future[Message]()


@dataclass
class _Api:
    services: Services
    provider: Provider
    gateway: Gateway
    own_model: OwnModel

    async def chat(self, request: Request, body: bytes, send: Send) -> None:
        if _is_compressed(request):
            await self.other(request, body, send)
        else:
            await self._complete(ChatAsked(tenant_of(request), _parse(body)), body, request.scope, send)

    async def responses(self, request: Request, body: bytes, send: Send) -> None:
        if _is_compressed(request):
            await self.other(request, body, send)
        else:
            await self._complete(*await self._expanded(request, body), request.scope, send)

    async def about_a_history(self, request: Request, body: bytes, send: Send) -> None:
        """Only the provider can compact a history or count its tokens, and it must be shown our turns for that."""
        if not _is_compressed(request):
            _, body = await self._expanded(request, body)
        await self.other(request, body, send)

    async def stored_response(self, request: Request, body: bytes, send: Send) -> Response | None:
        tenant, (identifier, _, part) = tenant_of(request).name, request.path_params["rest"].partition("/")
        if not (key := turn_key(identifier)):
            await self.other(request, body, send)
            return None
        turn = await turns.stored(tenant, identifier, self.services)
        match request.method, part:
            case "GET", "" if request.query_params.get("stream") != "true":
                return json_response(turn["response"])
            case "GET", "input_items":
                return json_response(turns.input_items(turn, request.query_params.get("order", "desc")))
            case "DELETE", "":
                await self.services.store.drop_turn(tenant, key)
                return json_response({"id": identifier, "object": "response", "deleted": True})
        raise Refusal(400, "This response is complete, and did not run in the background. It can be read or deleted.")

    async def models(self, request: Request, body: bytes, send: Send) -> Response:
        """Ours is listed even if the provider cannot list its own, or a chat front end would have nothing to offer."""
        listing: Json = {}
        with suppress(Refusal, aiohttp.ClientError, TimeoutError, ValueError):
            async with asyncio.timeout(LISTING_SECONDS), await self.provider.send(request.scope, b"") as answer:
                listing = object_of(json.loads(await answer.read())) if answer.status == 200 else {}
        theirs = [model for model in objects_of(listing.get("data")) if model.get("id") != OWN_MODEL]
        return json_response(
            listing | {"object": "list", "data": [OWN_LISTING, *theirs]}, "model" if theirs else "local"
        )

    async def other(self, request: Request, body: bytes, send: Send) -> None:
        if request.scope["path"].startswith("/v1/v1/"):
            raise Refusal(404, "The path has /v1 twice. Leave /v1 out of the base URL that this app is given.")
        async with await self.provider.send(request.scope, body) as answer:
            await relay(answer, send)

    async def _expanded(self, request: Request, body: bytes) -> tuple[ResponsesAsked, bytes]:
        asked = ResponsesAsked(tenant_of(request), _parse(body))
        return asked, json.dumps(asked.body).encode() if await turns.expand(asked, self.services) else body

    async def _complete(self, asked: Asked, body: bytes, scope: Scope, send: Send) -> None:
        if len(asked.tools) > limits.MAX_TOOLS:
            raise Refusal(400, f"A request may have {limits.MAX_TOOLS:,} tools at most.", "too_many_tools")
        started, path, metrics = time.perf_counter(), "model", self.services.metrics
        response: Response | None
        try:
            if asked.model == OWN_MODEL:
                case, response = None, await self.own_model(asked)
            else:
                case, response = await self.gateway.try_locally(asked)
            if response:
                path = response.headers.get(PATH_HEADER, path)
                await response(scope, _never, send)
            else:
                await self.gateway.pass_on(asked, body, case, scope, send)
        finally:
            metrics.requests.labels(asked.tenant.name, path).inc()
            metrics.request_seconds.labels(asked.tenant.name, path).observe(time.perf_counter() - started)


def _is_compressed(request: Request) -> bool:
    """Such a body is left for the provider to read."""
    return request.headers.get("content-encoding", "identity") != "identity"


def _parse(body: bytes) -> Json:
    try:
        parsed = json.loads(body)
    except ValueError as error:
        raise Refusal(400, f"The request's body is not JSON: {error}.", "invalid_json") from error
    except RecursionError as error:
        raise Refusal(400, "The request's body is nested too deeply.", "invalid_json") from error
    if not isinstance(parsed, dict):
        raise Refusal(400, "The request's body must be a JSON object.", "invalid_json")
    return parsed
