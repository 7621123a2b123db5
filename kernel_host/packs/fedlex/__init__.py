"""Swiss federal law from Fedlex, the Federal Chancellery's publication platform.

Every result ends with the notice that reuse requires. Settings: `base_url` and `language`.
"""

from typing import Annotated

from semantic_kernel.functions import kernel_function

from kernel_host.packs._prose import paragraphs
from kernel_host.packs._swiss import languages

from . import amendments, catalogue, citations, examples, text

# The wording is prescribed by SR 170.512.1 Art. 49.
NOTICE = (
    "Source: Fedlex. Dies ist keine amtliche Veröffentlichung. "
    "Massgebend ist allein die Veröffentlichung durch die Bundeskanzlei."
)

LawName = Annotated[str, "The law's SR number or abbreviation, such as 220, SR 235.1, OR, CO or StGB"]
Language = Annotated[str | None, "de, fr, it, en or rm, or the language's name"]
Page = Annotated[int, "The page of a long result, from 1"]


@examples.SEARCH_LAWS
@kernel_function(description="Find Swiss federal acts, ordinances and treaties by words of their title.")
async def search_laws(
    query: Annotated[str, "A few words of the title, in German, French, Italian or English, or an abbreviation"],
    language: Language = None,
    include_repealed: Annotated[bool, "Also list laws that are not in force"] = False,
    page: Page = 1,
) -> str:
    return paragraphs(await catalogue.search(query, languages(language), include_repealed, page), NOTICE)


@examples.GET_LAW_METADATA
@kernel_function(description="A Swiss law's title, SR number, abbreviations, status, dates and versions.")
async def get_law_metadata(law: LawName, language: Language = None) -> str:
    return paragraphs(await catalogue.record(law, languages(language)), NOTICE)


@examples.GET_LAW_TEXT
@kernel_function(description="The text of an article or of a whole Swiss law, as in force today or on an earlier date.")
async def get_law_text(
    law: LawName,
    article: Annotated[str | None, "An article such as 41, 23a or 41-44; omit it to page through the law"] = None,
    date: Annotated[str | None, "A past day such as 2021-12-31 or 31.12.2021; omit it for today"] = None,
    language: Language = None,
    page: Page = 1,
) -> str:
    return paragraphs(await text.law_text(law, article, date, languages(language), page), NOTICE)


@examples.LIST_AMENDMENTS
@kernel_function(description="What changed in a Swiss law and when: the amending acts and the articles affected.")
async def list_amendments(
    law: LawName,
    since: Annotated[str | None, "The first year or day to include, such as 2023 or 2023-09-01"] = None,
    until: Annotated[str | None, "The last year or day to include"] = None,
    after: Annotated[str | None, "Only changes later than this year or day"] = None,
    before: Annotated[str | None, "Only changes earlier than this year or day"] = None,
    language: Language = None,
    page: Page = 1,
) -> str:
    first, last = citations.bounds(since, until, after, before)
    return paragraphs(await amendments.history(law, first, last, languages(language), page), NOTICE)


@examples.BROWSE_TAXONOMY
@kernel_function(description="Browse the subject classification of Swiss law (the SR): the entries below a number.")
async def browse_taxonomy(
    number: Annotated[str | None, "The SR number of an entry, such as 2, 23 or 0.1; omit it for the top level"] = None,
    language: Language = None,
    page: Page = 1,
) -> str:
    return paragraphs(await catalogue.browse(number, languages(language), page), NOTICE)
