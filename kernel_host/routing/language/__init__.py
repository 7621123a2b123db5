"""All that is particular to a language, read from its data file and from the glossary."""

import re
import tomllib
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from functools import cache, cached_property, lru_cache
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any

import Stemmer

from kernel_host.errors import ConfigError
from kernel_host.languages import LANGUAGES as LANGUAGES
from kernel_host.routing.language.glossary import Glossary, english_words
from kernel_host.routing.language.spelling import fold as fold
from kernel_host.routing.language.spelling import name_words as name_words
from kernel_host.routing.language.spelling import unaccented as unaccented

JOINT = "·"
"""It stands between the keys of a compound's parts, in the key of the whole."""
_SAMPLE = 300
_OF_VERBS = frozenset({"yes", "no", "shift", "step", "again"})
_INHERITED = frozenset({"asking", "light", "action", "constraint", "vague", "yes", "no", "shift"})
"""The classes that a word takes over from its English."""


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        self.data = _data(code)
        self._stemmer, self._stemming = Stemmer.Stemmer(self.data["stemmer"], 0), Lock()
        self._same = _inverted(self.data["same"])
        self.key = lru_cache(maxsize=50_000)(self._key)
        self.gloss = lru_cache(maxsize=50_000)(self._gloss)
        self.relations = _inverted(self.data["relations"])
        self.units = _inverted(self.data["units"])
        self.idioms = {
            tuple(phrase.split()): word
            for word, phrases in self.data["idioms"].items()
            for phrase in phrases.split(",")
        }
        self.particles = {one: verb for some, verb in self.data.get("particles", {}).items() for one in some.split()}
        self._undoing = self.data["undoing"].split()
        self.idiom_openings = frozenset(phrase[0] for phrase in self.idioms)
        self.splits = [re.compile(pattern, re.IGNORECASE) for pattern in self.data["splits"]]
        self._by_spelling = _classes((name, words.split()) for name, words in self.data["words"].items())

    @cached_property
    def glossary(self) -> Glossary:
        return Glossary(self.code, self.data.get("orders", {}), self._stem)

    @cached_property
    def verbs(self) -> frozenset[str]:
        """Verbs that ask for a change, spelled as an order spells them."""
        actions = meaning("action") | meaning("changing")
        glossed = (verb for verb, gloss in self.glossary.verbs.items() if gloss in actions)
        return frozenset((*self.data["stems"].get("action", "").split(), *glossed))

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        return _classes((name, self.keys(words)) for name, words in self.data["stems"].items())

    def _gloss(self, word: str) -> str | None:
        """The English for a common word."""
        if self.code == "en" or not word.isprintable():
            return None
        if word in self.glossary.listed or self._is_little(word):
            return self.glossary.listed.get(word)
        return word if load_language("en").key(word) in _glossed_keys() else self.glossary.inflected(word)

    def _is_little(self, word: str) -> bool:
        """An article, a pronoun or the like, which has no stem in common with other words."""
        return not _OF_VERBS.issuperset(self._by_spelling.get(word, ()))

    def english(self, word: str) -> str:
        return self.gloss(word) or word

    def has_pronoun(self, word: str, rest: str) -> bool:
        """Whether a word that ends like a pronoun has one. "Apúntalo" does; "regalo" and "plátanos" do not."""
        return not self.classes(rest).isdisjoint(("verb", "action", "asking", "light")) and word not in self.telltales

    def _key(self, word: str) -> str:
        """What a word is compared by: the stem of its English, or else of its standard spelling."""
        word = word.removesuffix("'s") or word
        word = self._same.get(word, word)
        if gloss := self.gloss(word):
            return load_language("en").key(gloss)
        halves = self.glossary.halves(word) if self.data["capital_nouns"] and word.isalpha() else ()
        return JOINT.join(map(self.key, halves)) or self._stem(word)

    def _stem(self, word: str) -> str:
        if not word.isprintable():
            return word
        with self._stemming:  # a stemmer keeps state while it works
            return str(self._stemmer.stemWord(word)) or word

    def keys(self, words: str) -> frozenset[str]:
        return frozenset(map(self.key, words.split()))

    def name_keys(self, name: str) -> tuple[str, ...]:
        return tuple(map(self.key, name_words(name)))

    def undone(self, word: str) -> list[str]:
        """The keys of what a word would undo, if it starts with "un" or the like."""
        if (gloss := self.gloss(word)) is not None:
            return load_language("en").undone(gloss)
        return [self.key(word.removeprefix(prefix)) for prefix in self._undoing if word.startswith(prefix)]

    def classes(self, word: str) -> frozenset[str]:
        """The names of the lists under `words` and `stems` that hold a word."""
        own = frozenset((*self._by_spelling.get(word, ()), *self._by_key.get(self.key(word), ())))
        gloss = None if self._is_little(word) else self.gloss(word)
        own |= {"verb"} if gloss and word in self.glossary.verbs else set()
        return own | (load_language("en").classes(gloss) & _INHERITED) if gloss else own

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The common words of the language, as its file spells them."""
        listed = [words for table in ("words", "stems") for words in self.data[table].values()]
        return frozenset(word for words in listed for word in words.split() if word.isalpha())

    @cached_property
    def telltales(self) -> frozenset[str]:
        """The words by which a text is known to be in this language."""
        return self.vocabulary.union(english_words() if self.code == "en" else self.glossary.listed)

    @cached_property
    def stops(self) -> re.Pattern[str]:
        """Phrases that no call can carry. The group that matches names the stop."""
        groups = "|".join(f"(?P<{name}>{_one_line(pattern)})" for name, pattern in self.data["stops"].items())
        return re.compile(rf"(?<!\S)(?:{groups})(?!\S)")

    @cached_property
    def patterns(self) -> dict[str, re.Pattern[str]]:
        written = self.data["moods"] | self.data["talk"]
        return {name: re.compile(_one_line(pattern)) for name, pattern in written.items()}


@cache
def load_language(code: str) -> Language:
    """Raises `ConfigError` for a language that has no file."""
    if code not in LANGUAGES:
        raise ConfigError(f"The language must be one of {', '.join(LANGUAGES)}; got {str(code)[:40]}.")
    return Language(code)


@cache
def schema_keys(role: str) -> frozenset[str]:
    """The keys of the English words that give an argument or a tool this role."""
    english = load_language("en")
    return english.keys(english.data["schema"][role])


@cache
def meaning(name: str) -> frozenset[str]:
    """The English words of a list in meanings.toml, or under `stems` in en.toml."""
    return frozenset((_data("meanings") | load_language("en").data["stems"])[name].split())


@cache
def meaning_keys(name: str) -> frozenset[str]:
    """The keys that those words have in every language."""
    return frozenset(map(load_language("en").key, meaning(name)))


@cache
def opposites() -> dict[str, frozenset[str]]:
    """For each English word that has any, those that mean the opposite."""
    pairs = [(one, other) for one, others in load_language("en").data["opposites"].items() for other in others.split()]
    pairs += [(other, one) for one, other in pairs]
    return {word: frozenset(other for one, other in pairs if one == word) for word, _ in pairs}


def opposite_keys(keys: Container[str]) -> frozenset[str]:
    """The keys of the opposites of the words with these keys."""
    return frozenset(other for key, other in _opposed_keys() if key in keys)


@cache
def _opposed_keys() -> list[tuple[str, str]]:
    key = load_language("en").key
    return [(key(word), key(other)) for word, others in opposites().items() for other in others]


def _data(name: str) -> dict[str, Any]:
    return tomllib.loads(fold(Path(__file__).with_name(f"{name}.toml").read_text("utf-8")))


@cache
def _glossed_keys() -> frozenset[str]:
    return load_language("en").keys(" ".join(english_words()))


def likeliest_language(words: Iterable[str], assumed: Language) -> Language:
    """The language that has most of these words among its common ones.

    English wins a tie, since the others share its words more often than its numbers. With no such word it is `assumed`.
    """
    present = set(words)
    likeliest = max(map(load_language, ("en", assumed.code, *LANGUAGES)), key=lambda one: len(present & one.telltales))
    return assumed if present.isdisjoint(likeliest.telltales) else likeliest


def language_of_examples(texts: Iterable[str]) -> Language:
    """The language that most of these texts are in, or else English."""
    english = load_language("en")
    sample = [re.findall(r"\w+", fold(text.lower())) for text in islice(texts, _SAMPLE)]
    if 2 * sum(word in english.telltales for words in sample for word in words) >= sum(map(len, sample)):
        return english  # without loading the others
    found = Counter(likeliest_language(words, english) for words in sample)
    return next((one for one, count in found.items() if 2 * count > found.total()), english)


def asks_for_judgement(word: str, assumed: Language) -> bool:
    """Whether a word that the assumed language does not list does so in another."""
    found = (load_language(code).stops.fullmatch(word) for code in LANGUAGES if code != assumed.code)
    return word not in assumed.vocabulary and any(one and one.lastgroup == "judgement" for one in found)


def _inverted(table: Mapping[str, str]) -> dict[str, str]:
    return {word: name for name, words in table.items() for word in words.split()}


def _classes(lists: Iterable[tuple[str, Iterable[str]]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, words in lists:
        for word in words:
            found.setdefault(word, []).append(name)
    return found


def _one_line(pattern: str) -> str:
    return re.sub(r"\n *", "", pattern)
