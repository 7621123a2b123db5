"""Asks the router what a message means here, and waits for a server or a rebuild only if the answer could change."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from kernel_host.conversation.earlier import earlier_calls, may_answer_the_model
from kernel_host.conversation.memory import Memory
from kernel_host.conversation.questions import Question
from kernel_host.learning.learner import Learner, Routing
from kernel_host.learning.upkeep import Lessons
from kernel_host.routing.decision import Action, Decision
from kernel_host.tools.stand_ins import name_words
from kernel_host.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from kernel_host.routing.router import Router


@dataclass(slots=True)
class Plan:
    decisions: list[Decision]
    """Several only if each is a whole call."""
    router: "Router"
    answered: Question | None = None
    """The open question, if the message answers it."""

    def for_the_model(self) -> Decision:
        """The first decision, with the tools of all of them on offer."""
        first = self.decisions[0]
        chosen = [decision.tool for decision in self.decisions if decision.tool]
        first.offered = list(dict.fromkeys([*chosen, *first.offered]))
        return first


async def plan(text: str, memory: Memory, lessons: Lessons, toolbox: Toolbox, *, has_model: bool) -> Plan:
    routing = await lessons.latest()
    made = _plan(text, memory, routing, lessons.learner)
    if all(_stands(decision, routing, toolbox) for decision in made.decisions):
        return made
    # Without a chat model, only a server that is still starting could serve the request.
    topics = " ".join(word for entry in toolbox.starting for word in (entry.name, *entry.capabilities))
    if topics and (not has_model or name_words(topics) & name_words(text)):
        await toolbox.started()
    current = await lessons.current()
    return made if current is routing else _plan(text, memory, current, lessons.learner)


def _plan(text: str, memory: Memory, routing: Routing, learner: Learner) -> Plan:
    router, question = routing.router, memory.question
    if (
        question
        and text.strip()
        and question.fits(routing.tools)
        and (decision := router.answer(question.decision, text))
    ):
        return Plan([decision], router, question)
    history = [] if may_answer_the_model(text, memory.history) else earlier_calls(memory.history, routing.tools)
    decisions = router.plan(text, history=history)
    # Each part of a request is judged by itself, so a lesson against the whole of it has to be applied here.
    if len(decisions) > 1 and (lesson := learner.known(text)) and lesson.tool is None:
        decisions = [router.decide(text, history=history)]
    return Plan(decisions, router)


def _stands(decision: Decision, routing: Routing, toolbox: Toolbox) -> bool:
    """Whether a decision holds whatever has changed among the tools since its router was built."""
    if decision.action is Action.REPLY:
        return True
    if decision.action is Action.ESCALATE or (tool := routing.tools.get(decision.tool or "")) is None:
        return False
    if routing.tools is toolbox.routable:
        return True
    # A new namesake may be a twin, about which the user has to be asked.
    before, now = (
        [t for t in tools.values() if t.bare_name == tool.bare_name] for tools in (routing.tools, toolbox.routable)
    )
    return before == now
