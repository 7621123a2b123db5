from functools import cache

import pytest

from kernel_host.routing.dialogue.pieces import listed
from kernel_host.routing.limits import MAX_PARTS
from tests.routing.catalogue import INTEGER, TEXT, made, router, tool
from tests.routing.shop import each, shop, turn, worded


def times(*zones):
    return [("get_time", {"timezone": zone}) for zone in zones]


def repair(verb, number):
    return f"{verb}_repair", {"repair_id": number}


PLANS = [
    ("time in Oslo, Lima and Tokyo", times("Europe/Oslo", "America/Lima", "Asia/Tokyo")),
    ("close repair 4 and 9", [repair("close", 4), repair("close", 9)]),
    ("show repair 4 and then close it", [repair("get", 4), repair("close", 4)]),
    ("close repair 4, then list repairs", [repair("close", 4), ("list_repairs", {})]),
    ("show order 982 and read todo.md", [("get_order", {"order_id": "982"}), ("read_file", {"path": "todo.md"})]),
    ("close repairs 4, 9 and 12", [repair("close", 4), repair("close", 9), repair("close", 12)]),
    ("close both repair 4 and repair 9", [repair("close", 4), repair("close", 9)]),
    ("show and close repair 4", [repair("get", 4), repair("close", 4)]),
    ("list repairs plus refunds", [("list_repairs", {}), ("list_refunds", {})]),
    ("List all refunds. What time is it in Oslo?", [("list_refunds", {}), *times("Europe/Oslo")]),
    ("time in Paris, Texas and Oslo", times("America/Chicago", "Europe/Oslo")),
    ("time in Tokyo, Singapore and Oslo", times("Asia/Tokyo", "Asia/Singapore", "Europe/Oslo")),
    (
        "forecast for Cork and Turin tomorrow",
        [("get_forecast", {"city": city, "day": "2027-03-11"}) for city in ("Cork", "Turin")],
    ),
]


@pytest.mark.parametrize(("text", "calls"), PLANS)
def test_each_part_is_a_call_in_order_and_each_write_is_confirmed(text, calls):
    plan = shop().plan(text)
    assert [made(decision) for decision in plan] == calls
    assert [one.action for one in plan] == ["confirm" if name == "close_repair" else "run" for name, _ in calls]


@pytest.mark.parametrize("text", [text for text, _ in PLANS])
def test_decide_never_returns_half_of_a_request(text):
    assert shop().decide(text).action == "escalate"


@pytest.mark.parametrize(
    "text",
    [
        "show order 982 and write a poem about it",
        "time in Oslo and Springfield",
        "show repair 4 and don't close it",
        "show repair 4 and close it if it is paid",
        "list repairs and close the oldest",
        "close repair 4 and invoice repair 9",
        "read todo.md and post it as a notice",
        "list refunds and assign repair 7",
        "close repair 4, sorry 9",
        "assign repair 7 to Noor and relax",
        "assign repair 7 to Noor and regrease",
        "close repair " + ", ".join(map(str, range(1, MAX_PARTS + 2))),
    ],
)
def test_one_doubtful_part_escalates_the_whole(text):
    (decision,) = shop().plan(text)
    assert decision.action == "escalate" and decision == shop().decide(text)


@pytest.mark.parametrize(
    ("text", "name", "arguments"),
    [
        ("list refunds", "list_refunds", {}),
        ('post the notice "wash up and list repairs"', "post_notice", {"message": "wash up and list repairs"}),
        ("post a notice: tea, coffee and cake", "post_notice", {"message": "tea, coffee and cake"}),
        ("time in Paris, Texas", "get_time", {"timezone": "America/Chicago"}),
    ],
)
def test_one_request_is_not_cut_in_two(text, name, arguments):
    assert [made(decision) for decision in shop().plan(text)] == [(name, arguments)]


def test_a_word_between_an_item_and_its_article_is_not_shared():
    for text, places in [("the open repairs and the refunds", []), ("the repairs and the refunds", [1, 4])]:
        assert listed(shop()._dialogue().pipeline.parse(text).sentence.words) == places


def test_several_new_requests_are_no_edit_of_the_last_call():
    zones = {"source_timezone": "Europe/Oslo", "target_timezone": "Asia/Tokyo"}
    history = [turn("convert 9am from Oslo to Tokyo", "convert_time", time="09:00", **zones)]
    text = "what time is it in Lima and Oslo"
    assert [made(decision) for decision in shop().plan(text, history)] == times("America/Lima", "Europe/Oslo")
    assert shop().decide(text, history).action == "escalate"


def test_a_follow_up_may_have_several_parts():
    plan = shop().plan("and in Oslo and Tokyo?", [turn("time in Lima", "get_time", timezone="America/Lima")])
    assert [made(decision) for decision in plan] == times("Europe/Oslo", "Asia/Tokyo")


@pytest.mark.parametrize(("text", "name"), [(text, name) for text, calls in PLANS for name in dict(calls)])
def test_a_rejected_plan_is_not_made_again_until_that_is_forgotten(text, name):
    taught = shop().fork()
    taught.reject(text, name)
    assert [decision.action for decision in taught.plan(text)] == ["escalate"]
    taught.forget(text)
    assert len(taught.plan(text)) > 1


@cache
def studio():
    period = {"type": "string", "enum": ["last-week", "last-month", "last-year"]}
    visits = "visits to {page} for {period}|show visits to {page} for {period}|{page} visits for {period}"
    periods = [{"page": "a.html", "period": "last-week"}, {"page": "faq.html", "period": "last-month"}]
    spoken = [(text.replace("last-", "last "), row) for text, row in worded(visits, *periods)]
    files = [{"source": "a.doc", "output": "a.pdf"}, {"source": "cv.doc", "output": "new.pdf"}]
    urls, texts = each("url", "https://a.example", "https://b.example/x"), each("text", "red boots", "hello")
    return router(
        [
            tool("get_visits", "Count a page's visits", {"page": TEXT, "period": period}, ["page"], examples=spoken),
            tool(
                "export",
                "Export a document",
                {"source": TEXT, "output": TEXT},
                ["source"],
                examples=worded("export {source}|export the document {source}", *each("source", "b.doc", "memo.doc"))
                + worded("export {source} to {output}|export {source} as {output}|export {source} {output}", *files),
            ),
            tool(
                "new_tab",
                "Open a new tab",
                {"url": TEXT},
                examples=worded("open a new tab|new tab", {}) + worded("open {url} in a new tab|new tab {url}", *urls),
            ),
            tool("load", "Load an address", {"url": TEXT}, ["url"], examples=worded("load {url}|visit {url}", *urls)),
            tool(
                "search",
                "Search the shop",
                {"text": TEXT, "limit": INTEGER},
                ["text"],
                examples=worded('search for "{text}"|search the shop for "{text}"', *texts)
                + worded('search for "{text}", limit {limit}', {"text": "caps", "limit": 3}),
            ),
        ]
    )


def test_a_second_value_for_one_argument_is_never_dropped():
    text = "visits to b.html for last week and for last year"
    assert [one.arguments["period"] for one in studio().plan(text)] == ["last-week", "last-year"]
    assert studio().decide(text).action == "escalate"


def test_what_may_be_one_call_or_two_escalates():
    assert [one.action for one in studio().plan("export x.doc and y.doc")] == ["escalate"]


def test_a_value_that_the_first_call_can_take_makes_no_second_call():
    (decision,) = studio().plan("open a new tab and load https://c.example in it")
    assert made(decision) in (None, ("new_tab", {"url": "https://c.example"}))


def test_a_last_part_may_add_an_option_to_the_call():
    (decision,) = studio().plan('search for "socks" and then only 4')
    assert made(decision) == ("search", {"text": "socks", "limit": 4})


@pytest.mark.parametrize(
    "text",
    [
        'search for "caps" and then search for whatever comes back',
        "load https://a.example and search the shop for the title",
        "search the shop for socks and scrape the newest",
        "export x.doc to y.pdf and export it",
    ],
)
def test_a_part_that_needs_a_result_or_could_mean_two_things_escalates(text):
    assert [one.action for one in studio().plan(text)] == ["escalate"]


def test_a_label_with_a_pronoun_adds_an_option():
    assert made(studio().plan('search for "socks" and limit it to 4')[0]) == ("search", {"text": "socks", "limit": 4})


@pytest.mark.parametrize(
    ("text", "count"), [("rivals of Fox and Hound", 1), ("rivals of Acme and of Globex", 2), ("run js a.b(); c.d()", 1)]
)
def test_what_may_be_one_value_is_not_cut_in_two(text, count):
    firms = worded("rivals of {firm}|show the rivals of {firm}|{firm} rivals", *each("firm", "Bosch", "Lego", "Hilti"))
    code = worded(
        "run js {script}|eval {script}|run {script}", *each("script", "x.y()", "page.load()", "document.title")
    )
    tools = [
        tool("get_rivals", "List a firm's rivals", {"firm": TEXT}, ["firm"], examples=firms),
        tool("run_js", "Run a script", {"script": TEXT}, ["script"], examples=code),
    ]
    assert len(router(tools).plan(text)) == count


def test_two_requests_run_from_the_schemas_alone():
    git = [
        tool("git_status", "Shows the working tree status"),
        tool("git_log", "Shows the commit logs", {"max_count": INTEGER}),
        tool("git_commit", "Records changes to the repository", {"message": TEXT}, ["message"], reads=False),
    ]
    calls = [made(one) for one in router(git).plan("status and the last 3 commits")]
    assert calls == [("git_status", {}), ("git_log", {"max_count": 3})]
