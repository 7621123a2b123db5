"""All that is particular to a language, read from its data file. No other part of the router holds a word of one."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import Stemmer

from kernel_host.errors import ConfigError
from kernel_host.languages import LANGUAGES as LANGUAGES


_ACCENTED = re.compile(r"\w{3,}")
_NAME_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-zß-ÿ]+|\d+|[^\W\d_A-Za-z]+")


def fold(text: str) -> str:
    """Without accents, which people often leave out. Short words keep theirs: Italian `e` and `è` differ."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text).replace("’", "'")
    return _ACCENTED.sub(lambda word: unaccented(word[0]), text)


def unaccented(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


def name_words(name: str) -> list[str]:
    """`getHTTPStatus` and `get_http-status` are both get, http, status."""
    return [fold(word.lower()) for word in _NAME_WORDS.findall(name)]


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        self.data: dict[str, Any] = tomllib.loads(fold(Path(__file__).with_name(f"{code}.toml").read_text("utf-8")))
        self._stemmer, self._stemming = Stemmer.Stemmer(self.data["stemmer"], 0), Lock()
        self._same = _inverted(self.data["same"])
        self.key = lru_cache(maxsize=50_000)(self._key)
        self.relations = _inverted(self.data["relations"])
        self.units = _inverted(self.data["units"])
        self.idioms = {
            tuple(phrase.split()): word
            for word, phrases in self.data["idioms"].items()
            for phrase in phrases.split(",")
        }
        self._undoing = self.data["undoing"].split()
        self.idiom_openings = frozenset(phrase[0] for phrase in self.idioms)
        self.splits = [re.compile(pattern, re.IGNORECASE) for pattern in self.data["splits"]]
        self._by_spelling = _classes((name, words.split()) for name, words in self.data["words"].items())
        self._by_key = _classes((name, self.keys(words)) for name, words in self.data["stems"].items())
        self.verbs = frozenset(self.data["stems"]["action"].split())
        """Verbs that ask for a change, spelled as an order spells them."""

    def _key(self, word: str) -> str:
        """What a word is compared by: the stem of its standard spelling."""
        word = word.removesuffix("'s") or word
        word = self._same.get(word, word)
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
        return [self.key(word.removeprefix(prefix)) for prefix in self._undoing if word.startswith(prefix)]

    def classes(self, word: str) -> frozenset[str]:
        """The names of the lists under `words` and `stems` that hold a word."""
        return frozenset((*self._by_spelling.get(word, ()), *self._by_key.get(self.key(word), ())))

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The common words of the language, as its file spells them."""
        listed = [words for table in ("words", "stems") for words in self.data[table].values()]
        return frozenset(word for words in listed for word in words.split() if word.isalpha())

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


def likeliest_language(words: Iterable[str], assumed: Language) -> Language:
    """The language that has most of these words among its common ones. In a tie it is the assumed one."""
    present = set(words)
    return max(map(load_language, (assumed.code, *LANGUAGES)), key=lambda one: len(present & one.vocabulary))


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
