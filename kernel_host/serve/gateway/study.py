"""Compares the router's call with the model's and learns from it, after the caller has its answer."""

import asyncio
import logging
import time
from collections import defaultdict
from contextlib import suppress

from kernel_host.serve import limits
from kernel_host.serve.gateway.case import Attempt, Case
from kernel_host.serve.gateway.pupil import Pupil
from kernel_host.serve.gateway.routers import Routers
from kernel_host.serve.services import Services
from kernel_host.serve.store.records import Comparison, Disagreement
from kernel_host.serve.trust import CUTS

ROUND_SECONDS = 0.1
LULL_SECONDS, PATIENCE_SECONDS = 0.02, 0.3
"""A round waits for such a pause between requests, but no longer than this. Python runs one thread at a time, so a
request beside a round takes several times as long."""
CASES_OF_A_ROUND = 100
"""Of one tenant, so that a busy one does not keep the others waiting."""
BREATH_SECONDS = 0.015
"""Too short to notice beside a model, and long enough that a burst of requests does not outrun its own lessons."""

log = logging.getLogger(__name__)


class Study:
    def __init__(self, services: Services, routers: Routers) -> None:
        self._services, self._routers = services, routers
        self._waiting: dict[str, list[Case]] = defaultdict(list)
        self._is_ending = False
        self._asked_at = 0.0
        self._working = asyncio.create_task(self._work())

    def attempt(self, case: Case, pupil: Pupil) -> Attempt:
        """Ask the router, from any thread."""
        started = time.perf_counter()
        decision = pupil.router.decide(case.question.text, history=case.question.history)
        self._services.metrics.routing_seconds.observe(time.perf_counter() - started)
        return case.attempt_from(decision)

    def submit(self, case: Case) -> None:
        """Take a case that the model has answered."""
        self._compare(case)  # at once if it has an attempt, so that an audit that differs holds for the next request
        tenant = case.desk.memory.name
        if len(self._waiting[tenant]) < limits.MAX_UNSTUDIED:
            self._waiting[tenant].append(case)
        else:
            self._services.metrics.unstudied.labels(tenant).inc()

    def give_way(self) -> None:
        """A request has come."""
        self._asked_at = time.monotonic()

    async def keep_pace(self, tenant: str) -> None:
        if len(self._waiting[tenant]) > CASES_OF_A_ROUND:
            await asyncio.sleep(BREATH_SECONDS)

    async def finish(self, seconds: float) -> None:
        """Give the waiting cases some time, and drop the rest."""
        self._is_ending = True
        with suppress(TimeoutError):
            await asyncio.wait_for(self._working, seconds)

    async def _work(self) -> None:
        while not self._is_ending or any(self._waiting.values()):
            await asyncio.sleep(ROUND_SECONDS)
            await self._lull()
            try:
                for waiting in list(self._waiting.values()):
                    await self._study(_take_ready(waiting))
                await self._routers.catch_up()
            except Exception:
                self._failed()

    async def _lull(self) -> None:
        latest = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < min(self._asked_at + LULL_SECONDS, latest):
            if any(len(waiting) >= CASES_OF_A_ROUND for waiting in self._waiting.values()):
                return
            await asyncio.sleep(LULL_SECONDS)

    async def _study(self, cases: list[Case]) -> None:
        if untried := [case for case in cases if not case.attempt]:
            for case, attempt in await asyncio.to_thread(self._attempts, untried):
                case.adopt(attempt)
                self._compare(case)
        for case in cases:
            if lesson := case.lesson():
                case.desk.memory.teach(lesson)

    def _attempts(self, cases: list[Case]) -> list[tuple[Case, Attempt]]:
        attempts = []
        for case in cases:
            try:
                if pupil := case.desk.pupil:
                    attempts.append((case, self.attempt(case, pupil)))
            except Exception:
                self._failed()
        return attempts

    def _compare(self, case: Case) -> None:
        attempt, outcome, memory, metrics = case.attempt, case.outcome, case.desk.memory, self._services.metrics
        if not attempt or not (claim := attempt.claim) or case.is_erased:
            return
        agreed = case.agrees()
        result = "agreed" if agreed else "differed"
        if case.is_audit:
            metrics.audits.labels(memory.name, result).inc()
        elif case.is_trusted and claim.tool not in case.desk.named:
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
        cost = outcome.tokens, round(case.seconds, 4)
        stands_for = 1 + memory.record.take_answers(claim)
        memory.note(Comparison(*what, claim.certainty, agreed, *cost, stands_for, case.is_trusted))
        if not agreed:
            ours = {"tool": claim.tool, "arguments": attempt.arguments}
            theirs = [{"tool": call.name, "arguments": call.parsed() or {}} for call in outcome.calls]
            memory.note_disagreement(Disagreement(time.time(), case.question.text, ours, theirs, claim.certainty))

    def _failed(self) -> None:
        self._services.metrics.failures.labels("learning").inc()
        log.exception("A request could not be learned from")


def _take_ready(waiting: list[Case]) -> list[Case]:
    """The oldest cases whose tools are indexed."""
    taken: list[Case] = []
    left: list[Case] = []
    for case in waiting:
        (taken if len(taken) < CASES_OF_A_ROUND and case.desk.building.done() else left).append(case)
    waiting[:] = left
    return taken
