"""Weigh the candidates' readings against each other: one call, or the reason for none."""

from collections.abc import Sequence
from dataclasses import dataclass

from kernel_host.routing.calls.forms import Setting
from kernel_host.routing.calls.gate import Call, check
from kernel_host.routing.calls.precedent import Stop
from kernel_host.routing.calls.reading import Reading, read
from kernel_host.routing.decision import Cause
from kernel_host.routing.encoder import Vector
from kernel_host.routing.entry import Entry
from kernel_host.routing.index import Index
from kernel_host.routing.text.atoms import Atom
from kernel_host.routing.vote import Candidate

MAX_READINGS = 4
WINDOW = 0.15
"""Candidates this close to the best score are read too."""
READABLE = 0.1
"""What a candidate gains by explaining every word."""
FIT = 0.008
MIN_SCORE = 0.35
_STAND_IN = 0.5
MIN_MARGIN = 0.03


@dataclass(slots=True)
class Request:
    text: str
    atoms: list[Atom]
    rarity: list[float]
    masked: str
    vector: Vector
    setting: Setting


@dataclass(slots=True)
class Attempt:
    entry: Entry
    candidate: Candidate
    reading: Reading
    outcome: Call | Stop


def attempt(entry: Entry, candidate: Candidate, request: Request) -> Attempt:
    reading = read(entry.grammar, request.atoms, request.rarity)
    try:
        return Attempt(entry, candidate, reading, check(entry.grammar, request.text, request.atoms, reading, request.setting))
    except Stop as stop:
        return Attempt(entry, candidate, reading, stop.with_traceback(None))


def contest(entries: Sequence[Entry], candidates: list[Candidate], request: Request) -> list[Attempt]:
    """Read the request for each close candidate, and let how well it reads reorder them."""
    floor = candidates[0].score - WINDOW
    attempts = [attempt(entries[one.position], one, request) for one in candidates[:MAX_READINGS] if one.score >= floor]
    best_fit = max(one.reading.fit for one in attempts)
    for one in attempts:
        one.candidate.score += FIT * max(one.reading.fit - best_fit, -10)
        if isinstance(one.outcome, Call):
            one.candidate.score += READABLE * (0.5 if one.outcome.missing else 1)
    attempts.sort(key=lambda one: -one.candidate.score)
    if any(one.entry.tool.yields for one in attempts):
        _give_way(entries, candidates, attempts, request)
    candidates.sort(key=lambda candidate: -candidate.score)
    return sorted(attempts, key=lambda one: -one.candidate.score)


def _give_way(entries: Sequence[Entry], candidates: list[Candidate], attempts: list[Attempt], request: Request) -> None:
    """Let a tool that fits as well take the place of a bundled or deprecated one, whose examples may be far better."""
    first = attempts[0]
    tried = {one.candidate.position for one in attempts}
    for one in candidates[:MAX_READINGS] if first.entry.tool.yields else ():
        if one.position not in tried and not entries[one.position].tool.yields and one.score >= _STAND_IN:
            attempts.append(attempt(entries[one.position], one, request))
    missing = len(first.outcome.missing) if isinstance(first.outcome, Call) else 0
    for one in attempts:
        call = one.outcome
        if not one.entry.tool.yields and isinstance(call, Call) and (one is first or (call.named and len(call.missing) <= missing)):
            one.candidate.score = first.candidate.score
            for other in attempts:
                other.candidate.score -= WINDOW * other.entry.tool.yields
            return


def _is_whole(one: Attempt) -> bool:
    return isinstance(one.outcome, Call)


def verdict(attempts: Sequence[Attempt], others: Sequence[Entry], request: Request, index: Index) -> Call | Stop:
    first = attempts[0]
    entry, call = first.entry, first.outcome
    precedent = entry.precedents.get(request.masked)
    if first.candidate.score < MIN_SCORE and not precedent:
        return Stop(Cause.NO_TOOL, "", "No tool fits this request; the nearest is {tool}.")
    if isinstance(call, Stop):
        return call
    if precedent is False:
        return Stop(Cause.NO_PRECEDENT, "", "For this wording, {tool} took a value that the chat model composed.")
    keys = {atom.key for atom in request.atoms}
    grammar = entry.grammar
    for other in entry.counterexamples:
        telling = {key for key in other.keys if key not in grammar.wording and key not in grammar.own}
        applies = telling <= keys or other.learned
        if applies and index.vector(other.masked) @ request.vector > first.candidate.nearest - 1e-5:
            return Stop(Cause.COUNTEREXAMPLE, other.text, "The counterexample “{word}” is nearer than any example of {tool}.")
    for rival in attempts[1:]:
        # Without examples, only a word of the tool's own name sets it apart from another that fits.
        is_apart = grammar.examples or not (grammar.name - rival.entry.grammar.name).isdisjoint(keys)
        is_apart = is_apart or grammar.name <= rival.entry.grammar.name or len(call.missing) < len(rival.outcome.missing if _is_whole(rival) else ())
        if _is_whole(rival) and first.candidate.score - rival.candidate.score < (MIN_MARGIN if is_apart else 3 * MIN_MARGIN):
            return Stop(Cause.TWO_TOOLS, rival.entry.tool.name, "Both {tool} and {word} fit; say which one you mean.")
    said = f" {' '.join(call.wording)} "
    for other in others:
        name = other.grammar.spoken_name
        if len(name) > 1 and f" {' '.join(name[-2:])} " in said and not any(map(grammar.chain.count, name[-2:], name[-1:])):
            return Stop(Cause.TWO_TOOLS, other.tool.name, "The request also names {word}, not only {tool}.")
    if not (call.named or precedent or first.candidate.nearest > 0.8):
        return Stop(Cause.NO_TOOL, "", "Nothing in the request names what {tool} does.")
    return call
