from datetime import date

import pytest

from kernel_host import ToolError
from kernel_host.packs._prose import PAGE_CHARS
from kernel_host.packs.fedlex import get_law_text
from tests.law.fedlex_server import FIXTURES, SHELL, F, akoma_ntoso
from tests.packs.support import Response

ARTICLE_41 = """
Erste Abteilung: Allgemeines
A. Haftung[1]
Art. 41
(1) 30 Tage nach dem Schaden ist Ersatz fällig.[2]
(1bis)[3] Ersetzt werden:
  a. Flächen:
    1. bis 10³ m²;
  b. Kosten nach Absatz 1bis für CO₂.

Footnotes
[1] Neuer Randtitel.
[2] Fassung gemäss AS 2020 1.
[3] Eingefügt.
"""


def one_version(fedlex, **files):
    law = fedlex.law("2000/9", "999", {"de": ("Testgesetz", "TG")})
    fedlex.version(law, date(2010, 1, 1), de_xml=akoma_ntoso("Frühere Fassung."))
    return fedlex.version(law, date(2020, 1, 1), **files)


@pytest.mark.parametrize(("day", "version"), [(None, "2024-01-01"), ("2022-05-01", "2021-01-01")], ids=["xml", "html"])
async def test_an_article_comes_with_its_titles_version_and_link(fedlex, day, version):
    text = await get_law_text("OR", "41", day)
    assert ARTICLE_41 in text
    assert f"Version of {version}" in text
    assert f"https://www.fedlex.admin.ch/eli/cc/27/317/{version.replace('-', '')}/de#art_41\n" in text
    assert "Art. 41a" not in text
    assert "Vierhundertzehn" not in text


@pytest.mark.parametrize("law", ["220", "SR 220", "RS 220", "sr220", " SR\xa0220 ", "or", "Obligationenrecht"])
async def test_a_law_is_named_as_people_type_it(fedlex, law):
    assert "Haupttext." in await get_law_text(law, "1")


@pytest.mark.parametrize(
    ("article", "expected"),
    [
        ("Art. 41a", "Betrag | Satz\n100 | 5"),
        ("art 41 a", "Betrag | Satz"),
        ("Artikel 4", "Art. 4\nVier.\n\nSource"),
        ("41 Abs. 1", "30 Tage"),
        ("48bis", "Art. 48bis Eingeschoben\nNach 48."),
        ("226b", "Art. 226a–226d[4]\n\nFootnotes\n[4] Aufgehoben durch ein Gesetz."),
        ("1-4", "Allgemeines\nArt. 1\nHaupttext.\n\nArt. 4\nVier."),
        ("50", "Erste Fassung.\n\nArt. 50\nZweite Fassung."),
        ("60a", "Unter falscher Kennung."),
        ("disp_u2/art_1", "Schlussbestimmungen\nArt. 1\nÜbergangsrecht."),
    ],
)
async def test_every_shape_of_article_is_found(fedlex, article, expected):
    assert expected in await get_law_text("OR", article)


@pytest.mark.parametrize("article", ["48", "41b", "61", "226", "226e"])
async def test_a_neighbour_never_stands_in_for_a_missing_article(fedlex, article):
    with pytest.raises(ToolError, match=rf"has no Art\. {article}\. Its articles run from 1 to 410"):
        await get_law_text("OR", article)


async def test_final_provisions_are_pointed_to_and_never_served_as_main_text(fedlex):
    text = await get_law_text("OR", "1")
    assert "Übergangsrecht" not in text
    assert "- disp_u2/art_1: Schlussbestimmungen" in text
    with pytest.raises(ToolError, match=r"(?s)has no Art\. 2\..*disp_u2/art_2"):
        await get_law_text("OR", "2")


async def test_a_future_version_is_announced_but_never_served(fedlex):
    text = await get_law_text("OR", "1")
    assert "Zukunftsmusik" not in text
    assert "The next version applies from 2090-01-01" in text
    with pytest.raises(ToolError, match="2090-06-01 is in the future"):
        await get_law_text("OR", "1", "2090-06-01")


@pytest.mark.parametrize(
    ("day", "version"), [("2023-12-31", "2021-01-01"), ("1.1.2024", "2024-01-01"), ("2023", "2021-01-01")]
)
async def test_a_version_applies_from_its_first_day_whatever_the_end_dates_say(fedlex, day, version):
    assert f"Version of {version}" in await get_law_text("OR", "41", day)


@pytest.mark.parametrize("law", ["DSG", "235.1"])
async def test_the_day_decides_between_a_repealed_law_and_its_successor(fedlex, law):
    before = await get_law_text(law, "1", "2023-08-31")
    assert "Altes Recht." in before
    assert "no longer in force (1993-07-01 to 2023-08-31)" in before
    assert "Neues Recht." in await get_law_text(law, "1", "2023-09-01")
    assert "Neues Recht." in await get_law_text(law, "1")


async def test_a_law_applies_on_its_last_day_and_not_after(fedlex):
    law = fedlex.law("2000/8", "998", {"de": ("Befristet", None)}, status=None, dateEndApplicability=date(2021, 12, 31))
    fedlex.version(law, date(2020, 1, 1), de_xml=akoma_ntoso("Befristeter Text."))
    assert "Befristeter Text." in await get_law_text("998", "1", "2021-12-31")
    with pytest.raises(ToolError, match="No law called SR 998 was in force on 2022-01-01"):
        await get_law_text("998", "1", "2022-01-01")


@pytest.mark.parametrize(
    ("status", "start", "standing"), [("3", date(2000, 1, 1), "no longer"), ("4", None, "not yet")]
)
async def test_the_status_counts_where_a_date_is_missing(fedlex, status, start, standing):
    law = fedlex.law("2000/8", "998", {"de": ("Ohne Daten", None)}, status=status, start=start)
    fedlex.version(law, date(2020, 1, 1), de_xml=akoma_ntoso("Text."))
    with pytest.raises(ToolError, match=f"{standing} in force"):
        await get_law_text("998")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"date": "2011-01-01"}, r"version of 2010-01-01, is on Fedlex only as PDF.*/filestore/.*\.pdf"),
        ({"date": "2006-01-01"}, "version of 2005-01-01, has no file"),
        ({"date": "1950-01-01"}, "no version of .* for 1950-01-01. Its first is of 2005-01-01"),
        ({"date": "2022-01-01", "language": "fr"}, "version of 2021-01-01, is not in French. It is in German."),
    ],
)
async def test_no_other_version_stands_in_for_one_that_cannot_be_read(fedlex, arguments, message):
    with pytest.raises(ToolError, match=message):
        await get_law_text("OR", "41", **arguments)


async def test_the_language_is_the_one_asked_for_or_the_abbreviations_or_the_settings(fedlex, settings):
    assert "Texte français." in await get_law_text("OR", "1", language="Französisch")
    assert "Texte français." in await get_law_text("CO", "1")
    assert "Haupttext." in await get_law_text("CO", "1", language="de")
    settings["language"] = "en"
    english = await get_law_text("220", "1")
    assert "English text." in english
    assert "translation with no legal force" in english
    assert "Haupttext." in await get_law_text("OR", "1")
    assert "Neues Recht." in await get_law_text("235.1", "1")


@pytest.mark.parametrize("xml", [SHELL, akoma_ntoso("Abgebrochen.")[:-20], akoma_ntoso(), Response(status=404), ""])
async def test_the_same_versions_html_serves_when_its_xml_is_unusable(fedlex, xml):
    one_version(fedlex, de_xml=xml, de_html=(FIXTURES / "code.html").read_bytes())
    assert ARTICLE_41 in await get_law_text("TG", "41")


async def test_the_sites_shell_is_never_shown_as_law(fedlex):
    one_version(fedlex, de_xml=None, de_html=None)
    with pytest.raises(ToolError, match="could not be read: Fedlex sent a web page"):
        await get_law_text("TG")


async def test_a_file_without_a_body_says_so(fedlex):
    one_version(fedlex, de_xml=akoma_ntoso())
    text = await get_law_text("TG")
    assert "has no main text" in text
    assert "Nur ein Titel" in text


async def test_numbered_files_are_not_joined(fedlex):
    version = one_version(fedlex, de_xml=akoma_ntoso("Ganzer Text."))
    fedlex.add(f"{version}/de/xml", isExemplifiedBy=f"{F}filestore/copy-7.xml")
    fedlex.files["/filestore/copy-7.xml"] = akoma_ntoso("Ganzer Text.")
    assert (await get_law_text("TG")).count("Ganzer Text.") == 1


async def test_a_file_outside_the_file_store_is_not_fetched(fedlex):
    version = one_version(fedlex, de_xml=akoma_ntoso("Text."))
    fedlex.add(f"{version}/de/xml", isExemplifiedBy=f"{fedlex.url}/elsewhere/{'x' * 80}.xml")
    with pytest.raises(ToolError, match="outside its file store"):
        await get_law_text("TG")
    assert {request.path for request in fedlex.requests} == {"/sparqlendpoint"}


async def test_a_files_entities_are_not_resolved(fedlex, tmp_path):
    (tmp_path / "local.txt").write_text("local content")
    doctype = f'<!DOCTYPE akomaNtoso [<!ENTITY e SYSTEM "{(tmp_path / "local.txt").as_uri()}">]>'
    one_version(fedlex, de_xml=doctype + akoma_ntoso("Vor &e; nach."))
    assert "Vor nach." in await get_law_text("TG")


async def test_paging_gives_each_article_once_and_whole_from_one_download(fedlex):
    texts = [f"Satz {number}: {'Wort ' * 200}Ende." for number in range(40)]
    one_version(fedlex, de_xml=akoma_ntoso(*texts))
    pages = [await get_law_text("TG", page=page) for page in (1, 2, 3, 4)]
    assert "Page 1 of 4. Ask for page 2" in pages[0]
    assert "Page 4 of 4.\n" in pages[3]
    assert all("Version of 2020-01-01" in page and len(page) < PAGE_CHARS + 1000 for page in pages)
    for number, text in enumerate(texts, 1):
        assert sum(f"Art. {number}\n{text}" in page for page in pages) == 1
    assert sum(request.path.startswith("/filestore") for request in fedlex.requests) == 1
    for page in (0, 5):
        with pytest.raises(ToolError, match=f"no page {page}: this result has 4 pages"):
            await get_law_text("TG", page=page)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"law": " "}, "Name a law"),
        ({"law": "x" * 400}, "limit of 300 characters"),
        ({"law": "OR", "article": "41 und so weiter"}, "not an article number"),
        ({"law": "OR", "date": "01/02/2024"}, "not a clear date"),
        ({"law": "OR", "language": "Klingon"}, "must be one of de, fr, it, en, rm"),
    ],
)
async def test_bad_input_is_refused_before_any_request(fedlex, arguments, message):
    with pytest.raises(ToolError, match=message):
        await get_law_text(**arguments)
    assert not fedlex.requests
