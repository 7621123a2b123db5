"""One request to the kernel's chat completion service. It ends in a whole reply or a `ModelError`, and never hangs.

Only this module imports the OpenAI connector, which takes half a second and 40 MB to load.
"""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

import httpx
from httpx_sse import EventSource
from openai import APIConnectionError, APIStatusError, AsyncOpenAI, OpenAIError, Timeout
from semantic_kernel import Kernel
from semantic_kernel.connectors.ai.chat_completion_client_base import ChatCompletionClientBase
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.connectors.ai.open_ai.services.open_ai_chat_completion_base import OpenAIChatCompletionBase

from kernel_host.errors import ConfigError
from kernel_host.escalation.failures import BusyError, ModelError, Quirk, QuirkError, RefusedError, detail, failure
from kernel_host.escalation.reply import REASONING_FIELDS, Message, Reply
from kernel_host.escalation.settings import ModelSettings
from kernel_host.escalation.thinking import Speech, began_in_thought

CONNECT_SECONDS = 5
LISTING_SECONDS = 10
CLOSING_SECONDS = 5
MAX_REPLY_BYTES = 32 << 20
MAX_REPLY_CHARS = 400_000
MAX_STREAMED_CALLS = 256


class Provider:
    def __init__(self, settings: ModelSettings, service: OpenAIChatCompletionBase | None) -> None:
        self._settings = settings
        self._owns_client = service is None
        self.service = service or _new_service(settings)
        client = service.client if service else _new_client(settings)
        # Retries are ours, so that the user hears of a wait. The copy leaves a caller's service as it was.
        self._client = client.with_options(max_retries=0, timeout=Timeout(None, connect=CONNECT_SECONDS))
        self._address = f"{client.base_url.scheme}://{client.base_url.netloc.decode()}"
        self._quirks: set[Quirk] = set()
        self._begins_in_thought = False

    async def close(self) -> None:
        if self._owns_client:
            await self._client.close()

    async def models(self) -> list[str]:
        try:
            async with asyncio.timeout(LISTING_SECONDS):
                return [str(model.id) for model in (await self._client.models.list()).data]
        except (APIStatusError, APIConnectionError) as error:
            raise self._explained(error) from None
        except (OpenAIError, TimeoutError, ValueError, TypeError, AttributeError):
            raise RefusedError(f"{self._address} gave no list of models. Set OPENAI_CHAT_MODEL_ID.") from None

    async def send(
        self, model: str, messages: Sequence[Message], functions: Sequence[Any], on_text: Callable[[str], None]
    ) -> Reply:
        """Send one request. What the provider refuses and we can do without is left out, from now on."""
        quirks = set(self._quirks)
        while True:
            try:
                reply = await self._exchange(self._request(model, messages, functions, quirks), on_text)
            except QuirkError as error:
                if error.quirk in quirks:
                    raise
                quirks.add(error.quirk)
            except BusyError:  # The request itself passed, and the next try need not find that out again.
                self._quirks |= quirks
                raise
            else:
                self._quirks |= quirks
                return reply

    def _request(
        self, model: str, messages: Sequence[Message], functions: Sequence[Any], quirks: set[Quirk]
    ) -> dict[str, Any]:
        role = getattr(self.service, "instruction_role", "system")
        unwanted = REASONING_FIELDS if Quirk.NO_REASONING_SENT_BACK in quirks else ()
        messages = [{key: value for key, value in message.items() if key not in unwanted} for message in messages]
        request: dict[str, Any] = {
            "model": model,
            "messages": [{**message, "role": role} if message["role"] == "system" else message for message in messages],
            "stream": True,
        }
        if Quirk.NO_TOKEN_COUNTS not in quirks:
            request["stream_options"] = {"include_usage": True}
        if functions:
            request["tools"] = list(functions)
            if Quirk.NO_REASONING_WITH_TOOLS in quirks:
                request["reasoning_effort"] = "none"
        return request

    async def _exchange(self, request: dict[str, Any], on_text: Callable[[str], None]) -> Reply:
        reply, speech = Reply(), Speech(begins_in_thought=self._begins_in_thought)

        def say(text: str) -> None:
            if spoken := speech.add(text):
                on_text(spoken)

        try:
            # The service's own methods convert every message, which drops the fields that some providers need back,
            # and they raise on chunks that others send. So its client is asked for the raw stream.
            async with (
                asyncio.timeout(self._settings.timeout) as silence,
                self._client.chat.completions.with_streaming_response.create(**request) as response,
            ):
                await self._read(response, reply, silence, say)
        except TimeoutError as error:
            if not reply.finish:  # Else the reply is whole, and the server has merely left the stream open.
                raise self._explained(error) from None
        except ModelError:
            raise
        except Exception as error:  # A caller's client runs code of theirs, such as a token provider.
            raise self._explained(error) from None
        if reply.finish == "error":
            raise BusyError("The chat model failed in the middle of its reply. Try again.")
        if rest := speech.rest():
            on_text(rest)
        self._begins_in_thought |= began_in_thought(reply.text)
        reply.drop_echoes()
        return reply

    async def _read(
        self, response: Any, reply: Reply, silence: asyncio.Timeout, on_text: Callable[[str], None]
    ) -> None:
        async for data in _events(response):
            if data.strip() == "[DONE]":
                return
            before = reply.size, reply.finish
            try:
                chunk = json.loads(data)
                if chunk.get("error"):
                    raise failure(None, chunk, {}, key_variable=self._settings.key_variable)
                text = reply.add(chunk)
            except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
                raise ModelError(
                    f"{self._address} sent something other than a chat reply: {detail(data)}. Check the base URL."
                ) from None
            if text:
                on_text(text)
            if (reply.size, reply.finish) != before:  # Keep-alive chunks do not count as an answer.
                patience = min(self._settings.timeout, CLOSING_SECONDS) if reply.finish else self._settings.timeout
                silence.reschedule(asyncio.get_running_loop().time() + patience)
            if sum(reply.size) > MAX_REPLY_CHARS or len(reply.calls) > MAX_STREAMED_CALLS:
                raise ModelError("The chat model's reply did not end, so it was stopped. Try again.")
        if not reply.finish:
            raise BusyError("The chat model's reply was cut off. Try again.")

    def _explained(self, error: BaseException) -> ModelError:
        if isinstance(error, APIStatusError):
            headers = error.response.headers
            return failure(error.status_code, error.body, headers, key_variable=self._settings.key_variable)
        if isinstance(error, TimeoutError):
            return ModelError(
                f"The chat model sent nothing for {self._settings.timeout:g} s. Try again, or raise OPENAI_TIMEOUT."
            )
        if isinstance(error, APIConnectionError):
            cause = detail(str(error.__cause__ or "") or error.message)
            if not type(error.__cause__).__name__.startswith("Connect"):
                return BusyError(f"The connection to the chat model at {self._address} broke: {cause}. Try again.")
            return RefusedError(f"Cannot reach the chat model at {self._address}: {cause}. Is the base URL right?")
        return ModelError(f"The request to the chat model failed: {detail(str(error))}.")


async def _events(response: Any) -> AsyncIterator[str]:
    """The data of each server-sent event; or the whole body, from a server that does not stream.

    The client's own iterator hides `[DONE]`, without which a reply that has no finish reason looks cut off. The
    content type is not trusted, as servers get it wrong both ways.
    """
    body = bytearray()

    async def received() -> AsyncIterator[bytes]:
        try:
            async for piece in response.iter_bytes():
                body.extend(piece)
                if len(body) > MAX_REPLY_BYTES:
                    return
                yield piece
        except Exception:  # The classes depend on the client's transport. The caller sees that the reply has no end.
            return

    streamed = False
    stream = httpx.Response(200, headers={"Content-Type": "text/event-stream"}, content=received())
    async for event in EventSource(stream).aiter_sse():
        if event.data:
            streamed = True
            yield event.data
    if not streamed and body.strip() and not body.lstrip().startswith((b":", b"data:")):
        yield body.decode(errors="replace")
        yield "[DONE]"


def chat_service(kernel: Kernel, *, has_other_server: bool) -> OpenAIChatCompletionBase | None:
    """The kernel's OpenAI or Azure OpenAI chat service: the one called "default", or else the first."""
    services = [s for s in kernel.services.values() if isinstance(s, ChatCompletionClientBase)]
    usable = [service for service in services if isinstance(service, OpenAIChatCompletionBase)]
    if services and not usable and not has_other_server:
        # Falling back on a key in the environment would send the chat to a provider that the caller did not choose.
        raise ConfigError(
            f"The kernel's {type(services[0]).__name__} cannot be used. Add an OpenAIChatCompletion or "
            "AzureChatCompletion service, or set OPENAI_BASE_URL to an OpenAI-compatible server."
        )
    return min(usable, key=lambda service: service.service_id != "default", default=None)


def _new_client(settings: ModelSettings, headers: dict[str, str] | None = None) -> AsyncOpenAI:
    # Without a key of our own the client would take OPENAI_API_KEY, whatever the base URL.
    return AsyncOpenAI(
        api_key=settings.key or "none",
        base_url=settings.base_url,
        default_headers=headers,
        default_query=settings.query,
    )


def _new_service(settings: ModelSettings) -> OpenAIChatCompletion:
    # Plugins use it from event loops of their own, between which a kept connection cannot be shared.
    client = _new_client(settings, {"Connection": "close"})
    return OpenAIChatCompletion(settings.model or "unnamed", "chat", async_client=client, env_file_path=os.devnull)
