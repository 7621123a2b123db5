"""A conversation's use of the chat model: the turns that go to it, what they teach, and the plugins that ask it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kernel_host.conversation import teaching
from kernel_host.conversation.approvals import Approvals
from kernel_host.conversation.memory import Memory, Postponed
from kernel_host.conversation.shared import Shared
from kernel_host.errors import ToolError
from kernel_host.escalation.failures import ModelError
from kernel_host.escalation.history import PastTurn
from kernel_host.escalation.loop import Escalation
from kernel_host.escalation.model import HOW_TO_CONFIGURE
from kernel_host.escalation.offer import INTENT_BELOW_CONFIDENCE, Offer, chosen_groups
from kernel_host.escalation.outcome import Paused
from kernel_host.learning.turns import lesson_from
from kernel_host.learning.upkeep import Lessons
from kernel_host.routing.decision import Decision
from kernel_host.tools.records import Scope
from kernel_host.turn import Notice, NoticeKind, Observer, Turn, TurnPath, Usage

NEAREST_SHOWN = 3


@dataclass
class Escalator:
    host: Shared
    lessons: Lessons
    approvals: Approvals
    usage: Usage
    emit: Observer
    system_prompt: str | None

    async def escalate(
        self, past: PastTurn, decision: Decision, memory: Memory, scope: Scope, paused: Paused | None = None
    ) -> Turn:
        """Have the model answer `past.request`, or go on from where it was `paused`."""
        history, learner = memory.history, self.lessons.learner
        if (model := self.host.chat_model) is None:
            history.add(past)
            return self._unanswered(decision)

        self.emit(Notice(NoticeKind.ESCALATED, decision.reason, decision.cause))
        offer = await self._offer(past.request, decision, history.recent_tools(), paused)
        earlier, calls_before = history.earlier(), len(past.calls)
        outcome = await Escalation(
            past,
            model,
            self.host.toolbox,
            offer,
            history,
            scope,
            self.usage,
            self.emit,
            self.system_prompt,
            is_postponed=lambda: self.approvals.postponed is not None,
        ).run(paused)
        if outcome.paused and self.approvals.postponed:
            memory.postponed = Postponed(self.approvals.postponed, outcome.paused)
        if outcome.can_teach and memory.learns:
            known = learner.known(past.request)
            if lesson := lesson_from(past.request, decision, past.calls, past.worked_on_result, earlier, known):
                await teaching.learn(lesson, learner, self.emit)
        return Turn(TurnPath.MODEL, outcome.ok, outcome.reply, past.calls[calls_before:], decision=decision)

    async def connect(self) -> None:
        if self.host.chat_model:
            await self.host.chat_model.join(self.host.toolbox.kernel)

    async def complete(self, messages: Sequence[Mapping[str, str]]) -> str:
        if (model := self.host.chat_model) is None:
            raise ToolError(f"This tool needs a chat model. {HOW_TO_CONFIGURE}")
        try:
            return (await model.ask([dict(message) for message in messages], self.usage)).answer
        except ModelError as error:
            raise ToolError(str(error)) from error

    async def _offer(self, text: str, decision: Decision, recent: list[str], paused: Paused | None) -> Offer:
        router, tools, offered = (await self.lessons.latest()).router, self.host.toolbox.tools, decision.offered
        if paused:
            offered = paused.offered
        elif self.host.intent_model and decision.confidence < INTENT_BELOW_CONFIDENCE:
            offered = router.offer(text, await chosen_groups(self.host.intent_model, router, tools, text, self.usage))
        return Offer(router, tools, offered, recent)

    def _unanswered(self, decision: Decision) -> Turn:
        names = [name for name, _ in decision.candidates if name in self.host.toolbox.tools]
        nearest = ", ".join(names[:NEAREST_SHOWN]) or "none"
        reply = f"{decision.reason}\nNearest tools: {nearest}.\nNo chat model is configured. {HOW_TO_CONFIGURE}"
        return Turn(TurnPath.NONE, False, reply, decision=decision)
