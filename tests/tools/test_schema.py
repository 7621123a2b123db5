"""Checking arguments against schemas that may be invalid or hostile."""

import json

import jsonschema_rs
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host.schema import MAX_SCHEMA_NODES, inlined, problem, without_needless_nulls
from kernel_host.tools.provider import function_definition
from tests.tools.web import Web

TYPES = st.sampled_from(["string", "integer", "number", "boolean", "array", "object", "null"])
NAMES = st.sampled_from("ab")
SMALL = st.integers(0, 3)
SCALARS = st.none() | st.booleans() | SMALL | st.sampled_from([0.5, 1.0]) | st.text("ab", max_size=3)
VALUES = st.recursive(SCALARS, lambda v: st.lists(v, max_size=2) | st.dictionaries(NAMES, v), max_leaves=4)


def schemas_around(inner):
    keywords = {
        "type": TYPES,
        "enum": st.lists(SCALARS, min_size=1, max_size=3),
        "properties": st.dictionaries(NAMES, inner),
        "required": st.lists(NAMES, unique=True),
        "additionalProperties": st.booleans(),
        "items": inner,
        "anyOf": st.lists(inner, min_size=1, max_size=2),
    } | dict.fromkeys(["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"], SMALL)
    chosen = st.lists(st.sampled_from(list(keywords)), max_size=3)
    return chosen.flatmap(lambda names: st.fixed_dictionaries({name: keywords[name] for name in names}))


SCHEMAS = schemas_around(schemas_around(st.fixed_dictionaries({"type": TYPES})))
KEYWORDS = st.sampled_from(
    "type properties patternProperties items required $ref $defs anyOf oneOf not enum pattern minimum a".split()
)
JUNK = st.recursive(
    SCALARS | TYPES | st.sampled_from(["#", "#/$defs/a", "(", "(?=a)"]),
    lambda v: st.lists(v, max_size=2) | st.dictionaries(KEYWORDS, v, max_size=3),
    max_leaves=10,
)


def of_a(schema):
    return {"type": "object", "properties": {"a": schema}}


@settings(derandomize=True, max_examples=500, deadline=None)
@given(SCHEMAS, VALUES)
def test_the_verdict_on_a_valid_schema_is_the_standards(schema, value):
    assert (problem(of_a(schema), {"a": value}) is None) == jsonschema_rs.is_valid(schema, value)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.dictionaries(KEYWORDS, JUNK, max_size=4), VALUES)
def test_no_schema_makes_a_check_raise(junk, value):
    for schema in (junk, of_a(junk)):
        assert isinstance(problem(schema, without_needless_nulls(schema, {"a": value})), str | None)
        assert function_definition("t", "", schema)["function"]["parameters"]["type"] == "object"


def test_partial_excuses_only_absent_arguments():
    schema = of_a({"type": "integer"}) | {"required": ["a", "b"]}
    assert problem(schema, {"a": 1}) == "b is required"
    assert problem(schema, {"a": 1}, partial=True) is None
    assert problem(schema, {"a": True}, partial=True) == 'a: true is not of type "integer"'


def test_the_valid_parts_of_an_invalid_schema_still_count():
    schema = {"properties": {"a": {"type": "text", "required": True}, "b": {"type": "integer", "minimum": "x"}}}
    assert problem(schema, {"a": 1, "b": 1}) is None
    assert problem(schema, {"a": 1, "b": "1"})


def test_patterns_are_checked_without_exponential_time():
    for pattern in ("^(a+)+$", r"^(?!b)(a|a)+\1$"):
        assert problem(of_a({"pattern": pattern}), {"a": "a" * 100 + "!"})
    assert problem(of_a({"pattern": "^(a+)+$"}), {"a": "a" * 100_000 + "!"})
    assert problem(of_a({"pattern": "^(?!x)"}), {"a": "y"}) is None
    assert problem({"patternProperties": {"^(a+)+$": False}}, {"a" * 100 + "!": 1}) is None


def test_a_remote_reference_is_never_fetched():
    with Web() as web:
        connections = []
        web.verify_request = lambda request, address: connections.append(address)
        assert problem(of_a({"$ref": web.url}) | {"$schema": web.url}, {"a": 1}) is None
    assert connections == []


def test_references_that_multiply_or_loop_are_cut_off():
    doubling = {f"n{i}": {"allOf": [{"$ref": f"#/$defs/n{i + 1}"}] * 20} for i in range(60)}
    schema = of_a({"$ref": "#/$defs/n0"}) | {"$defs": doubling}
    assert json.dumps(inlined(schema)).count("{") < 2 * MAX_SCHEMA_NODES
    assert problem(schema, {"a": 1}) is None
    assert problem({"oneOf": [{"$ref": "#"}, {"$ref": "#"}]}, {"a": 1}) is None


def test_arguments_nested_past_the_limit_are_refused():
    value = []
    for _ in range(5_000):
        value = [value]
    assert "nested" in problem(of_a({"$ref": "#"}), {"a": value})
