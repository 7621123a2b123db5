"""A conversation that lives for one request: restored from the store, given one message, and saved under a new name.

A write ends its turn un-run. The approval for it is a record of ours under the same name, which the next message
takes, whatever it says. So a yes holds for that call and that key, once, and no caller's history can forge it.
"""

import asyncio
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from cachetools import LRUCache, TTLCache

from kernel_host.conversation import Conversation
from kernel_host.learning.upkeep import PrivateLessons
from kernel_host.serve import limits
from kernel_host.serve.privacy import may_store
from kernel_host.serve.services import Services
from kernel_host.serve.store import StoreError
from kernel_host.serve.workspace.lessons import TenantLessons
from kernel_host.turn import Observer, Turn, TurnPath

APPROVAL_SECONDS = 600
MAX_LOADED_TENANTS = 100
MAX_UNSTORED_CHARS = 20_000_000
UNSTORED_SECONDS = 3600

TOO_LATE = (
    "Nothing ran now: that call is no longer waiting. It was answered before, "
    f"or more than {APPROVAL_SECONDS // 60} minutes have passed. Send the request again if you still want it."
)
CANNOT_HOLD = "{} needs your approval, which cannot be recorded while the database is down. It did not run."

# The whole message must be the answer: "yes, but the other one" is a new request.
_POLITE = r"(?:[\s,]+(?:please|thanks|thank you|bitte|danke|merci|grazie))?[\s.!]*"
_YES = re.compile(rf"(?:y|yes|yep|yeah|ok|okay|sure|go ahead|do it|run it|ja|oui|s[iì]){_POLITE}", re.IGNORECASE)
_NO = re.compile(rf"(?:n|no|nope|cancel|stop|don['’]?t|never mind|nein|non){_POLITE}", re.IGNORECASE)


@dataclass
class Restored:
    conversation: Conversation
    is_known: bool
    """Its earlier turns were found."""
    may_resume: bool
    """This request took the approval of its pending call."""

    async def answer(self, text: str, *, saw_approval: bool, attachment: str = "") -> Turn:
        """Take the next message. Only one whose sender was shown the pending call can approve it."""
        is_yes = bool(_YES.fullmatch(text.strip()))
        if attachment or not saw_approval or not (is_yes or _NO.fullmatch(text.strip())):
            return await self.conversation.send(text, attachment=attachment)
        return await self.conversation.resume(is_yes) if self.may_resume else Turn(TurnPath.RULE, False, TOO_LATE)


class Conversations:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._lessons: LRUCache[str, tuple[PrivateLessons, int]] = LRUCache(MAX_LOADED_TENANTS)
        # What may not or cannot be stored stays in this process for a while, so its conversation goes on here.
        self._unstored: TTLCache[tuple[str, int, str], str] = TTLCache(
            MAX_UNSTORED_CHARS, UNSTORED_SECONDS, getsizeof=len
        )

    async def restore(
        self, tenant: str, names: Sequence[str], on_event: Observer | None = None, instructions: str | None = None
    ) -> Restored:
        """Go on from the first of these names that is known, or afresh. Raises `StoreError` if an approval is open."""
        name, state = None, None
        for name in names:
            if state := await self._load(tenant, name):
                break
        conversation = self._services.host.conversation(
            on_event=on_event,
            system_prompt=instructions,
            user=tenant,
            postpone=True,
            state=state,
            lessons=await self._lessons_of(tenant),
        )
        approval = name and conversation.pending and await self._services.store.take_approval(tenant, name)
        return Restored(conversation, is_known=state is not None, may_resume=bool(approval))

    async def save(self, tenant: str, name: str, conversation: Conversation) -> None:
        state, secrets = conversation.state(), self._services.host.config.secrets
        if await asyncio.to_thread(may_store, state, limits.MAX_TURN_CHARS, secrets):
            with suppress(StoreError):
                await self._services.store.keep_turn(tenant, name, state)
                self._unstored.pop(self._place(tenant, name), None)
                return
        with suppress(ValueError):  # larger than all the room there is
            self._unstored[self._place(tenant, name)] = json.dumps(state)

    async def hold(self, tenant: str, name: str, tool: str) -> bool:
        """Let the message after the turn of this name approve its pending call. False if the database is down."""
        try:
            await self._services.store.hold_approval(tenant, name, {"tool": tool}, APPROVAL_SECONDS)
        except StoreError:
            return False
        return True

    async def _load(self, tenant: str, name: str) -> dict[str, object] | None:
        if written := self._unstored.get(self._place(tenant, name)):
            return dict(json.loads(written))
        with suppress(StoreError):
            return await self._services.store.turn(tenant, name)
        return None

    def _place(self, tenant: str, name: str) -> tuple[str, int, str]:
        return tenant, self._services.tenants[tenant].erasures, name

    async def _lessons_of(self, tenant: str) -> PrivateLessons:
        with suppress(StoreError):  # The tools work without lessons.
            await self._services.tenants.loaded(tenant)
        memory = self._services.tenants[tenant]
        if tenant not in self._lessons:
            self._lessons[tenant] = self._services.host.private_lessons(TenantLessons(memory)), -1
        lessons, seen = self._lessons[tenant]
        if seen != (changes := memory.changes):
            await lessons.refresh()
            self._lessons[tenant] = lessons, changes
        return lessons


def failure_of(turn: Turn, streamed: str) -> str | None:
    """Why the chat model gave no answer, if it gave none. `streamed` is all of this turn's `TextDelta`s."""
    return (
        turn.reply if turn.path is TurnPath.MODEL and not turn.ok and turn.reply.strip() != streamed.strip() else None
    )
