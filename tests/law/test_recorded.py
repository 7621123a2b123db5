"""The parsers on replies recorded from the real Fedlex. Variable names are the recorder's, so rows are renamed."""

import json
import re
from collections import Counter
from datetime import date

import pytest
from lxml import etree

from kernel_host.packs._prose import render
from kernel_host.packs.fedlex import amendments, catalogue, document, laws, text
from kernel_host.packs.fedlex.sparql import Row, read_rows
from tests.packs.support import sample


def rows(name, **names):
    recorded = read_rows(json.loads(sample(f"fedlex-sparql-{name}.json")))
    return [Row({names.get(key, key): value for key, value in row.items()}) for row in recorded]


def article(law, identifier):
    return render(next(found.lines for found in law.articles if found.id == identifier))


def test_an_unknown_number_has_no_rows():
    assert rows("empty") == []


def test_the_version_in_force_is_not_the_newest():
    known = laws.read_versions(rows("versions-832.10", c="version", applic="start"))
    assert known[-1].first_day == date(2032, 7, 1)
    assert laws.version_on(date(2026, 8, 15), known).iri.endswith("/20260701")
    assert laws.version_on(date(1995, 1, 1), known) is None


def test_file_urls_are_taken_as_given():
    (formats,) = text.read_files(rows("files-311.6", userFormat="format")).values()
    assert set(formats) == {"docx", "html", "pdf-a", "xml"}
    assert formats["xml"][0].endswith("-de-xml-2.xml")


def test_an_impact_repeated_for_each_language_is_one_change():
    law = laws.Law("law", "152.3", "0", None, None)
    (change,) = amendments.read_changes(law, rows("impact-152.3"), {}, ["de"])
    assert (change.day, change.kinds, change.comments) == (date(2023, 11, 1), {"amendment"}, [])


def test_taxonomy_rows_fold_into_entries_in_order():
    chain = catalogue.read_entries(rows("taxonomy-152.3", node="entry", notation="number")).values()
    assert [entry.number for entry in chain] == ["1", "15", "152", "152.3"]
    assert list(chain)[2].line(["en"]) == "152 Freedom of speech and information"
    top = catalogue.read_entries(rows("taxonomy-top", concept="entry", conceptKey="number", de="label")).values()
    assert [entry.number for entry in top][:3] == ["0.1", "0.10", "0.11"]


def test_the_xml_law_has_its_articles_with_footnotes_apart():
    law = document.read(sample("fedlex-law-311.6-de.xml"), "xml")
    assert [str(found.numbers) for found in law.articles] == [f"Art. {number}" for number in range(1, 6)]
    first = article(law, "art_1")
    assert first.startswith("Art. 1 Gegenstand und Geltungsbereich\n(1) Dieses Gesetz")
    assert "22. Juni 2007[3] für" in first
    assert first.endswith("Footnotes\n[3] SR 192.12")


def test_the_html_law_has_lettered_articles_with_footnotes_apart():
    law = document.read(sample("fedlex-law-818.102-de.html"), "html")
    assert len(law.articles) == 34
    assert all(str(found.numbers) == "Art. " + found.id[4:].replace("_", "") for found in law.articles)
    assert article(law, "art_3_a").startswith("Art. 3a[12] Geimpfte Personen\n(1) Personen")
    assert "\n(2bis) Der Bundesrat" in article(law, "art_1")
    assert "\n  b. die Erstreckung gesetzlicher Fristen für:\n    1. den" in article(law, "art_5")
    assert [note.split()[0] for line in law.lines for note in line.notes] == [f"[{number}]" for number in range(1, 93)]


@pytest.mark.parametrize(("name", "parse"), [("311.6-de.xml", etree.XML), ("818.102-de.html", etree.HTML)])
def test_no_letter_of_a_law_is_lost_or_repeated(name, parse):
    data = sample(f"fedlex-law-{name}")
    source = "".join(parse(data).xpath("//text()[not(ancestor::head)]"))
    lines = document.read(data, name.rpartition(".")[2]).lines
    shown = "".join(part for line in lines for part in (line.text, *line.notes))
    assert Counter(re.findall(r"[^\W\d]", shown)) == Counter(re.findall(r"[^\W\d]", source))
