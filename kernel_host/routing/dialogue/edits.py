"""A request as new values for an earlier call, and the evidence against reading it so."""

from dataclasses import dataclass, replace
from typing import Any

from kernel_host.routing.catalogue.slot import TEXTS, Slot, Type
from kernel_host.routing.dialogue.wording import MARKS, marks_of, points, says_what_to_do
from kernel_host.routing.judge.attempt import attempt
from kernel_host.routing.judge.evidence import Doubt, gathered
from kernel_host.routing.parse.scan import scan
from kernel_host.routing.parse.sentence import Mood
from kernel_host.routing.parse.words import PLAIN, Kind
from kernel_host.routing.pipeline import Outcome, Pipeline
from kernel_host.routing.read.draft import Draft, missing
from kernel_host.routing.read.search import spans_of
from kernel_host.routing.read.span import Span
from kernel_host.routing.read.view import Context, View

_NO_VALUES = MARKS | {"polite", "pronoun", "plural", "preposition", "filler", "light"}
_NAMING = frozenset({"label_before", "label_after", "introduced"})
_WORDS, _PATHS = PLAIN | {Kind.PLACE, Kind.TEXT}, frozenset({Kind.PATH, Kind.FILE, Kind.MEDIA})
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

    @property
    def kept(self) -> set[str]:
        return self.context.values.keys() - self.call.values.keys()


def edited(pipeline: Pipeline, alone: Outcome, tool: str, context: Context, *, moved: bool = False) -> Outcome:
    view = View(pipeline.entry_of(tool), alone.request, context)
    tried = attempt(view, _new_values(view, context))
    evidence = gathered(Edit(tried.call, view, context, alone, moved), _PIECES)
    doubts = [Doubt("follow_up", view.sentence.text, {"bias": 1.0, **evidence}), *tried.doubts]
    sources = dict.fromkeys(tried.values, "(the earlier call)")
    decision = pipeline.judge(replace(alone.decision, filled_from=sources), tried, doubts, [tool])
    others = [(name, score) for name, score in decision.candidates if name != tool]
    decision.exact, decision.candidates = False, [(tool, dict(decision.candidates).get(tool, 0.0)), *others]
    return Outcome(decision, alone.request, tried, doubts)


def doubted(pipeline: Pipeline, outcome: Outcome, doubt: Doubt) -> Outcome:
    """Judge a local call again, with one more thing that speaks against it."""
    if outcome.tried and outcome.is_local:
        outcome.doubts = [*outcome.doubts, doubt]
        names = outcome.decision.choices or [str(outcome.decision.tool)]
        pipeline.judge(outcome.decision, outcome.tried, outcome.doubts, names)
    return outcome


def _new_values(view: View, context: Context) -> list[Span]:
    """The spans that an edit can mean. The earlier call is the best example of what each of its values looks like."""
    spans = spans_of(view)
    members = {at for span in spans if span.slot.type is Type.CHOICE for at in range(span.start, span.stop)}

    def is_meant(span: Span) -> bool:
        if context.asked and span.slot.name != context.asked and span.slot.name in context.values:
            return False  # "not Toronto, Vancouver" changes nothing else
        edges = view.words[span.start], view.words[span.stop - 1]
        is_text = span.target.is_prose and edges[0].kind is not Kind.NUMBER
        if not _is_as_typed(span) or is_text or not _NAMING.isdisjoint(span.clues):
            return True
        if any(word.kind is Kind.WORD and word.classes & _NO_VALUES for word in edges):
            return False
        if context.asked or span.slot.name not in context.values or span.slot.type not in TEXTS:
            return True
        is_member = members.issuperset(range(span.start, span.stop))
        return not is_member and _is_alike(view, context.values[span.slot.name], span, _WORDS, _PATHS)

    return list(filter(is_meant, spans))


def unmarked(edit: Edit) -> float:
    """No word such as "and", "again" or "instead" ties it to the earlier call."""
    return edit.context.asked is None and not marks_of(edit.view.sentence)


def changes_nothing(edit: Edit) -> float:
    """It gives no new value, leaves one open, or is a request of its own."""
    is_changed = any(edit.context.values.get(name) != value for name, value in edit.call.values.items())
    is_wanted = is_changed or edit.is_moved or "again" in edit.view.sentence.classes
    return not is_wanted or bool(edit.call.missing and not edit.context.asked) or _is_own_request(edit)


def _is_own_request(edit: Edit) -> bool:
    """Such a request must be certain by itself, and keeps no filter of the earlier call."""
    call, view, profile = edit.call, edit.view, edit.view.profile
    if not unmarked(edit) or edit.is_moved or any(points(view.sentence, at) for at in range(len(view.words))):
        return False
    rest = [at for at, role in enumerate(view.roles) if at not in call.covered and role != "glue"]
    naming = profile.verbs | profile.name
    if not profile.reads and any(view.roles[at] == "unknown" or view.words[at].key in naming for at in rest):
        return True  # a write is repeated only for its bare values
    if missing(view.entry.slots, call.values):
        return False
    if edit.kept and any(span.slot.required for span in call.reading.spans):
        # "Show b.txt" does not mean the first lines that were asked of a.txt, though a bare "b.txt" does.
        return bool(rest)
    return any(says_what_to_do(view, at) and "asking" not in view.words[at].classes for at in rest)


def other_tool(edit: Edit) -> float:
    """It asks to see something after a write, or has a word that only the tool knows to which it would go alone."""
    view, rival = edit.view, edit.alone.tried and edit.alone.tried.call.view
    heads = [at for at in view.sentence.heads if at not in edit.call.covered and view.roles[at] == "unknown"]
    if not view.profile.reads and any("asking" in view.words[at].classes for at in heads):
        return 1.0
    if not rival or rival.entry is view.entry or len(rival.words) != len(view.words):
        return 0.0
    return any(
        theirs == "own" or (theirs == "known" and ours != "known" and not word.classes)
        for word, ours, theirs in zip(view.words, view.roles, rival.roles, strict=True)
        if ours not in ("own", "glue") and "asking" not in word.classes and word.key not in view.profile.labels
    )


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
    """A value could as well replace another of the earlier call, or a word picks among several things."""
    view, spans = edit.view, () if edit.context.asked else edit.call.reading.spans
    kept = [view.entry.slots[name] for name in edit.kept if name in view.entry.slots]
    for span in spans:
        rivals = [slot for slot in kept if _would_fit(edit, slot, span)]
        is_labelled = "label_before" in span.clues or "label_after" in span.clues
        if "relation_fits" not in span.clues and any(not is_labelled or slot.pool == span.slot.pool for slot in rivals):
            return 1.0
    return any(_picks(edit, at) for at in range(len(view.words)) if at not in edit.call.covered)


def _picks(edit: Edit, at: int) -> bool:
    """As "the other one" does, "them" once the call's things are replaced, and "that file" after several."""
    words, classes, old = edit.view.words, edit.view.words[at].classes, edit.context.values
    if "picks" in classes and at > 1:
        return "article" in words[at - 2].classes and words[at - 1].classes & MARKS == {"onward"}
    if classes >= {"pronoun", "plural"} and "picks" not in classes:
        return not missing(edit.view.entry.slots, edit.call.values) and any(
            span.slot.required for span in edit.call.reading.spans
        )
    has_noun = "pointer" in classes and at + 1 < len(words) and edit.view.roles[at + 1] in ("own", "known", "unknown")
    return has_noun and any(isinstance(old[name], list) and len(old[name]) > 1 for name in edit.kept)


def plain_word(edit: Edit) -> float:
    """The new value is an ordinary word, such as any remark has."""
    firsts = [edit.view.words[span.start] for span in edit.call.reading.spans if _is_as_typed(span)]
    return any(word.kind is Kind.WORD and word.value is None for word in firsts) * (1 + unmarked(edit))


def _is_as_typed(span: Span) -> bool:
    return span.items[0][2] is None


def _would_fit(edit: Edit, slot: Slot, span: Span) -> bool:
    if slot.type is not span.slot.type or slot.choices != span.slot.choices or slot.type is Type.BOOLEAN:
        return False
    return slot.type is not Type.NAME or _is_alike(edit.view, edit.context.values[slot.name], span, _WORDS)


def _is_alike(view: View, old: Any, span: Span, *families: frozenset[Kind]) -> bool:
    """Whether a span is of an old value's kind, or both are of one of these families."""
    words = scan(str(old[0] if isinstance(old, list) else old)[:_LOOKED_AT], view.language)
    kinds = {word.kind for word in (*words[:1], view.words[span.start])}
    return len(kinds) == 1 or any(kinds <= family for family in families)


_PIECES = (unmarked, changes_nothing, other_tool, remark, two_would_fit, plain_word)
