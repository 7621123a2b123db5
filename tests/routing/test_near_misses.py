"""Wording that reads cleanly as a call, and is none: each beside a plain twin that runs."""

from functools import cache

import pytest

from tests.routing.catalogue import DATE, INTEGER, TEXT, made, router, tool

NAMES = {"type": "array", "items": TEXT}


def seat(text, pupil, course):
    return text, {"pupil_id": pupil, "course_id": course}


@cache
def school():
    return router(
        [
            tool(
                "enrol_pupil",
                "Enrol a pupil in a course",
                {"pupil_id": TEXT, "course_id": TEXT},
                ["pupil_id", "course_id"],
                reads=False,
                examples=[
                    seat("enrol P-11 in ART-2", "P-11", "ART-2"),
                    seat("put P-52 into GYM-4", "P-52", "GYM-4"),
                    seat("slot P-7 into ART-9", "P-7", "ART-9"),
                ],
            ),
            tool(
                "set_course_size",
                "Set how many seats a course has",
                {"course_id": TEXT, "seats": INTEGER},
                ["course_id", "seats"],
                reads=False,
                examples=[
                    ("set ART-2 to 12 seats", {"course_id": "ART-2", "seats": 12}),
                    ("limit GYM-4 to 30 seats", {"course_id": "GYM-4", "seats": 30}),
                ],
            ),
            tool(
                "list_absences",
                "List absences",
                {"start_date": DATE, "end_date": DATE, "limit": INTEGER},
                examples=[
                    ("absences from 2027-01-04 to 2027-01-08", {"start_date": "2027-01-04", "end_date": "2027-01-08"}),
                    ("list the first 5 absences", {"limit": 5}),
                    ("show absences", {}),
                ],
            ),
            tool(
                "find_teacher",
                "Find a teacher by name",
                {"name": TEXT},
                ["name"],
                examples=[("find teacher Okoro", {"name": "Okoro"}), ("look up teacher Lind", {"name": "Lind"})],
            ),
            tool(
                "open_files",
                "Open files",
                {"paths": NAMES},
                ["paths"],
                examples=[("open a.txt and b.txt", {"paths": ["a.txt", "b.txt"]})],
            ),
            tool(
                "run_script",
                "Run a script",
                {"command": NAMES},
                ["command"],
                reads=False,
                examples=[("run script backup", {"command": ["backup"]}), ("run script sync", {"command": ["sync"]})],
            ),
            tool(
                "set_bell",
                "Switch the bell of a hall",
                {"hall": TEXT, "on": {"type": "boolean"}},
                ["hall", "on"],
                reads=False,
                examples=[
                    ("silence the bell in East", {"hall": "East", "on": False}),
                    ("mute the bell in North", {"hall": "North", "on": False}),
                    ("turn on the West bell", {"hall": "West", "on": True}),
                ],
            ),
        ]
    )


def period(start, end):
    return "list_absences", {"start_date": start, "end_date": end}


@pytest.mark.parametrize(
    ("near_miss", "plain", "call"),
    [
        ("ART-5 has 20 seats", "set ART-5 to 20 seats", ("set_course_size", {"course_id": "ART-5", "seats": 20})),
        ("3 more seats on ART-5", "set ART-5 to 3 seats", ("set_course_size", {"course_id": "ART-5", "seats": 3})),
        ("pull P-9 out of ART-5", "put P-9 into ART-5", ("enrol_pupil", {"pupil_id": "P-9", "course_id": "ART-5"})),
        (
            "absences from 2027-02-09 to 2027-02-01",
            "absences from 2027-02-01 to 2027-02-09",
            period("2027-02-01", "2027-02-09"),
        ),
        ("list absences, skip the first 20", "list the first 20 absences", ("list_absences", {"limit": 20})),
        ("find teacher Abara and Weiss", "find teacher Abara", ("find_teacher", {"name": "Abara"})),
        ("open c.txt and shorten it", "open c.txt and d.txt", ("open_files", {"paths": ["c.txt", "d.txt"]})),
        ('run script "tidy --all"', "run script backup", ("run_script", {"command": ["backup"]})),
        ("the bell in South", "turn on the South bell", ("set_bell", {"hall": "South", "on": True})),
    ],
)
def test_a_near_miss_makes_no_call_and_its_plain_twin_does(near_miss, plain, call):
    assert (made(school().decide(near_miss)), made(school().decide(plain))) == (None, call)


def test_a_weekday_before_a_date_is_part_of_it():
    decision = school().decide("absences from Monday February 1, 2027 to Friday, the 5th of February 2027")
    assert made(decision) == period("2027-02-01", "2027-02-05")


def test_another_thing_in_the_place_of_the_tools_own_is_no_call():
    call = "find_trains", {"origin": "Basel", "destination": "Lyon"}
    assert [made(router().decide(f"{thing} from Basel to Lyon")) for thing in ("ferry", "train")] == [None, call]


def test_a_name_that_is_introduced_keeps_its_and():
    decisions = school().plan("find the teacher named Abara and Weiss")
    assert [made(one) for one in decisions] in ([None], [("find_teacher", {"name": "Abara and Weiss"})])
