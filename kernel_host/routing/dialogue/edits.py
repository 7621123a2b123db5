"""A request as new values for an earlier call, and the evidence against reading it so."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kernel_host.routing.catalogue.slot import Slot, Type
from kernel_host.routing.dialogue.history import PastCall
from kernel_host.routing.dialogue.new_values import (
    NAMING,
    WORDS,
    is_alike,
    is_as_typed,
    is_stray_word,
    new_values,
    superseded,
)
from kernel_host.routing.dialogue.wording import MARKS, marks_of, opens_as_request, points, says_what_to_do
from kernel_host.routing.judge.attempt import attempt
from kernel_host.routing.judge.evidence import Doubt, gathered
from kernel_host.routing.parse.sentence import Mood
from kernel_host.routing.parse.words import Kind
from kernel_host.routing.pipeline import Outcome, Pipeline
from kernel_host.routing.read.draft import Draft, missing
from kernel_host.routing.read.span import Span
from kernel_host.routing.read.surroundings import cue_at
from kernel_host.routing.read.view import Context, View


@dataclass(slots=True)
class Edit:
    call: Draft
    view: View
    context: Context
    alone: Outcome
    """What the same text gives without the earlier call."""
    is_moved: bool
    """It names another server or tool, which is change enough."""
    earlier: Sequence[PastCall]

    @property
    def kept(self) -> set[str]:
        return self.context.values.keys() - self.call.values.keys()


def edited(
    pipeline: Pipeline,
    alone: Outcome,
    tool: str,
    context: Context,
    earlier: Sequence[PastCall] = (),
    *,
    moved: bool = False,
) -> Outcome:
    view = View(pipeline.entry_of(tool), alone.request, context)
    tried = attempt(view, new_values(view, context))
    if outdated := superseded(tried.call, context):
        context = replace(context, values={name: old for name, old in context.values.items() if name not in outdated})
        return edited(pipeline, alone, tool, context, earlier, moved=moved)
    evidence = gathered(Edit(tried.call, view, context, alone, moved, earlier), _PIECES)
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


def unmarked(edit: Edit) -> float:
    """No word such as "and", "again" or "instead" ties it to the earlier call."""
    return edit.context.asked is None and not marks_of(edit.view.sentence)


def changes_nothing(edit: Edit) -> float:
    """It gives no new value, leaves one open or unused, or is a request of its own."""
    is_changed = any(edit.context.values.get(name) != value for name, value in edit.call.values.items())
    is_wanted = is_changed or edit.is_moved or "again" in edit.view.sentence.classes
    is_unused = any(role == "value" and at not in edit.call.covered for at, role in enumerate(edit.view.roles))
    was_open = edit.context.asked or (missing(edit.view.entry.slots, edit.context.values) and not edit.is_moved)
    return not is_wanted or is_unused or bool(edit.call.missing and not was_open) or _is_own_request(edit)


def _is_own_request(edit: Edit) -> bool:
    """Such a request must be certain by itself, and keeps no filter of the earlier call."""
    call, view, profile = edit.call, edit.view, edit.view.profile
    if not unmarked(edit) or edit.is_moved:
        return False
    rest = [at for at, role in enumerate(view.roles) if at not in call.covered and role != "glue"]
    if not profile.reads and any(view.roles[at] == "unknown" for at in rest):
        return True  # a write is repeated only for its bare values
    if any(points(view.sentence, at) for at in range(len(view.words))):
        return False
    if not profile.reads and any(view.words[at].key in profile.verbs | profile.name for at in rest):
        return True
    if missing(view.entry.slots, call.values):
        return False
    if edit.kept and any(span.slot.required for span in call.reading.spans):
        # "Show b.txt" does not mean the first lines that were asked of a.txt, though a bare "b.txt" does.
        return bool(rest)
    is_new_question = view.sentence.mood is Mood.QUESTION and any(view.roles[at] == "unknown" for at in rest)
    return is_new_question or any(says_what_to_do(view, at) and "asking" not in view.words[at].classes for at in rest)


def other_tool(edit: Edit) -> float:
    """It asks to see something after a write, or has a word that only another tool knows."""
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
    if not edit.call.values and not edit.is_moved and not opens_as_request(view):
        return 2.0  # "ugh, rain again"
    if sentence.mood is Mood.ORDER:
        return 2.0 * (any(view.words[at].classes & {"me", "possessive"} == {"me"} for at in sentence.heads[:1]))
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
    """The new value is an ordinary word, such as any remark has; or a name that nothing leads up to."""
    amounts = []
    for span in filter(is_as_typed, edit.call.reading.spans):
        word = edit.view.words[span.start]
        is_plain = word.kind is Kind.WORD and word.value is None
        if is_plain or word.kind is Kind.NAME:
            is_stray = not _is_led_up_to(edit.view, span) or (is_plain and _may_be_new_topic(edit, span))
            amounts.append(is_plain * (1 + unmarked(edit)) + is_stray * 2)
    return sum(amounts)


def _is_led_up_to(view: View, span: Span) -> bool:
    """As in "and orders", "same for orders" and "I meant orders", but not in "just kidding" or "now in Spanish"."""
    if span.start == 0 or not span.clues.keys().isdisjoint(NAMING | {"relation_fits", "seen_value"}):
        return True
    before = view.words[span.start - 1]
    if "preposition" in before.classes:
        is_general = before.lower == view.language.data["relations"]["about"].split()[0]
        return is_general or "seen_before" in span.clues or not span.target.use.stated
    if view.words[span.start].kind is Kind.NAME:
        is_addressed = before.classes & {"polite", "correction"} == {"polite"}  # "thanks Sam"
        return not is_addressed and view.roles[span.start - 1] != "unknown" and "asking" not in before.classes
    is_meant = span.start > 1 and "me" in view.words[span.start - 2].classes and "correction" in before.classes
    is_put_right = "copula" in before.classes and "correction" in view.sentence.classes
    return is_meant or is_put_right or "joiner" in before.classes


def _may_be_new_topic(edit: Edit, span: Span) -> bool:
    """An everyday word after a mere "and", with nothing to show that it is a value: "how about lunch"."""
    view, old = edit.view, str(edit.context.values.get(span.slot.name, ""))
    cue, word = cue_at(view.sentence, span.stop - 1), view.words[span.stop - 1]
    if not 0 <= cue < span.start or "joiner" not in view.words[cue].classes:
        return False
    is_proposal = "one" in view.words[cue + 1].classes  # "how about a coffee"
    return (is_proposal or is_stray_word(view, span, old)) and not any(
        call.mentions(word.lower) for call in edit.earlier
    )


def _would_fit(edit: Edit, slot: Slot, span: Span) -> bool:
    if slot.type is not span.slot.type or slot.choices != span.slot.choices or slot.type is Type.BOOLEAN:
        return False
    return slot.type is not Type.NAME or is_alike(edit.view, edit.context.values[slot.name], span, WORDS)


_PIECES = (unmarked, changes_nothing, other_tool, remark, two_would_fit, plain_word)
