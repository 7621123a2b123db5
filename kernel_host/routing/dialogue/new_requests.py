"""Whether what a request gives by itself still holds after a call."""

from kernel_host.routing.catalogue.slot import TEXTS, Type
from kernel_host.routing.dialogue.history import PastCall
from kernel_host.routing.dialogue.new_values import is_as_typed
from kernel_host.routing.dialogue.pronouns import describes_by_pronoun
from kernel_host.routing.dialogue.wording import (
    LEANING,
    is_one,
    marks_of,
    points,
    stands_alone,
)
from kernel_host.routing.parse.words import Kind
from kernel_host.routing.pipeline import Outcome
from kernel_host.routing.read.span import Span
from kernel_host.routing.read.view import View

_OPENS_DESCRIPTION = frozenset({"article", "vague", "asking"})
_ENDS_DESCRIPTION = frozenset({"vague", "asking", "constraint", "turning", "picks"})


def is_new_request(alone: Outcome, last: PastCall) -> bool:
    """It is certain without the history, or it names its tool and lacks nothing, however doubtful it is."""
    if alone.tried is None:
        return alone.is_local
    call, view, classes = alone.tried.call, alone.tried.call.view, alone.request.sentence.classes
    if not LEANING.isdisjoint(classes):
        return False
    if call.missing:  # "the first lines of a file" means another file, about which to ask
        slots = [view.entry.slots[name] for name in call.missing]
        lacks_thing = any("path" in slot.roles or slot.words[-1:] == ["id"] for slot in slots)
        return lacks_thing and alone.is_local and "one" in classes and not marks_of(view.sentence)
    if not alone.decision.leans_on_history and view.has_verb and view.has_noun:
        return alone.is_complete or not marks_of(alone.request.sentence)
    if not (alone.is_complete and stands_alone(alone)):
        return False
    # After "close repair 4", the words "and repair 9" do not ask to show it.
    names_its_tool = view.has_verb and not view.profile.nouns.isdisjoint(view.sentence.keys)
    return names_its_tool or view.entry is last.entry or not alone.decision.leans_on_history


def loses_meaning(alone: Outcome, last: PastCall) -> bool:
    """Whether the request needs an earlier result or a thing that it only describes, which no reading can supply."""
    call = alone.tried.call if alone.tried and alone.is_local else None
    if describes_by_pronoun(alone.request.sentence) and not (call and call.covered and alone.is_complete):
        return True
    if call and any(_describes_a_result(call.view, span) for span in call.reading.spans):
        return True
    return _may_lose_a_thing(alone, last)


def _describes_a_result(view: View, span: Span) -> bool:
    """Whether a text value is no more than words such as "whatever comes back", "the top result" or "that error"."""
    first, last = view.words[span.start], view.words[span.stop - 1]
    if span.slot.type not in TEXTS or first.quoted or "dictated" in span.clues or not is_as_typed(span):
        return False
    if (
        "pronoun" in view.sentence.classes
        and not span.target.is_prose
        and any(points(view.sentence, at) for at in range(span.start, span.stop))
    ):
        return True
    lead = first.classes | view.words[max(span.start - 1, 0)].classes & {"article"}
    return last.kind is Kind.WORD and bool(lead & _OPENS_DESCRIPTION and last.classes & _ENDS_DESCRIPTION)


def _may_lose_a_thing(alone: Outcome, last: PastCall) -> bool:
    """Its call takes "the red one" for a number, or "and the time?" for the time here and not in the last place."""
    if not (alone.tried and alone.is_complete):
        return False
    call, view = alone.tried.call, alone.tried.call.view
    if not call.covered and "resuming" in view.words[0].classes:
        slots = [last.entry.slots[name] for name in last.values if name in last.entry.slots]
        had_place = any(slot.type is Type.ZONE or "place" in slot.roles for slot in slots)
        return had_place and any(slot.type is Type.ZONE for slot in view.entry.slots.values())
    return any(
        at > 1 and "article" in view.words[at - 2].classes and view.roles[at - 1] != "own" and is_one(view, at)
        for at in call.covered
    )
