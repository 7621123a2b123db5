"""A chat model as the rest of the host sees it. Every request passes here, so no known secret gets out."""

import asyncio
import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from kernel_host.config import Config
from kernel_host.escalation.failures import BusyError, ModelError, RefusedError
from kernel_host.escalation.reply import Message, Reply
from kernel_host.escalation.settings import ModelSettings, chat_settings, intent_settings
from kernel_host.secrets import Secrets
from kernel_host.turn import Usage

if TYPE_CHECKING:
    from semantic_kernel import Kernel

    from kernel_host.escalation.provider import Provider

MAX_RETRIES = 3
FIRST_WAIT_SECONDS = 0.5
MAX_WAIT_SECONDS = 60
HOW_TO_CONFIGURE = "Set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server such as Ollama."


def _ignore(text: str) -> None:
    pass


class ChatModel:
    def __init__(self, settings: ModelSettings, secrets: Secrets, service: Any = None) -> None:
        """Use the caller's chat completion service, or make one at the first request."""
        self.name: str | None = settings.model or (service.ai_model_id if service else None)
        """Assign one of `choices()` to pick it."""
        self.settings = settings
        self._secrets = secrets
        self._service = service
        self._provider: Provider | None = None
        self._busy_until = 0.0

    async def choices(self) -> list[str]:
        """The models of which the user has to pick one. Empty if there is no need to, or the server lists none."""
        try:
            return await self._choices()
        except ModelError:
            return []

    async def chosen(self) -> str:
        """The model's name. Raises `ModelError` if the server has none, or several and none was picked."""
        choices = await self._choices()
        if not self.name:
            listed = f"several models: {', '.join(choices)}" if choices else "no model"
            raise RefusedError(f"The chat server lists {listed}. Set OPENAI_CHAT_MODEL_ID to the one to use.")
        return self.name

    async def ask(
        self,
        messages: Sequence[Message],
        usage: Usage,
        *,
        functions: Sequence[Any] = (),
        on_text: Callable[[str], None] = _ignore,
        on_wait: Callable[[str], None] = _ignore,
    ) -> Reply:
        """Get one reply, waiting out a busy provider a few times. Raises `ModelError`."""
        name, provider = await self.chosen(), await self.connect()
        messages, functions = self._fit_to_send([messages, functions])
        retries, spoke = 0, False

        def pass_on(text: str) -> None:
            nonlocal spoke
            spoke = True
            on_text(text)

        while True:
            # One request that meets a rate limit holds back those beside it.
            await asyncio.sleep(max(0.0, self._busy_until - time.monotonic()))
            try:
                reply = await provider.send(name, messages, functions, pass_on)
            except ModelError as error:
                if spoke or (wait := _wait(error, retries)) is None:
                    raise self._redacted(error) from None
                self._busy_until = max(self._busy_until, time.monotonic() + wait)
                on_wait(f"The chat model is busy; trying again in {wait:.3g} s.")
                retries += 1
            else:
                usage.add(reply.tokens)
                return reply

    async def connect(self) -> "Provider":
        if self._provider is None:
            module = await asyncio.to_thread(import_module, "kernel_host.escalation.provider")
            self._provider = self._provider or module.Provider(self.settings, self._service)
        return self._provider

    async def join(self, kernel: "Kernel") -> None:
        """Make this the kernel's chat service, unless it came from there or no model can be picked."""
        if self._service is None:
            with suppress(ModelError):
                service = (await self.connect()).service
                service.ai_model_id = await self.chosen()
                kernel.add_service(service, overwrite=True)

    async def close(self) -> None:
        if self._provider:
            await self._provider.close()

    async def _choices(self) -> list[str]:
        if self.name:
            return []
        try:
            models = await (await self.connect()).models()
        except ModelError as error:
            raise self._redacted(error) from None
        if len(models) != 1:
            return models
        self.name = models[0]
        return []

    def _redacted(self, error: ModelError) -> ModelError:
        error.args = (self._secrets.redact(str(error)),)
        return error

    def _fit_to_send(self, data: Any) -> Any:
        # Half a surrogate pair, from a model or a file name, cannot be encoded and would fail every later request.
        text = json.dumps(self._secrets.redact_data(data), ensure_ascii=False)
        return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _wait(error: ModelError, retries: int) -> float | None:
    if not isinstance(error, BusyError) or retries >= MAX_RETRIES:
        return None
    wait: float = FIRST_WAIT_SECONDS * 2**retries if error.retry_after is None else error.retry_after
    return wait if wait <= MAX_WAIT_SECONDS else None


def configured_models(config: Config, users_kernel: "Kernel | None") -> tuple[ChatModel | None, ChatModel | None]:
    """The chat model and the intent model. A service of the caller's kernel comes before the environment."""
    chat, intent = chat_settings(config.environ), intent_settings(config.environ)
    service = None
    if users_kernel and users_kernel.services:
        from kernel_host.escalation.provider import chat_service

        service = chat_service(users_kernel, has_other_server=bool(config.environ.get("OPENAI_BASE_URL")))
    for settings in filter(None, (chat, intent)):
        config.secrets.collect(dict(settings.query))
    if service:
        config.secrets.add(service.client.api_key or "")
        chat = ModelSettings(None, None, chat.timeout, key_variable="the key of the kernel's chat service")
    elif not chat.base_url:
        return None, None
    chat_model = ChatModel(chat, config.secrets, service)
    if not intent:
        return chat_model, None
    elsewhere = config.environ.get("INTENT_ROUTER_BASE_URL")
    return chat_model, ChatModel(intent, config.secrets, None if elsewhere else service)
