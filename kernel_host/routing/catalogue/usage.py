"""What a tool's examples show of how people ask for it. It is all counts, so one more example is added at once."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import Any, TypeVar

from kernel_host.routing.catalogue.alignment import Alignment, Spelling
from kernel_host.routing.catalogue.slot import TEXTS, Slot, Type
from kernel_host.routing.judge.stops import stop_phrases
from kernel_host.routing.language import JOINT
from kernel_host.routing.parse.dates import Day, Looking
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import PLAIN, UNTYPED, Kind, Word, as_typed
from kernel_host.routing.read.surroundings import after, before, relation
from kernel_host.routing.read.values import Form, default_form, form_key
from kernel_host.schema import canonical

_T = TypeVar("_T", "Usage", "SlotUsage")
_SHORT_CHARS, _SHORT_WORDS = 30, 3
_SENTENCE_WORDS = 5
_FORMS = tuple(Form)
_TELLING = frozenset({"yes", "no", "shift", "constraint"})
_COMMON = 0.25
_CAUTION = 4
"""In a tool's first few examples every word is new, which says nothing."""


@dataclass(slots=True)
class SlotUsage:
    stated: int = 0
    """In how many examples it has a value, spelled or not."""
    beside: Counter[str] = field(default_factory=Counter)
    """For each key of the wording, in how many of those."""
    before: Counter[str] = field(default_factory=Counter)
    after: Counter[str] = field(default_factory=Counter)
    relations: Counter[str] = field(default_factory=Counter)
    values: Counter[str] = field(default_factory=Counter)
    spellings: dict[str, str] = field(default_factory=dict)
    """The names that an example spells otherwise than its text does, such as `Kitchen`, by their lower case."""
    outlines: Counter[str] = field(default_factory=Counter)
    looks: Counter[str] = field(default_factory=Counter)
    kinds: Counter[Kind] = field(default_factory=Counter)
    forms: Counter[tuple[str, Form]] = field(default_factory=Counter)
    inner: Counter[str] = field(default_factory=Counter)
    """The keys within its values."""
    longest: int = 0
    partners: int = 0
    """The bits of the slots that an example spells together with it."""
    lone: int = 0
    """For a list, in how many examples it has one item."""
    sentences: int = 0
    """How many of its values were whole sentences."""
    unspelled: Counter[str] = field(default_factory=Counter)
    """The values, as JSON, that no word spelled."""
    implied: dict[frozenset[str], str] = field(default_factory=dict)
    """For the wording of each example that may lend such a value, that value."""
    triggers: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each key of those wordings, how often it went with each value."""
    spelled: Counter[tuple[str, str]] = field(default_factory=Counter)
    """For a flag or an enum, how often each key went with each value that was spelled."""

    def is_prose(self, slot: Slot) -> bool:
        if slot.type is Type.PROSE:
            return self.longest != 1 or self.stated < _CAUTION  # whatever its name, the examples may show an id
        return self.sentences > 0 and self.sentences * 6 >= self.stated

    def form(self, slot: Slot, first: Word) -> Form:
        usual, key = default_form(slot, first), form_key(first)
        votes = {form: count for form in _FORMS if (count := self.forms.get((key, form)))}
        if first.kind is Kind.DATE and not votes and self.kinds:
            return Form.MEANING if any(form is Form.MEANING for _, form in self.forms) else Form.TYPED
        if slot.type is Type.ZONE or not votes or votes.get(usual) == max(votes.values()):
            return usual
        return max(votes, key=votes.__getitem__)


UNSEEN = SlotUsage()


@dataclass(slots=True)
class Usage:
    examples: int = 0
    slots: dict[str, SlotUsage] = field(default_factory=dict)
    wording: Counter[str] = field(default_factory=Counter)
    """In how many examples each key is wording, and no part of a value."""
    spellings: Counter[str] = field(default_factory=Counter)
    frames: Counter[tuple[str, ...]] = field(default_factory=Counter)
    heads: Counter[str] = field(default_factory=Counter)
    function_keys: set[str] = field(default_factory=set)
    moods: Counter[str] = field(default_factory=Counter)
    looking: Counter[Looking] = field(default_factory=Counter)
    """Which way their dates point."""
    phrases: Counter[str] = field(default_factory=Counter)
    """The phrases that would stop a call, and those stops' names."""
    content: Counter[str] = field(default_factory=Counter)
    """`wording` without the words that say nothing."""
    sorts: dict[str, str] = field(default_factory=dict)

    def copied(self) -> "Usage":
        return replace(_copied(self), slots={name: _copied(one) for name, one in self.slots.items()})

    def novelty(self) -> dict[str, float]:
        """For each sort of word, how many new ones the next example will bring, by Good and Turing's estimate."""
        once = Counter(self.sorts[key] for key, count in self.content.items() if count == 1)
        return {sort: count / (self.examples + _CAUTION) for sort, count in once.items()}

    def common(self) -> set[str]:
        """The keys that a good share of the examples have, apart from those that the language lists."""
        often = max(self.examples * _COMMON, _CAUTION - 1)
        return {key for key, count in self.content.items() if count >= often} - self.function_keys

    def composed(
        self, alignment: Alignment, sentence: Sentence, slots: Mapping[str, Slot], *, learned: bool
    ) -> str | None:
        """The first slot whose value a chat model made up, so that no wording can stand for it."""
        covered = alignment.covered()
        is_stray = any(
            at not in covered and word.kind not in UNTYPED | {Kind.PLACE} for at, word in enumerate(sentence.words)
        )
        for name, value in alignment.unspelled.items():
            slot = slots.get(name)
            # With two directions, a word would stand for a value but not say which of them it is.
            if slot is None or is_stray or sum(other.pool == slot.pool for other in slots.values()) > 1:
                return name
            if slot.type is Type.BOOLEAN or "enum" in slot.schema:
                continue
            # One example's number may be made up, as the 2 guests of "book a table" are.
            is_doubtful = learned or (slot.type is Type.NUMBER and value not in (0, 1))
            is_vouched = not is_doubtful or canonical(value) in self.slots.get(name, UNSEEN).unspelled
            if not (is_vouched and _is_constant(slot, value, sentence.text.lower())):
                return name
        return None

    def add_composed(self, alignment: Alignment, sentence: Sentence) -> None:
        for name, value in alignment.unspelled.items():
            use = self.slots.setdefault(name, SlotUsage())
            use.unspelled[canonical(value)] += 1

    def add(self, alignment: Alignment, sentence: Sentence, slots: Mapping[str, Slot]) -> None:
        covered = alignment.covered()
        wording = [word for at, word in enumerate(sentence.words) if at not in covered]
        telling = telling_keys(wording)
        keys = {word.key for word in wording} | telling
        self.examples += 1
        self.wording.update(keys)
        self.content.update(telling)
        self.sorts |= dict.fromkeys(telling - self.sorts.keys(), "plain") | {
            word.key: sort_of(word) for word in wording
        }
        self.spellings.update(spelling for word in wording for spelling in (word.lower, word.text))
        self.heads.update(sentence.words[at].lower for at in sentence.heads)
        self.function_keys.update(word.key for word in wording if word.classes)
        self.frames[frame(sentence, [(one.slot, one.start, one.stop) for one in alignment.spellings])] += 1
        self.moods[sentence.mood] += 1
        self.looking.update(word.value.looking for word in sentence.words if isinstance(word.value, Day))
        self.phrases.update(one for found in stop_phrases(sentence, covered) for one in found)
        for spelling in alignment.spellings:
            self._add_spelling(spelling, sentence, slots)
            if spelling.value is not None and spelling.slot.type in (Type.CHOICE, Type.BOOLEAN):
                self.slots[spelling.slot.name].spelled.update((key, canonical(spelling.value)) for key in telling)
        spelled = {slot.name for one in alignment.spellings for slot in (one.slot, *one.slot.parts)}
        for name in spelled | alignment.unspelled.keys():
            use = self.slots.setdefault(name, SlotUsage())
            use.stated += 1
            use.partners |= reduce(or_, [one.slot.bits for one in alignment.spellings], 0)
            use.lone += sum(one.slot.name == name for one in alignment.spellings) <= 1
            use.beside.update(keys)
            if name in alignment.unspelled:
                value = use.implied[telling] = canonical(alignment.unspelled[name])
                use.unspelled[value] += 1
                for key in telling:
                    counts = use.triggers.get(key, {})
                    use.triggers[key] = counts | {value: counts.get(value, 0) + 1}

    def _add_spelling(self, spelling: Spelling, sentence: Sentence, slots: Mapping[str, Slot]) -> None:
        slot, words = spelling.slot, sentence.words[spelling.start : spelling.stop]
        use = self.slots.setdefault(slot.name, SlotUsage())
        use.before[before(sentence, spelling.start)] += 1
        use.after[after(sentence, spelling.stop)] += 1
        use.relations[relation(sentence, spelling.start, slot)] += 1
        said = words[0].lower.split() if words[0].quoted else [word.lower for word in words]
        typed = as_typed(sentence.text, words)
        if slot.type is Type.NAME and typed != spelling.value and typed.lower() == str(spelling.value).lower():
            use.spellings |= {typed.lower(): spelling.value} if isinstance(spelling.value, str) else {}
        is_long_text = slot.type in TEXTS and words[0].kind in UNTYPED | {Kind.TEXT} and len(said) > _SENTENCE_WORDS
        use.sentences += is_long_text and sum(word.kind is Kind.NAME for word in words) < 2  # and no title
        for name in {slot.name, *(other.name for other in slots.values() if other.pool == slot.pool)}:
            pooled = self.slots.setdefault(name, SlotUsage())
            pooled.values[" ".join(said)] += 1
            pooled.outlines.update(outline(word.text) for word in words[:1] if word.kind is Kind.CODE)
            pooled.looks[look(words[0])] += 1
            pooled.kinds.update({word.kind for word in words})
            pooled.forms.update((form_key(words[0]), form) for form in spelling.forms)
            pooled.inner.update(word.key for word in words)
            pooled.longest = max(pooled.longest, len(said))


def telling_keys(words: Iterable[Word]) -> frozenset[str]:
    """The keys of the words that could stand for a value. "On" and "before" can, and so can a compound's parts."""
    keys = [word.key for word in words if not word.is_glue or not word.classes.isdisjoint(_TELLING)]
    return frozenset(part for key in keys for part in (key, *key.split(JOINT)))


def frame(sentence: Sentence, places: Iterable[tuple[Slot, int, int]]) -> tuple[str, ...]:
    """A text's words without padding, and with each value as its slot's name."""
    words = list(sentence.masks)
    for slot, start, stop in places:
        words[start:stop] = [f"<{slot.name}>", *[""] * (stop - start - 1)]
    return tuple(filter(None, words))


def outline(code: str) -> str:
    """`INV-2041` as `INV-0`."""
    return re.sub(r"\d+", "0", code)


def look(word: Word) -> str:
    """A file's ending; whether an id has a prefix; or else the word's kind, with all names as one."""
    if word.kind is Kind.FILE or word.kind is Kind.MEDIA:
        return word.lower.rpartition(".")[2]
    if word.kind is Kind.CODE:
        return "prefixed" if re.match(r"[^\W\d]+[-_]", word.text) else "mixed"
    return Kind.WORD if word.kind in PLAIN or word.kind in (Kind.PLACE, Kind.TEXT) else word.kind


def sort_of(word: Word) -> str:
    """Words of one sort are alike in how much it matters if a call leaves them out."""
    if word.kind not in PLAIN:
        return "value"
    return "constraint" if "constraint" in word.classes else "plain" if word.kind is Kind.WORD else "name"


def _is_constant(slot: Slot, value: Any, text: str) -> bool:
    """Whether a word could always stand for it. `**/*.pdf` is built from "pdf", and another word needs another."""
    item = value[0] if isinstance(value, list) and len(value) == 1 else value
    if not isinstance(item, str):
        return slot.type is Type.NUMBER and (item in (0, 1) or "id" not in slot.roles)
    is_built = any(part in text and part != item.lower() for part in re.findall(r"\w{3,}", item.lower()))
    is_short = len(item) < _SHORT_CHARS and item.count(" ") < _SHORT_WORDS
    return is_short and not is_built and slot.type in (Type.NAME, Type.CHOICE)


def _copied(counts: _T) -> _T:
    parts: list[Any] = [getattr(counts, name) for name in counts.__slots__]
    copies: list[Any] = [part if isinstance(part, int) else part.copy() for part in parts]
    return type(counts)(*copies)
