"""The text of a law on a day. The version is chosen first; if that one cannot be read, no other stands in for it."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterable
from datetime import date

from kernel_host import ToolError
from kernel_host.packs._http import StatusError, url_setting
from kernel_host.packs._prose import Line, paginate, paragraphs, render, turn_to
from kernel_host.packs._swiss import LANGUAGE_NAMES, typed

from . import citations, document, laws
from .document import Article, Document
from .sparql import DATA, Row, download, iri, public_link, select

CACHED_DOCUMENTS = 6
NAMESAKES_SHOWN = 8
READABLE_FORMATS = ("xml", "html")

# A file's URL names one fixed text, so an entry never goes stale. Which version applies is asked each time.
_documents: OrderedDict[tuple[str, str], Document] = OrderedDict()


async def law_text(name: str, article: str | None, when: str | None, languages: list[str], page: int) -> str:
    day = _day(when)
    wanted = typed(article or "", "article")
    if wanted and "/" not in wanted and not citations.articles(wanted):
        raise ToolError(f'"{wanted}" is not an article number. Write it as 41, 23a, 48bis or 41-44.')
    named = await laws.named(name, languages)
    law = named.on(day)
    known = await laws.versions(law)
    if not (version := laws.version_on(day, known)):
        first = f" Its first is of {known[0].first_day}." if known else ""
        raise ToolError(f"Fedlex has no version of {law.name(languages)} for {day}.{first} See {law.link(languages)}")

    subject = f"{law.name(named.languages)}, version of {version.first_day},"
    language, text = await _read(version, named.languages, subject)
    link = public_link(version.iri, language)
    lines, remark = text.lines, ""
    if wanted:
        found, remark = _find(text, wanted, subject, link)
        lines, link = _with_headings(found), f"{link}#{found[0].id}"
    shown, footer = turn_to(paginate(lines), page)
    following = next((later for later in known if later.first_day > day), None)
    head = [
        law.name([language]),
        f"Version of {version.first_day}, in force on {day}."
        + (f" The next version applies from {following.first_day}." if following else ""),
        "" if law.is_current() else f"This law is {law.standing()}.",
        f"The {LANGUAGE_NAMES[language]} text is a translation with no legal force." * (language in ("en", "rm")),
        "" if text.has_body else "Fedlex's file of this version has no main text.",
        link,
    ]
    return paragraphs("\n".join(filter(None, head)), render(shown), remark, footer)


def _day(when: str | None) -> date:
    """A year or a month stands for its last day that has come."""
    today = citations.today()
    first, last = citations.period(when) if when else (today, today)
    if first > today:
        raise ToolError(
            f"{first} is in the future, and only law that is or was in force is shown. "
            "get_law_metadata lists the versions still to come."
        )
    return min(last, today)


def read_files(rows: Iterable[Row]) -> dict[str, dict[str, list[str]]]:
    """URLs by language and format. Each is a whole law, never a part; the highest-numbered comes first."""
    files: dict[str, dict[str, list[str]]] = {}
    for row in sorted(rows, key=lambda row: (len(row["url"]), row["url"]), reverse=True):
        files.setdefault(row.language("language"), {}).setdefault(row.leaf("format"), []).append(row["url"])
    return files


async def _read(version: laws.Version, languages: list[str], subject: str) -> tuple[str, Document]:
    pattern = f"""{iri(version.iri)} j:isRealizedBy ?text . ?text j:language ?language ; j:isEmbodiedBy ?file .
        ?file j:userFormat ?format ; j:isExemplifiedBy ?url"""
    files = read_files(await select("?language ?format ?url", pattern))
    if not (language := next((code for code in languages if code in files), None)):
        if others := [name for code, name in LANGUAGE_NAMES.items() if code in files]:
            raise ToolError(f"{subject} is not in {LANGUAGE_NAMES[languages[0]]}. It is in {', '.join(others)}.")
        raise ToolError(f"{subject} has no file on Fedlex. See {public_link(version.iri, languages[0])}")
    formats = files[language]
    readable = [(url, kind) for kind in READABLE_FORMATS for url in formats.get(kind, [])]
    if not readable:
        kind = min(formats, key=lambda kind: not kind.startswith("pdf"))
        shown = "PDF" if kind.startswith("pdf") else kind
        raise ToolError(f"{subject} is on Fedlex only as {shown}, which this tool cannot read: {formats[kind][0]}")
    bodiless = None
    for url, kind in readable:
        if (text := await _document(url, kind)) and text.has_body:
            return language, text
        bodiless = bodiless or text
    if bodiless:
        return language, bodiless
    raise ToolError(
        f"{subject} could not be read: Fedlex sent a web page, a broken file or nothing in place of the text. "
        f"See {public_link(version.iri, language)}"
    )


async def _document(url: str, kind: str) -> Document | None:
    key = (url_setting("base_url", DATA), url)
    try:
        text = _documents.pop(key, None) or await asyncio.to_thread(document.read, await download(url), kind)
    except StatusError as error:
        if error.status == 404:
            return None
        raise
    if text:
        _documents[key] = text
        if len(_documents) > CACHED_DOCUMENTS:
            _documents.popitem(last=False)
    return text


def _find(text: Document, wanted: str, subject: str, link: str) -> tuple[list[Article], str]:
    """The articles asked for, and a remark on those of the same number in final provisions and annexes."""
    numbers = citations.articles(wanted)
    if numbers is None:
        matches = found = [article for article in text.articles if article.id == wanted]
    else:
        matches = [article for article in text.articles if article.numbers and article.numbers.overlaps(numbers)]
        found = [article for article in matches if article.in_main_text]
    others = [
        f"- {article.id}" + (f": {article.context[0].text}" if article.context else "")
        for article in matches
        if numbers and not article.in_main_text
    ]
    remark = ""
    if others:
        more = [f"- and {len(others) - NAMESAKES_SHOWN} more"] * (len(others) > NAMESAKES_SHOWN)
        intro = f"Final provisions or annexes have their own {numbers}. To read one, give its id as the article:"
        remark = "\n".join([intro, *others[:NAMESAKES_SHOWN], *more])
    if found:
        return found, remark
    main = [article.numbers for article in text.articles if article.in_main_text and article.numbers]
    extent = f"Its articles run from {min(main).first} to {max(main).last}" if main else "It has no numbered articles"
    raise ToolError(paragraphs(f"{subject} has no {numbers or wanted}. {extent}. See {link}", remark))


def _with_headings(articles: Iterable[Article]) -> list[Line]:
    """Each article under those of its headings that the one before it did not have."""
    lines: list[Line] = []
    above: tuple[Line, ...] = ()
    for article in articles:
        lines += [line for depth, line in enumerate(article.context, 1) if article.context[:depth] != above[:depth]]
        lines += article.lines
        above = article.context
    return lines
