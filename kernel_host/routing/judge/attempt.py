"""Read a request for one tool, and gather all that speaks against the call."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import log, prod
from typing import Any

from kernel_host.routing.catalogue.slot import TEXTS, Type
from kernel_host.routing.judge.evidence import Doubt
from kernel_host.routing.judge.stops import Stop, Stopped, stop_phrases
from kernel_host.routing.judge.value_evidence import value_doubts
from kernel_host.routing.judge.word_evidence import word_doubts
from kernel_host.routing.language import asks_for_judgement, likeliest_language
from kernel_host.routing.parse.numbers import DEPENDS_ON_LANGUAGE
from kernel_host.routing.parse.sentence import Mood
from kernel_host.routing.parse.words import NOT, Kind, as_typed
from kernel_host.routing.read.draft import Draft, draft, nested
from kernel_host.routing.read.search import read
from kernel_host.routing.read.span import Span
from kernel_host.routing.read.view import View
from kernel_host.schema import problem


@dataclass(slots=True)
class Attempt:
    call: Draft
    doubts: list[Doubt]
    fit: float
    """The probability that the call is right, if its tool is."""

    @property
    def values(self) -> dict[str, Any]:
        """With those of the call that it goes on from."""
        context, slots, new = self.call.view.context, self.call.view.entry.slots, self.call.values
        if context is None:
            return new
        # "The last 5" takes the place of "the first 5".
        ends = {frozenset({"first"}), frozenset({"last"})}
        is_placed = any(slots[name].relations in ends for name in new)
        kept = {
            name: value
            for name, value in context.values.items()
            if not (is_placed and name in slots and slots[name].relations in ends)
        }
        return kept | new


def attempt(view: View, candidates: list[Span] | None = None) -> Attempt:
    call = draft(view, read(view, candidates))
    doubts = [_reading_doubt(call), *_mood_doubts(view), *_vote_doubts(call), *value_doubts(call), *word_doubts(call)]
    return Attempt(call, doubts, prod([1 - doubt.risk for doubt in doubts]))


def _reading_doubt(call: Draft) -> Doubt:
    view, spans = call.view, call.reading.spans
    evidence = {"bias": 1.0, "other_readings": log(max(1 - call.reading.share, 2e-4) / call.reading.share)}
    if not spans:
        evidence["no_values"] = 1.0
    weakest = min(spans, key=lambda span: span.score, default=None)
    words = view.words[weakest.start : weakest.stop] if weakest else view.words
    return Doubt("call", as_typed(view.sentence.text, words), evidence)


def _vote_doubts(call: Draft) -> Iterator[Doubt]:
    """Among several slots for plain words, a new value may be for another, or end elsewhere."""
    view = call.view
    for span in call.reading.spans if view.entry.reads_in_context and not view.context else ():
        if span.slot.type in TEXTS and span.clues.keys().isdisjoint(("seen_value", "dictated")):
            target, start, stop = span.target, span.start, span.stop
            evidence = {
                "bias": 1.0,
                "least_vote": min(*target.votes[start:stop], 1),
                "weaker_edge": min(target.starts[start], target.ends[stop - 1]),
                "length": log(stop - start),
                # Only doubtful requests become lessons, so none of them puts a confident mistake right.
                "from_lessons": view.entry.lessons / view.usage.examples,
            }
            yield Doubt("votes", as_typed(view.sentence.text, view.words[start:stop]), evidence)


def _mood_doubts(view: View) -> Iterator[Doubt]:
    """A statement may ask for nothing, and a question for no change, unless the tool's examples are worded so."""
    mood, reads = view.sentence.mood, view.profile.reads
    if not view.context and (mood is Mood.STATEMENT or (mood is Mood.QUESTION and not reads)):
        unusual = 1 / (1 + view.usage.moods.get(mood, 0))
        yield Doubt("mood", view.sentence.text, {"bias": 1.0, "remark" if reads else "not_an_order": unusual})


def stop_of(tried: Attempt) -> Stopped | None:
    """What rules the call out, whatever its other evidence."""
    call, view = tried.call, tried.call.view
    entry, sentence = view.entry, view.sentence
    for name, phrase in stop_phrases(sentence, call.covered):
        if not _is_excused(call, name, phrase):
            return Stopped(Stop[name.upper()], phrase.replace(" _", ""))
    if foreign := _other_language(call):
        return foreign
    rejected, is_example = entry.rejected.get(sentence.masked), sentence.masked in entry.precedents
    if rejected and (rejected.learned or not is_example):
        return Stopped(Stop.REJECTED, rejected.text)
    if not is_example and entry.unusable.get(sentence.masked, (None, None))[1]:
        return Stopped(Stop.COMPOSED)
    if call.unreadable is not None:
        return Stopped(Stop.TWO_READINGS, call.unreadable)
    if any(entry.slots[name].type is Type.JSON and entry.slots[name].bits.bit_count() == 1 for name in call.missing):
        return Stopped(Stop.NESTED)
    incomplete = {entry.slots[name].path[0] for name in call.missing}
    arguments = {name: value for name, value in nested(entry.slots, tried.values).items() if name not in incomplete}
    fault = problem(entry.profile.tool.schema, arguments, partial=True) if arguments else None
    return Stopped(Stop.SCHEMA, fault) if fault else None


def _is_excused(call: Draft, name: str, phrase: str) -> bool:
    """A tool's own examples and name show which such phrases it is made for."""
    view, phrases = call.view, call.view.entry.usage.phrases
    if name == "negation":
        excludes = phrase.endswith("_") and any("without" in span.slot.relations for span in call.reading.spans)
        negated = NOT + view.sentence.language.key(phrase.rpartition(" ")[2])
        return phrase in phrases or excludes or negated in view.entry.usage.wording or _only_corrects(view)
    is_its_job = name == "judgement" and view.sentence.language.key(phrase) in view.entry.profile.name
    return phrase in phrases or is_its_job or (name != "condition" and phrases.get(name, 0) > 1)


def _only_corrects(view: View) -> bool:
    """After a call, the "no" of "no, Berlin" negates nothing in the request."""
    pairs = [(word, following) for word, following in pairwise([*view.words, view.words[-1]]) if word.key == NOT]
    return view.context is not None and all(
        "correction" in word.classes and following.classes & {"mark", "correction", "me"} for word, following in pairs
    )


def _other_language(call: Draft) -> Stopped | None:
    """A request in another language may group digits or order a date otherwise, and has negations of its own."""
    view = call.view
    strange = [word for word, role in zip(view.words, view.roles, strict=True) if role in ("unknown", "name")]
    numeral = DEPENDS_ON_LANGUAGE.search(view.sentence.text)
    if not (numeral or strange):
        return None
    for word in strange:  # one order to judge is enough, as in "erkläre Art. 41"
        if word.kind is Kind.WORD and word is view.words[0] and asks_for_judgement(word.lower, view.language):
            return Stopped(Stop.OTHER_LANGUAGE, word.text)
    spoken = likeliest_language((word.lower for word in view.words if not word.quoted), view.sentence.language)
    if spoken is view.sentence.language:
        return None
    if numeral and any(
        word.kind in (Kind.NUMBER, Kind.SUM, Kind.DATE) and word.start <= numeral.start() < word.end
        for word in view.words
    ):
        return Stopped(Stop.OTHER_LANGUAGE, numeral[0])
    negators = (word for word in strange if "negator" in spoken.classes(word.lower) or spoken.stops.match(word.lower))
    return next((Stopped(Stop.OTHER_LANGUAGE, word.text) for word in negators), None)
