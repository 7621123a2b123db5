"""One person's turns. Conversations on one host share its tools and lessons, and nothing else.

A tool or a model that fails gives a `Turn` that is not `ok`, never an exception. A turn may be cancelled at any point.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

from kernel_host.conversation import local, planning, teaching
from kernel_host.conversation.approvals import Approvals
from kernel_host.conversation.escalator import Escalator
from kernel_host.conversation.memory import Memory, Step
from kernel_host.conversation.questions import Question, RepeatedAnswers, answered_in, checksum, from_folder
from kernel_host.conversation.shared import Shared
from kernel_host.errors import KernelHostError
from kernel_host.escalation.history import PastTurn
from kernel_host.escalation.outcome import Paused
from kernel_host.learning.lessons import Lesson
from kernel_host.learning.upkeep import Lessons
from kernel_host.plugin import CURRENT_USER
from kernel_host.routing.decision import Action, Cause, Decision
from kernel_host.tools.records import ApprovalRequest, Scope
from kernel_host.turn import Correction, Observer, Pin, PinOffered, Stats, ToolProgress, ToolStarted, Turn, TurnPath

_REFUSED = (Cause.EMPTY, Cause.TOO_LONG)
_NO_ANSWER = 'I cannot take that as an answer or as a request. Put an answer in quotes, or say "never mind".'


class Conversation:
    """Made by `Host.conversation`. Its turns run one at a time, in the order in which they were sent."""

    def __init__(
        self,
        host: Shared,
        lessons: Lessons,
        approvals: Approvals,
        on_event: Observer | None,
        system_prompt: str | None,
        user: str | None,
        state: Mapping[str, Any] | None,
    ) -> None:
        self.user = user
        self.stats = Stats()
        self._host = host
        self._lessons = lessons
        self._approvals = approvals
        self._emit: Observer = on_event or (lambda event: None)
        self._escalator = Escalator(host, lessons, approvals, self.stats.usage, self._emit, system_prompt)
        self._lock = asyncio.Lock()
        self._repeats = RepeatedAnswers(host.started_in, host.config.secrets)
        self._start_with(Memory.from_json(state))

    @property
    def last(self) -> Turn | None:
        return self._memory.last

    @property
    def learns(self) -> bool:
        return self._memory.learns and self._lessons.learner.learns

    @property
    def question(self) -> Decision | None:
        """The `ask` that the next message may answer."""
        question = self._memory.question
        return question.decision if question and question.fits(self._host.toolbox.routable) else None

    @property
    def pending(self) -> ApprovalRequest | None:
        """The postponed call that `resume` answers. Any other turn drops it."""
        return self._memory.postponed.request if self._memory.postponed else None

    def reset(self) -> None:
        """Start afresh: no history, no open question, no "always". The statistics go on."""
        self._start_with(Memory())

    def stop_learning(self) -> None:
        """Learn nothing from the rest of this conversation, as when a request is somebody's document."""
        self._memory.learns = False

    def state(self) -> dict[str, Any]:
        """What the conversation remembers, as JSON without known secrets, for `Host.conversation(state=...)`."""
        return self._host.config.secrets.redact_data(self._memory.to_json())

    def remember(self, request: str, reply: str) -> None:
        """Add a turn that took place elsewhere. Its reply is trusted no more than a tool's result."""
        self._memory.last = self._memory.question = self._memory.postponed = None
        self._memory.history.add(PastTurn(request, reply))
        self._memory.history.has_strangers_text = True

    async def plan(self, text: str) -> list[Decision]:
        """What the router would make of this text now. Nothing runs, and the conversation stays as it is."""
        return (await self._plan(text)).decisions

    async def send(self, text: str, *, attachment: str = "") -> Turn:
        """Answer a request: by a rule, by local calls, or through the chat model.

        An `attachment` is text that the request is about. It goes to the chat model, and ends all learning here.
        """
        return await self._take_turn(text, (lambda _: self._to_model(text, attachment)) if attachment else self._route)

    async def escalate(self, text: str) -> Turn:
        """Give a request to the chat model, whatever the router would do with it."""
        return await self._take_turn(text, self._to_model)

    async def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Turn:
        """Run one tool, with the usual confirmation. Raises `ConfigError` if there is no such tool."""
        step = Step((await self._host.toolbox.wait_for(tool)).name, dict(arguments or {}))
        return await self._take_turn("", lambda _: self._run([step], PastTurn(f"Run {step.tool}.")))

    async def teach(self, text: str, tool: str, arguments: Mapping[str, Any] | None = None) -> Turn:
        """Like `call`; and if the call succeeds, learn that it serves this text."""
        step = Step((await self._host.toolbox.wait_for(tool)).name, dict(arguments or {}))

        async def run_and_learn(text: str) -> Turn:
            turn = await self._run([step], PastTurn(text))
            if turn.ok and self.learns and not (await self._lessons.current()).router.decide(text).leans_on_history:
                lesson = Lesson(text, step.tool, turn.calls[0].arguments)
                await teaching.learn(lesson, self._lessons.learner, self._emit, by_hand=True)
            return turn

        return await self._take_turn(text, run_and_learn)

    async def resume(self, approved: bool) -> Turn:
        """Run or decline the `pending` call, and go on with its turn. Raises `KernelHostError` if there is none."""
        return await self._take_turn("", lambda _: self._resume(approved), resumes=True)

    async def wrong(self) -> Correction:
        """Unlearn the last turn, and keep its tools from its request. Raises `KernelHostError` if there is none."""
        async with self._lock:
            if self._memory.last:
                await self._lessons.current()
            return await teaching.correct(self._memory, self._lessons.learner, self._host.toolbox)

    async def pin(self) -> Pin:
        """Write the last `PinOffered` to `tools.json`. Raises `KernelHostError` if there is none, or it cannot."""
        if (pin := self._repeats.offer) is None:
            raise KernelHostError("There is nothing to pin. That is offered when one of your answers is needed again.")
        await self._host.toolbox.pin(pin.source, pin.argument, pin.value)
        self._repeats.offer = None
        return pin

    def _start_with(self, memory: Memory) -> None:
        self._memory = memory
        self._scope = Scope(
            approve=self._approvals if self._approvals.can_ask or self._approvals.yes else None,
            always=memory.always,
            started=lambda tool, arguments: self._emit(ToolStarted(tool)),
            progress=lambda tool, line: self._emit(ToolProgress(tool, line)),
            complete=self._escalator.complete,
            connect_model=self._escalator.connect,
        )

    async def _take_turn(self, text: str, answer: Callable[[str], Awaitable[Turn]], *, resumes: bool = False) -> Turn:
        async with self._lock, self._host.in_turn():
            memory, started = self._memory, perf_counter()
            if not resumes:
                memory.postponed = None
            elif memory.postponed and memory.last:
                text = memory.last.request
            else:
                raise KernelHostError("No call is waiting for a yes or no.")
            self._approvals.begin_turn()
            self._scope.request = text
            # Were a cancelled turn to leave this as it is, `wrong` would correct the turn before it.
            memory.last = None
            token = CURRENT_USER.set(self.user)
            try:
                turn = await answer(text)
            finally:
                CURRENT_USER.reset(token)
            turn.request, turn.pending = turn.request or text, self.pending
            turn.ms = (perf_counter() - started - self._approvals.seconds) * 1000
            self.stats.turns[turn.path] += not resumes
            self.stats.ms[turn.path] += turn.ms
            memory.last = turn
            return turn

    async def _plan(self, text: str) -> planning.Plan:
        host = self._host
        return await planning.plan(text, self._memory, self._lessons, host.toolbox, has_model=bool(host.chat_model))

    async def _route(self, text: str) -> Turn:
        plan, memory, tools = await self._plan(text), self._memory, self._host.toolbox.routable
        first, question = plan.decisions[0], self.question
        is_local = first.action is not Action.ESCALATE and all(decision.tool in tools for decision in plan.decisions)
        if question and first.action is Action.ESCALATE and self._host.chat_model is None:
            return Turn(TurnPath.RULE, False, f"{_NO_ANSWER} {question.reply}", decision=first)
        if text.strip():
            memory.question = None
        if first.action is Action.REPLY:
            return _ruled(first)
        return await (self._serve(text, plan) if is_local else self._escalate(PastTurn(text), plan.for_the_model()))

    async def _serve(self, text: str, plan: planning.Plan) -> Turn:
        """Put the plan's question, or run its calls."""
        memory, toolbox, first = self._memory, self._host.toolbox, plan.decisions[0]
        request, answers = plan.answered.request if plan.answered else text, answered_in(first, plan.answered)
        is_at_this_machine = self.user is None
        for decision in plan.decisions:
            if is_at_this_machine and toolbox.runs_as_process(decision.tool or ""):
                decision.arguments = from_folder(decision.arguments, answers, self._host.started_in)
        past = PastTurn(text, completes=request if plan.answered else "", is_follow_up=first.leans_on_history)
        if first.action is Action.ASK:
            memory.history.add(replace(past, reply=first.reply or ""))
            memory.question = Question(request, first, checksum(first, toolbox.routable), answers)
            return Turn(TurnPath.LOCAL, False, first.reply or "", request=request, decision=first)

        steps, tools = [], toolbox.routable
        unfitted = None if plan.router.calibrated else f"No constants were fitted for the encoder {plan.router.model}."
        for decision in plan.decisions:
            tool = tools[decision.tool or ""]
            if local.needs_the_model(decision, tool, memory, self._approvals):
                first.action, first.reason = Action.ESCALATE, f"{tool.name} {local.INEXACT}"
                return await self._escalate(PastTurn(text), plan.for_the_model())
            steps.append(
                Step(tool.name, decision.arguments, local.doubt_about(decision, tool, text, memory) or unfitted)
            )
        turn = await self._run(steps, past)
        turn.request, turn.decision, turn.later_decisions = request, first, plan.decisions[1:]
        if turn.ok and is_at_this_machine and (pin := self._repeats.add(tool, steps[-1].arguments, answers, tools)):
            self._emit(PinOffered(pin))
        return turn

    async def _run(self, steps: Sequence[Step], past: PastTurn | None) -> Turn:
        """Run local calls, in a new turn of the history or else as more of its last."""
        self._memory.question = None
        if past:
            self._memory.history.add(past)
        return await local.run_steps(steps, self._memory, self._host.toolbox, self._scope, self._approvals, self._emit)

    async def _resume(self, approved: bool) -> Turn:
        postponed, self._memory.postponed = self._memory.postponed, None
        assert postponed
        self._approvals.answer(postponed.request, approved)
        # With a doubt the call is put to the approvals again, even if the tool has become trusted meanwhile.
        doubt = postponed.request.reason
        if isinstance(postponed.rest, list):
            return await self._run([replace(postponed.rest[0], doubt=doubt), *postponed.rest[1:]], None)
        past = self._memory.history.turns.pop()
        decision = (await self._plan(past.request)).for_the_model()
        return await self._escalate(past, decision, replace(postponed.rest, doubt=doubt))

    async def _to_model(self, text: str, attachment: str = "") -> Turn:
        decision = (await self._plan(text)).for_the_model()
        if decision.cause in _REFUSED:
            return _ruled(decision)
        if attachment:
            self._memory.learns, self._memory.history.has_strangers_text = False, True
        return await self._escalate(PastTurn(text, attachment=attachment), decision)

    async def _escalate(self, past: PastTurn, decision: Decision, paused: Paused | None = None) -> Turn:
        self._memory.question, past.is_follow_up = None, decision.leans_on_history
        return await self._escalator.escalate(past, decision, self._memory, self._scope, paused)


def _ruled(decision: Decision) -> Turn:
    return Turn(TurnPath.RULE, decision.cause not in _REFUSED, decision.reply or "", decision=decision)
