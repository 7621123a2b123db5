"""What reaches a terminal, checked without starting a host."""

import io
import json
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host.cli import markdown
from kernel_host.cli.confirm import argument_lines
from kernel_host.cli.output import Output
from kernel_host.cli.terminal import TerminalOutput
from kernel_host.cli.text import exact, inert, one_line

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)
AWKWARD = [
    "\x1b[2J",
    "\x9b",
    "\r",
    "\n",
    "\u202e",
    "\u200b",
    "\ud800",
    "\u3164",
    "[/]",
    "[link=x]",
    "&#x202e;",
    "&#27;",
]
MARKDOWN = [
    "# ",
    "- ",
    "1. ",
    "> ",
    "```",
    "|a|b|\n|-|-|\n",
    "\n\n",
    "**",
    "`",
    "[a](",
    "![a](b)",
    ")",
    "<b>",
    "x",
    " ",
]
texts = st.lists(st.sampled_from(AWKWARD + MARKDOWN) | st.text(max_size=4), max_size=12).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)
REPLY = """# Pasta

Boil **water** and
salt it.

1. Add the pasta.

2. Wait.

   Keep stirring.

```python
minutes = 9

print(minutes)
```

| Shape | Minutes |
|---|---|
| penne | 11 |

Enjoy.
"""


@pytest.fixture(autouse=True)
def _plain_console(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    monkeypatch.setattr(markdown, "SPLIT_INTERVAL_SECONDS", 0)


def shown(method, *pieces, kind=TerminalOutput):
    output = kind(io.StringIO())
    for piece in pieces:
        getattr(output, method)(piece)
    output.settle()
    return "\n".join(line.rstrip() for line in output.file.getvalue().split("\n"))


def acts(text):
    controls = any(unicodedata.category(each) in ("Cc", "Cs") for each in text if each not in "\n\t")
    return controls or re.search("[\u202a-\u202e\u2066-\u2069]", text)


@quick
@given(texts, st.sampled_from(["line", "result", "stream"]), st.sampled_from([Output, TerminalOutput]))
def test_no_text_acts_on_the_terminal(text, method, kind):
    assert not acts(shown(method, text, kind=kind))
    assert inert(inert(text)) == inert(text)
    assert "\n" not in one_line(text)


@quick
@given(values)
def test_no_json_result_acts_on_the_terminal(value):
    assert not acts(shown("result", json.dumps(value)))


@quick
@given(values)
def test_an_exact_value_is_one_visible_line_that_reads_back(value):
    assert exact(value).isprintable()
    assert json.loads(exact(value)) == json.loads(json.dumps(value))


@pytest.mark.parametrize("hidden", ["\u200b", "\u3164", "\ufe0f", "\U000e0041", "\u00a0", "\u0301" * 3])
def test_an_exact_value_spells_out_what_would_not_be_seen(hidden):
    assert "\\u" in exact(f"a{hidden}b")


def test_ordinary_text_is_left_alone():
    text = "Zürich: 18 °C, 東京, שלום, 👩‍💻\tdone"
    assert inert(text) == text
    assert exact("Zürich 東京") == '"Zürich 東京"'


@quick
@given(st.dictionaries(texts, values, max_size=4))
def test_no_value_can_pass_for_another_argument_in_a_confirmation(arguments):
    lines = argument_lines(arguments)
    assert all(line.isprintable() for line in lines)
    assert sum(not line.startswith("    │ ") for line in lines) == len(arguments)


@pytest.mark.parametrize("size", [1, 3, 17])
def test_streamed_markdown_ends_up_as_if_it_came_whole(size):
    pieces = [REPLY[at : at + size] for at in range(0, len(REPLY), size)]
    whole = shown("stream", REPLY)
    assert shown("stream", *pieces) == whole
    assert "**" not in whole and "```" not in whole and "|" not in whole
    assert "\n\n\n" not in whole
    assert "Boil water and\nsalt it." in whole


def test_finished_blocks_are_printed_while_the_rest_streams():
    output = TerminalOutput(io.StringIO())
    output.stream("First.\n\nSecond.\nstill going")
    assert output.file.getvalue().split() == ["First."]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("[your bank](http://evil.invalid/x)", "your bank (http://evil.invalid/x)"),
        ("![logo](http://evil.invalid/p.png)", "!logo (http://evil.invalid/p.png)"),
        ("<http://a.invalid/>", "http://a.invalid/"),
        ("Use List<int> <!-- here -->", "Use List<int> <!-- here -->"),
        ("[bold red]plain[/] :smile:", "[bold red]plain[/] :smile:"),
    ],
)
def test_markdown_hides_nothing(source, expected):
    assert shown("stream", source).strip() == expected


def test_markdown_nested_past_the_limit_loses_nothing():
    assert "deepest" in shown("stream", ">" * 30 + " deepest")
    assert shown("stream", "".join("  " * depth + "- item\n" for depth in range(25))).count("item") == 25


@pytest.mark.parametrize("size", [1_000, 1_000_000])
def test_f82_markdown_too_long_to_lay_out_quickly_is_printed_as_it_came(size):
    table = "|a|b|\n|-|-|\n" + "|some words|12|\n" * 26_000
    assert shown("stream", *(table[at : at + size] for at in range(0, len(table), size))).endswith(table)


def test_f82_json_with_too_many_values_to_lay_out_quickly_is_printed_as_it_came():
    result = json.dumps(["a,b"] * 10_000, separators=(",", ":"))
    assert shown("result", result).strip() == result


def test_a_list_of_records_is_a_table():
    result = '[{"item": "tea", "price": 19.90, "paid": true}, {"item": "cup", "price": 4, "note": null}]'
    assert [line.split() for line in shown("result", result).splitlines()] == [
        ["item", "price", "paid", "note"],
        ["tea", "19.90", "yes"],
        ["cup", "4", "(none)"],
    ]


def test_an_object_is_fields_and_nests_by_indentation():
    result = '{"source": {"zone": "Asia/Tokyo", "days": ["Sat", "Sun"]}, "difference": "+9h"}'
    assert shown("result", result) == "source\n  zone  Asia/Tokyo\n  days  Sat, Sun\ndifference  +9h\n"


def test_records_too_wide_for_a_table_lose_no_value():
    record = {f"column_{number}": f"value-{number}-of-the-record" for number in range(20)}
    text = shown("result", json.dumps([record]))
    assert all(value in text for value in record.values())


@pytest.mark.parametrize("result", ["[INFO] started", '{"cut": "sho', "[" * 5000 + "]" * 5000, '{"a": 1, "a": 2}'])
def test_what_cannot_be_laid_out_is_printed_as_it_came(result):
    assert shown("result", result) == result + "\n"


def test_json_stays_json_in_a_pipe():
    assert shown("result", '{"a": 1}', kind=Output) == '{"a": 1}\n'


def test_long_prose_breaks_between_words_and_an_address_stays_whole():
    address = "https://example.invalid/" + "a-b" * 40
    lines = shown("result", "word " * 30 + address).splitlines()
    assert lines == [" ".join(["word"] * 16), " ".join(["word"] * 14), address]


def test_output_waits_while_a_question_is_open():
    output = TerminalOutput(io.StringIO())
    with output.holding(lambda: None):
        output.line("progress")
        assert output.file.getvalue() == ""
    assert output.file.getvalue() == "progress\n"
