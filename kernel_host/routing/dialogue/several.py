"""Several calls in one request. It is cut at its "and"s and commas, and either every part is certain or none runs."""

from collections.abc import Callable, Sequence

from kernel_host.routing.catalogue.slot import Type
from kernel_host.routing.catalogue.usage import as_json
from kernel_host.routing.dialogue.follow_ups import stands_alone
from kernel_host.routing.dialogue.history import Earlier
from kernel_host.routing.limits import MAX_PARTS
from kernel_host.routing.parse.places import region
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import PLAIN, UNTYPED, Kind, Word
from kernel_host.routing.pipeline import Outcome
from kernel_host.routing.read.draft import Draft

DecideAfter = Callable[[str, Sequence[Earlier]], Outcome]
_CONNECTORS = frozenset({"joiner", "sequence"})
_BETWEEN_ITEMS = frozenset({"joiner", "article", "preposition"})
_NAMING = PLAIN | {Kind.PLACE, Kind.CODE, Kind.PATH}
_SPOILS_ALL = ("negation", "condition", "about_tool", "judgement", "too_long", "other_language")
_MAX_PIECES, _MAX_IN_PART = 12, 5
"""A list within a part has commas too."""


def parts_of(whole: Outcome, earlier: Sequence[Earlier], decide: DecideAfter) -> list[Outcome] | None:
    """None unless the request is several calls, each of them certain."""
    sentence = whole.request.sentence
    if (
        _CONNECTORS.isdisjoint(sentence.classes)
        or whole.decision.stop in _SPOILS_ALL
        or (whole.is_complete and not _has_loose_connector(whole))
    ):
        return None
    pieces = _pieces(sentence)
    if not 1 < len(pieces) <= _MAX_PIECES or whole.servers:
        return None
    parts = _each_item(sentence, earlier, decide) or _in_turn(sentence, pieces, earlier, decide)
    if parts and len({part.decision.tool for part in parts}) == 1 and (whole.is_complete or _cuts_a_list(parts)):
        return None
    return parts if parts and len(parts) <= MAX_PARTS and not _was_rejected(sentence, parts) else None


def _cuts_a_list(parts: list[Outcome]) -> bool:
    """The calls differ only in an argument that takes several values."""
    first, last = parts[0].decision.arguments, parts[-1].decision.arguments
    return all(isinstance(value, list) for name, value in last.items() if first.get(name) != value)


def _was_rejected(sentence: Sentence, parts: list[Outcome]) -> bool:
    """By the user. An author's counterexample only says that one call is not enough."""
    samples = (part.tried.call.view.entry.rejected.get(sentence.masked) for part in parts if part.tried)
    return any(sample and sample.learned for sample in samples)


def _has_loose_connector(part: Outcome) -> bool:
    """Whether an "and" or a comma is no part of a value."""
    covered, words = part.tried.call.covered if part.tried else (), part.request.sentence.words
    return bool(part.tried) and any(at not in covered and word.classes & _CONNECTORS for at, word in enumerate(words))


def _in_turn(
    sentence: Sentence, pieces: list[tuple[int, int]], earlier: Sequence[Earlier], decide: DecideAfter
) -> list[Outcome] | None:
    """Each part is read after those before it, so that it can say "it", or give only another value."""
    parts: list[Outcome] = []
    calls, at = list(earlier), 0
    while at < len(pieces):
        found, start, last = None, pieces[at][0], min(len(pieces) - (not parts), at + _MAX_IN_PART)
        for end in range(at + 1, last + 1):
            part = decide(sentence.text[start : pieces[end - 1][1]], calls)
            if part.is_complete and (not parts or _may_follow(parts[-1], part)):
                if found is None or _says_more(part, found):
                    found, at = part, end
            elif found:
                break
        if found is None or found.tried is None:
            return None
        parts.append(found)
        calls.append(
            Earlier(
                f"{len(calls)} {found.text}", str(found.decision.tool), found.tried.call.view.entry, found.tried.values
            )
        )
    return parts


def _says_more(longer: Outcome, shorter: Outcome) -> bool:
    """Whether a part goes on past its connector, with a list or with a further option."""
    one, other = longer.decision, shorter.decision
    return (one.tool == other.tool and one.arguments != other.arguments) or not _has_loose_connector(longer)


def _each_item(sentence: Sentence, earlier: Sequence[Earlier], decide: DecideAfter) -> list[Outcome] | None:
    """One call for each item of a list, with all that stands before and after the list: "delete 5 and 6 from A"."""
    items = _listed(sentence.words)
    if len(items) < 2:
        return None
    before, after = sentence.text[: items[0].start], sentence.text[items[-1].end :]
    parts: list[Outcome] = []
    for word in items:
        parts.append(decide(f"{before}{sentence.text[word.start : word.end]}{after}", earlier))
        if not _takes_as_one_value(parts[-1], word):
            return None
    shapes = {as_json([part.decision.tool, sorted(part.decision.arguments)]) for part in parts}
    return (
        parts if len(shapes) == 1 and len({as_json(part.decision.arguments) for part in parts}) == len(parts) else None
    )


def _takes_as_one_value(part: Outcome, word: Word) -> bool:
    """A list argument would take all the items at once, and "salt and pepper" is one phrase."""
    if not (part.tried and part.is_complete):
        return False
    call = part.tried.call
    span = next((span for span in call.reading.spans if call.view.words[span.start].text == word.text), None)
    if span is None or span.stop - span.start > 1 or span.slot.many:
        return False
    return word.quoted or span.slot.type not in (Type.PHRASE, Type.PROSE)


def _listed(words: Sequence[Word]) -> list[Word]:
    """The items, if the request's only connectors stand between words of one kind."""
    places: list[int] = []
    for at, word in enumerate(words):
        if word.key == ":" or "sequence" in word.classes:
            return []
        if "joiner" in word.classes and at and "joiner" not in words[at - 1].classes:
            following = next(
                (one for one in range(at + 1, len(words)) if _BETWEEN_ITEMS.isdisjoint(words[one].classes)), at
            )
            if places[-1:] not in ([], [at - 1]) or words[following].is_glue or words[at - 1].is_glue:
                return []
            places += [following] if places else [at - 1, following]
    items = [words[at] for at in places]
    if len(items) == 2 and words[places[0] + 1].key == "," and region(items[1]) and not region(items[0]):
        return []  # "Paris, Texas"
    kinds = {word.kind for word in items}
    return items if len(kinds) == 1 or kinds <= _NAMING else []


def _pieces(sentence: Sentence) -> list[tuple[int, int]]:
    """Where each stretch between two connectors starts and ends in the text. Dictated text has no connectors."""
    pieces: list[tuple[int, int]] = []
    is_open = is_dictated = False
    for word in sentence.words:
        is_dictated |= word.key == ":"
        if not _CONNECTORS.isdisjoint(word.classes) and not is_dictated:
            is_open = False
        elif is_open:
            pieces[-1] = pieces[-1][0], word.end
        elif word.classes.isdisjoint(("polite", "ordering")) or ("ordering" in word.classes and pieces):
            pieces.append((word.start, word.end))
            is_open = True
    return pieces


def _may_follow(previous: Outcome, part: Outcome) -> bool:
    """Whether two parts are two calls, and not one call or one text that was cut in two."""
    if previous.tried is None or part.tried is None:
        return False
    before, call, known = previous.tried.call, part.tried.call, previous.tried.values
    if (previous.decision.tool, known) == (part.decision.tool, part.tried.values) or _may_run_on(before, call):
        return False
    sentence = call.view.sentence
    if call.view.context is None:  # a filter at the end may be meant for both parts
        has_verb = any(not sentence.words[at].classes.isdisjoint(("action", "asking")) for at in sentence.heads)
        is_shared = any(name in before.view.entry.slots and name not in known for name in call.values)
        return (stands_alone(part) or part.decision.leans_on_history) and (has_verb or not is_shared)
    if len(sentence.words) == 1 and region(sentence.words[0]) and not any(map(region, before.view.words)):
        return False
    # In "a and b to c" the last value may belong to both, unless the first part has its own.
    return call.values.keys() <= known.keys() and "correction" not in sentence.classes


def _may_run_on(before: Draft, call: Draft) -> bool:
    """Whether the first part ends in unquoted text, of which the second could be the rest."""
    span, words = before.reading.spans[-1] if before.reading.spans else None, before.view.words
    if span is None or span.stop < len(words) or words[-1].kind not in UNTYPED:
        return False
    return call.view.context is not None if span.slot.type is Type.PHRASE else span.target.is_prose
