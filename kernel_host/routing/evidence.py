"""From the vote to what a `Decision` reports whatever its action: candidates, confidence, tier and offer."""

from math import exp

from kernel_host.routing import calibration
from kernel_host.routing.catalogue import Catalogue
from kernel_host.routing.decision import Action, Decision, Neighbour, Tier
from kernel_host.routing.entry import terms
from kernel_host.routing.index import products
from kernel_host.routing.request import Request
from kernel_host.routing.rules import MAX_LOCAL_CHARS
from kernel_host.routing.vote import Candidate, Tally

HIGH_CONFIDENCE = 0.995
MEDIUM_CONFIDENCE = 0.85
_RUNNER_UP = 0.4
_RUNNERS_UP = 20
_LONE_MARGIN = 0.2
_STEER = 0.25
_GROUP_EXAMPLE = 0.6


def count_votes(catalogue: Catalogue, request: Request) -> tuple[Tally, list[str]]:
    """The vote, and the groups that a keyword or a group's example steers the request to."""
    groups, words = catalogue.groups, terms(request.atoms)
    steered = groups.by_keyword(request.text[:MAX_LOCAL_CHARS])
    if not steered:
        tally = catalogue.vote.tally(request.vector, words, {})
        if not groups.examples:
            return tally, []
        near = products(catalogue.group_vectors, request.vector)
        if near.max() < max(_GROUP_EXAMPLE, tally.candidates[0].nearest):
            return tally, []
        steered = [groups.examples[near.argmax()][1]]
    boosts = {catalogue.position[name]: _STEER for group in steered for name in groups.members[group]}
    return catalogue.vote.tally(request.vector, words, boosts), steered


def weigh(catalogue: Catalogue, tally: Tally, steered: list[str], twin_groups: list[str]) -> Decision:
    """An escalation, as yet without a reason. `twin_groups` are the groups of twins that the request names."""
    names, candidates = catalogue.names, tally.candidates
    first = candidates[0]
    margin = first.score - candidates[1].score if len(candidates) > 1 else _LONE_MARGIN
    confidence = 1 / (1 + exp(-calibration.SCORE * first.score - calibration.MARGIN * margin**0.5 - calibration.BIAS))
    tier = Tier.MEDIUM if confidence >= MEDIUM_CONFIDENCE or steered else Tier.LOW
    tier = Tier.HIGH if confidence >= HIGH_CONFIDENCE else tier
    scored = [(name, one.score) for one in candidates for name in names[one.position]]
    if twin_groups:
        scored.sort(key=lambda pair: (-pair[1], catalogue.tools[pair[0]].group not in twin_groups))
    else:
        confidence /= len(names[first.position])
    floor = tally.scores.item(first.position) - _RUNNER_UP
    close = [one for one in tally.ranking[:_RUNNERS_UP] if tally.scores.item(one) >= floor]
    routed = steered + catalogue.groups.of(names[first.position])
    offered = catalogue.groups.offer(tier, routed, catalogue.named(close), catalogue.named(tally.ranking))
    decision = Decision(Action.ESCALATE, "", candidates=scored, confidence=confidence, tier=tier, offered=offered)
    decision.margin, decision.neighbours = margin, [_neighbour(catalogue, one) for one in candidates[:3]]
    return decision


def _neighbour(catalogue: Catalogue, candidate: Candidate) -> Neighbour:
    entry = catalogue.entries[candidate.position]
    text = catalogue.index.texts[catalogue.vote.rows[candidate.position][candidate.similarities.argmax()]]
    return Neighbour(entry.originals.get(text, text), entry.tool.name, candidate.nearest)
