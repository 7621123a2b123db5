"""Split a request into atoms: words, marks, and values that show their own type.

An atom keeps its place in the text, so a value is always cut from what the user typed. Every pattern here is bounded,
and scanning takes time in proportion to the text's length.
"""

import json
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Any

from kernel_host.routing.text import dates, numbers, places, sql
from kernel_host.routing.text.lexicon import (
    ARTICLES,
    FILLER,
    IDIOMS,
    NOT,
    OPENING,
    OPERATORS,
    PADDING,
    POLITE,
    PRONOUNS,
    SHORT_PHRASES,
    key_of,
)


class Kind(StrEnum):
    """What an atom looks like. For a typed value, this is also the word that the encoder sees in its place."""

    WORD = "word"
    NAME = "capitalised word"
    UPPER = "upper-case word"
    COMPOUND = "compound word"
    MARK = "mark"
    FLAG = "flag"
    CODE = "id"
    NUMBER = "5"
    SUM = "equation"
    TEXT = "text"
    URL = "link"
    HOST = "website"
    EMAIL = "email"
    HANDLE = "name"
    PATH = "path"
    FILE = "file"
    MEDIA = "image"
    GLOB = "pattern"
    LOCATOR = "revision path"
    HASH = "hash"
    TIME = "noon"
    DATE = "tomorrow"
    PLACE = "london"
    JSON = "json"
    SELECT = "select query"
    MODIFY = "insert query"
    DEFINE = "create table"
    ALTER = "alter table"


PLAIN = frozenset({Kind.WORD, Kind.NAME, Kind.UPPER, Kind.COMPOUND})
UNTYPED = PLAIN | {Kind.MARK, Kind.FLAG}
SQL = frozenset({Kind.SELECT, Kind.MODIFY, Kind.DEFINE, Kind.ALTER})
OWN_ZONE = "own zone"


@dataclass(slots=True)
class Atom:
    kind: Kind
    text: str
    """As typed, without its quotes."""
    word: str
    """In lower case, and corrected if it is a typo."""
    key: str
    start: int
    end: int
    value: Any = None
    """The number, zone or JSON that it spells; None if it spells none, or several."""
    quoted: bool = False
    rank: str = ""
    """For a place that is no city: `country` or `state`."""

    @property
    def shape(self) -> str:
        """Its kind, with countries and states apart from cities."""
        return self.rank or self.kind


_COURTESY = r"""
    if\ you\ (?:don'?t\ mind|wouldn'?t\ mind|please|(?:can|could|would)(?=\ ?(?:[,.?!]|$)))|if\ possible
    |when\ you\ (?:get|have)\ a\ (?:chance|moment|sec|second|minute)
    |be\ so\ kind(?:\ as\ to)?|do\ me\ a\ favou?r(?:\ and)?|sorry\ to\ bother\ you|excuse\ me|quick\ (?:question|one|q)
    |good\ (?:morning|afternoon|evening)|^morning(?=[,!])|looks\ good|by\ the\ way|out\ of\ curiosity
    |i(?:\ was|'m|\ am)\ wondering\ (?:if|whether)
    |thanks?(?:\ you)?\ (?:in\ advance|a\ lot|so\ much|very\ much)|many\ thanks"""
_IDIOM = "|".join(map(re.escape, IDIOMS))
_PHRASE = re.compile(
    rf"""(?<![^\s(:=,])(?:
    (?P<quoted>"[^"]{{0,2000}}"|“[^”]{{0,2000}}”|```[^`]{{1,2000}}```|`[^`]{{1,2000}}`|«[^»]{{0,2000}}»
        |['‘](?:[^'’]|(?<=\w)['’](?=\w)){{0,2000}}+['’])(?!\w)
    |(?P<json>[{{\[](?=\s{{0,20}}["\d{{\[\]}}]))|(?P<sql>{sql.START})
    |(?<![:,])(?:(?P<time>{dates.TIME})|(?P<date>{dates.DATE})|(?P<number>{numbers.IN_WORDS}))
    |(?P<courtesy>{_COURTESY})\b
    |(?P<idiom>{_IDIOM})\b|(?P<own>my\ (?:own\ |local\ )?(?:time\ ?zone|time|zone|tz)\b))""",
    re.VERBOSE | re.IGNORECASE,
)
_CHUNK = re.compile(r"\S+")
_SHAPES = re.compile(
    r"""(?P<URL>[a-z][a-z0-9+.-]{1,20}://\S+)
    |(?P<EMAIL>[\w.+-]++@[\w-]++(?:\.[a-z][\w-]*+)+)
    |(?P<HOST>(?:www\.[\w.-]++|(?:[a-z0-9-]++\.)+(?:com|org|net|io|dev|ai|edu|gov|co|app|uk|de|ch|fr))(?:[/:]\S*)?)
    |(?P<FLAG>--?[a-z][\w-]*+)
    |(?P<SUM>(?=.*\d)(?:[\d.,()+*/^%×÷!√−-]|(?<=\d)x(?=\d)|(?:sqrt|sin|cos|tan|log|ln|exp|abs)(?=\()|pi)++(?<!\.\d\.\d))
    |(?P<GLOB>(?=.*[\w./])[^*]*+\*.*)
    |(?P<HANDLE>[@\#][\w.-]++)
    |(?P<LOCATOR>[^:/\\]{2,}+:[^:]*[./][^:]*+)
    |(?P<MEDIA>.+\.(?:png|jpe?g|gif|webp|svg|bmp|tiff?|ico|mp3|wav|ogg|flac|m4a|mp4|mov))
    |(?P<FILE>(?![a-z]\.[a-z]$)[^.]*+.*\.[a-z][a-z0-9]{0,9}|(?:.*/)?(?-i:[A-Z][a-z]++file))
    |(?P<PATH>\.\.?|~|[^/\\]*+[/\\].*)
    |(?P<HASH>(?=.*\d)(?=.*[a-f])[0-9a-f]{7,64})
    |(?P<CODE>.*\d.*)
    |(?P<COMPOUND>\w.*[-_.:~^+].*|(?-i:[a-z]++[A-Z].*))""",
    re.VERBOSE | re.IGNORECASE,
)
_VERSION = re.compile(r"\d+(?:\.\d+){2,}")
_LABELLED = re.compile(r"(--?[a-z][\w-]*+(?==)|[a-z_]++(?==)|-[a-z](?=\d+$))(=?)(.*)", re.IGNORECASE)
_LISTED = re.compile(r"[A-Za-z][\w./-]*+(?:,[A-Za-z][\w./-]*+)++")
_BEFORE_PRONOUN = frozenset("the this that which other each any every same first last next previous new".split())
_UNSPLIT = ("..", "->", "=>", "st.", "mt.", "ft.")
_OF_SEVERAL = (" of the", " of my", " of our")
_CLOSERS = {")": "(", "]": "[", ">": "<"}
_Piece = tuple[Kind, str, str, str, int, Any]


def scan(text: str) -> list[Atom]:
    """The atoms of a text, without the marks that end it."""
    atoms: list[Atom] = []
    position = 0
    while found := _PHRASE.search(text, position):
        _add_chunks(atoms, text, position, found.start())
        atoms.append(_phrase(text, found))
        is_pointed_at = len(atoms) > 1 and atoms[-2].word in _BEFORE_PRONOUN
        if atoms[-1].word == "one" and (is_pointed_at or text.startswith(_OF_SEVERAL, atoms[-1].end)):
            atoms[-1].kind, atoms[-1].value = Kind.WORD, None
        position = atoms[-1].end
    _add_chunks(atoms, text, position, len(text))
    while atoms and atoms[-1].kind is Kind.MARK and atoms[-1].text in ".?!,;…":
        if atoms[-1].text == "!" and len(atoms) > 1 and atoms[-2].kind is Kind.NUMBER:
            break
        atoms.pop()
    _join_places(atoms, text)
    _mark_negated(atoms)
    return atoms


def masked(atoms: list[Atom]) -> str:
    """The text that the encoder sees: each typed value as a word for its type, and no padding.

    The encoder's time grows with each word, and requests that differ only in padding share one vector.
    """
    words: list[str] = []
    for atom in atoms:
        if atom.kind not in UNTYPED:
            words.append(atom.kind)
        elif atom.key not in (PADDING if words else OPENING):
            words.append(atom.word)
    return " ".join(words or [atom.word for atom in atoms])


def _typed(kind: Kind, text: str, start: int, end: int, value: Any = None) -> Atom:
    lower = text.lower()
    return Atom(kind, text, lower, lower, start, end, value)


def _phrase(text: str, found: re.Match[str]) -> Atom:
    start, end = found.span()
    match found.lastgroup:
        case "quoted":
            return _quoted(found[0][3:-3].strip() if found[0].startswith("```") else found[0][1:-1], start, end)
        case "json":
            try:
                value, end = json.JSONDecoder().raw_decode(text, start)
            except (ValueError, RecursionError):
                return _typed(Kind.JSON, text[start:], start, len(text))
            return _typed(Kind.JSON, text[start:end], start, end, value)
        case "sql":
            statement = sql.statement_at(text, start)
            return _typed(Kind[sql.verb(statement).upper()], statement, start, start + len(statement))
        case "time":
            return _typed(Kind.TIME, found[0], start, end, dates.read_time(found[0]))
        case "date":
            return _typed(Kind.DATE, found[0], start, end)
        case "number":
            return _typed(Kind.NUMBER, found[0], start, end, numbers.read_words(found[0]))
        case "courtesy" | "idiom":
            word = IDIOMS.get(found[0].lower(), "please")
            return Atom(Kind.WORD, found[0], word, key_of(word), start, end)
    return _typed(Kind.PLACE, found[0], start, end, OWN_ZONE)


def _quoted(inner: str, start: int, end: int) -> Atom:
    atom = _typed(Kind.TEXT, inner, start, end)
    if sql.STATEMENT.match(inner):
        atom.kind = Kind[sql.verb(inner).upper()]
    elif len(inner) < 300 and len(parts := scan(inner)) == 1 and parts[0].text == inner:
        atom.value = parts[0].value
        if parts[0].kind not in UNTYPED:
            atom.kind = parts[0].kind
    atom.quoted = True
    atom.key = f'"{atom.word}'
    return atom


def _add_chunks(atoms: list[Atom], text: str, start: int, end: int) -> None:
    for chunk in _CHUNK.finditer(text, start, end):
        at = chunk.start()
        if chunk[0] == "." and at and not text[at - 1].isspace():  # a full stop after a phrase, not a path
            atoms.append(Atom(Kind.MARK, ".", ".", ".", at, at + 1))
            continue
        for kind, piece, word, key, offset, value in _pieces(chunk[0]):
            if kind is Kind.NAME and (not atoms or atoms[-1].key in ".?!"):
                kind = Kind.WORD
            elif kind is Kind.UPPER and (key in FILLER or key in PRONOUNS) and key not in POLITE and not text.isupper():
                key = piece  # "US" or "TRY" among lower-case words is a code
            atoms.append(Atom(kind, piece, word, key, at + offset, at + offset + len(piece), value))


@lru_cache(maxsize=20_000)
def _pieces(chunk: str) -> tuple[_Piece, ...]:
    """A run of non-space characters as its core, with the marks around it split off."""
    start, end = 0, len(chunk)
    opened = {opener: chunk.count(opener) - chunk.count(closer) for closer, opener in _CLOSERS.items()}
    while end - start > 1:
        first, last, core = chunk[start], chunk[end - 1], end - start
        if core < 4 and chunk[start:end].lower() in _UNSPLIT:
            break
        if last in ",;:?!%…" or (last == "." and not chunk.endswith(("/.", "/.."), start, end)):
            end -= 1
        elif last in _CLOSERS and opened[_CLOSERS[last]] < 0:
            opened[_CLOSERS[last]] += 1
            end -= 1
        elif first in "$€£" or (opened.get(first, 0) > 0):
            opened[first] = opened.get(first, 0) - 1
            start += 1
        elif _CLOSERS.get(last) == first and not any(c.isdigit() for c in chunk[start + 1 : start + 2]):
            start, end = start + 1, end - 1
        else:
            break
    labelled = _LABELLED.fullmatch(chunk, start, end)
    spans = [labelled.span(group) for group in (1, 2, 3) if labelled[group]] if labelled else [(start, end)]
    marks = [(at, at + 1) for at in (*range(start), *range(end, len(chunk)))]
    if not labelled and _LISTED.fullmatch(chunk, start, end):
        spans = [item.span() for item in re.compile("[^,]+|,").finditer(chunk, start, end)]
    return tuple(_piece(chunk[a:b], a, is_mark=(a, b) in marks) for a, b in sorted(spans + marks[:16]))


def _piece(text: str, offset: int, *, is_mark: bool) -> _Piece:
    word = text.lower().replace("’", "'")
    if phrase := SHORT_PHRASES.get(word):
        return Kind.WORD, text, phrase, key_of(phrase.rpartition(" ")[2]), offset, None
    if word.replace("'", "").isalpha() and (text[1:].islower() or text.isupper() or len(text) == 1):
        kind = Kind.WORD if text.islower() or text[0] == "I" == word[:2].upper().strip("'") else Kind.NAME
        if text.isupper() and len(text) > 1:
            kind = Kind.UPPER
        if kind is Kind.NAME and word.endswith("file") and word not in ("file", "profile"):
            return Kind.FILE, text, word, word, offset, None
        return kind, text, word, key_of(word), offset, None
    if is_mark or text in OPERATORS or word in ("w/", "w/o", "->", "=>"):
        return Kind.MARK, text, word, key_of(word), offset, None
    if numbers.DIGITS.fullmatch(text):
        return Kind.NUMBER, text, word, word, offset, numbers.read_digits(text)
    if zone := places.iana_zone(text):
        return Kind.PLACE, text, word, word, offset, zone
    if _VERSION.fullmatch(text):
        return Kind.CODE, text, word, word, offset, None
    shape = _SHAPES.fullmatch(text) if len(text) < 300 or "://" in text[:24] else None
    if shape and shape.lastgroup:
        return Kind[shape.lastgroup], text, word, word, offset, None
    is_abbreviation = text.isalpha() and len(text) < 7 and text[-1].isupper()
    kind = Kind.UPPER if is_abbreviation else Kind.NAME if any(letter.isalnum() for letter in text) else Kind.MARK
    return kind, text, word, key_of(word), offset, None


def _join_places(atoms: list[Atom], text: str) -> None:
    table = places.table()
    index = -1
    while (index := index + 1) < len(atoms):
        first = atoms[index]
        if first.kind not in PLAIN or (name := _folded(first.word)) not in table:
            continue
        last, zone = index, table[name]
        for following in range(index + 1, min(index + 3, len(atoms))):
            name = f"{name} {_folded(atoms[following].word)}"
            if name not in table:
                break
            if table[name]:
                last, zone = following, table[name]
        zone, _, rank = zone.partition(" ")
        if zone.startswith(places.ORDINARY_WORD):
            first.value = zone = zone[1:]  # still a word, though an argument that wants a zone may take it
            if first.kind is Kind.WORD or first.key in FILLER or not index or atoms[index - 1].key not in ("in", "to"):
                continue
        if zone:
            end = atoms[last].end
            atoms[index : last + 1] = [_typed(Kind.PLACE, text[first.start : end], first.start, end, zone)]
            atoms[index].rank = rank


_folded = lru_cache(maxsize=20_000)(places.fold)


def _mark_negated(atoms: list[Atom]) -> None:
    negating = False
    for atom in atoms:
        if atom.key == NOT:
            negating = True
        elif negating and (
            atom.kind is Kind.MARK or not (atom.key in FILLER or atom.key in ARTICLES or atom.key == "yet")
        ):
            negating = False
            if atom.kind in PLAIN:
                atom.key = NOT + atom.key
