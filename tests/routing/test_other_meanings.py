"""Requests whose words nearly all fit a call that was not asked for."""

import pytest

from tests.routing.catalogue import INTEGER, TEXT, made, router, tool
from tests.routing.shop import shop, turn


def test_a_subcommand_that_the_tool_does_not_have_makes_no_call():
    examples = [(f"vcs fetch {name}", {"remote": name}) for name in ("origin", "backup", "mirror")]
    fetch = tool("vcs_fetch", "Fetch from a remote", {"remote": TEXT}, reads=False, examples=examples)
    tools = router([fetch | {"counterexamples": ["push to origin"]}])
    assert made(tools.decide("vcs fetch mirror")) == ("vcs_fetch", {"remote": "mirror"})
    assert made(tools.decide("vcs push mirror")) is None


def test_an_order_does_not_list_what_is_already_in_that_state():
    examples = ["which doors are locked", "locked doors", "show the locked doors", "any doors locked?"]
    tools = router([tool("get_locked_doors", "Get the locked doors", examples=examples)])
    assert made(tools.decide("get the locked doors")) == ("get_locked_doors", {})
    assert made(tools.decide("lock the doors")) is None


def test_a_value_is_excluded_only_if_a_word_says_so():
    examples = [
        ("list boxes without A-12", {"not_contains": "A-12"}),
        ("boxes that don't contain B-7", {"not_contains": "B-7"}),
        ("list boxes", {}),
    ]
    tools = router([tool("list_boxes", "List boxes", {"not_contains": TEXT}, examples=examples)])
    assert made(tools.decide("list boxes without C-3")) == ("list_boxes", {"not_contains": "C-3"})
    assert made(tools.decide("list boxes holding C-3")) is None


def test_a_quoted_object_is_no_reason():
    properties = {"room_id": TEXT, "reason": TEXT}
    tools = router([tool("delete_room", "Delete a chat room", properties, ["room_id"], reads=False)])
    assert made(tools.decide('drop "see you at nine" into room 4410')) is None


def test_an_earlier_part_takes_the_place_that_ends_the_request():
    calls = [made(one) for one in shop().plan("current time and forecast in Oslo")]
    assert calls == [("get_time", {"timezone": "Europe/Oslo"}), ("get_forecast", {"city": "Oslo"})]


def test_a_wording_with_words_for_two_members_sends_neither():
    examples = [("order a hot brew", {"drink": "coffee"}), ("a small cuppa", {"drink": "tea"})]
    drink = {"drink": {"enum": ["coffee", "tea"]}}
    tools = router([tool("order_drink", "Order a drink", drink, drink, reads=False, examples=examples)])
    assert made(tools.decide("order a small cuppa")) == ("order_drink", {"drink": "tea"})
    assert made(tools.decide("a hot cuppa")) is None


def test_the_number_of_one_thing_is_not_taken_for_another_s():
    def numbered(verb, noun, **more):
        examples = [(f"{verb} {noun} {number}", {"id": number}) for number in (4, 71, 302)]
        return tool(f"{verb}_{noun}", f"{verb} a {noun}", {"id": INTEGER}, ["id"], examples=examples, **more)

    tools = router([numbered("show", "page"), numbered("delete", "alarm", reads=False), numbered("show", "alarm")])
    assert made(tools.decide("delete it", [turn("show page 9", "show_page", id=9)])) is None
    assert made(tools.decide("delete it", [turn("show alarm 9", "show_alarm", id=9)])) == ("delete_alarm", {"id": 9})


def test_a_number_in_a_follow_up_is_no_optional_id_without_a_cue():
    examples = [("connect to lab:21", {"address": "lab:21"}), ("connect to db:9", {"address": "db:9"})]
    examples += [("connect session 7 to lab:4", {"address": "lab:4", "session_id": "7"})]
    tools = router([tool("connect", "Connect", {"address": TEXT, "session_id": TEXT}, ["address"], examples=examples)])
    assert made(tools.decide("no, it's 23", [turn("connect to lab:22", "connect", address="lab:22")])) is None


def test_a_second_call_does_not_drop_the_branch_of_the_first():
    def about(noun):
        examples = [(f"the {noun} of {name}", {"repo": name}) for name in ("acme-site", "big-app", "my-lib")]
        examples += [(f"{noun} of acme-site on branch v1", {"repo": "acme-site", "branch": "v1"})]
        return tool(f"get_{noun}", f"Get the {noun}", {"repo": TEXT, "branch": TEXT}, ["repo"], examples=examples)

    tools = router([about("summary"), about("tree")])
    plain, on_branch = (
        turn("summary of x-ray", "get_summary", repo="x-ray", **more) for more in ({}, {"branch": "v2"})
    )
    assert made(tools.decide("and the tree", [plain])) == ("get_tree", {"repo": "x-ray"})
    assert made(tools.decide("and the tree", [on_branch])) is None


@pytest.mark.parametrize("text", ["what are the columns of a table", "describe a table's columns"])
def test_an_everyday_noun_is_no_name(text):
    tools = router([tool("describe_table", "Get the schema of a table", {"table_name": TEXT}, ["table_name"])])
    assert made(tools.decide("describe the orders table")) == ("describe_table", {"table_name": "orders"})
    assert made(tools.decide(text)) is None


def test_a_write_is_not_made_for_another_noun():
    examples = [(f"cancel {words}", {"member_id": words[-4:]}) for words in ("membership M-11", "M-52", "plan M-70")]
    cancel = tool(
        "cancel_membership", "Cancel a membership", {"member_id": TEXT}, ["member_id"], reads=False, examples=examples
    )
    assert made(router([cancel]).decide("cancel M-90")) == ("cancel_membership", {"member_id": "M-90"})
    assert made(router([cancel]).decide("cancel lesson G-90")) is None


def test_a_flag_may_spell_a_word_of_the_tool_s_name():
    tools = router([tool("vcs_diff", "Show the diff"), tool("vcs_diff_cached", "Show the cached diff")])
    decision = tools.decide("vcs diff --cached")
    assert (decision.best.tool, decision.stopped_by) == ("vcs_diff_cached", None)


def test_the_verb_of_another_order_is_no_value():
    rows = [("westend", "team-a"), ("docklands", "team-b"), ("uptown", "crew-9")]
    examples = [(f"{site} group {name}", {"site": site, "name": name}) for site, name in rows]
    properties = {"name": TEXT, "site": TEXT}
    tools = router([tool("create_group", "Create a group", properties, properties, reads=False, examples=examples)])
    assert made(tools.decide("uptown group team-c")) == ("create_group", {"site": "uptown", "name": "team-c"})
    assert made(tools.decide("delete the group team-c")) is None


def test_a_statement_with_a_long_subject_changes_nothing():
    properties = {"hall": INTEGER, "on": {"type": "boolean"}}
    tools = router([tool("set_stage_lights", "Turn the stage lights on or off", properties, properties, reads=False)])
    assert tools.decide("turn the stage lights in hall 5 off").best.arguments == {"hall": 5, "on": False}
    assert made(tools.decide("the stage lights in hall 5 are off")) is None


def test_a_repeated_preposition_fills_no_second_argument():
    examples = [(f"rivals of {name}", {"company": name}) for name in ("Initech", "Hooli", "Umbrella")]
    examples += [("rivals of Hooli in Retail", {"company": "Hooli", "trade": "Retail"})]
    tools = router(
        [tool("find_rivals", "Find rivals", {"company": TEXT, "trade": TEXT}, ["company"], examples=examples)]
    )
    calls = [made(one) for one in tools.plan("rivals of Acme and of Globex")]
    assert calls == [("find_rivals", {"company": name}) for name in ("Acme", "Globex")]


def files():
    path, lines = {"path": TEXT}, {"head": INTEGER}
    sizes = [(f"the size of the folder {path}", {"path": path}) for path in ("/srv", "docs/old", "/tmp/a")]
    reads = [("read a.md", {"path": "a.md"}), ("first 3 lines of b.md", {"path": "b.md", "head": 3})]
    searches = [(f"search the wiki for {words}", {"query": words}) for words in ("parking", "holidays", "sick leave")]
    return router(
        [
            tool("read_file", "Read a file", path | lines, ["path"], examples=reads),
            tool("get_size", "Get the size of a path", path, ["path"], examples=sizes),
            tool("search_wiki", "Search the wiki", {"query": TEXT}, ["query"], examples=searches),
        ]
    )


def test_a_part_does_not_search_for_the_name_of_an_earlier_result():
    assert [made(one) for one in files().plan("read a.txt and search the wiki for the author")] == [None]


def test_the_folder_of_a_file_is_not_that_file():
    assert made(files().decide("the size of its folder", [turn("read /a/b.txt", "read_file", path="/a/b.txt")])) is None


@pytest.mark.parametrize("text", ["show c.txt", "c.txt contents"])
def test_a_request_of_its_own_keeps_no_option_of_the_last_call(text):
    last = turn("first 5 lines of a.txt", "read_file", path="a.txt", head=5)
    assert made(files().decide(text, [last])) in (None, ("read_file", {"path": "c.txt"}))
