"""A law's Akoma Ntoso or HTML file as lines and articles. Both formats give the same text."""

from copy import deepcopy
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kernel_host.packs._prose import LABEL, NOTE, Line, Prose, flat, parse_html, tidy

from .citations import Articles, articles_of

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_AKOMA_NTOSO = "{http://docs.oasis-open.org/legaldocml/ns/akn/3.0}"


@dataclass(frozen=True)
class Article:
    id: str
    numbers: Articles | None
    context: tuple[Line, ...]
    """The headings above it. The Civil Code and the Code of Obligations keep an article's title there."""
    lines: list[Line]

    @property
    def in_main_text(self) -> bool:
        """Final provisions and annexes count from 1 again, under ids such as `disp_u2/art_1`."""
        return "/" not in self.id


@dataclass(frozen=True)
class Document:
    lines: list[Line]
    articles: list[Article]
    has_body: bool


def read(data: bytes, file_format: str) -> Document | None:
    """None if `data` is not a whole law: Fedlex answers for a missing file with its site's shell."""
    root = _from_xml(data) if file_format == "xml" else _from_html(data)
    if root is None:
        return None
    prose = Prose(root)
    titles = {title.getparent(): prose.of(title) for title in reversed(list(root.iter("heading")))}
    articles = []
    for element in root.iter("article"):
        if lines := prose.of(element):
            identifier = element.get("eId") or element.get("id") or ""
            context = tuple(line for group in reversed(list(element.iterancestors())) for line in titles.get(group, ()))
            articles.append(Article(identifier, articles_of(identifier, lines[0].text), context, lines))
    return Document(prose.lines, articles, bool(articles) or any(map(prose.of, root.iter("body", "main"))))


def _from_xml(data: bytes) -> "Element | None":
    from lxml import etree

    try:
        root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError:
        return None
    if root.tag != f"{_AKOMA_NTOSO}akomaNtoso":
        return None
    for element in root.iter(f"{_AKOMA_NTOSO}*"):
        element.tag = element.tag.removeprefix(_AKOMA_NTOSO)
    for note in list(root.iter("authorialNote")):
        note.tag = NOTE
    for annex_title in root.findall(".//doc/preface"):
        annex_title.tag = "heading"
    for number in list(root.iter("num")):
        _mark_number(number)
    return root


def _mark_number(number: "Element") -> None:
    parent, following = number.getparent(), number.getnext()
    if parent is not None and parent.tag in ("paragraph", "subparagraph", "item"):
        _as_label(number, parenthesised=parent.tag != "item")
    elif following is not None and following.tag == "heading":
        _as_label(number, parenthesised=False)
    else:
        number.tag = "heading"


def _from_html(data: bytes) -> "Element | None":
    root = parse_html(data.decode("utf-8-sig", errors="replace")).find(".//*[@id='lawcontent']")
    if root is None:
        return None
    _inline_footnotes(root)
    for element in list(root.iter("*")):
        if "heading" in element.get("class", "").split():
            element.tag = "heading"
        elif element.tag == "dt":
            _as_label(element, parenthesised=False)
        elif element.tag == "p":
            _mark_leading_number(element)
    return root


def _inline_footnotes(root: "Element") -> None:
    """Move each footnote to its mark, as the XML has it. One that nothing points to stays where it is."""
    notes = {f"#{note.get('id')}": note for note in root.iter("*") if note.get("id", "").startswith("fn-")}
    for mark in list(root.iter("a")):
        if (note := notes.get(mark.get("href", ""))) is None:
            continue
        text, number, tail = deepcopy(note), tidy(flat(mark)), mark.tail
        text.tail = None
        if len(text) and text[0].tag == "sup" and tidy(flat(text[0])) == number:
            text[0].tag = "meta"  # not printed, unlike the text after it
        mark.clear()
        mark.tag, mark.tail = NOTE, tail
        mark.set("number", number)
        mark.append(text)
        note.set("moved", "")
    for note in notes.values():
        if note.get("moved") is not None:
            note.tag = "meta"


def _mark_leading_number(paragraph: "Element") -> None:
    if tidy(paragraph.text or "") or not len(paragraph) or not _is_raised_text(first := paragraph[0]):
        return
    # "2bis" can come in two pieces.
    while not first.tail and (piece := first.getnext()) is not None and _is_raised_text(piece):
        first.tail, piece.tail = piece.tail, None
        first.append(piece)
    _as_label(first, parenthesised=True)


def _is_raised_text(element: "Element") -> bool:
    return element.tag == "sup" and bool(_printed(element))


def _as_label(element: "Element", *, parenthesised: bool) -> None:
    """Parentheses keep a paragraph's number apart from a sentence that starts with a figure."""
    element.tag = LABEL
    for raised in element.findall("sup"):
        raised.tag = "span"
    if parenthesised and not _printed(element).endswith((".", ")")):
        element.set("form", "({})")


def _printed(element: "Element") -> str:
    """Its text without that of its footnotes."""
    parts = (("" if part.tag == NOTE else _printed(part)) + (part.tail or "") for part in element)
    return tidy("".join([element.text or "", *parts]))
