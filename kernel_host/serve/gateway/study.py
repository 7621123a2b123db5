"""Compares the router's call with the model's and learns from it, after the caller has its answer."""

import asyncio
import logging
import time
from collections import deque
from dataclasses import dataclass, field

from kernel_host.learning.turns import Earlier, asks, lesson_from
from kernel_host.routing.decision import Decision
from kernel_host.serve.gateway.question import Question
from kernel_host.serve.gateway.routers import Desk, Routers
from kernel_host.serve.pupil import Pupil
from kernel_host.serve.services import Services
from kernel_host.serve.store.records import Comparison, Disagreement, Lesson
from kernel_host.serve.trust import CUTS, Claim
from kernel_host.serve.wire.asked import Json, Outcome
from kernel_host.tools.records import Call, Status

MAX_WAITING = 1_000
"""Of one tenant's cases. Past this, requests pass without being studied."""
ROUND_SECONDS = 0.25

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Attempt:
    """What the router made of a question."""

    decision: Decision
    claim: Claim | None = None
    """None if it has no whole call that fits the tool's schema."""
    arguments: Json = field(default_factory=dict)
    is_trusted: bool = False


@dataclass(slots=True)
class Case:
    """One request on its way through the gateway."""

    question: Question
    desk: Desk
    erasures: int
    attempt: Attempt | None = None
    is_audit: bool = False
    outcome: Outcome = field(default_factory=Outcome)
    seconds: float = 0.0
    at: float = field(default_factory=time.time)


class Study:
    def __init__(self, services: Services, routers: Routers) -> None:
        self._services, self._routers = services, routers
        self._waiting: dict[str, deque[Case]] = {}
        self._workers: dict[str, asyncio.Task[None]] = {}

    def attempt(self, case: Case, pupil: Pupil) -> Attempt:
        """Ask the router. Hold the pupil's lock."""
        question, started = case.question, time.perf_counter()
        decision = pupil.router.decide(question.text, history=question.history)
        self._services.metrics.routing_seconds.observe(time.perf_counter() - started)
        best = decision.best
        if best is None or best.missing or decision.choices or decision.certainty <= 0:
            return Attempt(decision)
        tool = case.desk.tools[best.tool]
        if (arguments := tool.completed(best.arguments)) is None:
            return Attempt(decision)
        claim = Claim(
            question.context, tool.name, tool.version, question.earlier is not None, float(decision.certainty)
        )
        return Attempt(decision, claim, arguments, case.desk.memory.record.allows(claim))

    def submit(self, case: Case) -> None:
        """Take a case that the model has answered."""
        tenant = case.desk.memory.name
        if case.attempt:  # at once, so that an audit that differs already holds for the next request
            self._compare(case, case.attempt)
        waiting = self._waiting.setdefault(tenant, deque())
        if len(waiting) >= MAX_WAITING:
            self._services.metrics.unstudied.labels(tenant).inc()
            return
        waiting.append(case)
        if tenant not in self._workers:
            self._workers[tenant] = asyncio.create_task(self._work(tenant, waiting))

    async def follow_lessons(self) -> None:
        """For good: hand the routers what other replicas learned, and what was forgotten."""
        while True:
            await asyncio.sleep(ROUND_SECONDS)
            behind = [desk.pupil for desk in self._routers.all() if desk.pupil and desk.pupil.is_behind]
            for pupil in behind:
                try:
                    await pupil.catch_up()
                except Exception:
                    self._failed()
            if behind:
                self._routers.make_room()

    async def finish(self, seconds: float) -> None:
        """Give the waiting cases some time, and drop the rest."""
        if self._workers:
            for worker in (await asyncio.wait(self._workers.values(), timeout=seconds))[1]:
                worker.cancel()

    async def _work(self, tenant: str, waiting: deque[Case]) -> None:
        while waiting:
            try:
                await self._study(waiting.popleft())
            except Exception:
                self._failed()
            await asyncio.sleep(0)
        del self._workers[tenant]

    async def _study(self, case: Case) -> None:
        desk = case.desk
        await asyncio.shield(desk.building)
        if not (pupil := desk.pupil):
            return
        if not case.attempt:
            async with pupil.lock:
                case.attempt = self.attempt(case, pupil)
            self._compare(case, case.attempt)
        if case.erasures == desk.memory.erasures and (lesson := _lesson(case, case.attempt)):
            desk.memory.teach(lesson)
            if not self._waiting[desk.memory.name] or not self._waiting[desk.memory.name][0].attempt:
                await pupil.catch_up()

    def _compare(self, case: Case, attempt: Attempt) -> None:
        claim, outcome, memory, metrics = attempt.claim, case.outcome, case.desk.memory, self._services.metrics
        if not claim or case.erasures != memory.erasures:
            return
        agreed = _agrees(case, attempt)
        result = "agreed" if agreed else "differed"
        if case.is_audit:
            metrics.audits.labels(memory.name, result).inc()
        elif attempt.is_trusted and not self._services.settings.names(claim.tool):
            metrics.would_be_local.labels(memory.name).inc()
            tally = memory.tally(case.at)
            tally.passed -= 1
            tally.would_be_local += 1
            tally.tokens_missed += outcome.tokens
            tally.seconds_missed += case.seconds
        if claim.certainty < CUTS[0]:  # such a guess is never given, and would only push evidence out of the record
            return
        metrics.comparisons.labels(memory.name, result).inc()
        what = claim.context, case.question.model, claim.tool, claim.version, claim.is_later
        memory.note(Comparison(*what, claim.certainty, agreed, outcome.tokens, round(case.seconds, 4)))
        if not agreed:
            ours = {"tool": claim.tool, "arguments": attempt.arguments}
            theirs = [{"tool": call.name, "arguments": call.parsed() or {}} for call in outcome.calls]
            memory.note_disagreement(Disagreement(time.time(), case.question.text, ours, theirs, claim.certainty))

    def _failed(self) -> None:
        self._services.metrics.failures.labels("learning").inc()
        log.exception("A request could not be learned from")


def _agrees(case: Case, attempt: Attempt) -> bool:
    calls = case.outcome.calls
    if not attempt.claim or [call.name for call in calls] != [attempt.claim.tool]:
        return False
    theirs = calls[0].parsed()
    return theirs is not None and case.desk.tools[attempt.claim.tool].is_same_call(attempt.arguments, theirs)


def _lesson(case: Case, attempt: Attempt) -> Lesson | None:
    question, calls = case.question, []
    if question.is_steered or (attempt.is_trusted and _agrees(case, attempt)):
        return None
    for call in case.outcome.calls:
        tool, arguments = case.desk.tools.get(call.name), call.parsed()
        if tool is None or arguments is None or tool.completed(arguments := tool.said(arguments)) is None:
            return None
        calls.append(Call(call.name, arguments, Status.OK, "", 0.0))
    if not calls:
        # Talk is kept only where the router would have made a call, and a question back settles nothing.
        is_near_miss = attempt.claim and attempt.claim.certainty >= CUTS[0] and not asks(case.outcome.text)
        return Lesson("gateway", question.text) if is_near_miss and not question.earlier else None
    if not question.earlier and len(calls) == 1:  # whatever the wording, the call owes nothing to earlier turns
        return Lesson("gateway", question.text, calls[0].tool, calls[0].arguments)
    taught = lesson_from(question.text, attempt.decision, calls, False, question.earlier or Earlier(), None)
    return Lesson("gateway", question.text, taught.tool, taught.arguments) if taught else None
