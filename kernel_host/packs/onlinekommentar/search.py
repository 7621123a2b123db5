"""Search that finds the commentary on a cited article.

The service searches one language at a time and sorts by date, never by relevance. So the commentary on "Art. 18 DSG"
can be absent from its default language, or lie pages behind others that merely cite it.
"""

import re

from kernel_host import ToolError
from kernel_host.packs._prose import counted, page_footer, paragraphs
from kernel_host.packs._swiss import LANGUAGE_NAMES, WITHIN_ARTICLE, law_name, typed

from .api import LICENCE, Commentary, Listing, checked_id, get

# With one request for each language, a search stays far below the service's 60 requests a minute.
MAX_PAGES_SCANNED = 5

CREDIT = f"Source: Onlinekommentar.ch, {LICENCE}."

_ARTICLE_WORD = r"art[a-z]*\.? ?"


def terms(query: str | None, article: str | None, law: str | None) -> str:
    """The text to search for, with a provision written as titles have it: "Art. 18 DSG"."""
    number = re.sub(rf"^{_ARTICLE_WORD}", "", typed(article or "", "article"), flags=re.IGNORECASE)
    number = re.sub(f"{WITHIN_ARTICLE}$", "", number, flags=re.IGNORECASE)  # A commentary is on a whole article.
    act, _ = law_name(law or "")
    if re.fullmatch(r"(SR|RS)? ?[0-9.]+", act, re.IGNORECASE):
        raise ToolError("Onlinekommentar knows laws by abbreviation, such as DSG or OR, and not by SR number.")
    return " ".join(filter(None, [number and f"Art. {number}", act, typed(query or "", "search text")]))


async def search(query: str, languages: list[str], act: str | None, sort: str, page: int) -> str:
    filters = {"sort": sort} | ({"search": query} if query else {})
    if act:
        filters["legislative_act"] = checked_id(act, "a legislative act")
    pages: dict[tuple[str, int], Listing] = {}

    async def listing(language: str, number: int) -> Listing:
        # By number with the filters sent again: `links.next` may not keep them.
        if (language, number) not in pages:
            params = filters | {"language": language, "page": str(number)}
            pages[language, number] = await get("/commentaries", Listing, params)
        return pages[language, number]

    cited = _provision(query)
    with_hits = []
    for language in languages:
        if hits := (await listing(language, 1)).data:
            if not cited or _on(cited, hits):
                with_hits = [language]
                break
            with_hits.append(language)
    about = f' for "{query}"' if query else ""
    if not with_hits:
        tried = ", ".join(LANGUAGE_NAMES[language] for language in languages)
        return paragraphs(f"No commentary was found{about} (searched in {tried}).", CREDIT)

    language = with_hits[0]
    first = await listing(language, 1)
    footer = page_footer(page, max(first.meta.last_page, 1))
    exact: list[Commentary] = []
    scanned = min(first.meta.last_page, MAX_PAGES_SCANNED)
    for number in range(1, scanned + 1 if cited and page == 1 else 0):
        if exact := _on(cited, (await listing(language, number)).data):
            break
    rest = [hit for hit in (await listing(language, page)).data if hit not in exact]
    missed = cited and page == 1 and not exact
    among = "None" if scanned == first.meta.last_page else f"None on the first {scanned} pages"
    total = counted(first.meta.total or len(first.data), "commentary", "commentaries")
    return paragraphs(
        f"{total}{about} in {LANGUAGE_NAMES[language]}."
        + (f" {among} has that provision as its title." if missed else ""),
        _entries("On this provision:", exact),
        _entries("Others that match:" if exact else "", rest),
        _acts([*exact, *rest]),
        footer,
        CREDIT,
    )


def _provision(text: str) -> tuple[str, str] | None:
    """The article and act in "Art. 18 DSG" or "Artikel 6 Abs. 2 DSG", in the form that titles are compared in."""
    match = re.fullmatch(
        rf"(?:{_ARTICLE_WORD})?([0-9]+[a-z]*) (?:(?:abs|al|cpv|para|lit)\b.* )?([^ ]+?)\.?", text.lower()
    )
    return (match[1], match[2]) if match else None


def _on(provision: tuple[str, str] | None, hits: list[Commentary]) -> list[Commentary]:
    return [hit for hit in hits if _provision(hit.title) == provision]


def _entries(heading: str, hits: list[Commentary]) -> str:
    lines = [f"- {hit.byline()}\n  id {hit.id} {hit.html_link}".rstrip() for hit in hits]
    return "\n".join(filter(None, [heading, *lines])) if hits else ""


def _acts(hits: list[Commentary]) -> str:
    """No route lists acts, so results are the only place to learn an id for the filter."""
    acts = {act.id: act.title for hit in hits if (act := hit.legislative_act)}
    return (
        "\n".join(["Acts (for legislative_act):", *(f"- {title}: {key}" for key, title in acts.items())])
        if acts
        else ""
    )
