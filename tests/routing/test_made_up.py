"""Calls that would send a value that the request does not give, or lose one that it does."""

import pytest

from tests.routing.catalogue import INTEGER, TEXT, made, router, tool
from tests.routing.shop import turn

FLAG = {"type": "boolean"}


def test_a_way_of_asking_stands_for_no_name():
    examples = [(f"price of {symbol}", {"symbol": symbol}) for symbol in ("XAU", "XPT", "XPD", "XCU")]
    examples += [
        (f"how much {words}", {"symbol": "XAG"}) for words in ("is silver", "is silver worth", "for silver today")
    ]
    examples += [("what is XAU worth", {"symbol": "XAU"})]
    tools = router([tool("get_price", "Get a metal's price", {"symbol": TEXT}, ["symbol"], examples=examples)])
    assert made(tools.decide("how much is silver")) == ("get_price", {"symbol": "XAG"})
    assert made(tools.decide("how much is it worth")) is None


def test_one_argument_s_name_does_not_set_another():
    examples = [("free bikes", {}), ("free bikes at Northgate", {"station": "Northgate"})]
    examples += [("free pedal bikes at the Quay station", {"station": "Quay", "electric": False})]
    examples += [("any unpowered bikes at Mill station", {"station": "Mill", "electric": False})]
    tools = router([tool("list_bikes", "List free bikes", {"station": TEXT, "electric": FLAG}, examples=examples)])
    assert tools.decide("free bikes at Harbour station").best.arguments == {"station": "Harbour"}


def test_a_lesson_that_sets_a_switch_does_not_set_it_for_the_opposite_word():
    properties = {"order_id": TEXT, "express": FLAG}
    examples = [
        ("make express K-1", {"order_id": "K-1", "express": True}),
        ("no express for K-6", {"order_id": "K-6", "express": False}),
    ]
    about = "Set whether an order is express"
    tools = router([tool("set_express", about, properties, properties, reads=False, examples=examples)])
    tools.learn("put K-12 on the early night van", "set_express", {"order_id": "K-12", "express": True})
    assert made(tools.decide("put K-40 on the early night van")) == (
        "set_express",
        {"order_id": "K-40", "express": True},
    )
    assert made(tools.decide("put K-40 off the early night van")) is None


def test_what_the_speaker_did_narrows_a_list():
    examples = [("list invoices", {}), ("show the invoices", {}), ("invoices of office 12", {"office": "12"})]
    tools = router([tool("list_invoices", "List invoices", {"office": TEXT}, examples=examples)])
    assert made(tools.decide("show me the invoices")) == ("list_invoices", {})
    assert made(tools.decide("list the invoices I submitted")) is None


def test_a_description_shows_that_an_argument_is_a_person():
    properties = {"fitter": {"type": "string", "description": "The person who does the repair"}}
    examples = [("list repairs", {}), ("show the repairs", {}), ("repairs for ada", {"fitter": "ada"})]
    tools = router([tool("list_repairs", "List repairs", properties, examples=examples)])
    assert made(tools.decide("list the repairs")) == ("list_repairs", {})
    assert made(tools.decide("list my repairs")) is None


def test_one_of_the_things_is_not_all_of_them():
    examples = ["run the checks", "run all checks", "run every check", "rerun all of the checks"]
    tools = router([tool("run_all_checks", "Run all checks", reads=False, examples=examples)])
    assert made(tools.decide("run all of the checks")) == ("run_all_checks", {})
    assert made(tools.decide("run one of the checks")) is None


def test_turning_off_another_thing_does_not_turn_this_switch():
    properties = {"plan_id": TEXT, "enabled": FLAG}
    examples = [
        (f"turn {word} renewal for plan {plan}", {"plan_id": plan, "enabled": word == "on"})
        for word, plan in (("on", "P-1"), ("off", "P-22"), ("off", "P-7"), ("on", "P-90"))
    ]
    tools = router(
        [tool("set_renewal", "Turn renewal on or off", properties, properties, reads=False, examples=examples)]
    )
    assert made(tools.decide("turn off renewal for plan P-5")) == ("set_renewal", {"plan_id": "P-5", "enabled": False})
    assert made(tools.decide("turn off reminders for plan P-5")) is None


def test_a_verb_that_a_flag_stands_for_is_not_dropped():
    examples = [(f"switch to profile {name}", {"profile": name}) for name in ("home", "lab", "night")]
    examples += [("create profile guest and switch to it", {"profile": "guest", "create": True})]
    properties = {"profile": TEXT, "create": FLAG}
    about = "Create or switch to a profile"
    tools = router([tool("switch_profile", about, properties, ["profile"], reads=False, examples=examples)])
    assert made(tools.decide("switch to profile demo")) == ("switch_profile", {"profile": "demo"})
    assert made(tools.decide("make profile demo")) in (None, ("switch_profile", {"profile": "demo", "create": True}))


def test_a_query_that_ends_in_the_server_s_name_is_not_cut():
    examples = [(f"search for {words}", {"query": words}) for words in ("tax forms", "the old logo", "parking rules")]
    tools = router([tool("drive.search", "Search files", {"query": TEXT}, ["query"], examples=examples, group="drive")])
    assert made(tools.decide("search for tax rules")) == ("drive.search", {"query": "tax rules"})
    assert made(tools.decide("search for tax rules drive")) in (None, ("drive.search", {"query": "tax rules drive"}))


def test_a_name_that_ends_in_its_argument_s_name_is_not_cut():
    examples = [(f"members of the {name} team", {"team": name}) for name in ("Billing", "Platform", "Design")]
    tools = router([tool("list_members", "List a team's members", {"team": TEXT}, ["team"], examples=examples)])
    assert made(tools.decide("members of the Growth team")) == ("list_members", {"team": "Growth"})
    assert made(tools.decide("members of the Red Team")) in (None, ("list_members", {"team": "Red Team"}))


def test_a_plural_s_apostrophe_is_no_part_of_the_name():
    examples = [(f"show {name}'s contract", {"client": name}) for name in ("Acme", "Delta Wood", "Orbit")]
    tools = router([tool("get_contract", "Get a client's contract", {"client": TEXT}, ["client"], examples=examples)])
    assert made(tools.decide("show Pine Mills' contract")) == ("get_contract", {"client": "Pine Mills"})


def test_a_sum_of_money_is_no_number_of_things():
    examples = [(f"halls over {count} seats", {"min_seats": count}) for count in (40, 300)]
    examples += [("list halls over 90", {"min_seats": 90})]
    tools = router([tool("list_halls", "List halls", {"min_seats": INTEGER}, examples=examples)])
    assert made(tools.decide("list halls over 200 seats")) == ("list_halls", {"min_seats": 200})
    assert made(tools.decide("list halls over $200")) is None


def test_a_firm_s_name_is_not_shared_between_two_arguments():
    examples = [(f"list cases for {name}", {"client": name}) for name in ("Acme", "Delta Wood", "Orbit")]
    examples += [("list cases handled by Ada", {"lawyer": "Ada"}), ("Tom's cases", {"lawyer": "Tom"})]
    tools = router([tool("list_cases", "List cases", {"client": TEXT, "lawyer": TEXT}, examples=examples)])
    calls = [made(one) for one in tools.plan("list cases for Marsh & Webb")]
    assert calls in ([None], [("list_cases", {"client": "Marsh & Webb"})])


def test_the_older_of_two_things_goes_to_the_argument_for_the_old_one():
    properties = {"old_report": TEXT, "new_report": TEXT}
    examples = [
        (f"compare {a} with {b}", {"old_report": a, "new_report": b})
        for a, b in (("a.csv", "b.csv"), ("q1.csv", "q2.csv"))
    ]
    tools = router([tool("compare_reports", "Compare two reports", properties, properties, examples=examples)])
    best = tools.decide("compare the older x.csv with the newer y.csv").best
    assert best.arguments == {"old_report": "x.csv", "new_report": "y.csv"}


def test_skipping_a_thing_does_not_run_it():
    examples = ["run the spell check", "spell check", "do the spell check now", "the spell check please"]
    tools = router([tool("run_spell_check", "Run the spell check", examples=examples)])
    assert made(tools.decide("do the spell check")) == ("run_spell_check", {})
    assert made(tools.decide("skip the spell check")) is None


def test_the_tool_s_own_words_after_my_are_no_name():
    examples = [(f"chess rating of {name}", {"username": name}) for name in ("kim88", "ola", "rook_ie")]
    examples += [(f"{name} puzzle rating", {"username": name}) for name in ("mara", "tom")]
    about = "Get a user's puzzle ranking"
    tools = router(
        [tool("chess.get_puzzle_ranking", about, {"username": TEXT}, ["username"], examples=examples, group="chess")]
    )
    assert made(tools.decide("what's my chess puzzle score")) is None


def test_a_part_without_a_verb_shares_the_value_that_ends_the_request():
    def examples(noun):
        frames = (f"{noun} for the {{}} index", f"show {noun} of {{}}", f"get the {noun} for {{}}")
        return [(frame.format(name), {"index": name}) for frame in frames for name in ("books", "films")]

    index = {"index": TEXT}
    stats = tool(
        "stats", "Get an index's stats", index, examples=[*examples("stats"), ("stats", {}), ("show stats", {})]
    )
    settings = tool("get_settings", "Get an index's settings", index, index, examples=examples("settings"))
    calls = [made(one) for one in router([stats, settings]).plan("stats and settings for the maps index")]
    assert calls == [("stats", {"index": "maps"}), ("get_settings", {"index": "maps"})]


STAMP = "2026-04-10T00:00:00"


@pytest.mark.parametrize("said", ["April 10", STAMP])
def test_a_day_is_not_sent_as_typed_where_the_examples_send_timestamps(said):
    examples = [
        (f"{words} {said}", {"start_date": STAMP}) for words in ("events from", "agenda from", "list events from")
    ]
    examples += [("list events", {}), ("show the events", {})]
    tools = router([tool("list_events", "List events", {"start_date": TEXT}, examples=examples)])
    assert made(tools.decide("list events from July 6")) is None
    stamp = "2027-07-06T09:00:00"
    passed_on = ("list_events", {"start_date": stamp}) if said == STAMP else None
    assert made(tools.decide(f"list events from {stamp}")) == passed_on


def test_a_long_uneven_number_is_no_count():
    examples = [("list chats", {}), ("list 5 chats", {"limit": 5}), ("show 40 chats", {"limit": 40})]
    tools = router([tool("list_chats", "List chats", {"limit": INTEGER}, examples=examples)])
    assert made(tools.decide("list 20000 chats")) == ("list_chats", {"limit": 20000})
    assert made(tools.decide("48213", [turn("list chats", "list_chats")])) is None


def test_a_country_is_no_person():
    examples = [(f"show leads for {name}", {"owner": name}) for name in ("Ada", "Tom", "Priya", "Lena")]
    tools = router([tool("list_leads", "List leads", {"owner": TEXT}, examples=examples)])
    assert made(tools.decide("show leads for Florence")) == ("list_leads", {"owner": "Florence"})
    assert made(tools.decide("show leads for Norway")) is None


def test_what_a_question_asks_for_is_no_value():
    tools = router([tool("get_bundle", "Get the contents of a bundle", {"name": TEXT}, ["name"])])
    assert made(tools.decide("get bundle starter")) == ("get_bundle", {"name": "starter"})
    assert made(tools.decide("which plugins are in the bundle")) is None


def test_an_order_to_make_a_thing_does_not_look_for_it():
    examples = [
        (f"{words} called {name}", {"query": name}) for words in ("find a room", "rooms") for name in ("Ops", "Lab")
    ]
    tools = router([tool("find_rooms", "Find rooms", {"query": TEXT}, examples=examples)])
    assert made(tools.decide("find a room called Studio")) == ("find_rooms", {"query": "Studio"})
    assert made(tools.decide("make a room called Studio")) is None


def test_a_long_number_is_no_count_though_it_is_round():
    examples = [("list chats", {}), ("list 5 chats", {"limit": 5}), ("show 40 chats", {"limit": 40})]
    tools = router([tool("list_chats", "List chats", {"limit": INTEGER}, examples=examples)])
    assert made(tools.decide("4821300", [turn("list chats", "list_chats")])) is None


@pytest.mark.parametrize(("word", "opposite"), [("before", "after"), ("after", "before")])
def test_a_switch_is_turned_by_either_word_of_a_pair(word, opposite):
    examples = [("list visits", {}), (f"list visits {opposite} all", {})]
    examples += [(f"{verb} visits {word} the big staff lunch", {"flagged": True}) for verb in ("list", "show")]
    tools = router([tool("list_visits", "List visits", {"flagged": FLAG}, examples=examples)])
    assert made(tools.decide(f"list visits {word} the big staff lunch")) == ("list_visits", {"flagged": True})
    assert made(tools.decide(f"list visits {opposite} the big staff lunch")) is None


def test_a_code_in_capitals_is_not_sent_where_the_examples_have_none():
    examples = [(f"list nodes in {zone}", {"zone": zone}) for zone in ("eu-north1", "eu-west4", "ap-east2", "sa-east1")]
    tools = router([tool("list_nodes", "List nodes", {"zone": TEXT}, ["zone"], examples=examples)])
    assert made(tools.decide("list nodes in af-south1")) == ("list_nodes", {"zone": "af-south1"})
    assert made(tools.decide("list nodes in AF-SOUTH1")) is None


def test_only_examples_say_whether_a_name_keeps_its_prefix():
    board = tool("get_board", "Get a board", {"board": TEXT}, ["board"])
    assert made(router([board]).decide("get board knitting")) == ("get_board", {"board": "knitting"})
    assert made(router([board]).decide("get board b/knitting")) is None
    taught = board | {"examples": [{"text": "get board b/chess", "arguments": {"board": "b/chess"}}]}
    assert made(router([taught]).decide("get board b/knitting")) == ("get_board", {"board": "b/knitting"})


def test_an_address_in_digits_is_no_domain():
    tools = router([tool("check_domain", "Check a domain", {"domain": TEXT}, ["domain"])])
    assert made(tools.decide("check domain example.org")) == ("check_domain", {"domain": "example.org"})
    assert made(tools.decide("check domain 192.0.2.7")) is None
