"""Turn a reading into a call: the values of its spans, those that go without saying, and what is still missing."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

from kernel_host.routing.catalogue.slot import HIGH_END, LOW_END, Slot, Type
from kernel_host.routing.catalogue.usage import SlotUsage, frame, telling_keys
from kernel_host.routing.parse.dates import ISO_DATE, Looking
from kernel_host.routing.parse.words import Kind, as_typed
from kernel_host.routing.read.closed import is_owned
from kernel_host.routing.read.implied import Implied, implied
from kernel_host.routing.read.search import Reading
from kernel_host.routing.read.span import Span
from kernel_host.routing.read.surroundings import relation
from kernel_host.routing.read.values import fits_format, value_in
from kernel_host.routing.read.view import View


@dataclass(slots=True)
class Draft:
    view: View
    reading: Reading
    covered: set[int]
    """The places of the words that are values."""
    values: dict[str, Any] = field(default_factory=dict)
    """By their slots' names."""
    filled_from: dict[str, str] = field(default_factory=dict)
    implied: dict[str, Implied] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    unreadable: str | None = None
    """Words that a slot takes, and that have no single value."""
    takes_own_zone: bool = False
    has_precedent: bool = False
    """An example has the same wording, with its values in the same places."""


def draft(view: View, reading: Reading) -> Draft:
    entry, covered = view.entry, {at for span in reading.spans for at in range(span.start, span.stop)}
    call = Draft(view, reading, covered)
    places = [(span.slot, start, stop) for span in reading.spans for start, stop, _ in span.items]
    call.has_precedent = frame(view.sentence, places) in entry.usage.frames
    for span in reading.spans:
        said, value = as_typed(view.sentence.text, view.words[span.start : span.stop]), _value(view, span)
        call.unreadable = said if value is None else call.unreadable
        for name, part in value.items() if span.slot.parts else [(span.slot.name, value)]:
            call.values[name], call.filled_from[name] = part, said
    for name, use in entry.usage.slots.items():
        if use.implied and name not in call.values:
            _add_implied(call, entry.slots[name], use)
    if len(reading.spans) > 1:
        call.unreadable = call.unreadable or _backwards(call)
    absent = missing(entry.slots, {**view.context.values, **call.values} if view.context else call.values)
    zones = [name for name in absent if entry.slots[name].type is Type.ZONE]
    if len(zones) == 1 and not view.context:
        call.values[zones[0]], call.filled_from[zones[0]] = view.request.moment.zone, "(your time zone)"
        call.takes_own_zone = True
    call.missing = [name for name in absent if name not in call.values]
    return call


def _add_implied(call: Draft, slot: Slot, use: SlotUsage) -> None:
    view, is_switch = call.view, slot.type is Type.BOOLEAN
    wording = [
        word
        for at, word in enumerate(view.words)
        if at not in call.covered and not (is_switch and not slot.required and is_owned(view.sentence, at))
    ]
    found = implied(slot, use, view.usage, telling_keys(wording), view.profile)
    # What a tool acts on does not say which way its switch goes, nor its verb which member is meant.
    unspecific = view.profile.nouns if is_switch else view.profile.verbs
    if found and not (slot.required and found.triggers <= unspecific):
        call.values[slot.name], call.implied[slot.name] = found.value, found
        call.filled_from[slot.name] = " ".join(word.text for word in wording if word.key in found.triggers)


def _backwards(call: Draft) -> str | None:
    """The words for the start of a period, if it would end before that."""
    days = {span.slot: str(call.values[span.slot.name]) for span in call.reading.spans if span.slot.type is Type.DATE}
    for start, end in permutations(days, 2):
        is_period = start.pool == end.pool and start.relations & LOW_END and end.relations & HIGH_END
        if is_period and ISO_DATE.fullmatch(days[start]) and ISO_DATE.fullmatch(days[end]) and days[start] > days[end]:
            return call.filled_from[start.name]
    return None


def missing(slots: Mapping[str, Slot], values: Mapping[str, Any]) -> list[str]:
    """The required slots without a value. An object is missing as a whole, or once it is begun, field by field."""
    begun = {slots[name].path[0] for name in values if name in slots and len(slots[name].path) > 1}
    return [
        name
        for name, slot in slots.items()
        if slot.required and not slot.parts and name not in values and (slot.path[0] in begun) == (len(slot.path) > 1)
    ]


def nested(slots: Mapping[str, Slot], values: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments, with each flat object's fields gathered again."""
    arguments: dict[str, Any] = {}
    for name, value in values.items():
        parent, *child = slots[name].path if name in slots else (name,)
        if not child:
            arguments[parent] = value
        elif slots[parent].many:
            arguments.setdefault(parent, [{}])[0][child[0]] = value
        else:
            arguments.setdefault(parent, {})[child[0]] = value
    return arguments


def looking(view: View, span: Span) -> Looking:
    """Which way a date is meant: by "since", by the request's tense, by what the tool is about, or by its examples."""
    classes, said = view.sentence.classes, relation(view.sentence, span.start, span.slot)
    is_goal = said in HIGH_END and not view.profile.reads  # "move the one I had to Friday"
    is_since = said == "since" and "bygone" in classes
    if ("past" in classes and not is_goal) or is_since or span.slot.words == ["since"]:
        return Looking.BACK
    if view.entry.profile.looks_back and view.entry.profile.reads:
        return Looking.BACK
    if view.usage.looking.keys() - {Looking.EITHER} == {Looking.BACK} and "future" not in classes:
        return Looking.BACK
    return Looking.AHEAD if "future" in classes or not view.entry.profile.reads else Looking.EITHER


def _value(view: View, span: Span) -> Any:
    values = [_item_value(view, span, *item) for item in span.items]
    if any(value is None or not fits_format(span.slot, value) for value in values):
        return None
    is_whole_list = view.words[span.start].kind is Kind.JSON and isinstance(values[0], list)
    return values if span.slot.many and not is_whole_list else values[0]


def _item_value(view: View, span: Span, start: int, stop: int, settled: Any) -> Any:
    first = view.words[start]
    if settled is not None:
        return settled
    is_dictated = view.words[start - 1].key == ":" if start else view.context is not None
    if span.target.is_prose and is_dictated and stop == len(view.words) and not first.quoted:
        return view.sentence.text[first.start :].rstrip()  # with its closing marks
    form, way = (
        span.target.use.form(span.slot, first),
        looking(view, span) if first.kind is Kind.DATE else Looking.EITHER,
    )
    value = value_in(form, span.slot, view.sentence, start, stop, view.request.moment, way)
    if isinstance(value, str) and not first.quoted:
        return span.target.use.spellings.get(value.lower(), value)
    is_whole = isinstance(value, float) and value.is_integer() and span.slot.schema.get("type") == "integer"
    return int(value) if is_whole else value
