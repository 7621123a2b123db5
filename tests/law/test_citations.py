import re
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host import ToolError
from kernel_host.packs._prose import PAGE_CHARS, Line, paginate, render
from kernel_host.packs._swiss import law_name
from kernel_host.packs.fedlex.citations import articles, articles_of, period, today
from kernel_host.packs.onlinekommentar.search import terms

seeded = settings(derandomize=True, max_examples=100, deadline=None)


@pytest.mark.parametrize(
    "text",
    [
        *("2023-09-01", "1.9.2023", "01. 09. 2023", "1 September 2023", "1. Sept. 2023", "1er septembre 2023"),
        *("1° settembre 2023", "September 1st, 2023"),
    ],
)
def test_a_day_is_read_in_each_language(text):
    assert period(text) == (date(2023, 9, 1), date(2023, 9, 1))


def test_today_and_yesterday_are_swiss_days():
    assert period("Heute") == (today(), today())
    assert period("yesterday")[0] == today() - timedelta(days=1)


def test_a_month_or_year_is_a_period():
    assert period("Februar 2024") == period("2024-02") == (date(2024, 2, 1), date(2024, 2, 29))
    assert period("2023") == (date(2023, 1, 1), date(2023, 12, 31))


@pytest.mark.parametrize("text", ["01/02/2024", "1.2.24", "30.2.2024", "2024-13", "jui 2024", "last spring", "23"])
def test_an_unclear_date_is_refused(text):
    with pytest.raises(ToolError, match="not a clear date"):
        period(text)


CITED = {
    "8 Abs. 2 lit. a": "8", "8 al. 2 let. a": "8", "8 cpv. 2 n. 1": "8", "41 bis 44": "41–44", "41 bis": "41bis",
    "articles 41 à 44": "41–44", "articoli da 41 a 44": "41–44", "41 a": "41a", "41 f.": "41–42", "41f": "41f",
    "41 ff.": "41–45", "41ss": "41–45", "41a segg.": "41a–45", "article premier": "1", "1er": "1",
}  # fmt: skip


@pytest.mark.parametrize(("text", "numbers"), CITED.items())
def test_a_citation_is_read_as_each_language_writes_it(text, numbers):
    assert str(articles(text)) == f"Art. {numbers}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("des Obligationenrechts", ("OR", "de")),
        ("Schweizerischen Zivilgesetzbuches", ("ZGB", "de")),
        ("Kartellgesetzes", ("Kartellgesetz", None)),
        ("Code civil suisse", ("CC", "fr")),
        ("Codice civile", ("CC", "it")),
        ("SR 220", ("SR 220", None)),
    ],
)
def test_a_law_is_named_as_it_stands_in_a_sentence(text, expected):
    assert law_name(text) == expected


def test_a_commentary_is_sought_on_the_whole_article():
    assert terms(None, "6 Abs. 2", "Datenschutzgesetzes") == "Art. 6 DSG"


@seeded
@given(st.integers(1, 1200), st.sampled_from(["", *"abdqtz"]), st.sampled_from(["", "bis", "ter", "quater", "decies"]))
def test_an_article_is_the_same_typed_in_a_file_and_in_the_graph(digits, letter, ordinal):
    parts = list(filter(None, [str(digits), letter, ordinal]))
    forms = ["".join(parts), "Art. " + " ".join(parts), "art_" + "_".join(parts), "art_" + "".join(parts)]
    assert {str(articles(form)) for form in forms} == {"Art. " + "".join(parts)}


@pytest.mark.parametrize(
    ("identifier", "heading", "expected"),
    [
        ("art_3_a", "Art. 3 a Titel", "Art. 3a"),
        ("art_135_149", "Art. 135 a 149[7]", "Art. 135–149"),
        ("art_256", "Art. 255a", "Art. 255a"),
        ("art_255_a", "Art. 255 Titel", "Art. 255"),
        ("art_1", "Article premier", "Art. 1"),
    ],
)
def test_the_printed_number_overrules_an_id_that_contradicts_it(identifier, heading, expected):
    assert str(articles_of(identifier, heading)) == expected


@seeded
@given(st.lists(st.tuples(st.integers(1, 5000), st.booleans(), st.booleans()), max_size=30))
def test_paging_keeps_every_line_in_order_and_each_footnote_with_its_mark(shapes):
    lines = [
        Line("x" * size + f"[{at}]" * noted, (f"[{at}] note",) * noted, heading)
        for at, (size, heading, noted) in enumerate(shapes)
    ]
    pages = paginate(lines)
    assert [line for page in pages for line in page] == lines
    for page in pages:
        text = render(page)
        assert len(text) < PAGE_CHARS * 1.5
        assert re.findall(r"x\[(\d+)\]", text) == re.findall(r"\[(\d+)\] note", text)
