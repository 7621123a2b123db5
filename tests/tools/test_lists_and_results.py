"""What a server's pages of tools and its results may look like, beyond the tidy case."""

import json

import pytest

from kernel_host.tools.servers.content import text_of_result
from tests.tools.support import call, health

ROWS = [{"id": 2, "name": "Zoë"}, {"id": 3, "name": "Bo"}]
IMAGE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}


def page(tool, **more):
    return {"tools": [{"name": tool}], **more}


PAGES = {
    "an empty cursor": ({"first": page("a", nextCursor=""), "": page("b")}, "ab"),
    "an empty cursor later": (
        {"first": page("a", nextCursor="x"), "x": page("b", nextCursor=""), "": page("c")},
        "abc",
    ),
    "the number 0": ({"first": page("a", nextCursor=0), "0": page("b", nextCursor=None)}, "ab"),
    "an empty page": ({"first": {"tools": [], "nextCursor": "x"}, "x": page("a")}, "a"),
    "empty for the end, then refused": ({"first": page("a", nextCursor="")}, "a"),
    "empty for the end, then repeated": (dict.fromkeys(["first", ""], page("a", nextCursor="")), "a"),
    "empty for the end, then started again": (
        dict.fromkeys(["first", ""], page("a", nextCursor="x")) | {"x": page("b", nextCursor="")},
        "ab",
    ),
}


@pytest.mark.parametrize("name", PAGES)
async def test_f58_only_an_absent_or_repeated_cursor_ends_the_list(bench, name):
    pages, tools = PAGES[name]
    async with bench.serve(env={"PAGES": json.dumps(pages)}) as box:
        assert list(box.tools) == [f"s.{tool}" for tool in tools] and not health(box).warnings


def result(texts, data):
    return {"content": [{"type": "text", "text": text} for text in texts], "structuredContent": data}


async def test_f57_rows_that_the_text_only_counts_reach_the_caller_also_from_a_failure(bench):
    answer = result(["Found 2 rows."], {"rows": ROWS})
    async with bench.serve() as box:
        for value in (answer, answer | {"isError": True}):
            summary, rows = (await call(box, "s.result", value=value)).result.split("\n")
            assert (summary, json.loads(rows)) == ("Found 2 rows.", {"rows": ROWS})


@pytest.mark.parametrize(
    ("text", "data"),
    [("Found 2 rows.", {"id": 2}), ('{"count": 2}', {"count": 2, "rows": ROWS}), ("Done: ok", {"status": "o"})],
)
def test_f57_data_that_the_text_merely_resembles_is_kept(text, data):
    assert json.loads(text_of_result(result([text], data)).removeprefix(text)) == data


@pytest.mark.parametrize(
    ("texts", "data"),
    [
        ([json.dumps({"b": ROWS, "a": 1.0}, indent=2)], {"a": 1, "b": ROWS}),
        (["Found 2 rows.", json.dumps(ROWS)], {"rows": ROWS}),
        ([f"Found:\n```json\n{json.dumps(ROWS, indent=1, ensure_ascii=False)}\n```"], {"rows": ROWS}),
        ([json.dumps(row) for row in ROWS], {"result": ROWS}),
        (["5"], {"result": 5}),
        (["5", "six"], {"result": ["5", "six"]}),
        (["a file's text"], {"content": "a file's text"}),
        (["Done."], {}),
    ],
)
def test_f57_data_that_the_text_holds_is_not_said_twice(texts, data):
    assert text_of_result(result(texts, data)) == "\n".join(texts)


def test_an_image_that_is_repeated_as_data_is_described_once():
    assert text_of_result({"content": [IMAGE], "structuredContent": {"content": [IMAGE]}}) == "[image/png, 3 bytes]"
