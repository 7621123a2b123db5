"""Find the words that spell one of a few known values: an enum's member, or a flag's yes or no."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from kernel_host.routing.catalogue.slot import Slot, Type
from kernel_host.routing.language import Language, schema_keys
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import NOT, Kind, Word

Found = tuple[int, int, Any]
"""Where some words start and stop, and their value."""
_LONGEST_MEMBER = 5
_name_keys = lru_cache(maxsize=5_000)(Language.name_keys)


def spelled(slot: Slot, sentence: Sentence) -> Iterator[Found]:
    if slot.type is Type.CHOICE:
        yield from _members(slot, sentence)
        return
    written = {str(member).lower() == "true": member for member in slot.choices.values()}
    for start, stop, is_on in _switches(slot, sentence):
        yield start, stop, written.get(is_on, is_on)


def _keys(word: Word, language: Language) -> tuple[str, ...]:
    if word.kind is Kind.NUMBER:
        return (str(word.value),)
    return (word.key,) if word.kind is Kind.WORD or word.kind is Kind.MARK else _name_keys(language, word.text)


def _members(slot: Slot, sentence: Sentence) -> Iterator[Found]:
    each = [_keys(word, sentence.language) for word in sentence.words]
    openings = {member[:1] for member in slot.choices}
    for start, keys in enumerate(each):
        for stop in range(start + 1, min(start + _LONGEST_MEMBER, len(each)) + 1) if keys[:1] in openings else ():
            keys += each[stop - 1] if stop > start + 1 else ()
            if keys in slot.choices and keys and not _is_verb(sentence, start, stop, slot.choices[keys]):
                yield start, stop, slot.choices[keys]


def _is_verb(sentence: Sentence, start: int, stop: int, member: Any) -> bool:
    """ "Close" is an order and not the status "closed", though their stems agree."""
    word, spelled = sentence.words[start], str(member).lower()
    is_verb = word.lower in sentence.language.verbs or "asking" in word.classes
    return is_verb and stop == start + 1 and len(spelled) > len(word.lower) and not spelled.endswith("s")


def _switches(slot: Slot, sentence: Sentence) -> Iterator[Found]:
    """A flag is set by its name, and cleared by negating that. A required one also takes a bare "on" or "off"."""
    words, language = sentence.words, sentence.language
    name = slot.labels - schema_keys("switch")
    prefixes = tuple(language.data["undoing"].split())
    for at, word in enumerate(words):
        if (says := _says(word)) is not None and slot.required:
            is_particle = at - 1 in sentence.heads or at + 1 == len(words) or "preposition" in words[at + 1].classes
            if (
                is_particle
                or "preposition" not in word.classes
                or (at + 1 < len(words) and words[at + 1].kind is Kind.MARK)
            ):
                yield at, at + 1, says
        elif word.key in name and (not at or words[at - 1].key not in name):
            stop = next((end for end in range(at, len(words)) if words[end].key not in name), len(words))
            after = stop + (stop < len(words) and "link" in words[stop].classes)
            says = _says(words[after]) if after < len(words) and "preposition" not in words[after].classes else None
            if says is None and after < len(words) and "no" in words[after].classes:
                says = False
            before = _says(words[at - 1]) if at else None
            yield (
                (at, after + 1, says)
                if says is not None
                else (at - 1, stop, False)
                if before is False
                else (at, stop, True)
            )
        elif word.key[1:] in name and word.key[0] == NOT:
            stop = next((end for end in range(at + 1, len(words)) if words[end].key not in name), len(words))
            yield max(other for other in range(at) if words[other].key == NOT), stop, False
        elif word.lower.startswith(prefixes) and any(
            language.key(word.lower.removeprefix(one)) in name for one in prefixes
        ):
            yield at, at + 1, False


def _says(word: Word) -> bool | None:
    return True if "yes" in word.classes else False if "no" in word.classes else None
