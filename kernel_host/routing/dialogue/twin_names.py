"""Take a server's name out of a request, where several servers have the tool, and decide on the rest."""

from kernel_host.routing.catalogue.slot import Type
from kernel_host.routing.judge.stops import Stop, Stopped
from kernel_host.routing.limits import MAX_LOCAL_CHARS
from kernel_host.routing.pipeline import Outcome, Pipeline


def with_twin_names(pipeline: Pipeline, text: str) -> Outcome:
    servers, rest = named_servers(pipeline, text)
    if not servers:
        return pipeline.decide(text)
    outcome = pipeline.decide(rest, servers)
    if pipeline.catalogue.tools[outcome.decision.candidates[0][0]].group not in servers or not outcome.tried:
        return pipeline.decide(text)  # those words are part of a request for another tool
    call = outcome.tried.call
    twins = pipeline.catalogue.mentions_of(pipeline.catalogue.position[outcome.decision.candidates[0][0]])
    if twins and any(twins.answer(word.text) for at, word in enumerate(call.view.words) if at not in call.covered):
        pipeline.stopped(outcome.decision, Stopped(Stop.UNCLEAR_SERVER, servers[0]))  # it names a second one
    cut = next((at for at, (old, new) in enumerate(zip(text.strip(), rest, strict=False)) if old != new), len(rest))
    for span in call.reading.spans:
        first, last = call.view.words[span.start], call.view.words[span.stop - 1]
        is_free = (span.slot.type is Type.PHRASE or span.target.is_prose) and not first.quoted
        if is_free and first.start - 1 <= cut <= last.end + 1:
            if span.start and call.view.words[span.start - 1].key == ":":
                return pipeline.decide(text)  # dictated text keeps all its words
            if not any(server in text and not server.isalpha() for server in servers):
                pipeline.stopped(outcome.decision, Stopped(Stop.UNCLEAR_SERVER, servers[0]))
    return outcome


def named_servers(pipeline: Pipeline, text: str) -> tuple[list[str], str]:
    """The groups of twins that a text names, and the text without those words."""
    servers: list[str] = []
    for mentions in pipeline.catalogue.mentions.values() if len(text) <= MAX_LOCAL_CHARS else ():
        found, text = mentions.find(text)
        servers += found
    return servers, text
