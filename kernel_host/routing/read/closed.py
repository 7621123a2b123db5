"""Find the words that spell one of a few known values: an enum's member, or a flag's yes or no."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Any

from kernel_host.routing.catalogue.slot import Slot, Type
from kernel_host.routing.language import Language, load_language, meaning, meaning_keys, opposite_keys, schema_keys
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


def counts_one(slot: Slot, sentence: Sentence, at: int) -> bool:
    """Whether an article is the number 1, as in "a night" for `nights`."""
    words, counted = sentence.words, "".join(slot.words[-1:])
    if "one" not in words[at].classes or at + 1 == len(words) or not counted.endswith("s"):
        return False
    return words[at + 1].key == sentence.language.key(counted)


def _keys(word: Word, language: Language) -> tuple[str, ...]:
    if word.kind is Kind.NUMBER:
        return (str(word.value),)
    if word.text.endswith("s") and word.text[:-1].isupper():  # "SUVs"
        return (language.key(word.lower[:-1]),)
    return (word.key,) if word.kind is Kind.WORD or word.kind is Kind.MARK else _name_keys(language, word.text)


@lru_cache(maxsize=2_000)
def _openings(slot: Slot) -> frozenset[tuple[str, ...]]:
    return frozenset(member[:1] for member in slot.choices)


def _members(slot: Slot, sentence: Sentence) -> Iterator[Found]:
    each, openings = [_keys(word, sentence.language) for word in sentence.words], _openings(slot)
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
    words, (name, contrary, is_a_state) = sentence.words, _flag(slot)
    if (
        contrary
        and not contrary.isdisjoint(sentence.keys)
        and sentence.language.key(slot.words[-1]) not in sentence.keys
    ):
        found = [at for at, word in enumerate(words) if word.key in contrary and (slot.required or word.is_glue)]
        if opposed := [(at, at + 1, False) for at in found if _is_particle(sentence, at)]:
            yield from opposed  # "opt Sam in", for `opted_out`
            return
    is_named = any(word.key.lstrip(NOT) in name for word in words)
    takes_bare = slot.required and (not is_a_state or is_named or sum(not word.is_glue for word in words) <= 1)
    verbs = frozenset() if is_a_state else sentence.language.verbs
    for at, word in enumerate(words):
        if slot.required and (says := _says(word, verbs)) is not None and not (is_a_state and word.key in name):
            if takes_bare and _is_particle(sentence, at):
                yield at, at + 1, says
        elif word.key.lstrip(NOT) in name and (not at or words[at - 1].key.lstrip(NOT) not in name):
            if not (_is_in_doubt(words, at, name) if slot.required else is_owned(sentence, at)):
                yield _named_switch(words, at, name)
        elif not name.isdisjoint(sentence.language.undone(word.lower)):
            yield at, at + 1, False


@lru_cache(maxsize=2_000)
def _flag(slot: Slot) -> tuple[frozenset[str], frozenset[str], bool]:
    """The keys of a flag's name, those of its opposites, and whether it is a state such as `locked` or `opted_out`.

    To enable a card is not to lock it, so a bare "enable" says nothing of such a state.
    """
    english = load_language("en")
    participles = {word for word in slot.words if word.endswith(("ed", "en")) and word not in english.verbs}
    is_a_state = any("no" in english.classes(word) for word in slot.words) or not participles <= meaning("switched_on")
    last = english.keys(" ".join(slot.words[-1:] if is_a_state or len(slot.words) > 1 else ()))
    return slot.labels - schema_keys("switch"), opposite_keys(last), is_a_state


def _is_in_doubt(words: list[Word], at: int, name: frozenset[str]) -> bool:
    """ "Remove the lock" does not set `locked`, and "no need to lock it" does not clear it."""
    if words[at].key[0] != NOT:
        return any(word.key in meaning_keys("undoing") - name for word in words)
    before = takewhile(lambda word: word.key != NOT, words)
    has_order = any(not word.classes.isdisjoint(("action", "light")) for word in before)
    return not has_order and sum(not word.is_glue for word in words) > 2


def is_owned(sentence: Sentence, at: int) -> bool:
    """ "A court for Monday, we have our own rackets" asks for no rackets."""
    words, remarks = sentence.words, sentence.clauses[1:]
    if words[at].key[0] == NOT or "preposition" in words[at - 1].classes:
        return False
    return any("owning" in words[one].classes for remark in remarks if at in remark for one in remark)


def _is_particle(sentence: Sentence, at: int) -> bool:
    """As "on" is in "turn on the light" and "light on", but not in "on floor 3"."""
    following = sentence.words[at + 1 : at + 2]
    ends_phrase = all(not word.classes.isdisjoint(("preposition", "mark")) for word in following)
    classes = sentence.words[at].classes
    return ends_phrase or ("negator" not in classes and ("preposition" not in classes or at - 1 in sentence.heads))


def _named_switch(words: list[Word], start: int, name: frozenset[str]) -> Found:
    """A flag's name, with a "not" or "off" before it, or a "yes" or "no" after it."""
    stop = next((at for at in range(start + 1, len(words)) if words[at].key not in name), len(words))
    if words[start].key[0] == NOT:
        return max(at for at in range(start) if words[at].key == NOT), stop, False
    after = stop + (stop < len(words) and "link" in words[stop].classes)
    for word in words[after : after + 1]:
        if (says := _says(word)) is False or (says and "preposition" not in word.classes):
            return start, after + 1, says
    return (start - 1, stop, False) if start and _says(words[start - 1]) is False else (start, stop, True)


def _says(word: Word, verbs: frozenset[str] = frozenset()) -> bool | None:
    if word.lower in verbs and word.key in meaning_keys("starting") | meaning_keys("stopping"):
        return word.key in meaning_keys("starting")
    return True if "yes" in word.classes else False if "no" in word.classes else None
