"""Open-access commentaries on Swiss law from Onlinekommentar.ch.

Every result carries the credit that CC BY 4.0 requires. Settings: `base_url` and `language`.
"""

from typing import Annotated, Literal

from semantic_kernel.functions import kernel_function

from kernel_host.packs._swiss import languages

from . import commentary, examples, search

LANGUAGES = ("de", "fr", "it", "en")


@examples.SEARCH_COMMENTARIES
@kernel_function(description="Find scholarly commentaries on Swiss law, by article or by words in their text.")
async def search_commentaries(
    query: Annotated[str | None, "A few words to find in the text; with no query or article, all are listed"] = None,
    article: Annotated[str | None, "The article commented on, such as 18 or 28a"] = None,
    law: Annotated[str | None, "The abbreviation of that article's law, such as DSG or CO"] = None,
    language: Annotated[str | None, "de, fr, it or en, or the language's name"] = None,
    legislative_act: Annotated[str | None, "Only this act: its id from an earlier result, not an SR number"] = None,
    sort: Annotated[Literal["-date", "date", "title", "-title"], "A minus sign means descending"] = "-date",
    page: Annotated[int, "The page of the list, from 1"] = 1,
) -> str:
    return await search.search(
        search.terms(query, article, law), languages(language, LANGUAGES), legislative_act, sort, page
    )


@examples.GET_COMMENTARY_BY_ID
@kernel_function(description="Read one commentary, with its margin numbers, footnotes and suggested citation.")
async def get_commentary_by_id(
    id: Annotated[str, "The commentary's id (a UUID) from search_commentaries"],
    page: Annotated[int, "The page of a long commentary, from 1"] = 1,
) -> str:
    return await commentary.read(id, page)
