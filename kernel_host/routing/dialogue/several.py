"""Several calls in one request. It is cut at its "and"s and commas, and either every part is certain or none runs."""

from collections.abc import Callable, Sequence

from kernel_host.routing.catalogue.slot import Type
from kernel_host.routing.catalogue.usage import UNSEEN, as_json
from kernel_host.routing.dialogue.follow_ups import stands_alone
from kernel_host.routing.dialogue.history import Earlier
from kernel_host.routing.limits import MAX_PARTS
from kernel_host.routing.parse.places import region
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import PLAIN, UNTYPED, Kind, Word
from kernel_host.routing.pipeline import Outcome

DecideAfter = Callable[[str, Sequence[Earlier]], Outcome]
_CONNECTORS = frozenset({"joiner", "sequence"})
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
    if parts and whole.is_complete and len({part.decision.tool for part in parts}) == 1:
        return None
    return parts if parts and len(parts) <= MAX_PARTS else None


def _has_loose_connector(part: Outcome) -> bool:
    call = part.tried and part.tried.call
    return bool(
        call
        and any(
            at not in call.covered and not _CONNECTORS.isdisjoint(word.classes)
            for at, word in enumerate(call.view.words)
        )
    )


def _in_turn(
    sentence: Sentence, pieces: list[tuple[int, int]], earlier: Sequence[Earlier], decide: DecideAfter
) -> list[Outcome] | None:
    """Each part is read after those before it, so that it can say "it", or give only another value."""
    parts: list[Outcome] = []
    calls, at = list(earlier), 0
    while at < len(pieces):
        found: tuple[int, Outcome] | None = None
        for end in range(at + 1, min(len(pieces) - (not parts), at + _MAX_IN_PART) + 1):
            part = decide(sentence.text[pieces[at][0] : pieces[end - 1][1]], calls)
            # A longer part takes the place of a shorter one if it has more values, as a list or a further option gives.
            if part.is_complete and part.tried and (not parts or _may_follow(parts[-1], part)):
                if (
                    found is None
                    or (
                        part.decision.tool == found[1].decision.tool
                        and part.decision.arguments != found[1].decision.arguments
                    )
                    or not _has_loose_connector(part)
                ):
                    found = end, part
            elif found:
                break
        if found is None:
            return None
        at, part = found
        parts.append(part)
        if part.tried:
            calls.append(
                Earlier(
                    f"{len(calls)} {part.text}", str(part.decision.tool), part.tried.call.view.entry, part.tried.values
                )
            )
    return parts


def _each_item(sentence: Sentence, earlier: Sequence[Earlier], decide: DecideAfter) -> list[Outcome] | None:
    """One call for each item of a list, with all that stands before and after the list: "delete 5 and 6 from A"."""
    words, items = sentence.words, _listed(sentence.words)
    if len(items) < 2:
        return None
    before, after = sentence.text[: words[items[0]].start], sentence.text[words[items[-1]].end :]
    parts: list[Outcome] = []
    for word in (words[at] for at in items):
        part = decide(f"{before}{sentence.text[word.start : word.end]}{after}", earlier)
        call = part.tried.call if part.tried and part.is_complete else None
        span = (
            next((span for span in call.reading.spans if call.view.words[span.start].text == word.text), None)
            if call
            else None
        )
        if (
            span is None
            or span.stop - span.start > 1
            or span.slot.many
            or (span.slot.type in (Type.PHRASE, Type.PROSE) and not word.quoted)
        ):
            return None
        parts.append(part)
    rest = {as_json([part.decision.tool, sorted(part.decision.arguments)]) for part in parts}
    return parts if len(rest) == 1 and len({as_json(part.decision.arguments) for part in parts}) == len(parts) else None


def _listed(words: Sequence[Word]) -> list[int]:
    """The places of the items, if the request's only connectors stand between words of one kind."""
    items: list[int] = []
    for at, word in enumerate(words):
        if word.key == ":" or "sequence" in word.classes:
            return []
        if "joiner" in word.classes and at and "joiner" not in words[at - 1].classes:
            following = next(
                (
                    one
                    for one in range(at + 1, len(words))
                    if words[one].classes.isdisjoint(("joiner", "article", "preposition"))
                ),
                None,
            )
            if (
                following is None
                or (items and items[-1] != at - 1)
                or (words[following].is_glue or words[at - 1].is_glue)
            ):
                return []
            items += [at - 1, following][bool(items) :]
    kinds = {words[at].kind for at in items}
    is_region = (
        len(items) == 2 and words[items[0] + 1].key == "," and region(words[items[1]]) and not region(words[items[0]])
    )
    return items if (len(kinds) == 1 or kinds <= PLAIN | {Kind.PLACE, Kind.CODE, Kind.PATH}) and not is_region else []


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
    before, call = previous.tried.call, part.tried.call
    if (previous.decision.tool, previous.tried.values) == (part.decision.tool, part.tried.values):
        return False
    for span in before.reading.spans[-1:]:
        is_free = span.slot.type is Type.PHRASE or before.view.entry.usage.slots.get(span.slot.name, UNSEEN).is_prose(
            span.slot
        )
        is_open = span.stop == len(before.view.words) and before.view.words[span.stop - 1].kind in UNTYPED
        if is_free and is_open and (span.slot.type is not Type.PHRASE or call.view.context):
            return False
    if call.view.context is None:  # a filter at the end may be meant for both parts
        has_verb = any(
            not call.view.words[at].classes.isdisjoint(("action", "asking")) for at in call.view.sentence.heads
        )
        shared = [name for name in call.values if name in before.view.entry.slots and name not in previous.tried.values]
        return (stands_alone(part) or part.decision.leans_on_history) and (has_verb or not shared)
    is_region = (
        len(call.view.words) == 1 and region(call.view.words[0]) and not any(region(word) for word in before.view.words)
    )
    is_swap = call.values.keys() <= previous.tried.values.keys() and "correction" not in call.view.sentence.classes
    # In "a and b to c" the last value may belong to both, unless the first part has its own.
    return is_swap and not is_region
