"""Cut a run of characters without spaces into its core and the marks around it, and tell what the core looks like.

Every pattern here is bounded or possessive, so the time grows with the length of the text and no faster.
"""

import re
from functools import lru_cache
from typing import Any

from kernel_host.routing.language import Language, fold
from kernel_host.routing.parse import numbers, places
from kernel_host.routing.parse.dates import calendar_of
from kernel_host.routing.parse.words import NOT, Kind

Piece = tuple[Kind, str, str, str, frozenset[str], Any]
"""The fields of a `Word` that do not depend on its place."""

_SHAPES = re.compile(
    r"""(?P<URL>[a-z][a-z0-9+.-]{1,20}://\S+)
    |(?P<EMAIL>[\w.+-]++@[\w-]++(?:\.[a-z][\w-]*+)+)
    |(?P<HOST>(?:www\.[\w.-]++|(?:[a-z0-9-]++\.)+(?:com|org|net|io|dev|ai|edu|gov|co|app|uk|de|ch|fr))(?:[/:]\S*)?)
    |(?P<FLAG>--?[a-z][\w-]*+)
    |(?P<SUM>(?=.*\d)(?!\d+(?:\.\d+){2,}$)(?:[\d.,()+*/^%×÷!√−-]|(?<=\d)[xk](?![a-z])|[a-z]{2,4}(?=\()|pi)++)
    |(?P<GLOB>(?=.*[\w./])[^*]*+\*.*)
    |(?P<HANDLE>[@\#][\w.-]++)
    |(?P<LOCATOR>[^:/\\]{2,}+:[^:]*[./][^:]*+)
    |(?P<MEDIA>.+\.(?:png|jpe?g|gif|webp|svg|bmp|tiff?|ico|mp3|wav|ogg|flac|m4a|mp4|mov))
    |(?P<FILE>(?![a-z]\.[a-z]$)[^.]*+.*\.[a-z][a-z0-9]{0,9}|(?:.*/)?(?-i:(?!Profile)[A-Z][a-z]++file))
    |(?P<PATH>\.\.?|~|\.[a-z][\w-]++|(?!/$)[^/\\]*+[/\\].*)
    |(?P<HASH>(?=.*\d)(?=.*[a-f])[0-9a-f]{7,64})
    |(?P<CODE>.*\d.*)
    |(?P<COMPOUND>\w.*[-_.:~^+].*|\[.+\]|(?-i:[a-z]++[A-Z].*))""",
    re.VERBOSE | re.IGNORECASE,
)
_LABELLED = re.compile(r"(--?[a-z][\w-]*+(?==)|[a-z_]++(?==)|-[a-z](?=\d+$))(=?)(.*)", re.IGNORECASE)
_LISTED = re.compile(r"[A-Za-z][\w./-]*+(?:,[A-Za-z][\w./-]*+)++")
_AMOUNT = re.compile(r"(\d[\d.,]{0,12}+)([a-z]{2,12})")
_CLOSERS = {")": "(", "]": "[", ">": "<"}
_UNSPLIT = ("..", "->", "=>", "st.", "mt.", "ft.")
_MAX_MARKS = 16
_MAX_SHAPED = 300


@lru_cache(maxsize=20_000)
def pieces(chunk: str, language: Language) -> tuple[tuple[Piece, int], ...]:
    """Each piece of a chunk, with its offset."""
    start, end = _core(chunk)
    spans = [(start, end)]
    for pattern in (_LABELLED, *language.splits):
        found = pattern.fullmatch(chunk.replace("’", "'"), start, end)
        # A pronoun is cut only from a word that the language lists: "dame" has one, and "plátanos" has none.
        if found and (not found[0].isalpha() or language.has_pronoun(fold(found[0].lower()), fold(found[1].lower()))):
            spans = [found.span(group) for group, piece in enumerate(found.groups(), 1) if piece]
            break
    if (amount := _AMOUNT.fullmatch(chunk, start, end)) and amount[2] in language.units:
        spans = [amount.span(1), amount.span(2)]
    if _LISTED.fullmatch(chunk, start, end):
        spans = [item.span() for item in re.compile("[^,]+|,").finditer(chunk, start, end)]
    marks = [(_mark(chunk[at], language), at) for at in (*range(start), *range(end, len(chunk)))[:_MAX_MARKS]]
    cut = [(piece(chunk[first:last], language), first) for first, last in spans]
    return tuple(sorted(cut + marks, key=lambda pair: pair[1]))


def piece(text: str, language: Language) -> Piece:
    """Beside the language's classes, `idiom`, `place`, `numeral` and `calendar` tell `scan` where to look further."""
    lower = fold(text.lower())
    kind, value = _kind(text, lower, language)
    if kind is Kind.MARK:
        return _mark(text, language)
    classes, key = set(), text if kind is Kind.FLAG and len(text) == 2 else lower  # `-d` is not `-D`
    if kind in (Kind.WORD, Kind.NAME, Kind.UPPER, Kind.COMPOUND):
        classes = set(language.classes(lower))
        is_whole = kind is Kind.COMPOUND and not language.gloss(lower)
        key = NOT if "negator" in classes else lower if is_whole else language.key(lower)
        classes |= {"idiom"} if lower in language.idiom_openings else set()
        if places.fold(lower) in places.table():
            classes |= {"place", "common"} if lower in language.glossary.listed else {"place"}
        classes |= numbers.word_classes(text.lower(), language)
    if calendar_of(language).may_hold(lower, kind):
        classes.add("calendar")
    return kind, text, lower, key, frozenset(classes), value


def _mark(text: str, language: Language) -> Piece:
    return Kind.MARK, text, text, language.key(text), language.classes(text) | {"mark"}, None


def _core(chunk: str) -> tuple[int, int]:
    start, end = 0, len(chunk)
    unclosed = {opener: chunk.count(opener) - chunk.count(closer) for closer, opener in _CLOSERS.items()}
    while end - start > 1 and not (end - start < 4 and chunk[start:end].lower() in _UNSPLIT):
        first, last = chunk[start], chunk[end - 1]
        if last in ",;:?!%…€$£°" or (last == "." and not chunk.endswith(("/.", "/..", "/..."), start, end)):
            end -= 1
        elif last in _CLOSERS and unclosed[_CLOSERS[last]] < 0:
            unclosed[_CLOSERS[last]] += 1
            end -= 1
        elif first in "$€£¿¡" or unclosed.get(first, 0) > 0:
            unclosed[first] = unclosed.get(first, 0) - 1
            start += 1
        elif _CLOSERS.get(last) == first and not (chunk[start + 1].isdigit() or (first == "[" and "=" in chunk)):
            start, end = start + 1, end - 1
        else:
            break
    return start, end


def _kind(text: str, lower: str, language: Language) -> tuple[Kind, Any]:
    if numbers.DIGITS.fullmatch(text) and (read := numbers.readings(text, language)) is not None:
        return Kind.NUMBER, read[0] if len(read) == 1 else None
    if place := places.named_zone(text):
        return Kind.PLACE, place
    is_common = lower in language.relations or not language.classes(lower).isdisjoint(("preposition", "negator"))
    is_shaped = not is_common and (len(text) < _MAX_SHAPED or "://" in text[:24])
    if is_shaped and (shape := _SHAPES.fullmatch(text)):
        return Kind[str(shape.lastgroup)], None
    if not any(map(str.isalnum, text)):
        return Kind.MARK, None
    if text.islower() or ("me" in language.classes(lower) and not text[1:].isupper()):
        return Kind.WORD, None
    return Kind.UPPER if len(text.rstrip("'’")) > 1 and text.isupper() else Kind.NAME, None
