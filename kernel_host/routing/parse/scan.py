"""Split a text into words. What belongs together, such as a quotation or a date, becomes one."""

import json
import re

from kernel_host.routing.language import Language
from kernel_host.routing.parse import sql
from kernel_host.routing.parse.dates import calendar_of
from kernel_host.routing.parse.numbers import HALF, join_halves, join_numbers
from kernel_host.routing.parse.particles import join_particles
from kernel_host.routing.parse.places import OWN_ZONE, Place, join_places
from kernel_host.routing.parse.shapes import piece, pieces
from kernel_host.routing.parse.words import GLUE, NOT, PLAIN, UNTYPED, Kind, Word, typed_word

_ENCLOSED = re.compile(
    rf"""(?<![^\s(:=,])(?:
    (?P<quoted>"[^"]{{0,2000}}"|[“„][^”“]{{0,2000}}[”“]|```[^`]{{1,2000}}```|`[^`]{{1,2000}}`|«[^»]{{0,2000}}»
        |['‘](?:[^'’]|(?<=\w)['’](?=\w)){{0,2000}}+['’])(?!\w)
    |(?P<json>[{{\[](?=\s{{0,20}}["\d{{\[\]}}]))|(?P<sql>{sql.START}))""",
    re.VERBOSE | re.IGNORECASE,
)
_MAY_ENCLOSE = re.compile(r"""["“„`«'‘{\[]|select|into| set |from|table|with""")
_CHUNK = re.compile(r"[^\s\ufeff\u200b]+")
_LONGEST_IDIOM = 6
_MAX_TYPED_QUOTE = 300


def scan(text: str, language: Language) -> list[Word]:
    """The words of a text, without the marks that end it."""
    words: list[Word] = []
    position = 0
    while _MAY_ENCLOSE.search(text.lower(), position) and (found := _ENCLOSED.search(text, position)):
        _add_chunks(words, text, position, found.start(), language)
        words.append(_enclosed(text, found, language))
        position = words[-1].end
    _add_chunks(words, text, position, len(text), language)
    present = {name for word in words for name in word.classes}
    if "idiom" in present:
        _join_idioms(words, text, language)
    if sum(word.kind is Kind.NUMBER for word in words) > 1 or any(
        "numeral" in word.classes or word.lower == HALF for word in words
    ):
        join_numbers(words, text, language)
    if "calendar" in present:
        calendar_of(language).join(words, text)
    while words and words[-1].kind is Kind.MARK and words[-1].text in ".?!,;…":
        if words[-1].text == "!" and len(words) > 1 and words[-2].kind is Kind.NUMBER:
            break
        words.pop()
    if "half" in present:
        join_halves(words, text, language)
    if language.particles:
        join_particles(words, language)
    if len(words) > 1 and "article" in words[-1].classes:
        words[-1].classes -= {"article", "one"}  # it is a value or a number, as in "vitamin a" and "zone un"
    if len(words) > 2 and words[1].key == "," and "correction" in words[0].classes and words[0].key != NOT:
        words[0].classes |= {"polite"}  # "wait, …"
    if "greeting" in present:
        _keep_inner_greetings(words)
    if "place" in present:
        join_places(words, text)
    if "negator" in present or "idiom" in present:
        _mark_negated(words)
    return words


def _enclosed(text: str, found: re.Match[str], language: Language) -> Word:
    start, end = found.span()
    if found.lastgroup == "sql":
        statement = sql.statement_at(text, start, language)
        return typed_word(sql.kind_of(statement), statement, start, start + len(statement))
    if found.lastgroup == "json":
        try:
            value, end = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError):
            return typed_word(Kind.JSON, text[start:], start, len(text))
        return typed_word(Kind.JSON, text[start:end], start, end, value)
    inner = found[0][3:-3].strip() if found[0][:3] == "```" else found[0][1:-1]
    word = typed_word(Kind.TEXT, inner.strip() if found[0][0] == "«" else inner, start, end)
    if sql.STATEMENT.match(inner):
        word.kind = sql.kind_of(inner)
    elif len(inner) < _MAX_TYPED_QUOTE and len(parts := scan(inner, language)) == 1 and parts[0].text == inner:
        word.value, word.kind = parts[0].value, Kind.TEXT if parts[0].kind in UNTYPED else parts[0].kind
    word.quoted, word.key = True, f'"{word.lower}'
    return word


def _add_chunks(words: list[Word], text: str, start: int, end: int, language: Language) -> None:
    for chunk in _CHUNK.finditer(text, start, end):
        at = chunk.start()
        if chunk[0] == "." and at and not text[at - 1].isspace():  # a full stop after a quotation, and no path
            words.append(Word(Kind.MARK, ".", ".", ".", frozenset({"mark"}), None, at, at + 1))
            continue
        for fields, offset in pieces(chunk[0], language):
            word = Word(*fields, at + offset, at + offset + len(fields[1]))
            if word.kind is Kind.NAME and _is_capital_anyway(words, language):
                word.kind = Kind.WORD
            elif offset and "article" in word.classes and words[-1].kind in PLAIN and words[-1].lower[-1] != "'":
                word.classes = frozenset({"pronoun"})  # it was joined to its verb, as in "annullalo"
            elif word.kind is Kind.UPPER and word.classes and "polite" not in word.classes and not text.isupper():
                word.classes &= {"place", "negator", "calendar"}  # "US" or "TRY" among lower-case words is a code
            words.append(word)


def _is_capital_anyway(before: list[Word], language: Language) -> bool:
    if not before or before[-1].key in ".?!¿¡":
        return True
    return language.data["capital_nouns"] and not before[-1].classes.isdisjoint(("article", "possessive"))


def _join_idioms(words: list[Word], text: str, language: Language) -> None:
    at = -1
    while (at := at + 1) < len(words):
        if "idiom" not in words[at].classes:
            continue
        phrase = tuple(word.key if word.quoted else word.lower for word in words[at : at + _LONGEST_IDIOM])
        while phrase and phrase not in language.idioms:
            phrase = phrase[:-1]
        if phrase:
            start, end, meant = words[at].start, words[at + len(phrase) - 1].end, language.idioms[phrase]
            word = Word(*piece(meant, language), start, end)
            if meant == OWN_ZONE:
                word = typed_word(Kind.PLACE, meant, start, end, Place(OWN_ZONE))
            word.text = text[start:end]
            words[at : at + len(phrase)] = [word]


def _keep_inner_greetings(words: list[Word]) -> None:
    """In "add hello to the file", the greeting is a word like any other."""
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        if "greeting" in word.classes and all(
            one.classes.isdisjoint(("polite", "mark", "article")) for one in (before, after)
        ):
            word.classes -= {"polite"}


def _mark_negated(words: list[Word]) -> None:
    negating = False
    for word in words:
        if word.key == NOT:
            negating = True
        elif negating and (word.kind is Kind.MARK or GLUE.isdisjoint(word.classes)):
            negating = False
            if word.kind in PLAIN:
                word.key = NOT + word.key
