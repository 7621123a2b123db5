"""Run the router over a source, and note the evidence behind each decision beside whether it was right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from unittest.mock import patch

from kernel_host.evaluation import Result
from kernel_host.evaluation.scoring import first_values, results
from kernel_host.evaluation.suite import Json
from kernel_host.routing.catalogue.alignment import align
from kernel_host.routing.decision import Decision
from kernel_host.routing.judge import verdict
from kernel_host.routing.judge.evidence import Doubt
from kernel_host.routing.pipeline import Outcome, Pipeline
from kernel_host.routing.rank.encoder import load_encoder
from kernel_host.routing.rank.model_files import DEFAULT_MODEL
from kernel_host.routing.read import search
from kernel_host.routing.read.span import Span
from kernel_host.routing.read.view import View
from kernel_host.routing.router import Router
from scripts.fit.suites import Source

Evidence = dict[str, float]
Choice = list[tuple[Evidence, bool]]
"""The evidence for each alternative, and whether it is a right one."""


@dataclass
class Observed:
    results: list[Result] = field(default_factory=list)
    doubts: list[Sequence[Doubt]] = field(default_factory=list)
    """For each result, all that spoke against its best call; nothing, if a stop or a rule decided."""
    confidences: list[Evidence] = field(default_factory=list)
    votes: list[Choice] = field(default_factory=list)
    readings: list[Choice] = field(default_factory=list)


def remember_encodings() -> None:
    """Each round meets the same texts."""
    encoder = load_encoder(DEFAULT_MODEL)
    encoder.recall = cache(encoder.run)


def observe(source: Source, *, choices: bool) -> Observed:
    seen, suite = Observed(), source.suite
    is_planned = any(case.get("calls") for case in suite.cases)

    def decide(router: Router, case: Json) -> list[Decision]:
        dialogue = router._dialogue()
        outcomes = dialogue.decide(case["text"], case.get("history") or (), several=is_planned)
        first = outcomes[0]
        seen.doubts.append(first.doubts if first.decision.best and len(outcomes) == 1 else ())
        seen.confidences.append(first.vote_evidence)
        if choices and case.get("tool") and not case.get("history") and not first.servers:
            _note_choices(seen, dialogue.pipeline, first, case)
        is_small_talk = len(case["text"]) < 60 and router.decide(case["text"]).action == "reply"
        return [router.decide(case["text"])] if is_small_talk else [outcome.decision for outcome in outcomes]

    seen.results = list(results(suite.router(suite.tools), suite, learn=source.learns, decide=decide))
    return seen


def _note_choices(seen: Observed, pipeline: Pipeline, outcome: Outcome, case: Json) -> None:
    request, accepted = outcome.request, {case["tool"], *case["also"]}
    tally = pipeline.rank(request)[0]
    with patch.object(verdict, "OUT_OF_REACH", 8.0):
        verdict.verdict(pipeline.knowledge.entries, tally, request, (-1.0, ""))
    candidates = [one for one in tally.candidates if "misfit" in one.evidence]
    seen.votes.append(
        [(one.evidence, not accepted.isdisjoint(pipeline.catalogue.names[one.position])) for one in candidates]
    )
    entry = pipeline.entry_of(case["tool"])
    if "arguments" not in case or not entry.slots:
        return
    wanted = align(request.sentence, first_values(case), entry.slots, pipeline.moment)
    view, covered = View(entry, request), wanted.covered()
    unexplained = sum(role in ("unknown", "name", "value") and at not in covered for at, role in enumerate(view.roles))
    if unexplained > 1 or entry.usage.composed(wanted, request.sentence, entry.slots, learned=True):
        return  # no reading could make it a local call
    right = {(one.slot.name, one.start, one.stop) for one in wanted.spellings}
    optional = {name for name, values in case["arguments"].items() if "" in values and len(values) > 1}
    with patch.multiple(search, BEAM=25, NEGLIGIBLE=11.0):
        spans = search.spans_of(view)
        found = {reading for _, _, reading in search.readings(view, spans)}

    def places(reading: Sequence[Span]) -> set[tuple[str, int, int]]:
        return {(span.slot.name, start, stop) for span in reading for start, stop, _ in span.items}

    parts = [span for span in spans if places([span]) <= right]
    found |= {tuple(span for span in parts if not any(places([span]) < places([other]) for other in parts))}
    choice = [
        (_clues(view, one), {place for place in places(one) if place[0] not in optional} == right) for one in found
    ]
    seen.readings.append(choice)


def _clues(view: View, reading: Sequence[Span]) -> Evidence:
    total: Counter[str] = Counter()
    used = 0
    for span in reading:
        total.update(span.clues, new_company=(used & search.strangers_of(span)).bit_count() * view.entry.trust)
        used |= span.slot.bits
    total["out_of_order"] = sum(search.is_out_of_order(*pair) for pair in pairwise(reading))
    return {name: amount * search.reliance(view.entry.usage.examples)[name] for name, amount in total.items()}
