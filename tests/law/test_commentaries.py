import re
from uuid import UUID

import pytest

from kernel_host import ToolError
from kernel_host.packs.onlinekommentar import get_commentary_by_id, search_commentaries
from tests.law.commentary_server import ACT


def titles(listing):
    return re.findall(r"^- (.*), by ", listing, re.MULTILINE)


@pytest.mark.parametrize(
    ("query", "language", "expected"),
    [
        ("Art. 18 DSG", "German", "Art. 18 DSG"),
        ("art. 18 LPD", "French", "Art. 18 LPD"),
        ("FADP", "English", "Art. 18 FADP"),
    ],
)
async def test_a_provision_is_found_in_the_language_that_it_is_cited_in(commentaries, query, language, expected):
    listing = await search_commentaries(query)
    assert titles(listing)[0] == expected
    assert f" in {language}." in listing
    assert "Onlinekommentar.ch, CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/)" in listing


async def test_the_commentary_on_a_provision_comes_before_newer_ones_that_cite_it(commentaries):
    for number in range(120):
        commentaries.add(f"Art. {number} OR", content="Siehe Art. 18 DSG.")
    listing = await search_commentaries("Art. 18 DSG")
    assert titles(listing)[0] == "Art. 18 DSG"
    assert f"id {commentaries.on_18} " in listing
    assert "122 commentaries" in listing


@pytest.mark.parametrize("article", ["18", "Art. 18", "Artikel 18"])
async def test_a_provision_can_be_given_as_article_and_law(commentaries, article):
    assert "On this provision:\n- Art. 18 DSG" in await search_commentaries(article=article, law="DSG")


async def test_an_sr_number_is_refused_rather_than_answered_with_no_hits(commentaries):
    with pytest.raises(ToolError, match="by abbreviation"):
        await search_commentaries(article="18", law="SR 235.1")


async def test_a_provision_that_is_only_cited_is_reported_as_such(commentaries):
    commentaries.add("Art. 1 OR", content="Siehe Art. 41 OR.")
    assert "None has that provision as its title." in await search_commentaries("Art. 41 OR")


async def test_pages_are_asked_for_by_number_with_every_filter(commentaries):
    for number in range(60):
        commentaries.add(f"Treu {number:02}")
    listing = await search_commentaries("Treu", language="Deutsch", legislative_act=ACT["id"], sort="title", page=2)
    assert titles(listing) == [f"Treu {number}" for number in range(50, 60)]
    assert "Page 2 of 2." in listing
    assert f"Datenschutzgesetz: {ACT['id']}" in listing
    filters = {"search": "Treu", "language": "de", "legislative_act": ACT["id"], "sort": "title"}
    assert commentaries.requests[-1].query == filters | {"page": "2"}
    with pytest.raises(ToolError, match="no page 3"):
        await search_commentaries("Treu", page=3)


async def test_no_hit_names_the_languages_searched(commentaries):
    assert "(searched in German, French, Italian, English)" in await search_commentaries("zzz")
    assert "(searched in Italian)" in await search_commentaries("DSG", language="it")


async def test_without_a_query_all_are_listed_in_the_language_of_the_settings(commentaries, settings):
    settings["language"] = "fr"
    assert titles(await search_commentaries()) == ["Art. 18 LPD"]
    assert "search" not in commentaries.requests[0].query


async def test_typed_text_stays_text_in_the_url(commentaries):
    await search_commentaries("a&language=it#ü ?/%20", language="de")
    assert commentaries.requests[0].query["search"] == "a&language=it#ü ?/%20"
    assert commentaries.requests[0].query["language"] == "de"


async def test_an_id_that_is_no_uuid_is_never_sent(commentaries):
    with pytest.raises(ToolError, match="is a UUID"):
        await get_commentary_by_id("../commentaries?search=x")
    with pytest.raises(ToolError, match="is a UUID"):
        await search_commentaries("Treu", legislative_act="235.1")
    assert not commentaries.requests


async def test_an_unknown_id_is_named(commentaries):
    with pytest.raises(ToolError, match=f"no published commentary with the id {UUID(int=77)}"):
        await get_commentary_by_id(str(UUID(int=77)))


async def test_margin_numbers_footnotes_and_the_statute_stand_apart(commentaries):
    assert (
        "(not official):\n> ¹ Norm.\n\n"
        "Commentary:\nI. Zweck\n"
        "(N 1) 20 Jahre gilt die Norm.[1] Sie schützt.\n"
        "(N 2) Es gilt:[2]\n  1. erstens\n  2. zweitens\n\n"
        "Footnotes\n[1] Muster, N 3.\n[2] Nur im Attribut.\n"
    ) in await get_commentary_by_id(commentaries.on_18.upper())


async def test_each_page_of_a_long_commentary_has_its_footnotes_and_the_credit(commentaries):
    content = "".join(f"<p>{'Wort ' * 200}<footnote>Beleg {number}</footnote></p>" for number in range(1, 21))
    text = await get_commentary_by_id(commentaries.add("Art. 1 OR", content=content), 2)
    assert "[20] Beleg 20" in text
    assert "[1] Beleg 1" not in text
    credit = text.splitlines()[-1]
    for part in ("Art. 1 OR", "Test Author", "Onlinekommentar.ch", "/de/kommentare/5", "licenses/by/4.0", "Changes:"):
        assert part in credit


async def test_fields_that_are_null_are_left_out(commentaries):
    key = commentaries.add("Vorbemerkungen", date=None, authors=[], legislative_act=None, suggested_citation_long=None)
    text = await get_commentary_by_id(key)
    assert "has no text for this commentary" in text
    assert "None" not in text + await search_commentaries("Vorbemerkungen")


async def test_markup_that_cannot_be_read_to_its_end_is_refused_rather_than_cut(commentaries):
    with pytest.raises(ToolError, match="nested too deeply"):
        await get_commentary_by_id(commentaries.add("Tief", content="<p>Anfang</p>" + "<div>" * 1000 + "Ende"))
