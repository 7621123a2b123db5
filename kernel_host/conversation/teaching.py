"""What a conversation teaches and corrects, and what it tells the user about that."""

from collections.abc import Mapping
from typing import Any

from kernel_host.conversation.memory import Memory
from kernel_host.errors import KernelHostError
from kernel_host.learning.learner import Learner, Routing
from kernel_host.learning.lessons import Lesson
from kernel_host.routing.decision import Action
from kernel_host.schema import properties_of
from kernel_host.tools.records import Status
from kernel_host.tools.toolbox import Toolbox
from kernel_host.turn import Correction, Notice, NoticeKind, Observer, TurnPath


async def learn(lesson: Lesson, learner: Learner, emit: Observer, *, by_hand: bool = False) -> None:
    """Store the lesson. Announce it only if the router will now do what it says."""
    try:
        if not await learner.learn(lesson, by_hand=by_hand) or learner.routing is None:
            return
    except KernelHostError as error:
        emit(Notice(NoticeKind.WARNING, f"This lesson was not saved. {error}"))
        return
    text = " ".join(lesson.text.split())
    if _follows(learner.routing, lesson):
        verdict = f"is for {lesson.tool}" if lesson.tool else "stays with the chat model"
        emit(Notice(NoticeKind.LEARNED, f'Learned: "{text}" {verdict}.'))
    elif by_hand:
        emit(Notice(NoticeKind.WARNING, f'The lesson is saved, but "{text}" will still not run by itself.'))


async def correct(memory: Memory, learner: Learner, toolbox: Toolbox) -> Correction:
    """Unlearn the last turn. Raises `KernelHostError` if it chose no tool for a request."""
    turn = memory.last
    if turn is None or not turn.request or turn.path not in (TurnPath.LOCAL, TurnPath.MODEL):
        raise KernelHostError("There is nothing to correct: the last turn chose no tool for a request.")
    past = memory.history.turns[-1]
    chosen = {call.tool: call.arguments for call in past.calls}
    if memory.question and memory.question.decision.tool:
        chosen[memory.question.decision.tool] = memory.question.decision.arguments
    if memory.postponed:
        chosen[memory.postponed.request.tool] = memory.postponed.request.arguments
    memory.question, memory.postponed, past.is_wrong = None, None, True

    learns = learner.learns and memory.learns
    if past.is_follow_up:
        message = "Noted for this conversation only, because that request leans on an earlier turn."
    elif learns and chosen and await learner.reject(turn.request, chosen):
        message = f'Noted: "{turn.request}" is not for {" or ".join(chosen)}.'
    elif learns and await learner.forget(turn.request):
        message = f'Forgot what was learned from "{turn.request}".'
    else:
        message = "Nothing was recorded" + ("." if learns else ", because learning is off.")
    ran = {call.tool: toolbox.tools.get(call.tool) for call in past.calls if call.status is not Status.DECLINED}
    if writes := [name for name, tool in ran.items() if not (tool and tool.read_only)]:
        message += f" {' and '.join(writes)} already ran, and any change was not undone."
    return Correction(turn.request, message)


def _follows(routing: Routing, lesson: Lesson) -> bool:
    first, *others = routing.router.plan(lesson.text)
    if lesson.tool is None:
        return first.action is Action.ESCALATE
    if others or first.action not in (Action.RUN, Action.CONFIRM) or first.tool != lesson.tool:
        return False
    declared = properties_of(routing.tools[lesson.tool].schema)
    defaults = {name: part.get("default") for name, part in declared.items() if isinstance(part, dict)}

    def stated(arguments: Mapping[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in arguments.items() if value not in (None, defaults.get(name))}
        return {name: "".join(v.casefold().split()) if isinstance(v, str) else v for name, v in given.items()}

    return stated(first.arguments) == stated(lesson.arguments)
