"""Weigh the candidates' readings against each other: one call, or the reason for none."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kernel_host.routing.calls.draft import Call
from kernel_host.routing.calls.gate import check
from kernel_host.routing.calls.reading import read
from kernel_host.routing.calls.slots import Type
from kernel_host.routing.calls.stop import Stop
from kernel_host.routing.catalogue import Catalogue
from kernel_host.routing.decision import Cause
from kernel_host.routing.entry import Entry
from kernel_host.routing.request import Request
from kernel_host.routing.text.lexicon import FILLER
from kernel_host.routing.vote import Candidate

MAX_READINGS = 4
WINDOW = 0.15
"""Candidates this close to the best score are read too."""
READABLE = 0.1
"""What a candidate gains by explaining every word; half of it, if an argument is missing."""
FIT = 0.008
"""What a candidate loses for each unit by which its reading fits worse than the best, up to ten."""
MIN_SCORE = 0.35
MIN_MARGIN = 0.03
_STAND_IN_SCORE = 0.5
_UNMISTAKABLE = 0.8
_CLEAR_FIT = 3.0
_TIE = 1e-5


@dataclass(slots=True)
class Attempt:
    entry: Entry
    candidate: Candidate
    fit: float
    outcome: Call | Stop


def contest(entries: Sequence[Entry], candidates: list[Candidate], request: Request) -> list[Attempt]:
    """Read the request for each close candidate, and reorder the candidates by how well that went."""
    floor = candidates[0].score - WINDOW
    attempts = [_attempt(entries, one, request) for one in candidates[:MAX_READINGS] if one.score >= floor]
    best_fit = max(one.fit for one in attempts)
    for one in attempts:
        one.candidate.score += FIT * max(one.fit - best_fit, -10)
        if isinstance(one.outcome, Call):
            one.candidate.score += READABLE / 2 if one.outcome.missing else READABLE
    attempts.sort(key=lambda one: -one.candidate.score)
    if attempts[0].entry.tool.yields:
        untried = candidates[len(attempts) : MAX_READINGS]
        attempts += [_attempt(entries, one, request) for one in untried if one.score >= _STAND_IN_SCORE]
    _give_way(attempts)
    candidates.sort(key=lambda candidate: -candidate.score)
    attempts.sort(key=lambda one: -one.candidate.score)
    return attempts


def verdict(
    catalogue: Catalogue, candidates: list[Candidate], attempts: list[Attempt], request: Request
) -> Call | Stop:
    first = attempts[0]
    entry, call = first.entry, first.outcome
    precedent = entry.precedents.get(request.masked)
    if candidates[0].score < MIN_SCORE and not precedent:
        return Stop(Cause.NO_TOOL)
    if first.candidate is not candidates[0]:
        return Stop(Cause.TWO_TOOLS, other=entry.tool.name)
    if isinstance(call, Stop):
        return call
    if precedent is False:
        return Stop(Cause.NO_PRECEDENT, "", "For this wording, {tool} took a value that the chat model composed.")
    if request.aside and _may_matter(entry, call):
        return Stop(Cause.UNKNOWN_WORD, request.text[request.aside[0].start : request.aside[-1].end])
    if text := _counterexample(catalogue, first, request):
        return Stop(Cause.COUNTEREXAMPLE, other=text)
    others = [catalogue.entries[one.position] for one in candidates[1:]]
    if rival := _rival(attempts, call, request) or _also_named(entry, others, call):
        return Stop(Cause.TWO_TOOLS, other=rival.tool.name)
    if not (call.named or precedent or (call.wording and first.candidate.nearest > _UNMISTAKABLE)):
        return Stop(Cause.NO_TOOL, "", "Nothing in the request names what {tool} does; say what to do.")
    return call


def stands_out(attempts: list[Attempt]) -> bool:
    """Whether the wording settles a weak vote. Free text weakens it: the encoder reads it as part of the request."""
    first, *others = attempts
    return first.fit > _CLEAR_FIT + max((one.fit for one in others), default=0)


def _attempt(entries: Sequence[Entry], candidate: Candidate, request: Request) -> Attempt:
    entry = entries[candidate.position]
    reading = read(entry.grammar, request.atoms, request.rarity)
    try:
        outcome: Call | Stop = check(entry.grammar, request.text, request.atoms, reading, request.setting)
    except Stop as stop:
        outcome = stop.with_traceback(None)
    return Attempt(entry, candidate, reading.fit, outcome)


def _give_way(attempts: list[Attempt]) -> None:
    """Let a tool that fits as well take the place of a bundled or deprecated one, whose examples may be far better."""
    first = attempts[0]
    missing = len(first.outcome.missing) if isinstance(first.outcome, Call) else 0
    for one in attempts:
        call = one.outcome
        if one.entry.tool.yields or isinstance(call, Stop):
            continue
        if one is first or (first.entry.tool.yields and call.named and len(call.missing) <= missing):
            one.candidate.score = first.candidate.score
            for other in attempts:
                other.candidate.score -= WINDOW * other.entry.tool.yields
            return


def _may_matter(entry: Entry, call: Call) -> bool:
    """Whether a remark could bear on the call: it changes something, it searches, or it has an argument left open."""
    slots = entry.grammar.slots.values()
    is_open = any(slot.name not in call.arguments and slot.type is not Type.NUMBER for slot in slots)
    return not entry.grammar.reads or is_open or any(slot.type is Type.PHRASE for slot in slots)


def _counterexample(catalogue: Catalogue, first: Attempt, request: Request) -> str | None:
    """A counterexample of the tool, or a text that no single call served, that is nearer than any example.

    An author's counterexample counts only if the request shares what sets it apart: "don't do X" is near "do X".
    """
    keys, grammar = {atom.key for atom in request.atoms}, first.entry.grammar
    texts = {
        other.masked: other.text
        for other in first.entry.counterexamples
        if other.learned or all(map(grammar.knows, other.keys - keys))
    }
    found = catalogue.unserved.nearest(request.vector)
    if texts:
        rows = np.array([catalogue.index.row_of[masked] for masked in texts], dtype=np.int64)
        found = max(
            found, *zip(catalogue.index.similarities(request.vector, rows).tolist(), texts.values(), strict=True)
        )
    return found[1] if found[0] > first.candidate.nearest - _TIE else None


def _rival(attempts: list[Attempt], call: Call, request: Request) -> Entry | None:
    """Another tool that explains every word too, and scores about as well."""
    grammar = attempts[0].entry.grammar
    for other in attempts[1:]:
        if isinstance(other.outcome, Call):
            # Without examples, it takes a word of the tool's own name to set it apart.
            own = grammar.name - other.entry.grammar.name
            is_apart = grammar.examples or not own or any(atom.key in own for atom in request.atoms)
            needed = MIN_MARGIN if is_apart or len(call.missing) < len(other.outcome.missing) else 3 * MIN_MARGIN
            if attempts[0].candidate.score - other.candidate.score < needed:
                return other.entry
    return None


def _also_named(entry: Entry, others: Sequence[Entry], call: Call) -> Entry | None:
    """Another tool whose name the request spells out, in words that this tool never has side by side."""
    pairs = set(pairwise(atom.key for atom in call.wording if atom.key not in FILLER))
    named = (other for other in others if other.grammar.name_ending in pairs)
    return next((other for other in named if not entry.grammar.chain.count(*other.grammar.name_ending)), None)
