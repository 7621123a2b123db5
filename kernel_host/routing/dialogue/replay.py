"""Repeat a call that was twice taught for the very same wording, even if the chat model composed its values."""

import re
from collections.abc import Mapping
from copy import deepcopy

from kernel_host.routing.catalogue.entry import Sample
from kernel_host.routing.catalogue.lessons import wording
from kernel_host.routing.catalogue.slot import Slot, Type
from kernel_host.routing.decision import Call
from kernel_host.routing.parse.words import Kind
from kernel_host.routing.pipeline import Outcome, Pipeline
from kernel_host.schema import canonical

CERTAINTY = 0.98
_MOMENT = re.compile(
    r"(?<!\d)(?:\d{4}-\d\d(?:-\d\d)?|\d\d?[./]\d\d?[./]\d{2,4}|\d\d?:\d\d|20\d\d|1\d{9}(?:\d{3})?)(?!\d)"
)
"""A date, a time, a year, or seconds since 1970."""


def replayed(pipeline: Pipeline, outcome: Outcome, repeated: Mapping[str, tuple[int, Sample]]) -> Outcome:
    decision, text = outcome.decision, outcome.request.sentence.text
    position, lesson = repeated.get(wording(text), (0, None))
    if lesson is None or lesson.arguments is None or decision.stop in ("too_long", "unclear_server"):
        return outcome
    has_values = lesson.alignment is None or bool(lesson.alignment.spellings)
    is_respelled = has_values and lesson.sentence.text.split() != text.split()  # the case of a value may matter
    if is_respelled or _depends_on_the_day(lesson, pipeline.knowledge.entries[position].slots):
        return outcome
    names = pipeline.catalogue.names[position]
    names = [name for name in names if pipeline.catalogue.tools[name].group in outcome.servers] or names
    decision.certainty, decision.exact = max(decision.certainty, CERTAINTY / len(names)), True
    decision.filled_from = dict.fromkeys(lesson.arguments, "(as twice before)")
    pipeline.called(decision, Call(names[0], deepcopy(dict(lesson.arguments)), []), names)
    return Outcome(decision, outcome.request)


def _depends_on_the_day(lesson: Sample, slots: Mapping[str, Slot]) -> bool:
    """The call has a moment that the text does not spell, or a number that may stand for "last week"."""
    unspelled, sentence = lesson.alignment.unspelled if lesson.alignment else {}, lesson.sentence
    if any(name in slots and slots[name].type in (Type.DATE, Type.TIME) for name in unspelled):
        return True
    if any(moment not in sentence.text for moment in _MOMENT.findall(canonical(lesson.arguments))):
        return True
    is_relative = any(word.kind is Kind.DATE and not word.text[0].isdigit() for word in sentence.words)
    return is_relative and any(type(value) is int for value in unspelled.values())
