import pytest

from kernel_host.routing.limits import MAX_PARTS
from tests.routing.catalogue import made
from tests.routing.shop import shop, turn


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
        "list refunds and assign repair 7",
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
