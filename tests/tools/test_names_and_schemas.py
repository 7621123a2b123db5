"""Names and schemas on their way to a provider, and arguments on their way to a server."""

import json
import re
from pathlib import Path

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host.tools.provider import alias_of, function_definition
from tests.tools.support import call

CATALOGUE = Path(__file__).parents[3] / "shared" / "suites" / "mcp-catalog" / "catalogue.json"
VALID_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


def parameters(schema):
    return function_definition("t", "", schema)["function"]["parameters"]


async def test_awkward_names_get_distinct_aliases_and_each_reaches_its_own_tool(bench):
    names = ["search", "a.b", "a/b", "a_b", "docs.get-page", "größe", "x" * 70 + "1", "1" + "x" * 70]
    tools = [{"name": name} for name in names]
    servers = {name: bench.server(name=name, tools=tools) for name in ("db-prod", "db_prod")}
    async with bench.configure(servers).open() as box:
        aliases = [tool.alias for tool in box.tools.values()]
        assert len(set(aliases)) == 16 and all(map(VALID_NAME.fullmatch, aliases))
        for alias in aliases:
            await call(box, box.resolve(alias).name)
    for server in servers:
        assert [event["params"]["name"] for event in bench.received("tools/call", server)] == names


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sets(st.text(max_size=80) | st.text("ab.-_", max_size=6), min_size=2, max_size=6))
def test_any_names_get_valid_distinct_aliases(names):
    aliases = {alias_of(name) for name in names}
    assert len(aliases) == len(names) and all(map(VALID_NAME.fullmatch, aliases))


def test_references_are_inlined_and_recursion_ends():
    node = {"type": "object", "properties": {"children": {"type": "array", "items": {"$ref": "#/$defs/Node"}}}}
    properties = {"tree": {"$ref": "#/$defs/Node"}, "lost": {"$ref": "#/nowhere"}, "self": {"$ref": "#"}}
    sent = parameters({"properties": properties, "$defs": {"Node": node}})
    assert "$" not in json.dumps(sent)
    assert sent["properties"]["tree"]["properties"]["children"]["items"] == {"type": "object", "properties": {}}


def test_what_providers_insist_on_is_added_and_what_they_refuse_is_removed():
    assert parameters({}) == {"type": "object", "properties": {}}
    odd = {
        "properties": {"a": {"type": ["array", "null"]}, "b": {"type": "dict", "required": True}, "type": True},
        "oneOf": [{"properties": {"c": {"type": "int", "description": None}}}],
    }
    assert parameters(odd)["properties"] == {
        "a": {"type": ["array", "null"], "items": {}},
        "b": {"type": "object", "properties": {}},
        "type": {},
        "c": {"type": "integer"},
    }
    assert "oneOf" not in parameters(odd)


async def test_arguments_arrive_unchanged_but_for_nulls_that_mean_unset(bench):
    names = ["from", "api-version", "kernel", "arguments", "settings", "service", "a.b", "self", "ü"]
    properties = {name: {"type": "string"} for name in names} | {
        "count": {"type": ["integer", "null"]},
        "maybe": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        "limit": {"type": "integer"},
        "rows": {"type": "array", "items": {"type": "object", "properties": {"note": {"type": "string"}}}},
    }
    arguments = dict.fromkeys(names, "007") | {"count": 7, "maybe": None}
    async with bench.serve(tools=[{"name": "t", "inputSchema": {"properties": properties}}]) as box:
        assert (await call(box, "s.t", **arguments, limit=None, rows=[{"note": None}])).status == "ok"
        assert (await call(box, "s.t", limit="7")).status == "error"
    assert [event["params"]["arguments"] for event in bench.received("tools/call")] == [arguments | {"rows": [{}]}]


async def test_a_servers_patterns_cannot_stall_a_call(bench):
    schema = {"type": "object", "properties": {"text": {"type": "string", "pattern": "^(a+)+$"}}}
    evil = {"text": "a" * 100 + "!"}
    tools = [{"name": "t", "inputSchema": schema}, {"name": "result", "outputSchema": schema}]
    async with bench.serve(tools=tools) as box:
        assert "does not match" in (await call(box, "s.t", **evil)).result
        assert json.loads((await call(box, "s.result", value={"structuredContent": evil})).result) == evil


@pytest.mark.skipif(not CATALOGUE.exists(), reason="the mcp-catalog suite is not beside the repository")
async def test_every_schema_of_the_catalogue_loads_and_passes_its_arguments_unchanged(bench):
    tools = json.loads(CATALOGUE.read_bytes())
    samples = {"string": "007", "integer": 7, "number": 7.5, "boolean": False, "array": [], "object": {}}
    async with bench.serve(tools=tools) as box:
        functions = [tool.for_provider()["function"] for tool in box.tools.values()]
        assert len({function["name"] for function in functions}) == len(tools)
        assert sum(len(plugin.functions) for plugin in box.kernel.plugins.values()) == len(tools)
        for function in functions:
            assert VALID_NAME.fullmatch(function["name"]) and jsonschema_rs.meta.is_valid(function["parameters"])
        for tool in tools[::5]:
            declared = tool["inputSchema"].get("properties", {})
            arguments = {name: samples.get(str(part.get("type")), "x") for name, part in declared.items()}
            outcome = await call(box, f"s.{tool['name']}", **arguments)
            if jsonschema_rs.is_valid(tool["inputSchema"], arguments, validate_formats=False, offline=True):
                assert json.loads(outcome.result)["arguments"] == arguments
            else:
                assert "do not fit" in outcome.result


@pytest.mark.parametrize("combinator", ["allOf", "anyOf", "oneOf"])
async def test_a_pin_holds_wherever_the_schema_declares_the_argument_and_takes_its_type(bench, combinator):
    properties = {"port": {"type": "integer"}, "label": {"type": "string"}, "query": {"type": "string"}}
    shared = {"$defs": {"Link": {"properties": properties, "required": ["port"]}}}
    tools = [{"name": "t", "inputSchema": {**shared, combinator: [{"$ref": "#/$defs/Link"}]}}]
    async with bench.serve(tools=tools, defaults={"port": "${UNSET_PORT:-5432}", "label": "7"}) as box:
        assert list(box.tools["s.t"].for_provider()["function"]["parameters"]["properties"]) == ["query"]
        outcome = await call(box, "s.t", port=1, query="q")
    assert outcome.arguments == {"query": "q"}
    assert json.loads(outcome.result)["arguments"] == {"port": 5432, "label": "7", "query": "q"}


async def test_a_nullable_argument_may_be_null_and_what_json_cannot_hold_is_not_sent(bench):
    schema = {"properties": {"parent": {"type": "string", "nullable": True}}, "required": ["parent"]}
    async with bench.serve(tools=[{"name": "t", "inputSchema": schema}]) as box:
        assert json.loads((await call(box, "s.t", parent=None)).result)["arguments"] == {"parent": None}
        for value in (float("nan"), float("inf"), "\ud83d"):
            assert (await call(box, "s.t", parent="p", size=value)).status == "error"
    assert len(bench.received("tools/call")) == 1
