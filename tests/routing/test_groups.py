import pytest

from tests.routing.catalogue import TEXT, TOOLS, call, router, tool


def database(group):
    described = tool(f"{group}.describe_table", "Describe a table", {"table": TEXT}, ["table"], group=group)
    return [described, tool(f"{group}.list_tables", "List the tables", group=group)]


@pytest.fixture
def twins():
    return router([*database("db-prod"), *database("db-staging"), *TOOLS])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("describe table users on db-staging", "db-staging"),
        ("describe table users in production", "db-prod"),
        ("staging: describe table users", "db-staging"),
        ("on the prod db, describe table users", "db-prod"),
    ],
)
def test_naming_a_twin_selects_it(twins, text, name):
    assert call(twins.decide(text)) == (f"{name}.describe_table", {"table": "users"})


def test_an_unnamed_twin_is_asked_for_whatever_was_learned(twins):
    twins.learn("describe table users", "db-prod.describe_table", {"table": "users"})
    asked = twins.decide("describe table users")
    assert (asked.action, asked.choices) == ("ask", ["db-prod.describe_table", "db-staging.describe_table"])
    assert call(twins.answer(asked, "staging")) == ("db-staging.describe_table", {"table": "users"})
    assert twins.answer(asked, "show recent alerts") is None


def test_a_twins_name_is_a_value_where_it_stands_as_one(twins):
    asked = twins.decide("describe table staging")
    assert (asked.action, asked.arguments) == ("ask", {"table": "staging"})
    assert twins.decide("post update: slow on staging").arguments == {"message": "slow on staging"}
    assert twins.decide("list tables on db-prod and on db-staging").action == "escalate"


def test_a_bundled_tool_yields_only_where_the_other_fits():
    examples = [("time in Lima", {"timezone": "America/Lima"}), ("what's the date", {})]
    bundled = tool("watch", "Tell the time", {"timezone": TEXT}, examples=examples, fallback=True)
    both = router([bundled, *TOOLS])
    assert both.decide("time in Lima").tool == "get_local_time"
    assert both.decide("what's the date").tool == "watch"


def test_a_tool_whose_noun_is_its_servers_name_is_not_outshone_by_a_bundled_one():
    asked = ("what is it like in {}", "how warm is it in {}", "what temperature is it in {}", "is it wet in {}")
    examples = [(text.format(city), {"city": city}) for text in asked for city in ("Lima", "Oslo")]
    bundled = tool("weather", "Tell the weather", {"city": TEXT}, examples=examples, fallback=True)
    own = tool("time.get_current_time", "Get the time in a zone", {"timezone": TEXT}, ["timezone"], group="time")
    assert router([bundled, own]).decide("what time is it in Accra").tool == own["name"]


def test_many_bundled_tools_do_not_crowd_a_fitting_one_out():
    examples = [(f"what time is it in {city}", {"timezone": zone}) for city, zone in [("Lima", "America/Lima")]]
    bundled = [
        tool(f"watch_{name}", f"Tell the time, {name}", {"timezone": TEXT}, examples=examples, fallback=True)
        for name in ("quartz", "brass", "steel", "gold")
    ]
    own = tool("get_current_time", "Get the hour in a zone", {"timezone": TEXT}, ["timezone"])
    assert router([*bundled, own]).decide("what time is it in Accra").tool == own["name"]


GROUPS = {
    "travel": {"tools": ["find_trains"], "keywords": ["Ticket"], "examples": ["I must visit my aunt up north"]},
    "support": {"tools": ["recent_alerts", "search_wiki"], "keywords": ["support ticket"]},
    "resolution": {"tools": ["get_badge"]},
}


@pytest.mark.parametrize("groups", [GROUPS, dict(reversed(GROUPS.items()))])
def test_the_most_specific_keyword_steers_but_makes_no_call(groups):
    steered = router(groups=groups)
    assert steered.decide("about my TICKET").candidates[0][0] == "find_trains"
    decision = steered.decide("about my support ticket")
    assert decision.action == "escalate" and decision.candidates[0][0] in GROUPS["support"]["tools"]
    assert {"recent_alerts", "search_wiki", "get_badge"} <= set(decision.offered)
    assert steered.decide("ticketing").candidates == router().decide("ticketing").candidates
    assert steered.keyword_overlaps() == [("ticket", ["support", "travel"])]


def test_a_groups_example_steers_similar_requests():
    assert router(groups=GROUPS).decide("I have to visit my uncle up north").candidates[0][0] == "find_trains"


def test_the_offer_widens_as_confidence_falls_and_is_capped():
    gauges = [tool(f"gauge_{n}", f"Read gauge {n}", group="plant") for n in range(40)]
    many = router([*TOOLS, *gauges], groups={"support": GROUPS["support"]})
    sure, lost = many.decide("show recent alerts"), many.decide("qwpz vvk")
    assert (sure.tier, sure.offered) == ("high", ["recent_alerts", "search_wiki"])
    assert (lost.tier, len(lost.offered)) == ("low", 32)
    assert len(many.offer("read a gauge", ["plant"])) == 32
    assert router().decide("qwpz vvk").offered == router().nearest("qwpz vvk", 99)
