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
