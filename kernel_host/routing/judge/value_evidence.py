"""The evidence against each value of a call."""

import re
from collections.abc import Iterator
from itertools import pairwise
from math import log

from kernel_host.routing.catalogue.slot import TEXTS, Type
from kernel_host.routing.catalogue.usage import UNSEEN, SlotUsage
from kernel_host.routing.judge.evidence import Doubt
from kernel_host.routing.parse.places import Place
from kernel_host.routing.parse.words import NOT, PLAIN, Kind, as_typed
from kernel_host.routing.read.draft import Draft
from kernel_host.routing.read.spans import Span
from kernel_host.routing.read.surroundings import cue_at
from kernel_host.routing.read.view import View

_CUES = frozenset(
    {"label_before", "label_after", "seen_before", "relation_fits", "introduced", "object", "noun_after", "expected"}
)
_EXPLAIN_CUE = frozenset(
    {"seen_before", "relation_fits", "label_before", "label_after", "object", "expected", "described"}
)
_SHARED = ("relation_clashes", "odd_kind", "vague", "other_label")
"""Clues of the reader that are also evidence against the value that it chose."""
_BREAKS = frozenset(
    {"joiner", "sequence", "preposition", "constraint", "pronoun", "me", "polite", "negator", "mark", "filler"}
)
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)")
_COMMANDS = frozenset({"action", "asking", "sequence"})


def value_doubts(call: Draft) -> Iterator[Doubt]:
    view = call.view
    for span in call.reading.spans:
        evidence = _spelled(view, span) | ({"usual_place": 1.0} if call.has_precedent else {})
        yield Doubt("value", as_typed(view.sentence.text, view.words[span.start : span.stop]), evidence)
    for name, found in call.implied.items():
        unknown = any(role == "unknown" and at not in call.covered for at, role in enumerate(view.roles))
        evidence = {"bias": 1.0, "unspelled": (1 - found.support) * (1 + unknown), "half_implied": 1 - found.cover}
        yield Doubt("value", call.filled_from[name], evidence)


def _spelled(view: View, span: Span) -> dict[str, float]:
    slot, clues, words, first = span.slot, span.clues, view.words, view.words[span.start]
    use, trust = view.entry.usage.slots.get(slot.name, UNSEEN), view.entry.trust
    evidence = {"bias": 1.0} | {name: clues[name] for name in _SHARED if name in clues}
    is_free = (
        (slot.type in TEXTS or slot.type in (Type.DATE, Type.TIME))
        and span.items[0][2] is None
        and not first.quoted
        and (first.kind in PLAIN or span.stop - span.start > len(span.items))
    )
    is_new = "seen_value" not in clues
    is_open = (is_free or first.kind is Kind.NUMBER) and "expected" not in clues
    vote = 0.0
    if view.votes and is_open and not use.is_prose(slot):
        column = list(view.entry.slots).index(slot.name) + 1
        votes = [
            view.votes[at][column]
            for start, stop, _ in span.items
            for at in range(start, stop)
            if column < len(view.votes[at])
        ]
        vote = min(max(sum(votes) / max(len(votes), 1), 0), 1)
        evidence["weak_votes"] = max(0.8 - vote, 0) * trust
    is_listed = (
        span.start > 1
        and "joiner" in words[span.start - 1].classes
        and words[span.start - 2].kind is first.kind
        and slot.required
    )
    if is_open and is_new and _CUES.isdisjoint(clues) and not is_listed:
        evidence["no_cue"] = (1 - vote * trust) * (0.5 if slot.required and first.kind is not Kind.WORD else 1.0)
    cue = words[at] if (at := cue_at(view.sentence, span.start)) >= 0 else None
    said = view.sentence.language.relations.get(cue.lower) if cue else None
    if cue and (first.kind is Kind.NUMBER or said == "from") and clues.keys().isdisjoint(_EXPLAIN_CUE):
        is_foreign_noun = (
            not cue.is_glue and view.roles[at] in ("known", "unknown") and cue.classes.isdisjoint(_COMMANDS)
        )
        evidence["strange_cue"] = (
            1.0 if said in ("from", "place") or is_foreign_noun else 0.4 * ("preposition" in cue.classes)
        )
    is_bound = (
        not slot.relations.isdisjoint(("above", "below", "since", "until"))
        and "count" not in slot.roles
        and "first" not in slot.relations
    )
    if (
        is_bound
        and clues.keys().isdisjoint(("relation_fits", "label_before", "expected"))
        and not slot.required
        and "seen_before" not in clues
    ):
        evidence["relation_clashes"] = max(evidence.get("relation_clashes", 0), 0.7)
    if view.context and view.context.verbatim:
        return {"bias": 1.0}
    if is_free and is_new:
        _free(view, span, use, evidence)
    if _is_guess(view, span, use):
        evidence["guess"] = 1.0
    return evidence


def _free(view: View, span: Span, use: SlotUsage, evidence: dict[str, float]) -> None:
    """Unquoted words can be anything: a description of a value, or a value with more of the request in it."""
    words, clues = view.words[span.start : span.stop], span.clues
    is_prose = use.is_prose(span.slot)
    is_dictated = is_prose and not clues.keys().isdisjoint(("introduced", "label_before", "expected"))
    if not is_dictated and not ("expected" in clues and all(word.kind is not Kind.WORD for word in words[1:])):
        evidence["free_words"] = (
            1.0 if words[0].kind is Kind.WORD else 0.0 if words[0].kind is Kind.COMPOUND and len(words) == 1 else 0.5
        )
        evidence["untaught_free_words"] = (
            evidence["free_words"] * (1 - view.entry.trust) * (1 + log(len(words) / len(span.items)))
        )
        evidence["untaught_free_words"] *= 0.5 if span.slot.type is Type.PHRASE else 1.0
        inner = [at for start, stop, _ in span.items for at in range(start, stop) if stop - start > 1]
        breaks = sum(
            view.words[at].kind is not Kind.NAME
            and view.words[at].key not in use.inner
            and (
                view.roles[at] in ("own", "value")
                or view.words[at].key[0] == NOT
                or not _BREAKS.isdisjoint(view.words[at].classes)
            )
            for at in inner
        )
        evidence["holds_wording"] = min(breaks, 2.0)
        is_indefinite = "one" in words[0].classes or (span.start > 0 and "one" in view.words[span.start - 1].classes)
        is_indefinite &= clues.keys().isdisjoint(("label_after", "noun_after", "seen_after"))
        # "Lock my phone" names another thing than the door that the tool locks.
        is_thing = any(
            not word.classes.isdisjoint(("article", "possessive"))
            for word in view.words[max(span.start - 1, 0) : span.start + 1]
        )
        is_instead = (
            is_thing
            and words[-1].kind is Kind.WORD
            and not view.has_noun
            and "label_after" not in clues
            and view.entry.trust < 0.8
        )
        evidence["indefinite"] = float(is_indefinite or is_instead)
    for word, following in pairwise(words):
        if "sequence" in word.classes or ("joiner" in word.classes and not _COMMANDS.isdisjoint(following.classes)):
            evidence["goes_on"] = 1.0


def _is_guess(view: View, span: Span, use: SlotUsage) -> bool:
    """Whether the words could as well mean something else than the value that they were given."""
    slot, words, first = span.slot, view.words, view.words[span.start]
    following = words[span.stop] if span.stop < len(words) else None
    if slot.type is Type.EXPRESSION:
        return "operator" in first.classes or first.text.startswith(tuple("+*/^"))
    if "with_region" in slot.roles and not use.stated:
        return "," not in as_typed(view.sentence.text, words[span.start : span.stop])
    if slot.type is Type.NAME and (first.kind in (Kind.DATE, Kind.TIME) or _ORDINAL.fullmatch(first.text)):
        return (first.kind not in use.kinds and "seen_value" not in span.clues) or "id" in slot.roles
    if isinstance(first.value, Place) and slot.type is Type.ZONE:
        return (
            span.stop == span.start + 1
            and first.kind is not Kind.PLACE
            and "seen_value" not in span.clues
            and not first.text.istitle()
            and bool(first.classes - {"place"})
        )
    if first.kind is Kind.NUMBER:
        counts_things = (
            following is not None
            and view.roles[span.stop] == "own"
            and span.clues.keys().isdisjoint(("label_after", "described"))
        )
        counts_things &= (
            following is not None
            and following.key not in view.entry.profile.verbs
            and (following.lower.endswith("s") or (slot.type is Type.NUMBER and "id" not in slot.roles))
        )
        has_sign = first.text[0] == "+" or (
            first.text[0] == "-" and span.start > 0 and words[span.start - 1].kind is Kind.FLAG
        )
        is_year = (
            "id" in slot.roles
            and first.value in range(1990, 2100)
            and span.start > 0
            and "preposition" in words[span.start - 1].classes
        )
        is_unusual = slot.type is Type.NAME and use.stated > 3 and Kind.NUMBER not in use.kinds
        return (
            is_year
            or is_unusual
            or (counts_things and "count" not in slot.roles and "seen_after" not in span.clues)
            or (has_sign and "count" in slot.roles)
        )
    # As the first word, "close" is an order and not the status "closed".
    is_verb = (
        span.start in view.sentence.heads
        and first.lower in view.sentence.language.verbs
        and first.key not in view.entry.profile.verbs
    )
    if is_verb and slot.type in (Type.CHOICE, Type.BOOLEAN) and view.entry.profile.reads:
        has_object = following is not None and (
            following.kind is Kind.NUMBER or not following.classes.isdisjoint(("article", "asking"))
        )
        return has_object or first.lower != str(span.items[0][2]).lower()
    return slot.type in TEXTS and first.kind in PLAIN and first.kind not in use.kinds and use.unspelled.total() > 1
