"""The spelling in which words are compared."""

import re
import unicodedata

_ACCENTED = re.compile(r"\w{3,}")
_KEPT = frozenset({"hätte", "hätten", "würde", "würden"})
"""Without its accent each would be a past tense, and turn a date into last year's."""
_NAME_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-zß-ÿ]+|\d+|[^\W\d_A-Za-z]+")


def fold(text: str) -> str:
    """Without accents, which people often leave out. Short words keep theirs: Italian `e` and `è` differ."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text).replace("’", "'")
    return _ACCENTED.sub(lambda word: word[0] if word[0] in _KEPT else unaccented(word[0]), text)


def unaccented(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


def name_words(name: str) -> list[str]:
    """`getHTTPStatus` and `get_http-status` are both get, http, status."""
    return [fold(word.lower()) for word in _NAME_WORDS.findall(name)]
