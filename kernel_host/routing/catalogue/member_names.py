"""Further spellings of an enum's members: the names of units, and the words that a tool's examples use for them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Literal

from kernel_host.routing.catalogue.slot import Slot
from kernel_host.routing.catalogue.tool import Example
from kernel_host.routing.language import Language, load_language, name_words
from kernel_host.routing.parse.scan import scan
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import PLAIN
from kernel_host.routing.read import closed

Spellings = dict[tuple[str, ...], Any]
_MEASURES = ("mass", "length", "volume", "area", "temperature", "speed", "duration", "digital", "energy", "pressure")
_FORMS: tuple[tuple[int, Literal["long", "short"]], ...] = ((1, "long"), (2, "long"), (2, "short"))
_OFTEN_ENOUGH = 2


def names_of_units(members: Sequence[Any], language: Language) -> Spellings:
    """For an enum of units of one measure, by their symbols or names: "pounds" and "Pfund" for `lb`."""
    if len(members) < 2 or not all(isinstance(member, str) for member in members):
        return {}
    if not any(len(member) <= 2 or member in load_language("en").units for member in members):
        return {}
    known = next((one for one in _units() if all(member.lower() in one for member in members)), {})
    found: dict[tuple[str, ...], set[str]] = {}
    for member in members if known else ():
        names = [_words(known[member.lower()], *form, code) for form in _FORMS for code in ("en", language.code)]
        for words in (*names, *(name[-1:] for name in names), [f"{member.lower()}s"]):
            found.setdefault(tuple(map(language.key, words)), set()).add(member)
        for word, unit in language.units.items():
            if known[member.lower()].endswith(f"-{unit}"):
                found.setdefault((language.key(word),), set()).add(member)
    return {spelling: min(meant) for spelling, meant in found.items() if spelling and len(meant) == 1}


def _words(unit: str, amount: int, length: Literal["long", "short"], locale: str) -> list[str]:
    from babel.units import format_unit

    return name_words(format_unit(amount, unit, length, locale=locale))[1:]


@cache
def _units() -> list[dict[str, str]]:
    """For each measure, its units by their English symbols and names."""
    from babel import Locale

    found: dict[str, dict[str, str]] = {measure: {} for measure in _MEASURES}
    for unit in map(str, Locale("en").unit_display_names):
        if (measure := unit.partition("-")[0]) in found:
            for form in _FORMS:
                found[measure].setdefault("_".join(_words(unit, *form, "en")), unit)
            found[measure].setdefault(unit.partition("-")[2], unit)
    return list(found.values())


def names_in_examples(pool: Sequence[Slot], examples: Sequence[Example], language: Language) -> Spellings:
    """For slots that differ only in direction. Their words need a place in the text, which an implied value lacks.

    A word names a member if every example that has the word takes that member and does not spell it.
    """
    seen = list(_unspelled(pool, examples, language))
    counts = Counter(key for keys, _ in seen for key in keys)
    possible = {key: frozenset.intersection(*(wanted for keys, wanted in seen if key in keys)) for key in counts}
    found: dict[str, Any] = {}
    for key, count in counts.most_common():
        # Only the examples in which no commoner word has taken the member's place speak for this one.
        taken = ({found[other] for other in keys if other in found} for keys, _ in seen if key in keys)
        if count >= _OFTEN_ENOUGH and len(meant := possible[key].difference(*taken)) == 1:
            rivals = (other for other in counts if other != key and meant <= possible[other])
            if not any(all(other in keys for keys, _ in seen if key in keys) for other in rivals):
                found[key] = min(meant)
    return {(key,): member for key, member in found.items()}


def _unspelled(
    pool: Sequence[Slot], examples: Sequence[Example], language: Language
) -> Iterator[tuple[list[str], frozenset[Any]]]:
    """For each example, the keys that could name a member, and the members that it takes without spelling them."""
    slot = replace(pool[0])  # the reader remembers a slot's spellings, and these are not yet all
    for example in examples:
        if example.arguments and (words := scan(example.text, language)):
            spelled = list(closed.spelled(slot, Sentence(example.text, words, language)))
            taken = [example.arguments.get(one.name) for one in pool]
            wanted = frozenset(one for one in taken if isinstance(one, str)) - {member for _, _, member in spelled}
            used = {at for start, stop, _ in spelled for at in range(start, stop)}
            free = (word for at, word in enumerate(words) if at not in used and word.kind in PLAIN and not word.is_glue)
            yield list(dict.fromkeys(word.key for word in free)), wanted
