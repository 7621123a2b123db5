"""Read the pieces of a request one after another, each as a call or as more for the call before it."""

from collections.abc import Callable, Sequence

from kernel_host.routing.catalogue.slot import Type
from kernel_host.routing.catalogue.usage import UNSEEN
from kernel_host.routing.dialogue.history import PastCall
from kernel_host.routing.dialogue.pieces import connects, text_of
from kernel_host.routing.dialogue.wording import stands_alone
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import PLAIN, UNTYPED, Kind
from kernel_host.routing.pipeline import Outcome
from kernel_host.routing.read.draft import Draft

DecideAfter = Callable[[str, Sequence[PastCall]], Outcome]
_MAX_PIECES_IN_PART = 5
_WITHIN_CODE = (";", "&&")
"""What follows these may be more of a script, unless it says what to do."""


def in_turn(sentence: Sentence, pieces: list[range], earlier: Sequence[PastCall], decide: DecideAfter) -> list[Outcome]:
    """Each part is read after those before it, so that it can say "it". Nothing, unless all are certain."""
    parts: list[Outcome] = []
    calls, at = list(earlier), 0
    while at < len(pieces):
        found, start = None, at
        for end in range(start, min(len(pieces) - (not parts), start + _MAX_PIECES_IN_PART)):
            part = decide(text_of(sentence, pieces[start], pieces[end]), calls)
            if part.is_complete and (_may_follow(parts[-1], part) if parts else _is_request(part)):
                if found is None or _says_more(part, found):
                    found, at = part, end + 1
            elif found:
                break
        if found is None or found.tried is None:
            return []
        if parts and sentence.words[pieces[start].start - 1].key in _WITHIN_CODE and not stands_alone(found):
            return []
        parts.append(found)
        calls.append(as_past_call(found, found.tried.call))
    return parts


def with_options(
    whole: Outcome, pieces: list[range], earlier: Sequence[PastCall], decide: DecideAfter
) -> Outcome | None:
    """One call, if the last piece only adds to it ("and limit it to 4"), and the whole text is read the same way."""
    sentence, best = whole.request.sentence, whole.decision.best
    if whole.is_local or not (best and whole.tried) or whole.tried.call.covered.isdisjoint(pieces[-1]):
        return None
    first = decide(text_of(sentence, pieces[0], pieces[-2]), earlier)
    if not (first.is_local and first.tried and first.decision.tool == best.tool):
        return None
    last = decide(text_of(sentence, pieces[-1], pieces[-1]), [*earlier, as_past_call(first, first.tried.call)])
    if not (last.is_complete and last.tried) or last.decision.best != best:
        return None
    if first.is_complete and not last.tried.call.view.context:
        return None  # each is a whole request
    stated = {part.name for span in first.tried.call.reading.spans for part in span.slot.parts or [span.slot]}
    is_kept = all(last.tried.values.get(name) == first.tried.values[name] for name in stated)
    return last if is_kept and not _may_run_on(first.tried.call, last.tried.call) else None


def as_past_call(part: Outcome, call: Draft) -> PastCall:
    return PastCall(call.view.sentence.text, str(part.decision.tool), call.view.entry, part.decision.arguments)


def has_loose_connector(part: Outcome) -> bool:
    """Whether an "and" or a comma is no part of a value."""
    words, covered = part.request.sentence.words, part.tried.call.covered if part.tried else None
    return covered is not None and any(at not in covered and connects(words, at) for at in range(len(words)))


def _says_more(longer: Outcome, shorter: Outcome) -> bool:
    """Whether a part goes on past its connector, with a list or with a further option."""
    one, other = longer.decision, shorter.decision
    return (one.tool == other.tool and one.arguments != other.arguments) or not has_loose_connector(longer)


def _is_request(part: Outcome) -> bool:
    """In "room 4, bookings for today", the first words are no request."""
    return part.decision.leans_on_history or stands_alone(part)


def _may_follow(previous: Outcome, part: Outcome) -> bool:
    """Whether two parts are two calls, and not one call or one text that was cut in two."""
    if previous.tried is None or part.tried is None:
        return False
    before, call, known = previous.tried.call, part.tried.call, previous.tried.values
    is_same = (previous.decision.tool, known) == (part.decision.tool, part.tried.values)
    if is_same or _may_run_on(before, call) or _may_be_switch(before, call) or _may_need_result(call):
        return False
    sentence = call.view.sentence
    if previous.decision.tool == part.decision.tool and call.view.context:
        # In "a and b to c" the last value may belong to both, unless the first part has its own.
        return call.values.keys() <= known.keys() and "correction" not in sentence.classes
    is_shared = any(name in before.view.entry.slots and name not in known for name in call.values)
    if any(sentence.orders_at(at) or "asking" in sentence.words[at].classes for at in sentence.heads):
        # In "open a tab and load X in it", the first call could have taken X itself.
        return _is_request(part) and not (is_shared and part.decision.leans_on_history)
    # Without a verb of its own, a part may give a filter that is meant for both, or a second object for the first verb.
    wording = {word.key for at, word in enumerate(sentence.words) if at not in call.covered and not word.is_glue}
    is_object = previous.decision.tool != part.decision.tool and wording <= before.view.entry.nouns
    return _is_request(part) and not (is_shared or is_object or _may_complete(before, call))


def _may_need_result(call: Draft) -> bool:
    """In "fetch the page and search for the title", the query is not the word "title"."""
    words = call.view.words
    ends = (span.stop - 1 for span in call.reading.spans if span.slot.type is Type.PHRASE)
    return any(words[at].kind is Kind.WORD and words[at - 1].classes & {"article", "one"} == {"article"} for at in ends)


def _may_complete(before: Draft, call: Draft) -> bool:
    """Whether the first part has no value, and could take the one that ends the second: "time and weather in Oslo"."""
    words = call.view.words
    kinds = {words[span.start].kind for span in call.reading.spans if "preposition" in words[span.start - 1].classes}
    return not before.reading.spans and any(slot.kinds & (kinds - PLAIN) for slot in before.view.entry.slots.values())


def _may_be_switch(before: Draft, call: Draft) -> bool:
    """Whether the second part could turn on a switch of the first call: "type it and submit"."""
    view, words = before.view, call.view.words
    said = {word.key for word in words if not word.is_glue and "asking" not in word.classes} - view.profile.own
    return any(
        not slot.labels.isdisjoint(said | call.view.profile.verbs)
        or not said.isdisjoint(view.usage.slots.get(name, UNSEEN).triggers)
        for name, slot in view.entry.slots.items()
        if slot.type is Type.BOOLEAN and not before.values.get(name)
    )


def _may_run_on(before: Draft, call: Draft) -> bool:
    """Whether the first part ends in unquoted text, of which the second could be the rest."""
    span, words = before.reading.spans[-1] if before.reading.spans else None, before.view.words
    if span is None or span.stop < len(words) or words[-1].kind not in UNTYPED:
        return False
    return call.view.context is not None if span.slot.type is Type.PHRASE else span.target.is_prose
