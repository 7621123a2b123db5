"""The build loop. The model decides when a graph is complete; whatever else ends a build is named as the cause."""

import asyncio

from kernel_host import CallContext, ToolError
from kernel_host.packs.graph.dialogue import MalformedReply, Reply, prompt, read_reply, repair_request
from kernel_host.packs.graph.model import MAX_NODES, Graph, Phase, State, counted, one_line
from kernel_host.packs.graph.store import Store

MAX_PHASES = 50
MAX_IDLE_PHASES = 2


async def build(graph: Graph, store: Store, context: CallContext) -> str:
    """Add phases until the build ends, and report on it. Raises `ToolError` if the model fails."""
    graph.state, graph.cause = State.UNFINISHED, ""
    if graph.id:
        await asyncio.to_thread(store.save_state, graph)
    earlier = len(graph.phases)
    while graph.state is State.UNFINISHED:
        try:
            reply = await _next_reply(graph, context)
        except ToolError as error:
            if not graph.id:
                raise ToolError(f"No graph was built. {error}") from error
            graph.state, graph.cause = State.FAILED, one_line(str(error)).removesuffix(".")
            await asyncio.to_thread(store.save_state, graph)
            raise ToolError(f'{graph.summary()}.\nIts phases are kept. To go on: "resume graph {graph.id}".') from error
        phase = graph.grow(reply.reasoning, reply.response, reply.nodes, reply.edges)
        graph.state, graph.cause = _outcome(graph, graph.phases[earlier:], reply)
        await asyncio.to_thread(store.save_phase, graph)
        context.progress(_announcement(phase))
    return _report(graph)


async def _next_reply(graph: Graph, context: CallContext) -> Reply:
    messages = prompt(graph)
    text = await context.complete(messages)
    try:
        return read_reply(text)
    except MalformedReply as error:
        context.progress(f"Phase {len(graph.phases) + 1}: the reply was malformed; asking the model to repair it.")
        repaired = await context.complete([*messages, *repair_request(text, error)])
    try:
        return read_reply(repaired)
    except MalformedReply as error:
        raise ToolError(f"The model's reply was malformed twice: {error}.") from None


def _outcome(graph: Graph, this_build: list[Phase], reply: Reply) -> tuple[State, str]:
    last = this_build[-1]
    if last.overflow:
        return State.STOPPED, f"it hit the limit of {MAX_NODES} nodes, and {last.overflow} more did not fit"
    # The model has yet to hear of refused edges, so its "complete" does not stand while there are any.
    if reply.decision == "complete" and not last.problems:
        return (State.COMPLETE, "") if graph.nodes else (State.STOPPED, "the model added no nodes")
    if reply.decision == "continue" and len(graph.nodes) >= MAX_NODES:
        return State.STOPPED, f"it hit the limit of {MAX_NODES} nodes"
    if len(this_build) >= MAX_PHASES:
        return State.STOPPED, f"it hit the limit of {MAX_PHASES} phases in one build"
    recent = this_build[-MAX_IDLE_PHASES:]
    if len(recent) == MAX_IDLE_PHASES and not any(phase.nodes or phase.edges for phase in recent):
        return State.STOPPED, f"{MAX_IDLE_PHASES} phases in a row added nothing"
    return State.UNFINISHED, ""


def _announcement(phase: Phase) -> str:
    added = f"+{counted(len(phase.nodes), 'node')}, +{counted(len(phase.edges), 'edge')}"
    refused = f", {counted(len(phase.problems), 'edge')} refused" if phase.problems else ""
    return f"Phase {phase.number}: {added}{refused}. {phase.response}".strip()


def _report(graph: Graph) -> str:
    hint = f'Next: "show graph {graph.id}" or "export graph {graph.id} as svg"'
    if graph.state is State.COMPLETE:
        return "\n".join(filter(None, (f"{graph.summary()}.", graph.phases[-1].response, f"{hint}.")))
    # The model's own last words are left out, since they may claim success.
    resume = f', or "resume graph {graph.id}"' if len(graph.nodes) < MAX_NODES else ""
    return f"{graph.summary()}.\nIts phases are kept. {hint}{resume}."
