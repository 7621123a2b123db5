"""Where the value of a string could start and end: a name of a few words, or prose of any length."""

from collections.abc import Iterator
from math import inf

from kernel_host.routing.catalogue.slot import Type
from kernel_host.routing.parse.places import region
from kernel_host.routing.parse.words import NOT, PLAIN, SQL, Kind
from kernel_host.routing.read.span import Item, Target
from kernel_host.routing.read.view import View

_STANDS_ALONE = SQL | {Kind.JSON, Kind.URL, Kind.TEXT}
_OUTVOTED = 0.75
"""A value neither starts nor ends at a word whose vote for wording leads by this much."""
_FAVOURED = 0.3
"""With this vote for a slot, any word may start or end its value."""
_LEEWAY, _FEW_EXAMPLES = 0.65, 50
_FILES = frozenset({Kind.FILE, Kind.MEDIA})
_LONGEST = {Type.NAME: 4, Type.PHRASE: 7, Type.PROSE: 7}
_PROSE_BREAKS = frozenset({"preposition", "mark", "polite", "joiner"})


def texts(view: View, target: Target) -> Iterator[Item]:
    slot, use, words = target.slot, target.use, view.words
    takes_words = not (PLAIN.isdisjoint(slot.kinds) and PLAIN.isdisjoint(use.kinds)) or "place" in slot.roles
    longest = max(_LONGEST.get(slot.type, 1), use.longest + 2)
    leeway = inf if target.is_prose else _leeway(view, target)
    for start, first in enumerate(words[: _last_start(view, target) + 1]):
        is_introduced = start > 0 and "introducer" in words[start - 1].classes
        if "here" in first.classes and ("folder" in slot.roles or ("path" in slot.roles and " " in first.text)):
            yield start, start + 1, "."
        elif target.is_prose and is_introduced and first.kind is not Kind.MARK and start + 1 < len(words):
            yield from ((start, stop, None) for stop in _prose_ends(view, start, longest))
        elif first.quoted or first.kind in _STANDS_ALONE or not takes_words:
            is_usual = first.kind in slot.kinds or first.kind in use.kinds or (takes_words and first.kind is Kind.URL)
            if first.text and (is_usual or (first.quoted and slot.kinds.isdisjoint(SQL))):
                yield start, start + 1, None
        elif "introducer" in first.classes or (not is_introduced and _is_outvoted(view, target, start, leeway)):
            continue
        elif target.is_prose and _may_open_prose(view, start):
            yield from ((start, stop, None) for stop in _prose_ends(view, start, longest))
        elif is_introduced or _may_be_edge(view, target, start):
            yield from ((start, stop, None) for stop in _name_ends(view, target, start, longest, is_introduced))


def _last_start(view: View, target: Target) -> int:
    """After a lone colon, the prose that a tool needs takes all that follows."""
    if target.is_prose and target.slot.required and ":" in view.sentence.keys:
        colons = [at for at, word in enumerate(view.words) if word.key == ":"]
        if len(colons) == 1 and not any(word.quoted for word in view.words):
            return colons[0] + 1
    return len(view.words)


def _is_outvoted(view: View, target: Target, at: int, leeway: float = inf) -> bool:
    if not target.votes:
        return False
    is_wording = view.roles[at] not in ("value", "name") and view.best_votes[at] - target.votes[at] > _OUTVOTED
    return is_wording or view.best_leads[at] - target.leads[at] > leeway


def _leeway(view: View, target: Target) -> float:
    """How far the votes may go against all the words of a name: the less, the more examples they come from."""
    return _LEEWAY * (1 + _FEW_EXAMPLES / view.usage.examples) if target.leads else inf


def _may_be_edge(view: View, target: Target, at: int) -> bool:
    word, role = view.words[at], view.roles[at]
    if word.kind is Kind.NAME or (target.votes and target.votes[at] > _FAVOURED):
        return word.kind is not Kind.MARK or word.key not in ",.&"
    if role == "glue" or word.key == NOT or word.kind is Kind.FLAG or "sequence" in word.classes:
        return False
    if role == "own" and word.kind is Kind.WORD:
        return at not in view.sentence.heads and word.key not in view.profile.name
    return not ("asking" in word.classes and role == "known" and at in view.sentence.heads)


def _name_ends(view: View, target: Target, start: int, longest: int, is_introduced: bool) -> Iterator[int]:
    words, files = view.words, 0
    leeway = inf if is_introduced else _leeway(view, target)
    for at in range(start, min(start + longest, len(words))):
        leeway -= view.best_leads[at] - target.leads[at] if target.leads else 0
        word, files = words[at], files + (words[at].kind in _FILES)
        if leeway < 0 or files > 1:
            return
        is_outvoted = not is_introduced and _is_outvoted(view, target, at)
        if word.quoted or word.kind in _STANDS_ALONE or (is_outvoted and view.roles[at] in ("own", "known")):
            return
        if word.kind is Kind.MARK and word.key not in target.use.inner:
            if word.key != "," or at + 1 == len(words) or not region(words[at + 1]):
                return
        elif (
            word.key != ","
            and not is_outvoted
            and (_may_be_edge(view, target, at) or (is_introduced and at + 1 == len(words)))
        ):
            yield at + 1


def _may_open_prose(view: View, at: int) -> bool:
    is_content = view.roles[at] != "own" and view.words[at].classes.isdisjoint(("preposition", "mark"))
    return at > 0 and is_content and view.roles[at - 1] != "unknown"


def _prose_ends(view: View, start: int, longest: int) -> Iterator[int]:
    """Prose runs to the end of the request, or up to something that could start its next part."""
    words, labels = view.words, view.profile.labels
    is_dictated = words[start - 1].key == ":"
    for stop in range(start + 1, len(words)):
        word = words[stop]
        if is_dictated:  # only by "…, title: …"
            following = [one.key for one in words[stop + 1 : stop + 3]]
            ends = "joiner" in word.classes and following[1:] == [":"] and following[0] in labels
        else:
            is_break = view.roles[stop] in ("own", "value") or word.key in labels or word.classes & _PROSE_BREAKS
            ends = bool(is_break) and not words[stop - 1].is_glue and stop - start <= 2 * longest
        if ends:
            yield stop
    yield len(words)
