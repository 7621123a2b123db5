from datetime import date

import pytest

from kernel_host.routing.language import load_language
from kernel_host.routing.parse.dates import Looking
from kernel_host.routing.parse.scan import scan
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import Kind

WEDNESDAY = date(2027, 3, 10)


def sentence(text, language="en"):
    return Sentence(text, scan(text, load_language(language)), load_language(language))


def meanings(text, language="en"):
    return [(word.kind, word.text, getattr(word.value, "zone", word.value)) for word in sentence(text, language).words]


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("thirty six", Kind.NUMBER, 36),
        ("twenty-one", Kind.NUMBER, 21),
        ("two and a half", Kind.NUMBER, 2.5),
        ("one hundred and five", Kind.NUMBER, 105),
        ("half a dozen", Kind.NUMBER, 6),
        ("1.5 million", Kind.NUMBER, 1_500_000),
        ("12,000", Kind.NUMBER, 12_000),
        ("20k", Kind.NUMBER, 20_000),
        ("one two", Kind.NUMBER, None),
        ("3pm", Kind.TIME, "15:00"),
        ("12am", Kind.TIME, "00:00"),
        ("quarter to nine pm", Kind.TIME, "20:45"),
        ("7 in the evening", Kind.TIME, "19:00"),
        ("noon", Kind.TIME, "12:00"),
        ("3:30", Kind.TIME, None),
        ("25:00", Kind.TIME, None),
        ("São Paulo", Kind.PLACE, "America/Sao_Paulo"),
        ("new zealand", Kind.PLACE, "Pacific/Auckland"),
        ("europe/oslo", Kind.PLACE, "Europe/Oslo"),
        ("Australia", Kind.PLACE, None),
        ("https://example.com/a?b=1", Kind.URL, None),
        ("src/app.py", Kind.FILE, None),
        ("**/*.md", Kind.GLOB, None),
        ("9f3c2ab", Kind.HASH, None),
        ("(2+3)*4", Kind.SUM, None),
        ('{"a": [1]}', Kind.JSON, {"a": [1]}),
        ("DROP TABLE t", Kind.ALTER, None),
    ],
)
def test_a_value_is_one_word_with_one_meaning_or_none(text, kind, value):
    assert meanings(f"{text}?") == [(kind, text, value)]


@pytest.mark.parametrize(
    ("text", "looking_back", "day"),
    [
        ("tomorrow", False, "2027-03-11"),
        ("in three weeks", False, "2027-03-31"),
        ("a month ago", False, "2027-02-10"),
        ("Monday", False, "2027-03-15"),
        ("Monday", True, "2027-03-08"),
        ("next Monday", False, "2027-03-15"),
        ("next Friday", False, None),
        ("April 5th", False, "2027-04-05"),
        ("April 5th", True, "2026-04-05"),
        ("January 5", False, None),
        ("25/12/2027", False, "2027-12-25"),
        ("01/02/2027", False, None),
        ("February 30", False, None),
    ],
)
def test_a_date_has_one_reading_or_none(text, looking_back, day):
    (word,) = sentence(text).words
    found = word.value and word.value.resolved(WEDNESDAY, Looking.BACK if looking_back else Looking.EITHER)
    assert (found and found.isoformat()) == day


def test_requests_that_differ_in_values_and_padding_are_masked_alike():
    assert sentence("Hi, just open the src/a.py at 3pm, please?").masked == sentence("open b.txt at 17:45").masked
