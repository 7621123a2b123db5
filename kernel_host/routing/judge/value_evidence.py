"""The evidence against each value of a call. Each function is one piece, and its name is that of its weight."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile
from math import log

from kernel_host.routing.catalogue.slot import TEXTS, Type
from kernel_host.routing.catalogue.usage import look
from kernel_host.routing.judge.evidence import Doubt, Piece, gathered
from kernel_host.routing.judge.guesses import is_guess
from kernel_host.routing.parse.words import PLAIN, Kind, Word, as_typed
from kernel_host.routing.read.draft import Draft
from kernel_host.routing.read.span import Span
from kernel_host.routing.read.surroundings import cue_at, relation
from kernel_host.routing.read.view import View

_CUES = frozenset(
    {"label_before", "label_after", "seen_before", "relation_fits", "introduced", "by_tool_word", "expected"}
)
_FROM_THE_READER = ("relation_clashes", "odd_kind", "vague", "other_label")
"""Clues of the reader that are also evidence against the value that it chose."""
_COMMANDS = frozenset({"action", "asking", "sequence"})
_BOUNDS = frozenset({"above", "below", "since", "until"})
_WELL_TAUGHT = 0.8
_WELL_READ = 12.0
_CLEAR_LEAD = 0.5
_FAMILIAR = 0.35


@dataclass(slots=True)
class Value:
    view: View
    span: Span
    words: list[Word]
    vote: float
    """The mean vote of its words for its slot, from 0 to 1."""


def value_doubts(call: Draft) -> Iterator[Doubt]:
    view = call.view
    for span in call.reading.spans:
        words = view.words[span.start : span.stop]
        evidence = {"bias": 1.0, "usual_place": float(call.has_precedent)}
        if not (view.context and view.context.verbatim):
            votes = [
                span.target.votes[at] for start, stop, _ in span.items for at in range(start, stop) if span.target.votes
            ]
            value = Value(view, span, words, min(max(sum(votes) / max(len(votes), 1), 0), 1))
            evidence |= {name: span.clues[name] for name in _FROM_THE_READER if name in span.clues}
            if "other_label" in evidence and _follows_value(call, span):
                del evidence["other_label"]
            evidence |= gathered(value, _pieces(span, words))
        yield Doubt("value", as_typed(view.sentence.text, words), evidence)
    for name, found in call.implied.items():
        has_unknown = any(role == "unknown" and at not in call.covered for at, role in enumerate(view.roles))
        evidence = {"bias": 1.0, "unspelled": (1 - found.support) * (1 + has_unknown), "half_implied": 1 - found.cover}
        yield Doubt("value", call.filled_from[name], evidence)


def _follows_value(call: Draft, span: Span) -> bool:
    """The word before it is no label, if it is itself a value. A unit after it may still be another slot's."""
    has_unit = any(word.lower in call.view.language.units for word in call.view.words[span.stop : span.stop + 1])
    return cue_at(call.view.sentence, span.start) in call.covered and not has_unit


def _pieces(span: Span, words: list[Word]) -> list[Piece[Value]]:
    """A number could be for any slot, and unquoted words could be anything. Other values show what they are."""
    first = words[0]
    pieces: list[Piece[Value]] = [guess, unbounded, strange_cue, weak_clues, new_look]
    is_open = span.slot.type in TEXTS or span.slot.type in (Type.DATE, Type.TIME)
    is_free = (
        is_open
        and span.items[0][2] is None
        and not first.quoted
        and (first.kind in PLAIN or len(words) > len(span.items))
    )
    is_expected, is_new = "expected" in span.clues, "seen_value" not in span.clues
    if (is_free or first.kind is Kind.NUMBER) and not is_expected:
        pieces += [weak_votes, no_cue] if is_new else []
    if is_free and is_new:
        is_dictated = span.target.is_prose and not span.clues.keys().isdisjoint(("introduced", "label_before"))
        is_one_name = is_expected and all(word.kind is not Kind.WORD for word in words[1:])
        pieces += (
            [goes_on] if is_dictated or is_one_name else [goes_on, free_words, loose_prose, sole_object, other_thing]
        )
    return pieces


def guess(value: Value) -> float:
    """The words could as well mean something else: see `guesses`."""
    return is_guess(value.view, value.span)


def unbounded(value: Value) -> float:
    """It fills an optional minimum or maximum, and no word says that it is one."""
    view, span, slot = value.view, value.span, value.span.slot
    if slot.required or _BOUNDS.isdisjoint(slot.relations) or "first" in slot.relations:
        return 0.0
    cues = {"relation_fits", "label_before", "expected"}
    if slot.relations.isdisjoint(("above", "below")):
        cues |= {"seen_before", "label_after"}
    elif "unknown" not in view.roles[: cue_at(view.sentence, span.start)][-1:]:  # "south of 400" changes the usual cue
        cues.add("seen_before")
    return cues.isdisjoint(span.clues)


def strange_cue(value: Value) -> float:
    """A number, or anything after "from", follows a word that has nothing to do with its slot."""
    view = value.view
    cues = _CUES & value.span.clues.keys()
    if (at := cue_at(view.sentence, value.span.start)) < 0 or cues - {"by_tool_word"}:
        return 0.0
    cue = view.words[at]
    if cues:
        return 1.5 * _numbers_another_thing(value, at)
    said = relation(view.sentence, value.span.start, value.span.slot)
    if value.words[0].kind is not Kind.NUMBER:
        return said == "from" and not (view.profile.reads and "path" in value.span.slot.roles)
    is_noun = view.roles[at] in ("known", "unknown") and cue.classes.isdisjoint(_COMMANDS)
    if is_noun and view.roles[at] == "unknown" and at not in view.sentence.heads and view.familiarity(at) < _FAMILIAR:
        return 1.5  # it is the number of another thing
    return 1.0 if is_noun or said in ("from", "place") else 0.4 * ("preposition" in cue.classes)


def _numbers_another_thing(value: Value, cue: int) -> bool:
    """In "delete project 27", the noun is only somewhere in the description of a tool that deletes tasks."""
    view, word = value.view, value.view.words[cue]
    is_id = value.words[0].kind is Kind.NUMBER and "id" in value.span.slot.roles and value.span.target.use.stated > 3
    is_noun = view.roles[cue] == "own" and cue not in view.sentence.heads and not word.classes
    return is_id and is_noun and word.key not in view.entry.nouns


def weak_clues(value: Value) -> float:
    """Little spoke for it when the request was read."""
    return max(1 - value.span.score / _WELL_READ, 0)


def new_look(value: Value) -> float:
    """The examples' values are all of a few looks, such as `.docx` files or ids like `INV-1`, and it has another."""
    looks, span = value.span.target.use.looks, value.span
    if span.slot.type is not Type.NAME or span.items[0][2] is not None or "seen_value" in span.clues:
        return 0.0
    usual = {*looks, "prefixed"} if Kind.WORD in looks else looks  # a free name may have a number: `leads_2027`
    if all(look(value.view.words[start]) in usual for start, _, _ in span.items):
        return 0.0
    return max(1 - (2 * len(looks) + 1) / (looks.total() + 1), 0)


def loose_prose(value: Value) -> float:
    """It is prose that nothing leads up to, and may describe a text as well as dictate one. A capital shows which."""
    is_loose = value.span.target.is_prose and not value.words[0].text[0].isupper()
    return is_loose * (1 if value.view.has_noun or value.view.context else 1.8)


def weak_votes(value: Value) -> float:
    """The examples' words vote for its slot with no clear lead over wording. A clear one excuses nothing else."""
    span = value.span
    if not span.target.leads or span.slot.type not in TEXTS:
        return 0.0
    lead = sum(span.target.leads[span.start : span.stop]) / len(value.words)
    return max(_CLEAR_LEAD - lead, 0) * value.view.entry.trust


def no_cue(value: Value) -> float:
    """No word beside it says what it is, and it is not the next of two that are alike."""
    span, words, first = value.span, value.view.words, value.words[0]
    is_next = span.start > 1 and "joiner" in words[span.start - 1].classes and words[span.start - 2].kind is first.kind
    if not _CUES.isdisjoint(span.clues) or (is_next and span.slot.required):
        return 0.0
    return (1 - value.vote * value.view.entry.trust) * (
        0.5 if span.slot.required and first.kind is not Kind.WORD else 1
    )


def free_words(value: Value) -> float:
    """It is ordinary words, for a tool with few examples to show where they start and end."""
    first, size = value.words[0], len(value.words) / len(value.span.items)
    plainness = 1.0 if first.kind is Kind.WORD else 0.0 if first.kind is Kind.COMPOUND and size == 1 else 0.5
    return (
        plainness * (1 + log(size)) * (1 - value.view.entry.trust) * (0.5 if value.span.slot.type is Type.PHRASE else 1)
    )


def sole_object(value: Value) -> float:
    """It is one word, and the rest of the request is words of the tool's name, as in a command line."""
    view, span = value.view, value.span
    others = view.words[: span.start] + view.words[span.stop :]
    return len(value.words) == 1 and span.start > 0 and all(word.key in view.profile.name for word in others)


def other_thing(value: Value) -> float:
    """It describes a value ("a good one"), or is "the" thing, and nothing says that it is a name ("lock my phone")."""
    view, span = value.view, value.span
    if "label_after" in span.clues:
        return 0.0
    determiners = [word.classes for word in view.words[max(span.start - 1, 0) : span.start + 1]]
    is_followed = span.stop < len(view.words) and (view.roles[span.stop] == "own" or "seen_after" in span.clues)
    if any("one" in classes for classes in determiners):
        return not is_followed and not ("seen_after" in span.clues and value.vote > 0.5)
    if value.words[-1].kind not in (Kind.WORD, Kind.UPPER) or view.entry.trust >= _WELL_TAUGHT:
        return 0.0
    named = takewhile(lambda at: view.roles[at] == "own" and at not in view.sentence.heads, range(span.start)[::-1])
    if (at := min(named, default=0)) > 0 and view.words[at].key in view.profile.topic:  # "the git history"
        determiners.append(view.words[at - 1].classes)
    is_thing = any("article" in classes or "possessive" in classes for classes in determiners)
    is_unnamed = span.slot.type is Type.NAME and span.clues.keys().isdisjoint(_CUES - {"by_tool_word"})
    return is_thing and ((is_unnamed and not is_followed) or not view.has_noun)


def goes_on(value: Value) -> float:
    """It holds "then", or "and" before a verb or between two names, and so perhaps a further request."""
    span = value.span
    is_one_name = span.slot.type is Type.NAME and len(span.items) == 1 and "introduced" not in span.clues
    return any(
        "sequence" in word.classes
        or ("joiner" in word.classes and not after.classes.isdisjoint(_COMMANDS if word.key != "," else ["action"]))
        or ("joiner" in word.classes and is_one_name and word.text.isalpha() and word.key not in span.target.use.inner)
        for word, after in pairwise(value.words)
    )
