"""Values whose words could as well mean something else. Each function is one way, and all share one weight."""

import re

from kernel_host.routing.catalogue.slot import TEXTS, Type
from kernel_host.routing.parse.words import PLAIN, Kind
from kernel_host.routing.read.span import Span
from kernel_host.routing.read.view import View

_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)")
_YEARS = range(1990, 2100)
_ENOUGH_EXAMPLES = 4


def is_guess(view: View, span: Span) -> bool:
    if span.slot.type is Type.EXPRESSION:
        return _starts_with_operator(view, span)
    if view.words[span.start].kind is Kind.NUMBER:
        return _counts_things(view, span) or _is_offset(view, span) or _is_year(view, span) or _is_odd(view, span)
    if span.slot.type in TEXTS:
        return _is_moment(view, span) or _lacks_region(view, span) or _is_odd(view, span)
    return _is_verb(view, span)


def _starts_with_operator(view: View, span: Span) -> bool:
    """The "minus 15" that follows a sum is not the number -15."""
    first = view.words[span.start]
    return "operator" in first.classes or first.text.startswith(tuple("+*/^"))


def _counts_things(view: View, span: Span) -> bool:
    """In "show 3 invoices", the number is no invoice's id."""
    slot = span.slot
    if span.stop == len(view.words) or view.roles[span.stop] != "own" or "count" in slot.roles:
        return False
    following = view.words[span.stop]
    if following.key in view.profile.verbs | slot.described or "seen_after" in span.clues:
        return False
    is_plural = following.lower.endswith("s")
    return is_plural if "id" in slot.roles or slot.type is not Type.NUMBER else "label_after" not in span.clues


def _is_offset(view: View, span: Span) -> bool:
    """A shell's `-n +10` and `-n -10` are no counts."""
    sign = view.words[span.start].text[0]
    follows_flag = span.start > 0 and view.words[span.start - 1].kind is Kind.FLAG
    return "count" in span.slot.roles and (sign == "+" or (sign == "-" and follows_flag))


def _is_year(view: View, span: Span) -> bool:
    """In "my order from 2026", the number is no id."""
    follows_preposition = span.start > 0 and "preposition" in view.words[span.start - 1].classes
    return "id" in span.slot.roles and follows_preposition and view.words[span.start].value in _YEARS


def _is_odd(view: View, span: Span) -> bool:
    """The examples never pass such a word on as it is: they turn "Apple" into `AAPL`, or all have a prefix."""
    use, kind = span.target.use, view.words[span.start].kind
    if kind in use.kinds or span.slot.type is not Type.NAME:
        return False
    return use.stated >= _ENOUGH_EXAMPLES if kind is Kind.NUMBER else kind in PLAIN and use.unspelled.total() > 1


def _is_moment(view: View, span: Span) -> bool:
    """Neither "3pm" nor "2nd" is a name."""
    first = view.words[span.start]
    if span.slot.type is not Type.NAME or not (first.kind in (Kind.DATE, Kind.TIME) or _ORDINAL.fullmatch(first.text)):
        return False
    return "id" in span.slot.roles or (first.kind not in span.target.use.kinds and "seen_value" not in span.clues)


def _lacks_region(view: View, span: Span) -> bool:
    """The schema asks for "City, State", and no example shows that the city is enough."""
    is_bare = all(word.key != "," for word in view.words[span.start : span.stop])
    return "with_region" in span.slot.roles and not span.target.use.stated and is_bare


def _is_verb(view: View, span: Span) -> bool:
    """In "open a ticket", the first word is an order and no status."""
    first = view.words[span.start]
    is_order = (
        span.start in view.sentence.heads and first.lower in view.language.verbs and first.key not in view.profile.verbs
    )
    if not (is_order and view.profile.reads and span.stop < len(view.words)):
        return False
    following = view.words[span.stop]
    return following.kind is Kind.NUMBER or not following.classes.isdisjoint(("article", "asking"))
