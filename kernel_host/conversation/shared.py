"""What a conversation needs of its host."""

from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Protocol

from kernel_host.config import Config
from kernel_host.escalation.model import ChatModel
from kernel_host.tools.toolbox import Toolbox


class Shared(Protocol):
    toolbox: Toolbox
    config: Config
    started_in: Path
    chat_model: ChatModel | None
    intent_model: ChatModel | None

    def in_turn(self) -> AbstractAsyncContextManager[None]:
        """Held for the length of a turn. Raises `KernelHostError` if the host is closed."""
