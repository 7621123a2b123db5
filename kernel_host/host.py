"""What all conversations share: the tools, the router over them, the chat model and the lessons."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kernel_host.config import Config, load_config
from kernel_host.conversation import Conversation
from kernel_host.escalation.model import ChatModel, configured_models
from kernel_host.escalation.writer import ExamplePlan, ExampleReport, write_examples
from kernel_host.learning.examples import ExampleFiles
from kernel_host.learning.learner import Learner
from kernel_host.learning.lessons import Lesson, LessonStore
from kernel_host.tools.records import Approver
from kernel_host.tools.toolbox import Toolbox
from kernel_host.turn import Observer
from kernel_host.workspace import Workspace, open_workspace

if TYPE_CHECKING:
    from semantic_kernel import Kernel

    from kernel_host.routing.router import Router

Progress = Callable[[int, int], None]


class Host:
    """Open one with `async with Host.open() as host`, and use it from that event loop."""

    toolbox: Toolbox
    is_closed = False
    chat_model: ChatModel | None = None
    intent_model: ChatModel | None = None

    def __init__(self, workspace: Workspace, kernel: "Kernel | None", learn: bool, progress: Progress | None) -> None:
        self._workspace = workspace
        self._users_kernel = kernel
        self._learn = learn
        self._progress = progress
        self.config = load_config(workspace)
        self._examples = ExampleFiles(workspace.index_dir)
        self._router: Router | None = None
        self._changes = 0
        self._router_changes = -1
        self._router_warnings: list[str] = []
        self._building: asyncio.Task[Router] | None = None
        self._opened_models: list[ChatModel] = []
        store = LessonStore(workspace.data_dir / "lessons.sqlite")
        self.learner = Learner(store, self.config.secrets, recalls=learn, learns=False)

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
        host = cls(open_workspace(workspace), kernel, learn, progress)
        async with Toolbox.open(host._workspace, host.config, kernel=kernel, on_change=host._tools_changed) as toolbox:
            host.toolbox = toolbox
            try:
                host._adopt(host.config)
                if not lazy:
                    await host.router()
                    host.toolbox.start()
                yield host
            finally:
                host.is_closed = True
                if host._building:
                    host._building.cancel()
                for model in host._opened_models:
                    await model.close()

    @property
    def workspace(self) -> Path:
        return self._workspace.root

    @property
    def warnings(self) -> list[str]:
        """Mistakes in `tools.json`; and, once the router is loaded, in the files of examples and lessons."""
        return [*self.config.warnings, *self._router_warnings]

    def conversation(
        self,
        approve: Approver | None = None,
        *,
        yes: bool = False,
        on_event: Observer | None = None,
        system_prompt: str | None = None,
        user: str | None = None,
    ) -> Conversation:
        """Start one person's conversation. With no approver, a call that needs confirmation is declined.

        `yes` approves every call unseen. The router then leaves a destructive call to the chat model, unless the
        wording equals an example's. `user` is the person's name, which plugins find in `call_context().user`.
        """
        return Conversation(self, approve, yes, on_event, system_prompt, user)

    async def router(self) -> "Router":
        """The router for the tools as they are now. Raises `KernelHostError` if the encoder cannot be loaded."""
        while self._router is None or self._router_changes != self._changes:
            # One build serves all who wait, and goes on if one of them is cancelled.
            await asyncio.shield(self._start_build())
        return self._router

    def catalogue(self) -> list[dict[str, Any]]:
        """The tools as the router is given them."""
        return self._examples.catalogue(self.toolbox.tools.values())[0]

    async def reload(self) -> None:
        """Read the workspace again. Raises `ConfigError`, and changes nothing, if it has become unusable."""
        config = load_config(self._workspace)
        config.secrets.update(self.config.secrets)  # Earlier turns may hold one that is no longer configured.
        self._adopt(config)
        await self.toolbox.reload(config)
        self._changes += 1
        await self.router()

    async def index(
        self, *, examples: int | None = None, model: str | None = None, progress: Progress | None = None
    ) -> "Router":
        """List every server's tools again and rebuild the index. Later builds remember `examples` and `model`."""
        await self.toolbox.refresh()
        return await self._build(examples=examples, model=model, progress=progress)

    async def plan_examples(self) -> ExamplePlan:
        """Which tools the chat model would write examples for. Raises `KernelHostError` if no model is picked."""
        if self.chat_model is None:
            return ExamplePlan([], "")
        await self.toolbox.refresh()
        tools = self.toolbox.tools.values()
        lacking = [tool.name for tool in tools if not tool.examples and not self._examples.path(tool).exists()]
        return ExamplePlan(lacking, await self.chat_model.chosen() if lacking else "")

    async def write_examples(self, plan: ExamplePlan, progress: Progress | None = None) -> ExampleReport:
        if self.chat_model is None:
            return ExampleReport()
        tools = self.toolbox.tools
        wanted = [tools[name] for name in plan.tools if name in tools]
        try:
            return await write_examples(self.chat_model, self._examples, wanted, tools.values(), progress)
        finally:
            self._changes += 1

    def lessons(self) -> list[Lesson]:
        """This user's lessons for the workspace, oldest first. Raises `KernelHostError` if they cannot be read."""
        return self.learner.stored(self.toolbox.tools)

    async def forget(self, text: str) -> bool:
        return bool(await self.learner.forget(text))

    async def forget_all(self) -> int:
        return await self.learner.forget(None)

    def _adopt(self, config: Config) -> None:
        before = self.chat_model
        self.chat_model, self.intent_model = configured_models(config, self._users_kernel)
        if before and self.chat_model and before.settings == self.chat_model.settings:
            self.chat_model.name = before.name
        # A turn in another conversation may still be using an earlier one.
        self._opened_models += filter(None, (self.chat_model, self.intent_model))
        self.config = config
        self.learner.secrets = config.secrets
        self.learner.learns = self._learn and config.learn is not False

    def _tools_changed(self) -> None:
        self._changes += 1
        if self._router:
            self._start_build()

    def _start_build(self) -> "asyncio.Task[Router]":
        if self._building is None or self._building.done():
            self._building = asyncio.create_task(self._build(progress=self._progress))
            # A failure that nobody waits for needs no report: the next turn builds again, and meets it.
            self._building.add_done_callback(lambda task: task.cancelled() or task.exception())
        return self._building

    async def _build(self, **options: Any) -> "Router":
        async with self.learner.lock:
            changes, tools = self._changes, dict(self.toolbox.tools)
            groups = self.config.resolve_groups((tool.source, tool.bare_name) for tool in tools.values())

            def build() -> tuple["Router", list[str]]:
                from kernel_host.routing.router import Router

                catalogue, warnings = self._examples.catalogue(tools.values())
                router = Router.open(catalogue, self._workspace.index_dir, groups=groups, **options)
                return router, warnings + self.learner.prepare(router, tools)

            self._router, self._router_warnings = await asyncio.to_thread(build)
            self._router_changes = changes
            return self._router
