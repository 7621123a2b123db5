"""A request as new values for an earlier call, and the evidence against reading it so."""

from dataclasses import dataclass, replace
from typing import Any

from kernel_host.routing.catalogue.slot import Slot, Type
from kernel_host.routing.judge.attempt import attempt
from kernel_host.routing.judge.evidence import Doubt, gathered
from kernel_host.routing.parse.scan import scan
from kernel_host.routing.parse.sentence import Mood
from kernel_host.routing.parse.words import PLAIN, Kind
from kernel_host.routing.pipeline import Outcome, Pipeline
from kernel_host.routing.read.draft import Draft
from kernel_host.routing.read.span import Span
from kernel_host.routing.read.view import Context, View

_MARKS = frozenset({"onward", "again", "backward", "correction"})
_LOOKED_AT = 200
"""So much of an old value shows its kind."""


@dataclass(slots=True)
class Edit:
    call: Draft
    view: View
    context: Context
    alone: Outcome
    """What the same text gives without the earlier call."""
    is_moved: bool
    """It names another server or tool, which is change enough."""


def edited(pipeline: Pipeline, alone: Outcome, tool: str, context: Context, *, moved: bool = False) -> Outcome:
    tried = attempt(View(pipeline.entry_of(tool), alone.request, context))
    evidence = gathered(Edit(tried.call, tried.call.view, context, alone, moved), _PIECES)
    doubts = [Doubt("follow_up", alone.request.sentence.text, {"bias": 1.0, **evidence}), *tried.doubts]
    decision = pipeline.judge(replace(alone.decision), tried, doubts, [tool])
    decision.exact = False
    return Outcome(decision, alone.request, tried, doubts)


def unmarked(edit: Edit) -> float:
    """No word such as "and", "again" or "instead" ties it to the earlier call."""
    return edit.context.asked is None and _MARKS.isdisjoint(edit.view.sentence.classes)


def changes_nothing(edit: Edit) -> float:
    """It gives no new value, leaves one open, or is an order of its own to a tool that writes."""
    call, view, profile = edit.call, edit.view, edit.view.profile
    is_changed = any(edit.context.values.get(name) != value for name, value in call.values.items())
    if not (is_changed or edit.is_moved or "again" in view.sentence.classes) or (
        call.missing and not edit.context.asked
    ):
        return 1.0
    wording = {view.words[at].key for at, role in enumerate(view.roles) if at not in call.covered and role != "glue"}
    is_order = not wording.isdisjoint(profile.verbs | profile.name) and "pronoun" not in view.sentence.classes
    return is_order and unmarked(edit) and not profile.reads


def other_tool(edit: Edit) -> float:
    """A word is in the name or first sentence of the tool that the text alone would go to, and not in this one's."""
    view, rival = edit.view, edit.alone.tried and edit.alone.tried.call.view
    if not rival or rival.entry is view.entry or len(rival.words) != len(view.words):
        return 0.0
    rows = zip(view.words, view.roles, rival.roles, strict=True)
    return any(theirs == "own" and ours != "own" and "asking" not in word.classes for word, ours, theirs in rows)


def remark(edit: Edit) -> float:
    """It states something, speaks of the user, asks for a yes or no, or asks about a write."""
    view, sentence = edit.view, edit.view.sentence
    if len(view.words) - len(edit.call.covered) < 2 or "correction" in sentence.classes:
        return 0.0
    if sentence.mood is Mood.ORDER:
        return sentence.heads[:1] == [0] and "me" in view.words[0].classes and "possessive" not in view.words[0].classes
    is_yes_or_no = "filler" in sentence.opening.classes and "asking" not in sentence.opening.classes
    return sentence.mood is Mood.STATEMENT or not view.profile.reads or is_yes_or_no


def two_would_fit(edit: Edit) -> float:
    """A value could as well replace another of the earlier call, and no word says which."""
    slots, kept = edit.view.entry.slots, edit.context.values.keys() - edit.call.values.keys()
    for span in () if edit.context.asked else edit.call.reading.spans:
        rivals = [
            slots[name]
            for name in kept
            if name in slots and name != span.slot.name and _would_fit(edit, slots[name], span)
        ]
        is_labelled = "label_before" in span.clues or "label_after" in span.clues
        if "relation_fits" not in span.clues and any(not is_labelled or slot.pool == span.slot.pool for slot in rivals):
            return 1.0
    return 0.0


def other_kind(edit: Edit) -> float:
    """A name is replaced by one of another kind, as a path is by a number."""
    old = edit.context.values
    names = [span for span in _as_typed(edit) if span.slot.type is Type.NAME and span.slot.name in old]
    return any(not _is_alike(edit, old[span.slot.name], span) for span in names)


def plain_word(edit: Edit) -> float:
    """The new value is an ordinary word, such as any remark has."""
    firsts = [edit.view.words[span.start] for span in _as_typed(edit)]
    return any(word.kind is Kind.WORD and word.value is None for word in firsts) * (1 + unmarked(edit))


def _as_typed(edit: Edit) -> list[Span]:
    return [span for span in edit.call.reading.spans if span.items[0][2] is None]


def _would_fit(edit: Edit, slot: Slot, span: Span) -> bool:
    if slot.type is not span.slot.type or slot.choices != span.slot.choices or slot.type is Type.BOOLEAN:
        return False
    return slot.type is not Type.NAME or _is_alike(edit, edit.context.values[slot.name], span)


def _is_alike(edit: Edit, old: Any, span: Span) -> bool:
    words = scan(str(old[0] if isinstance(old, list) and old else old)[:_LOOKED_AT], edit.view.language)
    return bool(words) and _family(words[0].kind) is _family(edit.view.words[span.start].kind)


def _family(kind: Kind) -> Kind:
    return Kind.WORD if kind in PLAIN or kind in (Kind.PLACE, Kind.TEXT) else kind


_PIECES = (unmarked, changes_nothing, other_tool, remark, two_would_fit, other_kind, plain_word)
