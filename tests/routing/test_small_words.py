"""One small word changes what a request means, or shows that a value is none: each beside a twin that runs."""

from functools import cache

import pytest

from kernel_host.routing.language import load_language
from kernel_host.routing.parse.scan import scan
from kernel_host.routing.parse.sentence import Sentence
from tests.routing.catalogue import DATE, INTEGER, TEXT, made, router, tool

NUMBER = {"type": "number"}


def each(name, *pairs):
    return [(text.format(value), {name: value}) for text, value in pairs]


@cache
def depot():
    parcels = [
        ("list parcels", {}),
        ("show the parcels", {}),
        *each("driver", ("parcels for {}", "Rosa"), ("list the parcels for {}", "Kofi")),
        *each("limit", ("the last {} parcels", 5), ("the latest {} parcels", 8)),
        *each("min_weight", ("parcels over {}", 30), ("parcels with a minimum of {}", 12)),
        *each("max_weight", ("parcels under {}", 4)),
        ("parcels tomorrow", {"date": "2026-01-02"}),
        ("parcels on March 3", {"date": "2026-03-03"}),
    ]
    sizes = {"min_weight": NUMBER, "max_weight": NUMBER, "limit": INTEGER}
    shown = each("parcel_id", ("show parcel {}", "P-1"), ("get parcel {}", "P-22"), ("the label of parcel {}", "P-3"))
    called_off = [
        *each("route_id", ("cancel route {}", 17), ("call off route {}", 52), ("cancel {}", 60)),
        ("cancel route 9 because of the snow", {"route_id": 9, "reason": "the snow"}),
    ]
    moved = [
        (f"move route {number} to {day}", {"route_id": number, "date": "2026-01-02"})
        for number, day in ((4, "Monday"), (18, "tomorrow"), (7, "May 3"))
    ]
    keys = [("press up", "ArrowUp"), ("press the up arrow", "ArrowUp"), ("press page down", "PageDown")]
    waybills = [(text, f"{name}.odt") for text in ("print {}", "print the waybill {}") for name in "abc"]
    writing = [
        tool(
            "cancel_route", "Cancel a route", {"route_id": INTEGER, "reason": TEXT}, ["route_id"], examples=called_off
        ),
        tool("move_route", "Move a route", {"route_id": INTEGER, "date": DATE}, ["route_id", "date"], examples=moved),
        tool(
            "set_stock",
            "Set the stock of an article",
            {"sku": TEXT, "quantity": INTEGER},
            ["sku", "quantity"],
            examples=[(f"set the stock of A-{n} to {n}0", {"sku": f"A-{n}", "quantity": n * 10}) for n in (1, 5, 8)],
        ),
        tool(
            "set_listing",
            "Show or hide an article in the shop",
            {"sku": TEXT, "visible": {"type": "boolean"}},
            ["sku", "visible"],
            examples=[
                (f"{verb} A-{n}", {"sku": f"A-{n}", "visible": verb == "unhide"})
                for n, verb in enumerate(("hide", "unhide") * 2)
            ],
        ),
        tool(
            "add_log_entry",
            "Add an entry to the log",
            {"message": TEXT},
            ["message"],
            examples=each(
                "message", ("log entry: {}", "van washed"), ("add a log entry with message {}", "gate oiled")
            ),
        ),
        tool("press_key", "Press a key", {"key": TEXT}, ["key"], examples=[(text, {"key": key}) for text, key in keys]),
    ]
    return router(
        [
            tool("list_parcels", "List parcels", {"driver": TEXT, "date": DATE, **sizes}, examples=parcels),
            tool("get_parcel", "Get a parcel", {"parcel_id": TEXT}, ["parcel_id"], examples=shown),
            tool("list_vans", "List the vans", examples=["list the vans", "which vans are there", "show all vans"]),
            tool(
                "list_forms",
                "List the forms in a directory",
                {"directory": TEXT},
                examples=[("list the forms", {}), *each("directory", ("list the forms in {}", "archive"))],
            ),
            tool(
                "get_article",
                "Get an article of the handbook",
                {"title": TEXT},
                ["title"],
                examples=each("title", ("get the article {}", "Night Shifts"), ("handbook article {}", "Fuel Cards")),
            ),
            tool("print_waybill", "Print a waybill", {"path": TEXT}, ["path"], examples=each("path", *waybills)),
            *(one | {"annotations": {"readOnlyHint": False}} for one in writing),
        ]
    )


def listed(**arguments):
    return "list_parcels", arguments


PARCEL, ROUTE = ("get_parcel", {"parcel_id": "P-9"}), ("cancel_route", {"route_id": 27})


@pytest.mark.parametrize(
    ("near_miss", "plain", "call"),
    [
        ("the oldest 3 parcels", "the latest 3 parcels", listed(limit=3)),
        ("parcels going to Boston", "parcels for Imke", listed(driver="Imke")),
        ("parcels south of 40", "parcels under 40", listed(max_weight=40)),
        ("parcels outside Rosa", "parcels for Rosa", listed(driver="Rosa")),
        ("what parcels am I driving tomorrow", "parcels tomorrow", listed(date="2027-03-11")),
        ("show the parcel before P-9", "show the parcel P-9", PARCEL),
        ("label this parcel P-9", "the label of parcel P-9", PARCEL),
        ("so many vans", "show the vans", ("list_vans", {})),
        ("where are the vans", "which vans are there", ("list_vans", {})),
        ("list the forms in print", "list the forms", ("list_forms", {})),
        ("retry route 27", "cancel route 27", ROUTE),
        ("cancel invoice 27", "call off route 27", ROUTE),
        ("cancel the Linz stop of route 27", "cancel route 27", ROUTE),
        ("add 30 to the stock of A-2", "set the stock of A-2 to 30", ("set_stock", {"sku": "A-2", "quantity": 30})),
        ("move route 4 off Monday", "move route 4 to Monday", ("move_route", {"route_id": 4, "date": "2027-03-15"})),
        ("get the top article", "get article Snow Chains", ("get_article", {"title": "Snow Chains"})),
        ("list the vans and repaint whichever look rusty", "list the vans", ("list_vans", {})),
        (
            "move the route 4 I mentioned for Monday",
            "move route 4 to Monday",
            ("move_route", {"route_id": 4, "date": "2027-03-15"}),
        ),
        ("parcels 30114502", "the latest 3 parcels", listed(limit=3)),
        ("press down on the keypad", "press up", ("press_key", {"key": "ArrowUp"})),
        ("show the vans, cancel route 27", "cancel route 27", ROUTE),
        ("get article -a", "get article Snow Chains", ("get_article", {"title": "Snow Chains"})),
        ("stop hiding A-7", "hide A-7", ("set_listing", {"sku": "A-7", "visible": False})),
        ("press page up", "press up", ("press_key", {"key": "ArrowUp"})),
        (
            "add a log entry with a message that sums up the day",
            "add a log entry with message tyres changed",
            ("add_log_entry", {"message": "tyres changed"}),
        ),
        (
            "get the article Snow Chains without its pictures",
            "get the article Snow Chains",
            ("get_article", {"title": "Snow Chains"}),
        ),
    ],
)
def test_a_near_miss_makes_no_call_and_its_plain_twin_does(near_miss, plain, call):
    assert (made(depot().decide(near_miss)), made(depot().decide(plain))) == (None, call)


@pytest.mark.parametrize(
    ("text", "arguments"),
    [("the 3 latest parcels", {"limit": 3}), ("parcels from 10 to 40", {"min_weight": 10, "max_weight": 40})],
)
def test_a_bound_is_read_after_its_number_and_from_a_range(text, arguments):
    decision = depot().decide(text)
    assert (decision.best.arguments, decision.certainty > 0.5) == (arguments, True)


def test_the_latest_one_is_a_count_of_one():
    assert made(depot().decide("list the latest parcel")) in (None, listed(limit=1))
    lines = {"path": TEXT, "tail": INTEGER | {"description": "Return only the last N lines"}}
    reader = router([tool("read_file", "Read a file", lines, ["path"])])
    assert reader.decide("read the last line of a.txt").best.arguments == {"path": "a.txt", "tail": 1}


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("parcels we sent on Monday", "2027-03-08"),
        ("move the route 4 I had to Monday", "2027-03-15"),
        ("move route 4 starting Monday", "2027-03-15"),
    ],
)
def test_the_tense_says_which_monday_unless_something_moves_there(text, day):
    assert depot().decide(text).best.arguments["date"] == day


def test_a_value_unlike_all_of_the_examples_is_less_certain():
    usual, other = (depot().decide(f"print minutes.{ending}").certainty for ending in ("odt", "zip"))
    assert 1 - other > 2 * (1 - usual)


def test_the_servers_name_does_not_vouch_for_an_unknown_verb():
    files = {"files": {"type": "array", "items": TEXT}}
    git = router([tool("git_add", "Adds files to the staging area", files, ["files"], reads=False, group="git")])
    calls = [made(git.decide(f"git {verb} src/tax.go")) for verb in ("blame", "add")]
    assert calls == [None, ("git_add", {"files": ["src/tax.go"]})]


def test_an_outcry_is_no_name():
    weather = router([tool("get_weather", "The weather: cold or warm", {"location": TEXT}, ["location"])])
    assert made(weather.decide("brr, cold weather")) is None


def test_a_correction_at_a_question_is_no_request_for_another_tool():
    noted = [(f"note on parcel {n}: wet", {"parcel_id": n, "text": "wet"}) for n in (3, 41)]
    shown = each("parcel_id", ("parcel {}", 8), ("show parcel {}", 77))
    desk = router(
        [
            tool("get_parcel", "Get a parcel", {"parcel_id": INTEGER}, ["parcel_id"], examples=shown),
            tool(
                "add_parcel_note",
                "Add a note to a parcel",
                {"parcel_id": INTEGER, "text": TEXT},
                ["parcel_id", "text"],
                reads=False,
                examples=noted,
            ),
        ]
    )
    history = [{"text": "add a note to parcel 512", "tool": "add_parcel_note", "arguments": {"parcel_id": 512}}]
    decision = desk.decide("sorry, parcel 521", history)
    assert (decision.tool, decision.arguments, decision.missing) == ("add_parcel_note", {"parcel_id": 521}, ["text"])


@pytest.mark.parametrize(("text", "clauses"), [("who drafted sec. 8", 1), ("I am back. show sec. 8", 2)])
def test_the_dot_of_a_short_form_ends_no_clause(text, clauses):
    english = load_language("en")
    assert len(Sentence(text, scan(text, english), english).clauses) == clauses


def test_a_noun_of_the_description_does_not_number_the_tools_own_thing():
    examples = each("task_id", *((text, n) for text in ("delete task {}", "remove task {}") for n in (3, 40, 512)))
    delete = tool("delete_task", "Delete a task of a project", {"task_id": INTEGER}, ["task_id"], examples=examples)
    calls = [made(router([delete]).decide(f"delete {thing} 27")) for thing in ("project", "task")]
    assert calls == [None, ("delete_task", {"task_id": 27})]


@pytest.mark.parametrize(
    ("text", "more"), [("search news for rye", {}), ("search news for rye by date", {"search_by_date": True})]
)
def test_the_tools_own_verb_sets_no_flag(text, more):
    arguments = {"query": TEXT, "search_by_date": {"type": "boolean"}}
    best = router([tool("search_news", "Search the news", arguments, ["query"])]).decide(text).best
    assert best.arguments == {"query": "rye", **more}


def test_after_a_weekday_may_look_either_way_and_since_looks_back():
    tickets = router([tool("list_tickets", "List tickets", {"created_after": DATE})])
    calls = [made(tickets.decide(text)) for text in ("tickets created after Monday", "list tickets since Monday")]
    assert calls == [None, ("list_tickets", {"created_after": "2027-03-08"})]
