"""Where a request could be cut into several: at its "and"s, its commas and the ends of its sentences."""

from collections.abc import Sequence

from kernel_host.routing.parse.places import Place, region
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import PLAIN, Kind, Word

_CONNECTORS = frozenset({"joiner", "sequence", "besides"})
_FULL_STOPS = frozenset(".?!")
_BEFORE_ITEM = frozenset({"joiner", "article", "preposition"})
_NAMING = PLAIN | {Kind.PLACE, Kind.CODE, Kind.PATH, Kind.FILE}


def pieces_of(sentence: Sentence) -> list[range]:
    """The places of the words between each two connectors. Dictated text has no connectors."""
    words = sentence.words
    if _CONNECTORS.isdisjoint(sentence.classes) and len(sentence.clauses) < 2:
        return [range(len(words))]
    pieces: list[range] = []
    is_open = is_dictated = False
    for at, word in enumerate(words):
        is_dictated |= word.key == ":"
        if connects(words, at) and not is_dictated:
            is_open = False
        elif is_open:
            pieces[-1] = range(pieces[-1].start, at + 1)
        elif "polite" not in word.classes and ("ordering" not in word.classes or pieces):
            pieces.append(range(at, at + 1))
            is_open = True
    return pieces


def connects(words: Sequence[Word], at: int) -> bool:
    word, following = words[at], words[min(at + 1, len(words) - 1)]
    if "besides" in word.classes:
        return following.kind in PLAIN and "arithmetic" not in following.classes
    if word.key == "," and at and _is_its_region(following, words[at - 1]):
        return False
    return not _CONNECTORS.isdisjoint(word.classes) or (word.kind is Kind.MARK and word.key in _FULL_STOPS)


def _is_its_region(word: Word, city: Word) -> bool:
    """As in "Paris, Texas" and "Paris, France", but not in "Paris, Singapore"."""
    if not (found := region(word)) or region(city):
        return False
    return found.rank == "state" or not isinstance(city.value, Place) or found.zone in (None, city.value.zone)


def listed(words: Sequence[Word]) -> list[int]:
    """The places of a list's items, if the request's only connectors stand between single words of one kind."""
    places: list[int] = []
    for at, word in enumerate(words):
        if word.key == ":" or (connects(words, at) and "joiner" not in word.classes):
            return []
        if connects(words, at) and at and not connects(words, at - 1):
            if places[-1:] not in ([], [at - 1]):
                return []
            places = places or [at - 1]
            places.append(_next_item(words, at, places[0]))
            if places[0] > 1 and all("article" in words[one].classes for one in (places[0] - 2, places[-1] - 1)):
                return []  # in "the open tickets and the orders", only the tickets are open
    items = [words[at] for at in places]
    kinds = {word.kind for word in items}
    is_alike = len(kinds) == 1 or kinds <= _NAMING
    return places if is_alike and not any(word.is_glue for word in items) else []


def _next_item(words: Sequence[Word], connector: int, first: int) -> int:
    """It may repeat what leads up to the first: "for cell 6 and cell 12"."""
    lead = {word.key for word in words[max(first - 2, 0) : first]}
    later = range(connector + 1, len(words))
    return next(
        (at for at in later if _BEFORE_ITEM.isdisjoint(words[at].classes) and words[at].key not in lead), connector
    )


def text_of(sentence: Sentence, first: range, last: range) -> str:
    """With its question mark, without which "is it closed" could pass for an order."""
    start, stop = sentence.words[first.start].start, sentence.words[last[-1]].end
    return sentence.text[start : stop + sentence.text.startswith("?", stop)]
