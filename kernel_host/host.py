"""What all conversations share: the tools, the router over them, the chat model and the lessons."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kernel_host.config import Config, load_config
from kernel_host.conversation import Conversation
from kernel_host.conversation.approvals import Approvals
from kernel_host.errors import KernelHostError
from kernel_host.escalation.model import ChatModel, configured_models
from kernel_host.escalation.writer import ExamplePlan, ExampleReport, lacking_examples, write_examples
from kernel_host.learning.learner import Learner
from kernel_host.learning.lessons import Lesson, LessonStore, Store
from kernel_host.learning.upkeep import PrivateLessons, Progress, RouterUpkeep
from kernel_host.tools.records import Approver
from kernel_host.tools.toolbox import Toolbox
from kernel_host.turn import Observer
from kernel_host.workspace import Workspace, open_workspace

if TYPE_CHECKING:
    from semantic_kernel import Kernel

    from kernel_host.routing.router import Router

PATIENCE_SECONDS = 5.0
"""How long a lazy host waits for a new server to list its tools, before it goes on without."""


class Host:
    """Open one with `async with Host.open() as host`, and use it from that event loop."""

    toolbox: Toolbox
    _upkeep: RouterUpkeep
    is_closed = False
    chat_model: ChatModel | None = None
    intent_model: ChatModel | None = None

    def __init__(self, workspace: Workspace, kernel: "Kernel | None", learn: bool) -> None:
        self._workspace = workspace
        self._users_kernel = kernel
        self._learn = learn
        self.config = load_config(workspace)
        self.started_in = workspace.root
        """The folder that a user means by "."."""
        with suppress(OSError):  # It may have been deleted.
            self.started_in = Path.cwd()
        self._turns_running = 0
        self._retired_models: list[ChatModel] = []
        store, vectors = LessonStore(workspace.data_dir / "lessons.sqlite"), workspace.data_dir / "lesson-vectors"
        self.learner = Learner(store, self.config.secrets, recalls=learn, learns=False, vectors=vectors)

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        workspace: str | os.PathLike[str] | Workspace | None = None,
        *,
        kernel: "Kernel | None" = None,
        learn: bool = False,
        lazy: bool = False,
        progress: Progress | None = None,
    ) -> AsyncIterator["Host"]:
        """Load a workspace, and stop its servers on leaving. Raises `KernelHostError`.

        `kernel` lends its plugins, filters and OpenAI or Azure OpenAI service, and is left unchanged. `learn` uses
        and adds to this user's lessons, which all conversations then share. With `lazy`, the index loads when first
        needed and a server starts when first called. `progress(done, total)` follows the embedding, from a thread.
        """
        host = cls(open_workspace(workspace), kernel, learn)
        async with Toolbox.open(
            host._workspace,
            host.config,
            kernel=kernel,
            on_change=lambda: host._upkeep.tools_changed(),
            patience=PATIENCE_SECONDS if lazy else None,
        ) as host.toolbox:
            host._upkeep = RouterUpkeep(host.toolbox, host.config, host._workspace.index_dir, host.learner, progress)
            try:
                host._adopt(host.config)
                if not lazy:
                    await host.router()
                    host.toolbox.start()
                yield host
            finally:
                host.is_closed = True
                host._upkeep.close()
                host._retired_models += filter(None, (host.chat_model, host.intent_model))
                await host._close_retired_models()

    @property
    def workspace(self) -> Path:
        return self._workspace.root

    @property
    def warnings(self) -> list[str]:
        """Mistakes in `tools.json`; and, once the router is loaded, in the files of examples and lessons."""
        return [*self.config.warnings, *self._upkeep.warnings, *self.learner.warnings]

    def conversation(
        self,
        approve: Approver | None = None,
        *,
        yes: bool = False,
        on_event: Observer | None = None,
        system_prompt: str | None = None,
        user: str | None = None,
        postpone: bool = False,
        state: Mapping[str, Any] | None = None,
        lessons: PrivateLessons | None = None,
    ) -> Conversation:
        """Start one person's conversation. With no approver, a call that needs confirmation is declined.

        `yes` approves every call unseen. The router then leaves a destructive call to the chat model, unless the
        wording equals an example's. `user` is the person's name, which plugins find in `call_context().user`.

        With `postpone`, a call that needs confirmation ends the turn, and `Conversation.resume` answers it. `state`
        goes on from an earlier `Conversation.state()`. `lessons` replaces those that the host's conversations share.
        """
        approvals = Approvals(approve, yes=yes, postpone=postpone)
        return Conversation(self, lessons or self._upkeep, approvals, on_event, system_prompt, user, state)

    def private_lessons(self, store: Store) -> PrivateLessons:
        """One person's lessons, kept in a store of the caller's, for that person's conversations."""
        learns = self.config.learn is not False
        return PrivateLessons(self._upkeep, Learner(store, self.config.secrets, recalls=True, learns=learns))

    @asynccontextmanager
    async def in_turn(self) -> AsyncIterator[None]:
        """Held by a conversation during a turn, so that a model which a reload has replaced stays open for it."""
        if self.is_closed:
            raise KernelHostError("The host is closed. Use a conversation inside `async with Host.open()`.")
        self._turns_running += 1
        try:
            yield
        finally:
            self._turns_running -= 1
            await self._close_retired_models()

    async def router(self) -> "Router":
        """The router for the tools as they are now. Raises `KernelHostError` if the encoder cannot be loaded."""
        return (await self._upkeep.current()).router

    def catalogue(self) -> list[dict[str, Any]]:
        """The tools as the router is given them."""
        return self._upkeep.examples.catalogue(self.toolbox.routable.values())[0]

    async def reload(self) -> None:
        """Read the workspace again. Raises `ConfigError`, and changes nothing, if it has become unusable."""
        config = load_config(self._workspace)
        # One set serves throughout, as earlier turns may hold a secret that is no longer configured.
        self.config.secrets.update(config.secrets)
        config = replace(config, secrets=self.config.secrets)
        self._adopt(config)
        await self._close_retired_models()
        with self._upkeep.rereading(config):
            await self.toolbox.reload(config)
        await self.router()

    async def index(
        self, *, examples: int | None = None, model: str | None = None, progress: Progress | None = None
    ) -> "Router":
        """List every server's tools again and rebuild the index. Later builds remember `examples` and `model`.

        If the index could not be saved, the router's `save_error` says why.
        """
        await self.toolbox.refresh()
        return (await self._upkeep.index(examples=examples, model=model, progress=progress)).router

    def lacking_examples(self) -> list[str]:
        """The tools, of those known so far, for which the chat model would write examples."""
        return [tool.name for tool in lacking_examples(self.toolbox.tools.values(), self._upkeep.examples)]

    async def plan_examples(self) -> ExamplePlan:
        """Which tools the chat model would write examples for. Raises `KernelHostError` if no model is picked."""
        if self.chat_model is None:
            return ExamplePlan([], "")
        await self.toolbox.refresh()
        lacking = self.lacking_examples()
        return ExamplePlan(lacking, await self.chat_model.chosen() if lacking else "")

    async def write_examples(self, plan: ExamplePlan, progress: Progress | None = None) -> ExampleReport:
        if self.chat_model is None:
            return ExampleReport()
        tools = self.toolbox.tools
        wanted = [tools[name] for name in plan.tools if name in tools]
        with self._upkeep.rereading(self.config):
            return await write_examples(self.chat_model, self._upkeep.examples, wanted, tools.values(), progress)

    def lessons(self) -> list[Lesson]:
        """This user's lessons for the workspace, oldest first. Raises `KernelHostError` if they cannot be read."""
        return self.learner.stored(self.toolbox.tools)

    async def forget(self, text: str) -> bool:
        if self.learner.has_saved_vectors:
            with suppress(KernelHostError):  # Only a router can pick this lesson's vector out; without, all of them go.
                await self.router()
        return bool(await self.learner.forget(text))

    async def forget_all(self) -> int:
        return await self.learner.forget(None)

    def _adopt(self, config: Config) -> None:
        chat, intent = configured_models(config, self._users_kernel)
        self.chat_model = self._in_place_of(self.chat_model, chat)
        self.intent_model = self._in_place_of(self.intent_model, intent)
        self.config = config
        self.learner.learns = self._learn and config.learn is not False

    def _in_place_of(self, old: ChatModel | None, new: ChatModel | None) -> ChatModel | None:
        """Keep a model whose settings are unchanged, with its connections and the name that the user picked."""
        if old and new and old.settings == new.settings:
            return old
        self._retired_models += filter(None, [old])
        return new

    async def _close_retired_models(self) -> None:
        while self._retired_models and (self.is_closed or not self._turns_running):
            await self._retired_models.pop().close()
