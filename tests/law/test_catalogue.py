import re
from datetime import date

import pytest

from kernel_host import ToolError
from kernel_host.packs.fedlex import browse_taxonomy, catalogue, get_law_metadata, list_amendments, search_laws
from tests.law.fedlex_server import F


def numbers(listing):
    return re.findall(r"^ *- (?:SR )?([\d.]+) ", listing, re.MULTILINE)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Datenschutz", ["235.1", "235.11"]),
        ("Bundesgesetz über den Datenschutz", ["235.1"]),
        ("Bundesgesetz u\u0308ber Datenschutz", ["235.1"]),
        ("data protection", ["235.1"]),
        ("protection de l'environnement", ["641.71"]),
        ("CO2-Emissionen", ["641.71"]),
        ("dsv", ["235.11"]),
        ("OR", ["220"]),
        ("SR 641.71", ["641.71"]),
        ("Raumfahrt", []),
    ],
)
async def test_search_matches_titles_word_by_word_in_any_language(fedlex, query, expected):
    listing = await search_laws(query)
    assert numbers(listing) == expected
    assert ("No law matches" in listing) == (not expected)
    assert "<sub>" not in listing


async def test_search_can_keep_to_one_language(fedlex):
    assert numbers(await search_laws("protection", language="en")) == ["235.1"]


async def test_repealed_laws_are_counted_and_listed_on_request(fedlex):
    assert "1 more not in force" in await search_laws("Datenschutz")
    assert numbers(await search_laws("Datenschutz", include_repealed=True)) == ["235.1", "235.11", "235.1"]
    assert "no longer in force" in await search_laws("Datenschutz 1992")


async def test_search_pages_through_every_hit_although_the_endpoint_caps_its_rows(fedlex):
    for number in range(100, 220):
        fedlex.law(f"2001/{number}", f"9.{number}", {"de": (f"Käseverordnung {number}", None)})
    fedlex.row_cap = 100
    found = [number for page in range(1, 9) for number in numbers(await search_laws("Käse", page=page))]
    assert found == [f"9.{number}" for number in range(100, 220)]


async def test_a_search_cut_by_the_limit_says_so_and_keeps_the_abbreviation(fedlex, monkeypatch):
    monkeypatch.setattr(catalogue, "MAX_SEARCH_ROWS", 1)
    fedlex.law("1000/1", "111", {"de": ("Verordnung", None)})
    listing = await search_laws("OR")
    assert numbers(listing) == ["220"]
    assert "Add a word" in listing


async def test_metadata_sets_the_version_in_force_apart_from_future_ones(fedlex):
    lines = (await get_law_metadata("OR")).splitlines()
    assert {
        "Status: in force since 1912-01-01",
        "Type: Bundesgesetz",
        "Adopted: 1911-03-30",
        "Version in force: 2024-01-01",
        "Future versions, not yet in force: 2090-01-01",
        "Earlier versions: 2021-01-01, 2010-01-01, 2005-01-01",
        "Link: https://www.fedlex.admin.ch/eli/cc/27/317/de",
    } <= set(lines)


async def test_metadata_is_of_the_law_in_force_and_names_its_predecessor(fedlex):
    record, others = (await get_law_metadata("SR 235.1")).split("Also called")
    assert "25. September 2020" in record
    assert "19. Juni 1992" in others


async def test_a_law_with_nothing_but_a_number_still_has_a_record(fedlex):
    fedlex.law("1900/1", None, {}, status=None, start=None, historicalLegalId="997")
    assert "SR 997 (no title)\nStatus: status not recorded" in await get_law_metadata("997")


async def test_a_renumbered_law_is_not_found_under_its_old_number(fedlex):
    fedlex.law("1900/2", "996", {"de": ("Umnummeriert", None)}, start=date(2020, 1, 1), historicalLegalId="220")
    assert "Obligationenrecht" in await get_law_metadata("220")


@pytest.mark.parametrize("law", ["SR 123.456", "XYZ"])
async def test_an_unknown_law_is_named_in_the_error(fedlex, law):
    with pytest.raises(ToolError, match=f'no law called "{law}"'):
        await get_law_metadata(law)


async def test_an_abbreviation_of_two_laws_is_settled_by_language_and_case_or_not_at_all(fedlex):
    fedlex.law("2001/1", "901", {"de": ("Reben", "RebV"), "fr": ("Vignes", "OR")})
    fedlex.law("2001/2", "902", {"de": ("Eins", "DsV")})
    assert (await get_law_metadata("OR")).startswith("SR 220 ")
    assert (await get_law_metadata("OR", "fr")).startswith("SR 901 ")
    assert (await get_law_metadata("DsV")).startswith("SR 902 ")
    with pytest.raises(ToolError, match="Several laws") as raised:
        await get_law_metadata("dsv")
    assert sorted(numbers(str(raised.value))) == ["235.11", "902"]


async def test_an_abbreviation_may_lose_its_full_stop(fedlex):
    fedlex.law("1999/404", "101", {"de": ("Bundesverfassung", "BV"), "fr": ("Constitution fédérale", "Cst.")})
    assert (await get_law_metadata("Cst")).startswith("SR 101 Constitution")


async def test_one_change_is_listed_once_with_articles_of_targets_and_comments(fedlex):
    listing = await list_amendments("DSG", "2025", "2025")
    assert (
        "1 change since 2025-01-01 until 2025-12-31, newest first:\n"
        "- 2025-04-01: amendment, repeal\n"
        "  Affects: Art. 4, Art. 23a; Art. 7, Anhang\n"
        "  By: Änderung vom 1. Mai 2024 https://www.fedlex.admin.ch/eli/oc/2025/10/de\n"
    ) in listing


async def test_changes_include_a_total_revision_and_mark_what_is_doubtful_or_to_come(fedlex):
    listing = await list_amendments("SR 235.1", "2023")
    assert re.findall("^- (.*)", listing, re.MULTILINE) == [
        "2090-01-01 (still to come): amendment",
        "2025-04-01: amendment, repeal",
        "2024-02-01 (the amending act's date): correction",
        "2023-09-01: a new law enters into force under this number",
        "2023-09-01: the law ceases to be in force",
    ]


async def test_after_and_before_leave_out_the_year_that_they_name(fedlex):
    listing = await list_amendments("DSG", after="2023", before="2025")
    assert "1 change since 2024-01-01 until 2024-12-31" in listing


async def test_a_predecessors_changes_are_marked_as_its_own(fedlex):
    listing = await list_amendments("LPD", until="2020")
    assert "- 2019-03-01: amendment\n  Of: SR 235.1 Bundesgesetz vom 19. Juni 1992" in listing


async def test_a_change_without_any_date_is_never_filtered_out(fedlex):
    fedlex.impact(f"{F}eli/cc/27/317", "text", fedlex.act("1/1", "Undatiert"), None)
    assert "- Date not recorded: amendment\n  Affects: articles not recorded" in await list_amendments("OR", "2020")


async def test_a_period_without_changes_says_so_and_a_reversed_one_is_refused(fedlex):
    assert "No change is recorded since 2020-01-01." in await list_amendments("OR", "2020")
    with pytest.raises(ToolError, match="after its end"):
        await list_amendments("OR", "2020", "2019")


async def test_a_long_history_is_read_past_the_row_cap_and_paged(fedlex):
    for year in range(1950, 1980):
        act = fedlex.act(f"{year}/1", f"Novelle {year}")
        for article in range(1, 9):
            fedlex.impact(f"{F}eli/cc/27/317", f"art_{article}", act, date(year, 1, 1))
    fedlex.row_cap = 100
    listing = await list_amendments("OR", "1950") + await list_amendments("OR", "1950", page=2)
    assert re.findall(r"Novelle (\d+)", listing) == [str(year) for year in range(1979, 1949, -1)]
    assert listing.count(", ".join(f"Art. {article}" for article in range(1, 9))) == 30


async def test_the_top_of_the_taxonomy_has_domestic_law_then_treaties(fedlex):
    assert numbers(await browse_taxonomy()) == ["1", "2", "0.1"]
    assert numbers(await browse_taxonomy("0")) == ["0.1"]


async def test_an_entry_shows_its_ancestors_and_children_with_labels_in_the_language_at_hand(fedlex):
    listing = await browse_taxonomy("SR 235", "fr")
    assert listing.startswith(
        "2 Droit privé\n  23 Geistiges Eigentum und Datenschutz\n    235 Protection des données\n"
    )
    assert numbers(listing) == ["235.1", "235.11"]


async def test_sr_numbers_are_text(fedlex):
    assert numbers(await browse_taxonomy("0.1")) == ["0.10"]
    assert "0.10 Menschenrechte\n\nNothing is classified below" in await browse_taxonomy("0.10")


@pytest.mark.parametrize(("number", "message"), [("777", "no entry 777"), ("Steuern", "not an SR number")])
async def test_an_unknown_entry_is_an_error(fedlex, number, message):
    with pytest.raises(ToolError, match=message):
        await browse_taxonomy(number)
