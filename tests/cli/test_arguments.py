"""Values typed as text take the types of the schema."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host.cli.arguments import parse_value

NULLABLE_INTEGER = {"anyOf": [{"type": "integer"}, {"type": "null"}]}
STRINGS = {"type": "array", "items": {"type": "string"}}


@pytest.mark.parametrize(
    ("schema", "text", "value"),
    [
        ({"type": "integer"}, "007", 7),
        ({"type": "integer"}, "2.5", "2.5"),
        ({"type": "number"}, ".5", 0.5),
        ({"type": "number"}, "NaN", "NaN"),
        ({"type": "number"}, "1e999", "1e999"),
        ({"type": "boolean"}, "False", False),
        ({"type": "boolean"}, "maybe", "maybe"),
        (NULLABLE_INTEGER, "7", 7),
        (NULLABLE_INTEGER, "null", None),
        ({"type": ["string", "number"]}, "1.10", "1.10"),
        ({"enum": [1, "2"]}, "1", 1),
        ({"enum": [1, "2"]}, "2", "2"),
        (STRINGS, "a, b.txt", ["a, b.txt"]),
        (STRINGS, "12", ["12"]),
        (STRINGS, '["a", "b"]', ["a", "b"]),
        ({"type": "array", "items": {"type": "integer"}}, "3", [3]),
        ({"type": "object"}, '{"a": [1]}', {"a": [1]}),
        ({}, "12", 12),
        ({}, "twelve", "twelve"),
    ],
)
def test_a_value_takes_its_type_or_stays_as_typed(schema, text, value):
    parsed = parse_value(schema, text)
    assert parsed == value and type(parsed) is type(value)


@settings(derandomize=True, database=None)
@given(st.text() | st.sampled_from(["007", "true", "null", "[1]", '"a"', "1.10"]))
def test_text_for_a_string_is_never_altered(text):
    assert parse_value({"type": "string"}, text) == text
    assert parse_value({"type": ["string", "null"]}, text) == text
