"""Choose the likeliest set of spans that do not overlap and fill no slot twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import exp
from operator import attrgetter, itemgetter

from kernel_host.routing.catalogue.slot import TEXTS, Slot, Type
from kernel_host.routing.catalogue.usage import UNSEEN
from kernel_host.routing.judge.constants import WEIGHTS, weighed
from kernel_host.routing.parse.words import Kind
from kernel_host.routing.read.clues import closing, inside, opening
from kernel_host.routing.read.span import Clues, Item, Span, Target
from kernel_host.routing.read.stretches import stretches
from kernel_host.routing.read.view import View

BEAM = 10
NEGLIGIBLE = 7.0
"""In log-odds: a span or a partial reading that is this far behind is dropped."""

_UNFADING = frozenset(
    {"votes", "start_votes", "end_votes", "seen_value", "seen_before", "seen_after", "new_company", "expected"}
    | {"cuts_name", "optional", "further_words", "rare_word", "mixed_looks", "seen_as_wording"}
)
_NAMING = frozenset({"label_before", "label_after", "relation_fits", "introduced", "seen_value"})
_FADED_AT = 30
"""With this many examples, the other clues count half."""

_Partial = tuple[float, int, tuple[Span, ...]]
"""A score, the slots used as bits, and the spans."""


@dataclass(slots=True)
class Reading:
    spans: tuple[Span, ...]
    share: float
    """Its share of the probability of all readings for this tool."""


def read(view: View, candidates: list[Span] | None = None) -> Reading:
    """`candidates` are those of `spans_of` that the caller allows; by default all."""
    if view.context and view.context.verbatim:
        target, size = _target(view, view.entry.slots[str(view.context.asked)]), len(view.words)
        return Reading((Span(target, target.slot, 0, size, [(0, size, None)], {}, 0.0),), 1.0)
    if not (candidates := spans_of(view) if candidates is None else candidates):
        return Reading((), 1.0)
    found = readings(view, candidates)
    (best, _, spans), rivals = found[0], 0.0
    if len(found) > 1:
        chosen = {_meaning(view, span, item): _is_evident(view, span, item) for span in spans for item in span.items}
        evident = {meaning for meaning, is_evident in chosen.items() if is_evident}
        for score, _, others in found[1:]:
            # A reading that only leaves a number or a path over is no rival: it would make no call.
            if not chosen.keys() ^ {_meaning(view, span, item) for span in others for item in span.items} <= evident:
                rivals += exp(score - best)
    return Reading(spans, 1 / (1 + rivals))


def _meaning(view: View, span: Span, item: Item) -> tuple[Slot, object]:
    """Equal for items that give the same value, or for names that differ only in an article."""
    start, stop, settled = item
    has_article = "article" in view.words[start].classes and view.words[start].kind is Kind.WORD
    has_article &= span.slot.type is not Type.PROSE and view.words[start].key not in span.target.use.inner
    return span.slot, (start + has_article, stop) if settled is None else str(settled)


def _is_evident(view: View, span: Span, item: Item) -> bool:
    role = view.roles[item[0]]
    return role in ("value", "name") or (span.slot.required and (role == "unknown" or item[2] is not None))


@lru_cache(maxsize=256)
def reliance(examples: int) -> dict[str, float]:
    """What each clue counts for: those from the schema fade as a tool gains examples."""
    return {name: 1.0 if name in _UNFADING else _FADED_AT / (_FADED_AT + examples) for name in WEIGHTS["reading"]}


@lru_cache(maxsize=256)
def weights_with(examples: int) -> dict[str, float]:
    return {name: weight * reliance(examples)[name] for name, weight in WEIGHTS["reading"].items()}


def _target(view: View, slot: Slot) -> Target:
    use = view.usage.slots.get(slot.name, UNSEEN)
    column = view.entry.columns[slot.name]
    votes = [one[column] if one else [] for one in (view.votes, view.leads, view.starts, view.ends)]
    return Target(slot, use, slot.type in TEXTS and use.is_prose(slot), *votes)


def spans_of(view: View) -> list[Span]:
    weights, spans = weights_with(view.usage.examples), []
    for slot in view.entry.slots.values():
        target = _target(view, slot)
        openings: dict[int, Clues] = {}
        closings: dict[int, Clues] = {}
        for items in stretches(view, target):
            start, stop = items[0][0], items[-1][1]
            if start not in openings:
                openings[start] = opening(view, target, start)
            if stop not in closings:
                closings[stop] = closing(view, target, stop)
            clues = openings[start] | closings[stop] | inside(view, target, items)
            if (score := weighed(weights, clues)) > -NEGLIGIBLE:
                spans.append(Span(target, slot, start, stop, items, clues, score))
    spans.sort(key=attrgetter("start"))
    return spans


def readings(view: View, spans: Sequence[Span]) -> list[_Partial]:
    """The best readings, best first. The spans are in the order of their starts."""
    weights = weights_with(view.usage.examples)
    against_order, against_company = weights["out_of_order"], weights["new_company"] * view.entry.trust
    beam: list[_Partial] = [(0.0, 0, ())]
    waiting: dict[int, list[_Partial]] = {}
    position = 0
    for span in spans:
        if span.start > position:
            position = span.start
            beam = _best(beam, [waiting.pop(stop) for stop in list(waiting) if stop <= position])
        slot, grown, strangers = span.slot, waiting.setdefault(span.stop, []), strangers_of(span)
        for score, used, earlier in beam:
            if not used & slot.bits:
                score += span.score + against_company * (used & strangers).bit_count()
                score += against_order if earlier and is_out_of_order(earlier[-1], span) else 0.0
                grown.append((score, used | slot.bits, (*earlier, span)))
    return _best(beam, list(waiting.values()))


def strangers_of(span: Span) -> int:
    """The bits of the slots that no example has beside this one, as an album and a track may each name one thing."""
    return ~span.target.use.partners if span.target.use.stated else 0


def is_out_of_order(previous: Span, span: Span) -> bool:
    """Values that nothing else tells apart come in the schema's order, as in "mv a b"."""
    if previous.slot.bits < span.slot.bits or previous.slot.type is not span.slot.type or not previous.slot.required:
        return False
    is_next = span.start - previous.stop <= 1 or previous.slot.pool == span.slot.pool
    return is_next and _NAMING.isdisjoint(span.clues) and _NAMING.isdisjoint(previous.clues)


def _best(beam: list[_Partial], others: list[list[_Partial]]) -> list[_Partial]:
    merged = sorted(beam + [partial for partials in others for partial in partials], key=itemgetter(0), reverse=True)
    floor = merged[0][0] - NEGLIGIBLE
    return [partial for partial in merged[:BEAM] if partial[0] > floor]
