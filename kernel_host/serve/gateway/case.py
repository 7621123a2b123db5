"""One request on its way through the gateway: what the router made of it, and what the model's answer teaches."""

import time
from dataclasses import dataclass, field

from kernel_host.learning.turns import Earlier, asks, lesson_from
from kernel_host.routing.decision import Decision
from kernel_host.serve.gateway.question import Question
from kernel_host.serve.gateway.routers import Desk
from kernel_host.serve.gateway.tools import Tool
from kernel_host.serve.store.records import GATEWAY, Lesson
from kernel_host.serve.trust import CUTS, Claim
from kernel_host.serve.web import Json
from kernel_host.serve.wire.asked import Outcome
from kernel_host.tools.records import Call, Status

KNOWN_WELL, MANY_LESSONS = 0.99, 30
"""Once a tool has so many, a call that the router had right with this certainty would only push out a rarer lesson."""


@dataclass(frozen=True, slots=True)
class Attempt:
    decision: Decision
    claim: Claim | None = None
    """None if the router has no whole call that fits the tool's schema."""
    arguments: Json = field(default_factory=dict)


@dataclass(slots=True)
class Case:
    question: Question
    context: str
    desk: Desk
    erasures: int
    at: float = field(default_factory=time.time)
    attempt: Attempt | None = None
    is_trusted: bool = False
    """The record allows the attempt's call."""
    is_audit: bool = False
    outcome: Outcome = field(default_factory=Outcome)
    seconds: float = 0.0

    @property
    def is_erased(self) -> bool:
        """The tenant's data was erased since the request came, so nothing of it may be kept."""
        return self.erasures != self.desk.memory.erasures

    def may_be_answered(self) -> bool:
        """Whether the record would allow even a wholly certain call of any tool that `--answer` names."""
        record = self.desk.memory.record
        return record.has_earned(self.context) and any(
            record.allows(self._claim(tool, 1.0)) for tool in self.desk.named.values()
        )

    def attempt_from(self, decision: Decision) -> Attempt:
        best = decision.best
        if best is None or best.missing or decision.choices or decision.certainty <= 0:
            return Attempt(decision)
        tool = self.desk.tools[best.tool]
        if (arguments := tool.completed(best.arguments)) is None:
            return Attempt(decision)
        return Attempt(decision, self._claim(tool, float(decision.certainty)), arguments)

    def adopt(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.is_trusted = attempt.claim is not None and self.desk.memory.record.allows(attempt.claim)

    def agrees(self) -> bool:
        attempt, calls = self.attempt, self.outcome.calls
        if not attempt or not attempt.claim or [call.name for call in calls] != [attempt.claim.tool]:
            return False
        theirs = calls[0].parsed()
        return theirs is not None and self.desk.tools[attempt.claim.tool].is_same_call(attempt.arguments, theirs)

    def lesson(self) -> Lesson | None:
        question, attempt, calls = self.question, self.attempt, []
        if not attempt or self.is_erased or question.is_steered or self.outcome.is_cut_short:
            return None
        if attempt.claim and self._is_known(attempt.claim) and self.agrees():
            return None
        for call in self.outcome.calls:
            tool, arguments = self.desk.tools.get(call.name), call.parsed()
            if tool is None or arguments is None or tool.completed(arguments := tool.said(arguments)) is None:
                return None
            calls.append(Call(call.name, arguments, Status.OK, "", 0.0))
        if not calls:
            # Talk is kept only where the router would have made a call, and a question back settles nothing.
            is_near_miss = attempt.claim and attempt.claim.certainty >= CUTS[0] and not asks(self.outcome.text)
            return Lesson(GATEWAY, question.text) if is_near_miss and not question.earlier else None
        if not question.earlier and len(calls) == 1:  # whatever the wording, the call owes nothing to earlier turns
            return Lesson(GATEWAY, question.text, calls[0].tool, calls[0].arguments)
        taught = lesson_from(question.text, attempt.decision, calls, False, question.earlier or Earlier(), None)
        return Lesson(GATEWAY, question.text, taught.tool, taught.arguments) if taught else None

    def _is_known(self, claim: Claim) -> bool:
        has_many = self.desk.memory.count(GATEWAY, claim.tool) >= MANY_LESSONS
        return self.is_trusted or (has_many and claim.certainty >= KNOWN_WELL)

    def _claim(self, tool: Tool, certainty: float) -> Claim:
        return Claim(self.context, tool.name, tool.version, self.question.earlier is not None, certainty)
