"""One person's turns. Conversations on one host share its tools and lessons, and nothing else.

A tool or a model that fails gives a `Turn` that is not `ok`, never an exception. A turn may be cancelled at any point.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from time import perf_counter
from typing import TYPE_CHECKING, Any, Protocol

from kernel_host.errors import KernelHostError, ToolError
from kernel_host.escalation.failures import ModelError
from kernel_host.escalation.history import History
from kernel_host.escalation.loop import Escalation
from kernel_host.escalation.model import HOW_TO_CONFIGURE, ChatModel
from kernel_host.escalation.offer import INTENT_BELOW_CONFIDENCE, Offer, chosen_groups
from kernel_host.learning.learner import Learner
from kernel_host.learning.lessons import Lesson
from kernel_host.learning.turns import lesson_from
from kernel_host.plugin import CURRENT_USER
from kernel_host.routing.decision import Action, Cause, Decision
from kernel_host.tools.records import Approval, ApprovalRequest, Approver, Scope, Status, Tool
from kernel_host.tools.toolbox import Toolbox
from kernel_host.turn import (
    Correction,
    Notice,
    NoticeKind,
    Observer,
    Stats,
    ToolFinished,
    ToolProgress,
    ToolStarted,
    Turn,
    TurnPath,
)

if TYPE_CHECKING:
    from kernel_host.routing.router import Router

NEAREST_SHOWN = 3
_REFUSED = (Cause.EMPTY, Cause.TOO_LONG)
_INEXACT = "is destructive, and this wording is not one of its examples."


class Shared(Protocol):
    """What a conversation needs of its host."""

    toolbox: Toolbox
    learner: Learner
    is_closed: bool
    chat_model: ChatModel | None
    intent_model: ChatModel | None

    async def router(self) -> "Router": ...


class Conversation:
    """Made by `Host.conversation`. Its turns run one at a time, in the order in which they were sent."""

    def __init__(
        self,
        host: Shared,
        approve: Approver | None,
        yes: bool,
        on_event: Observer | None,
        system_prompt: str | None,
        user: str | None,
    ) -> None:
        self.user = user
        self._host = host
        self._approver = approve
        self._yes = yes
        self._emit: Observer = on_event or (lambda event: None)
        self._system_prompt = system_prompt
        self._lock = asyncio.Lock()
        self._seconds_confirming = 0.0
        self.stats = Stats()
        self.reset()

    def reset(self) -> None:
        """Start afresh: no history, no open question, no "always". The statistics go on."""
        self.last: Turn | None = None
        self._history = History()
        self._question: Turn | None = None
        self._scope = Scope(
            approve=self._approve if self._approver or self._yes else None,
            started=lambda tool, arguments: self._emit(ToolStarted(tool)),
            progress=lambda tool, line: self._emit(ToolProgress(tool, line)),
            complete=self._complete,
            connect_model=self._connect_model,
        )

    async def send(self, text: str) -> Turn:
        """Answer a request: by a rule, by a local call, or through the chat model."""
        return await self._take_turn(text, self._route)

    async def escalate(self, text: str) -> Turn:
        """Give a request to the chat model, whatever the router would do with it."""

        async def to_model(text: str) -> Turn:
            decision = (await self._host.router()).decide(text)
            return _ruled(decision) if decision.cause in _REFUSED else await self._escalate(text, decision)

        return await self._take_turn(text, to_model)

    async def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Turn:
        """Run one tool, with the usual confirmation. Raises `ConfigError` if there is no such tool."""
        found = self._host.toolbox.resolve(tool)
        return await self._take_turn("", lambda _: self._run(f"Run {found.name}.", found, dict(arguments or {})))

    async def teach(self, text: str, tool: str, arguments: Mapping[str, Any] | None = None) -> Turn:
        """Like `call`; and if the call succeeds, learn that it serves this text."""
        found = self._host.toolbox.resolve(tool)

        async def run_and_learn(text: str) -> Turn:
            turn = await self._run(text, found, dict(arguments or {}))
            if turn.ok:
                await self._learn(Lesson(text, found.name, turn.calls[0].arguments), by_hand=True)
            return turn

        return await self._take_turn(text, run_and_learn)

    async def wrong(self) -> Correction:
        """Unlearn the last turn, and keep its tools from its request. Raises `KernelHostError` if there is none."""
        async with self._lock:
            turn = self.last
            if turn is None or not turn.request or turn.path not in (TurnPath.LOCAL, TurnPath.MODEL):
                raise KernelHostError("There is nothing to correct: the last turn chose no tool for a request.")
            chosen = {call.tool: call.arguments for call in turn.calls}
            if turn is self._question and turn.decision and turn.decision.tool:
                chosen[turn.decision.tool] = turn.decision.arguments
            self._question = None
            self._history.mark_wrong()
            learner, tools = self._host.learner, self._host.toolbox.tools
            if chosen and await learner.reject(turn.request, chosen):
                message = f'Noted: "{turn.request}" is not for {" or ".join(chosen)}.'
            elif learner.learns and await learner.forget(turn.request):
                message = f'Forgot what was learned from "{turn.request}".'
            else:
                message = "Nothing was recorded" + ("." if learner.learns else ", because learning is off.")
            ran = {call.tool: tools.get(call.tool) for call in turn.calls if call.status is not Status.DECLINED}
            if writes := [name for name, tool in ran.items() if not (tool and tool.read_only)]:
                message += f" {' and '.join(writes)} already ran, and any change was not undone."
            return Correction(turn.request, message)

    async def _take_turn(self, text: str, answer: Callable[[str], Awaitable[Turn]]) -> Turn:
        async with self._lock:
            if self._host.is_closed:
                raise KernelHostError("The host is closed. Use a conversation inside `async with Host.open()`.")
            started, self._seconds_confirming = perf_counter(), 0.0
            self._scope.request = text
            # Were a cancelled turn to leave this as it is, `wrong` would correct the turn before it.
            self.last = None
            token = CURRENT_USER.set(self.user)
            try:
                turn = await answer(text)
            finally:
                CURRENT_USER.reset(token)
            turn.request = turn.request or text
            turn.ms = (perf_counter() - started - self._seconds_confirming) * 1000
            self.stats.turns[turn.path] += 1
            self.stats.ms[turn.path] += turn.ms
            self.last = turn
            return turn

    async def _route(self, text: str) -> Turn:
        router, question = await self._host.router(), self._question
        decision, request = None, text
        if question and question.decision and text.strip():
            self._question = None
            if decision := router.answer(question.decision, text):
                request = question.request
        decision = decision or router.decide(text)

        if decision.action is Action.REPLY:
            return _ruled(decision)
        if decision.action is Action.ASK:
            self._history.add(text, decision.reply or "")
            self._question = Turn(TurnPath.LOCAL, False, decision.reply or "", request=request, decision=decision)
            return self._question
        tool = self._host.toolbox.tools.get(decision.tool or "")
        if decision.action is Action.ESCALATE or tool is None:
            return await self._escalate(text, decision)

        doubt = None if router.calibrated else f"No constants were fitted for the encoder {router.model}."
        if tool.destructive and not decision.exact:
            goes_unseen = tool.read_only or tool.auto_approved or tool.name in self._scope.always
            if self._yes or (goes_unseen and not self._approver):
                decision.action, decision.reason = Action.ESCALATE, f"{tool.name} {_INEXACT}"
                return await self._escalate(text, decision)
            if goes_unseen:
                doubt = f"This tool {_INEXACT}"
        turn = await self._run(text, tool, decision.arguments, doubt)
        turn.request, turn.decision = request, decision
        return turn

    async def _run(self, text: str, tool: Tool, arguments: dict[str, Any], doubt: str | None = None) -> Turn:
        self._question = None
        try:
            call = await self._host.toolbox.call(tool.name, arguments, self._scope, confirm=doubt)
        except asyncio.CancelledError:
            self._history.add(text, f"[The user cancelled {tool.name}. It may or may not have taken effect.]")
            raise
        self._history.add_local_call(text, call, private=tool.private)
        self._emit(ToolFinished(call))
        return Turn(TurnPath.LOCAL, call.status is Status.OK, call.result, [call])

    async def _escalate(self, text: str, decision: Decision) -> Turn:
        self._question = None
        host, history = self._host, self._history
        if (model := host.chat_model) is None:
            nearest = ", ".join(name for name, _ in decision.candidates[:NEAREST_SHOWN]) or "none"
            reply = f"{decision.reason}\nNearest tools: {nearest}.\nNo chat model is configured. {HOW_TO_CONFIGURE}"
            return Turn(TurnPath.NONE, False, reply, decision=decision)

        self._emit(Notice(NoticeKind.ESCALATED, decision.reason))
        router, tools, offered = await host.router(), dict(host.toolbox.tools), decision.offered
        if host.intent_model and decision.confidence < INTENT_BELOW_CONFIDENCE:
            offered = router.offer(text, await chosen_groups(host.intent_model, router, tools, text, self.stats.usage))
        offer = Offer(router, tools, offered, history.recent_tools())
        earlier = history.earlier()
        outcome = await Escalation(
            text, model, host.toolbox, offer, history, self._scope, self.stats.usage, self._emit, self._system_prompt
        ).run()
        if outcome.can_teach and (lesson := lesson_from(text, decision, outcome.calls, outcome.reply, earlier)):
            await self._learn(lesson)
        return Turn(TurnPath.MODEL, outcome.ok, outcome.reply, outcome.calls, decision=decision)

    async def _learn(self, lesson: Lesson, *, by_hand: bool = False) -> None:
        try:
            if await self._host.learner.learn(lesson, by_hand=by_hand):
                verdict = f"is for {lesson.tool}" if lesson.tool else "stays with the chat model"
                self._emit(Notice(NoticeKind.LEARNED, f'Learned: "{" ".join(lesson.text.split())}" {verdict}.'))
        except KernelHostError as error:
            self._emit(Notice(NoticeKind.WARNING, f"This lesson was not saved. {error}"))

    async def _approve(self, request: ApprovalRequest) -> bool | Approval:
        if self._yes or self._approver is None:
            return self._yes
        started = perf_counter()
        answer = self._approver(request)
        if inspect.isawaitable(answer):
            answer = await answer
        self._seconds_confirming += perf_counter() - started
        return answer

    async def _connect_model(self) -> None:
        if self._host.chat_model:
            await self._host.chat_model.join(self._host.toolbox.kernel)

    async def _complete(self, messages: Sequence[Mapping[str, str]]) -> str:
        if (model := self._host.chat_model) is None:
            raise ToolError(f"This tool needs a chat model. {HOW_TO_CONFIGURE}")
        try:
            return (await model.ask([dict(message) for message in messages], self.stats.usage)).answer
        except ModelError as error:
            raise ToolError(str(error)) from error


def _ruled(decision: Decision) -> Turn:
    return Turn(TurnPath.RULE, decision.cause not in _REFUSED, decision.reply or "", decision=decision)
