"""The way of one request for a provider's model: answer it if that is earned, and else pass it on and listen."""

import asyncio
import json
import logging
import random
import time

import aiohttp
from starlette.responses import Response
from starlette.types import Scope, Send

from kernel_host.serve.gateway import repairs
from kernel_host.serve.gateway.budget import Budget
from kernel_host.serve.gateway.case import Case
from kernel_host.serve.gateway.provider import Listener, Provider, failure, relay
from kernel_host.serve.gateway.question import fits_limit, question_of
from kernel_host.serve.gateway.routers import Routers
from kernel_host.serve.gateway.study import Study
from kernel_host.serve.replies import call_reply
from kernel_host.serve.services import Services
from kernel_host.serve.store import StoreError
from kernel_host.serve.wire.asked import Asked, ToolCall, new_call_id

AUDITED = 0.05
ROUTING_SECONDS = 0.25
"""A request that would wait longer than this for its turn with the router is better off with a quick model."""
STORE_PATIENCE_SECONDS = 1.0
CHARS_PER_TOKEN = 4

log = logging.getLogger(__name__)


class Gateway:
    def __init__(self, services: Services, provider: Provider, routers: Routers, study: Study) -> None:
        self._services, self._provider, self._routers, self._study = services, provider, routers, study
        self._budget = Budget(ROUTING_SECONDS)

    async def try_locally(self, asked: Asked) -> tuple[Case | None, Response | None]:
        """The case to learn from, if any, and the answer if it is ours. No failure in here stops the request."""
        case = None
        self._study.give_way()
        try:
            case = self._open_case(asked)
            if case and self._budget.is_spent:  # studying it later would only add to the load
                self._services.metrics.failures.labels("overload").inc()
                return None, None
            return case, await self._answer(asked, case) if case else None
        except (StoreError, TimeoutError):
            self._services.metrics.failures.labels("store").inc()
            return case, None
        except Exception:
            self._services.metrics.failures.labels("routing").inc()
            log.exception("A request could not be routed, and went to the provider")
            return None, None

    async def pass_on(self, asked: Asked, body: bytes, case: Case | None, scope: Scope, send: Send) -> None:
        self._services.tenants[asked.tenant.name].tally(case.at if case else None).passed += 1
        if case:
            await self._study.keep_pace(asked.tenant.name)
        started = time.perf_counter()
        answer, begun = await self._send(asked, body, scope)
        asked.release()
        listener = Listener(asked.reader(), answer.content_type) if case and answer.status == 200 else None
        try:
            async with answer:
                await relay(answer, send, listener.hear if listener else None, begun)
        finally:  # many clients hang up on the last event, before the stream has ended
            reader = listener and listener.finish()
            if case and reader and reader.outcome.is_complete:
                case.outcome, case.seconds = reader.outcome, time.perf_counter() - started
                case.outcome.tokens = case.outcome.tokens or len(body) // CHARS_PER_TOKEN
                self._study.submit(case)

    def _open_case(self, asked: Asked) -> Case | None:
        if not (found := question_of(asked)):
            return None
        (question, tools), memory = found, self._services.tenants[asked.tenant.name]
        desk = self._routers.desk(memory, tools)
        return Case(question, desk.contexts.of(asked, question.must_call), desk, memory.erasures) if desk else None

    async def _answer(self, asked: Asked, case: Case) -> Response | None:
        services, pupil, memory = self._services, case.desk.pupil, case.desk.memory
        # A request that cannot be answered in any case is routed later, while nobody waits.
        if not (pupil and services.tenants.is_in_step and case.may_be_answered()):
            return None
        with self._budget.spending():
            case.adopt(attempt := self._study.attempt(case, pupil))
        claim = attempt.claim
        if not (claim and case.is_trusted and claim.tool in case.desk.named):
            return None
        case.is_audit = random.random() < AUDITED
        if case.is_audit or not fits_limit(asked, claim.tool, attempt.arguments):
            return None
        tokens, seconds = memory.record.usual_cost(claim)
        call = ToolCall(claim.tool, json.dumps(attempt.arguments, ensure_ascii=False), new_call_id())
        async with asyncio.timeout(STORE_PATIENCE_SECONDS):
            response = await call_reply(asked, call, services)
        if response:
            memory.record.count_answer(claim)
            tally = memory.tally()
            tally.local += 1
            tally.tokens_saved += tokens
            tally.seconds_saved += seconds
            services.metrics.tokens_saved.labels(memory.name).inc(tokens)
            services.metrics.seconds_saved.labels(memory.name).inc(seconds)
        return response

    async def _send(self, asked: Asked, body: bytes, scope: Scope) -> tuple[aiohttp.ClientResponse, bytes]:
        """The provider's answer, and as much of it as had to be read. Our calls in the history are made to suit it."""
        if not (ours := repairs.own_messages(asked.body)):
            asked.release()
            return await self._provider.send(scope, body), b""
        unused = list(repairs.REPAIRS)
        needed = [repair for repair in unused if repair.provider.search(f"{asked.model} {self._provider.base}")]
        while True:
            for repair in needed:
                unused.remove(repair)
                for message in ours:
                    repair.apply(message)
            answer = await self._provider.send(scope, json.dumps(asked.body).encode() if needed else body)
            if answer.status != 400 or not unused:
                return answer, b""
            try:
                complaint = await answer.read()
            except (aiohttp.ClientError, TimeoutError) as error:
                raise failure(error) from error
            if not (needed := [repair for repair in unused if repair.complaint.search(complaint)]):
                return answer, complaint
