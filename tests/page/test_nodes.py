"""Whatever a model or a tool writes, the page is sent only harmless elements, and no value is lost."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host.serve.page import nodes
from kernel_host.serve.page.showing import Showing
from kernel_host.turn import TextDelta

TAGS = set("p pre code br hr a em strong s ul ol li blockquote h2 h3 h4 h5 h6 table thead tbody tr th td div".split())
PIECES = [
    *(
        "\n",
        "\n\n",
        " ",
        "a",
        "*",
        "**",
        "`",
        "```",
        "> ",
        "- ",
        "1. ",
        "# ",
        "|",
        "|-:|",
        "~~",
        "[",
        "]",
        "(",
        ")",
        "!",
    ),
    *("<script>", "<img src=x>", "&#x202e;", "\u202e", "javascript:a", "data:image/png;base64,A", "//a.example"),
    *("https://a.example", "[a](", "![a](", "<javascript:a>", "[r]: ", "[r]"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=30)
words = st.text("abc*_<&", min_size=1, max_size=5)
data = st.recursive(words | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(words, inner), max_leaves=20)
quick = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def checked_text(node):
    if isinstance(node, str):
        assert "\u202e" not in node
        return node
    tag, attributes, *children = node
    assert tag in TAGS and attributes.keys() <= {"href", "start", "class", "scope"}
    assert attributes.get("href", "https://").startswith("https://")
    return "".join(map(checked_text, children))


def leaves(value):
    if isinstance(value, dict):
        return [*value, *leaves(list(value.values()))]
    return [leaf for member in value for leaf in leaves(member)] if isinstance(value, list) else [str(value)]


@quick
@given(texts)
def test_streamed_markdown_is_harmless_and_adds_up_to_the_whole(pieces):
    showing, blocks = Showing(), []
    for piece in pieces:
        for event in showing.events([TextDelta(piece)]):
            if event["type"] == "text":
                blocks[event["kept"] or 0 :] = event["blocks"]
    assert blocks == nodes.markdown("".join(pieces))
    checked_text(["div", {}, *blocks])


@quick
@given(data)
def test_a_result_keeps_every_name_and_value(value):
    shown = checked_text(nodes.result(json.dumps(value)))
    assert all(leaf in shown for leaf in leaves(value))


@pytest.mark.parametrize(
    "text", ["__init__.py * 2 * 3", '{"a": 1, "a": 2}', "[" * 5000, "(see https://a.example/b_(c)), https://a.example."]
)
def test_other_results_stay_as_they_are(text):
    assert checked_text(nodes.result(text)) == text


def test_numbers_keep_their_digits_and_deep_markdown_stays_shallow():
    assert checked_text(nodes.result("[19.90, 12345678901234567890123]")) == "19.9012345678901234567890123"
    assert "deep" in checked_text(["div", {}, *nodes.markdown("*a " * 2000 + "deep" + " a*" * 2000)])
