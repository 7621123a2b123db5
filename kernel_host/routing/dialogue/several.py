"""Several calls in one request. Either every part is certain or none runs, and one call never serves half of it."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from kernel_host.routing.catalogue.slot import Type
from kernel_host.routing.decision import Tier
from kernel_host.routing.dialogue.edits import doubted
from kernel_host.routing.dialogue.history import PastCall
from kernel_host.routing.dialogue.lists import are_tools, are_values, each_item, may_be_one_name, may_end_in_talk
from kernel_host.routing.dialogue.parts import DecideAfter, as_past_call, has_loose_connector, in_turn, with_options
from kernel_host.routing.dialogue.pieces import pieces_of, text_of
from kernel_host.routing.dialogue.wording import MARKS, PLAUSIBLE
from kernel_host.routing.judge.evidence import Doubt
from kernel_host.routing.limits import MAX_PARTS
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import UNTYPED, Kind, Word
from kernel_host.routing.pipeline import Outcome, Pipeline
from kernel_host.routing.read.draft import Draft
from kernel_host.routing.read.span import Span

_SPOILS_ALL = ("negation", "condition", "about_tool", "judgement", "too_long", "other_language")
_SAYS_NOTHING = MARKS | {"yes", "no", "asking", "pronoun"}
_VERBS = frozenset({"action", "light"})
_OPENS_OBJECT = frozenset({"article", "possessive", "pronoun", "me"})
_SHORT_TEXTS = (Type.NAME, Type.PHRASE)
_USUAL = 2
_MAX_PIECES = 12
"""A list within a part has commas too."""


def as_one(pipeline: Pipeline, whole: Outcome, pieces: list[range], decide: DecideAfter) -> Outcome:
    """The request as one call; or an escalation, if that call may serve only half of it."""
    for piece in pieces[:_MAX_PIECES] if whole.is_local else ():
        is_swallowed = _is_second_name(whole, piece) or _is_second_order(whole, piece) or _repeats_cue(whole, piece)
        if is_swallowed or _may_be_one(whole, piece) or _is_left_out(whole, piece, decide):
            return _halved(pipeline, whole, piece)
    return whole


def as_several(
    pipeline: Pipeline, whole: Outcome, pieces: list[range], earlier: Sequence[PastCall], decide: DecideAfter
) -> list[Outcome]:
    """A call for each part of the request, if all are certain. Otherwise what `as_one` gives."""
    may_be_one = whole.is_local and any(_may_be_one(whole, piece) for piece in pieces)
    whole, sentence = as_one(pipeline, whole, pieces, decide), whole.request.sentence
    is_spoilt = may_be_one or whole.decision.stop in _SPOILS_ALL or whole.servers or len(pieces) > _MAX_PIECES
    if is_spoilt or _corrects_itself(sentence, pieces) or (whole.is_complete and not has_loose_connector(whole)):
        return [whole]
    if one := with_options(whole, pieces, earlier, decide):
        return [one]
    items, parts = each_item(pipeline, sentence, lambda text: decide(text, earlier))
    is_list = are_values(parts, items)
    if is_list and (may_be_one_name(sentence, parts, items) or may_end_in_talk(parts, items)):
        return [_halved(pipeline, whole, pieces[-1])]
    if not is_list:
        parts = in_turn(sentence, pieces, earlier, partial(_whole_part, pipeline, decide)) or (
            parts if are_tools(parts, items) else []
        )
    if not parts or _is_one_call(whole, parts):
        return [whole]
    if len(parts) <= MAX_PARTS and all(part.is_complete for part in parts) and not _was_rejected(whole, parts):
        return parts
    return [_halved(pipeline, whole, pieces[-1])]


def _corrects_itself(sentence: Sentence, pieces: list[range]) -> bool:
    """As "delete 5, sorry 6" does."""
    gaps = (sentence.words[before.stop : after.start + 1] for before, after in pairwise(pieces))
    return any("correction" in word.classes for gap in gaps for word in gap)


def _whole_part(pipeline: Pipeline, decide: DecideAfter, text: str, earlier: Sequence[PastCall]) -> Outcome:
    """A part of several pieces may no more serve half of its words than a whole request may."""
    part = decide(text, earlier)
    pieces = pieces_of(part.request.sentence)
    return as_one(pipeline, part, pieces, decide) if len(pieces) > 1 else part


def _halved(pipeline: Pipeline, whole: Outcome, piece: range) -> Outcome:
    connector = whole.request.sentence.words[piece.start - 1 if piece.start else piece.stop]
    return doubted(pipeline, whole, Doubt("word", connector.text, {"bias": 1.0, "joins_requests": 1.0}))


def _is_second_item(whole: Outcome, piece: range) -> bool:
    """In "print a.txt and b.txt", only its place says that the second file is for an optional argument."""
    if (call := _call(whole)) is None or call.has_precedent:
        return False
    words = call.view.words
    for first, second in pairwise(call.reading.spans):
        if second.start == piece.start == first.stop + 1:
            is_alike = words[first.start].kind is words[second.start].kind and first.slot.type is second.slot.type
            is_free = not second.slot.required and (first.slot.required or not second.slot.relations)
            return is_alike and is_free and words[first.stop].key != ","
    return False


def _is_second_name(whole: Outcome, piece: range) -> bool:
    """Whether one name takes both of "Oslo and Berlin", or of "task-5 and task-6"."""
    if not (cut := _value_across(whole, piece)) or cut[0].slot.type is not Type.NAME:
        return False
    first, second = cut[1][-1], cut[2][0]
    return first.kind is second.kind and first.kind not in UNTYPED


def _is_second_order(whole: Outcome, piece: range) -> bool:
    """Whether a name or query runs on into any verb with an object: "… and scrape the newest"."""
    cut = _value_across(whole, piece)
    if not cut or cut[0].target.is_prose or cut[0].slot.type not in _SHORT_TEXTS or len(cut[2]) < 2:
        return False
    verb, following, *_ = cut[2]
    return verb.kind is Kind.WORD and not verb.is_glue and not following.classes.isdisjoint(_OPENS_OBJECT)


def _repeats_cue(whole: Outcome, piece: range) -> bool:
    """In "rivals of Acme and of Globex", the second name is for a second call, and for no other argument."""
    if (call := _call(whole)) is None or call.has_precedent:
        return False
    words, cued = call.view.words, [span for span in call.reading.spans if span.start]
    earlier = {(words[one.start - 1].key, words[one.start].kind) for one in cued if one.stop < piece.start}
    later = ((words[one.start - 1], words[one.start]) for one in cued if one.start in piece and not one.slot.required)
    return any("preposition" in cue.classes and (cue.key, first.kind) in earlier for cue, first in later)


def _may_be_two_names(whole: Outcome, piece: range) -> bool:
    """Only the world tells "Ines and Tomas" from "Romeo and Juliet", unless such titles are usual for the argument."""
    if not (cut := _value_across(whole, piece)) or _is_second_name(whole, piece):
        return False
    (span, before, after), connector = cut, whole.request.sentence.words[piece.start - 1]
    is_title = (
        span.target.is_prose
        or span.clues.keys() & {"seen_value", "introduced"}
        or span.target.use.inner[connector.key] >= _USUAL
    )
    is_text = span.slot.type in _SHORT_TEXTS
    return is_text and connector.kind is Kind.WORD and len(before) == len(after) and not is_title


def _value_across(whole: Outcome, piece: range) -> tuple[Span, list[Word], list[Word]] | None:
    """The span with a value that holds the connector before a piece, and that value's words on either side of it."""
    call, words = _call(whole), whole.request.sentence.words
    for span in call.reading.spans if call else ():
        for start, stop, _ in span.items:
            if start + 1 < piece.start < stop:
                return span, words[start : piece.start - 1], words[piece.start : stop]
    return None


def _may_be_one(whole: Outcome, piece: range) -> bool:
    return _is_second_item(whole, piece) or _may_be_two_names(whole, piece)


def _is_left_out(whole: Outcome, piece: range, decide: DecideAfter) -> bool:
    """Whether a piece gives the call nothing or is one of two orders, and may well be a request of its own."""
    if (call := _call(whole)) is None:
        return False
    words = call.view.words[piece.start : piece.stop]
    is_used = not call.covered.isdisjoint(piece) or any(word.key in call.view.profile.nouns for word in words)
    is_order = (
        words[0].classes & _VERBS
        and sum(bool(call.view.words[at].classes & _VERBS) for at in call.view.sentence.heads) > 1
    )
    if (is_used and not is_order) or all(word.is_glue or word.classes & _SAYS_NOTHING for word in words):
        return False
    earlier = [as_past_call(whole, call)] if piece.start else []
    other = decide(text_of(call.view.sentence, piece, piece), earlier).decision
    made = whole.decision
    if other.best is None or other.certainty <= PLAUSIBLE:
        is_for_another = other.tier is not Tier.LOW and other.candidates[0][0] != made.tool
        return is_for_another and piece.start > 0 and call.view.words[piece.start - 1].kind is Kind.WORD
    return other.best.tool != made.tool or made.arguments | other.best.arguments != made.arguments


def _call(whole: Outcome) -> Draft | None:
    """None if the call was read from other words than the request's."""
    return whole.tried.call if whole.tried and whole.tried.call.view.sentence is whole.request.sentence else None


def _is_one_call(whole: Outcome, parts: list[Outcome]) -> bool:
    """The parts are for one tool, which takes them all at once."""
    is_whole = whole.is_complete and whole.decision.tool == parts[0].decision.tool
    first, last = parts[0].decision.arguments, parts[-1].decision.arguments
    differ_in_lists = all(isinstance(value, list) for name, value in last.items() if first.get(name) != value)
    return len({part.decision.tool for part in parts}) == 1 and (is_whole or differ_in_lists)


def _was_rejected(whole: Outcome, parts: list[Outcome]) -> bool:
    """By the user. An author's counterexample only says that one call is not enough."""
    masked = whole.request.sentence.masked
    samples = (part.tried.call.view.entry.rejected.get(masked) for part in parts if part.tried)
    return any(sample and sample.learned for sample in samples)
