"""Whether the raw result of a call was the answer, judged from the model's reply."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host import Call
from kernel_host.learning.results import is_the_answer

TIME = '{"timezone": "Europe/Oslo", "datetime": "2027-01-02T15:23:09+01:00", "day_of_week": "Saturday"}'
PEOPLE = [("Ana", 120), ("Bruno", 4310.5), ("Chiara", 75), ("Dmitri", 980)]
ROWS = [{"id": number, "name": name, "spent": spent} for number, (name, spent) in enumerate(PEOPLE, 1)]
FILES = "[FILE] budget.xlsx\n[FILE] notes.md\n[FILE] photo.png\n[DIR] drafts\n[DIR] archive"

RETOLD = [
    ("time in Oslo", TIME, "It is 3:23 PM on Saturday, January 2, 2027 in Oslo (UTC+1)."),
    ("wie spät ist es in Oslo", TIME, "In Oslo ist es 15:23 Uhr, am 2.1.2027."),
    ("time in Oslo", TIME, ""),
    ("show all customers", json.dumps(ROWS), "Here you go."),
    ("show all customers", str(ROWS), "There are 4 customers."),
    ("show all customers", str(ROWS), "1. Ana (120)\n2. Bruno (4,310.50)\n3. Chiara (75)\n4. Dmitri (980)"),
    ("how many customers are there", "[{'count': 1250}]", "You have 1,250 customers."),
    ("weather in Lima", '{"celsius": 18.4, "rain": 0.35}', "About 18 °C, with a 35% chance of rain. Anything else?"),
    ("what is in my folder", FILES, "It has budget.xlsx, notes.md, photo.png, and the folders drafts and archive."),
    ("is the door locked", '{"locked": true}', "Yes, it is locked."),
    ("open tickets of Ana", "[]", "No tickets were found for Ana."),
    ("show ticket 7", '{"id": 7, "title": "Fire", "by": "Bo", "tags": ["hot", "red", "new"]}', "Fire, tagged hot."),
]
WORKED_ON = [
    ("how many days until Christmas", TIME, "There are 357 days until Christmas."),
    ("how many days until the party", TIME, "Only 23 days."),
    ("how many days until Christmas", TIME, "Almost a year."),
    ("what day of the week is Christmas", TIME, "December 25 is a Saturday."),
    ("how long until midnight", TIME, "8 hours and 37 minutes."),
    ("is it too late to call Oslo", TIME, "No, it is the afternoon there."),
    ("how many customers are there", json.dumps(ROWS), "There are 4."),
    ("wie viele Kunden gibt es", json.dumps({"rows": ROWS}), "Es sind 4."),
    ("who is our best customer", str(ROWS), "Bruno, who spent 4,310.50."),
    ("what did customers spend in all", json.dumps(ROWS), "5,485.50 in all."),
    ("which file has my expenses", FILES, "Probably budget.xlsx."),
    ("weather in Lima in Fahrenheit", '{"celsius": 18.4}', "It is 65 °F."),
    (
        "the readme in French",
        "This program sorts your photos by the day on which you took them, and never deletes any of them.",
        "Ce programme trie vos images selon le jour où vous les avez prises, puis les range dans des dossiers, "
        "sans jamais en supprimer aucune.",
    ),
]


def judged(request, result, reply):
    return is_the_answer(request, Call("tool", {}, "ok", result, 0.0), reply)


@pytest.mark.parametrize(("request_", "result", "reply"), RETOLD, ids=range(len(RETOLD)))
def test_a_reply_that_retells_the_result_adds_nothing(request_, result, reply):
    assert judged(request_, result, reply)


@pytest.mark.parametrize(("request_", "result", "reply"), WORKED_ON, ids=range(len(WORKED_ON)))
def test_a_reply_that_computes_picks_judges_or_rewrites_is_the_answer(request_, result, reply):
    assert not judged(request_, result, reply)


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789.,:'[]{}\"- \nabc٣²", max_size=80))
def test_a_result_that_is_repeated_word_for_word_is_the_answer(result):
    assert judged("show it", result, result)
