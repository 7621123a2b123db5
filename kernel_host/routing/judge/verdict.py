"""Weigh the candidates' readings against each other, and turn all the evidence into one certainty."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, log, prod

from kernel_host.routing.catalogue.entry import Entry
from kernel_host.routing.catalogue.usage import UNSEEN
from kernel_host.routing.judge.attempt import Attempt, attempt
from kernel_host.routing.judge.constants import WEIGHTS, probability, weighed
from kernel_host.routing.judge.evidence import Doubt
from kernel_host.routing.parse.sentence import Mood, Sentence
from kernel_host.routing.rank.neighbours import Nearest, Query
from kernel_host.routing.rank.vote import SHORTLIST, Candidate, Tally
from kernel_host.routing.read.view import View
from kernel_host.routing.request import Request

CUT = 0.895
"""The certainty from which a call is made."""
QUESTION_DOUBT = 2.5
"""A question costs less than a call if it is wrong, so it may carry this many times the doubt."""

_STRONG_READING, _WELL_TAUGHT = 25.0, 80
OUT_OF_REACH = 4.0
"""A candidate is not read if it would stay this far behind even without a flaw. One without arguments cannot gain."""
_WIDE_MARGIN = 9.0
_LIKE = 0.6
_STAND_IN_FIT = 0.8


@dataclass(slots=True)
class Verdict:
    tried: Attempt
    """The best candidate's."""
    margin: float
    evidence: dict[str, float]
    """For the choice of tool alone."""
    tool_doubt: Doubt
    attempts: dict[int, Attempt]
    """By position. A second verdict on the request takes them as `read`."""

    @property
    def confidence(self) -> float:
        return probability(weighed(WEIGHTS["confidence"], self.evidence))


def is_certain(certainty: float, *, asks: bool) -> bool:
    return 1 - certainty <= (1 - CUT) * (QUESTION_DOUBT if asks else 1)


def verdict(
    entries: Sequence[Entry], tally: Tally, request: Request, unserved: Nearest, read: dict[int, Attempt] | None = None
) -> Verdict:
    """Read the request for each close candidate, and reorder the candidates by how well that went.

    `unserved` is the nearest lesson that no single call serves.
    """
    attempts: dict[int, Attempt] = {}
    candidates, best, least = tally.candidates, -inf, inf
    examples = entries[candidates[0].position].usage.examples
    has_stand_in = entries[candidates[0].position].profile.tool.is_fallback
    if has_stand_in:
        candidates += _crowded_out(entries, tally, request)
    for one in candidates:
        entry = entries[one.position]
        if one.score > best - OUT_OF_REACH * bool(entry.slots) or has_stand_in:
            tried = attempts[one.position] = (read or {}).get(one.position) or attempt(View(entry, request))
            flaws, merits = _flaws(tried), _merits(tried, examples)
            loss, gain = weighed(WEIGHTS["vote"], flaws), weighed(WEIGHTS["vote"], merits)
            best, least = max(best, one.score + loss), min(least, loss + gain)
            one.evidence |= flaws | merits
            one.score += loss + gain
        else:
            one.score += least
    candidates.sort(key=lambda one: (-one.score, one.position not in attempts))
    _give_way(entries, candidates, attempts)
    first, *others = candidates
    margin = min([first.score - one.score for one in others[:1]] + [_WIDE_MARGIN])
    tried = attempts[first.position]
    evidence = {"bias": 1.0, "score": first.score / 10, "margin": margin**0.5}
    return Verdict(tried, margin, evidence, _tool_doubt(tried, first, margin, tally.query, unserved), attempts)


def _flaws(tried: Attempt) -> dict[str, float]:
    """What a candidate loses once it is read."""
    call, view = tried.call, tried.call.view
    entry, profile = view.entry, view.entry.profile
    mood, is_action = view.sentence.mood, bool(entry.slots) and not profile.reads
    fit = tried.fit if entry.slots else prod([1 - doubt.risk for doubt in tried.doubts if _is_grave(doubt)])
    lone = [span for span in call.reading.spans if span.slot.many and span.slot.required and len(span.items) == 1]
    heads = [view.words[at] for at in view.sentence.heads]
    has_own_verb = view.opens_with_own_verb
    is_no_order = 1.0 if mood is not Mood.ORDER else 0.5 * all(word.is_glue for word in heads)
    return {
        "misfit": 1 - fit,
        "not_an_order": is_action * is_no_order / (1 + (mood is not Mood.ORDER) * entry.usage.moods.get(mood, 0)),
        "other_opening": bool(entry.slots) and not (has_own_verb or any(w.lower in entry.usage.heads for w in heads)),
        "other_form": bool(entry.slots) and any("other_form" in doubt.evidence for doubt in tried.doubts),
        "lacks_arguments": bool(call.missing) and not has_own_verb,
        "list_of_one": sum(1 / (1 + entry.usage.slots.get(span.slot.name, UNSEEN).lone) for span in lone),
    }


def _merits(tried: Attempt, examples: int) -> dict[str, float]:
    """Whether an example has its wording, and how strong its reading is: the less, the better the leader is taught."""
    strength = sum([span.score for span in tried.call.reading.spans]) / _STRONG_READING
    return {
        "reading": min(strength, 1) / (1 + examples / _WELL_TAUGHT),
        "new_wording": float(not tried.call.has_precedent),
    }


def _is_grave(doubt: Doubt) -> bool:
    """For a tool without arguments, the vote has already counted the plain words."""
    return "unused_value" in doubt.evidence or "other_action" in doubt.evidence


def _crowded_out(entries: Sequence[Entry], tally: Tally, request: Request) -> list[Candidate]:
    """The next tools of the user's that the request names. A pack's many examples can fill the whole shortlist."""
    last, below = tally.candidates[-1], tally.ranking[len(tally.candidates) :][:SHORTLIST]
    own = (
        one for one in below if not entries[one].profile.tool.is_fallback and _is_named(entries[one], request.sentence)
    )
    return [Candidate(one, last.score, {"votes": 0.0}, entries[one].neighbours, tally.query, None) for one in own]


def _give_way(entries: Sequence[Entry], candidates: list[Candidate], attempts: dict[int, Attempt]) -> None:
    """Let a tool that fits as well take the place of a bundled or deprecated one, whose examples may be far better."""
    fallbacks = [one for one in candidates if entries[one.position].profile.tool.is_fallback]
    if not fallbacks:
        return
    first = candidates[0]
    others = (one for one in candidates if one not in fallbacks and one.position in attempts)
    own = next((one for one in others if _is_named_and_fits(attempts[one.position])), None)
    if own is first or (
        own and first in fallbacks and _serves_as_well(attempts[own.position], attempts[first.position])
    ):
        lift = first.score - own.score
        own.evidence["votes"] += sum(one.evidence["votes"] for one in fallbacks)
        for one in candidates:
            one.score += -_WIDE_MARGIN if one in fallbacks else lift
        candidates.sort(key=lambda candidate: -candidate.score)


def _is_named_and_fits(tried: Attempt) -> bool:
    return tried.fit > _STAND_IN_FIT and _is_named(tried.call.view.entry, tried.call.view.sentence)


def _is_named(entry: Entry, sentence: Sentence) -> bool:
    """By a noun of its name. After the verb of its name, a value's kind serves: "read notes.md" names a file."""
    profile = entry.profile
    said = {*sentence.keys, *sentence.masks} if profile.name & profile.verbs & sentence.keys else sentence.keys
    return not (profile.name - profile.verbs or profile.topic or profile.name).isdisjoint(said)


def _serves_as_well(own: Attempt, fallback: Attempt) -> bool:
    """It lacks no more arguments, and its name has each of the fallback's nouns that the request has."""
    named = fallback.call.view.profile.nouns & own.call.view.sentence.keys
    return named <= own.call.view.profile.name and len(own.call.missing) <= len(fallback.call.missing)


def _is_command_line(tried: Attempt, wording: list[int]) -> bool:
    """It is the verb of the tool's name, perhaps more of that name, and values: "describe orders"."""
    view = tried.call.view
    is_bare = bool(tried.call.covered) and len(wording) + len(tried.call.covered) == len(view.words)
    is_named = all(view.words[at].key in view.profile.name for at in wording)
    return is_bare and is_named and wording[:1] == [0] and view.words[0].key in view.profile.verbs


def _tool_doubt(tried: Attempt, first: Candidate, margin: float, query: Query, unserved: Nearest) -> Doubt:
    view = tried.call.view
    entry, (nearest, example) = view.entry, first.nearest
    wording = [at for at in range(len(view.words)) if at not in tried.call.covered and view.roles[at] != "glue"]
    evidence = {
        "bias": 1.0,
        "score": first.score / 10,
        "no_lead": _WIDE_MARGIN**0.5 - margin**0.5,
        "trust": entry.trust,
        "votes": first.evidence["votes"],
        "taught_votes": first.evidence["votes"] * entry.trust,
        "explained": sum(view.roles[at] in ("own", "known") for at in wording) / (len(wording) + 0.5),
        "precedent": float(tried.call.has_precedent or _is_command_line(tried, wording)),
        "missing": float(bool(tried.call.missing)),
        "no_arguments": float(not entry.slots),
        "long_request": log(len(view.words)),
    }
    (similarity, text), against = entry.against.nearest(query), entry.rejected
    similarity, text = max((similarity, against[text].text if text else ""), unserved)
    if example in entry.unusable and example not in entry.precedents:
        evidence["like_composed"] = 1.0
    if similarity > max(nearest - 0.1, _LIKE):
        evidence["counterexample"] = min((similarity - nearest + 0.1) * 10, 2)
    return Doubt("tool", text, evidence)
