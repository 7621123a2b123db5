"""A restriction is honoured or stops something. It is never dropped with only a warning."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kernel_host import ConfigError
from kernel_host.config.entries import SERVER_KEYS

TOOLS = ["add", "get_row", "delete_row"]
MEANT = {"private": True, "excludeTools": ["rm"], "includeTools": ["ls"], "disabled": True, "enabled": False}
MEANT |= {"disabledTools": ["rm"], "allowedTools": [], "tools": ["ls"], "defaults": {"root": "/safe"}}


def kept(entry):
    assert entry.error is None
    return [tool for tool in TOOLS if entry.includes(tool)]


@pytest.mark.parametrize(
    "keys",
    [
        {"privat": True},
        {"Private": True},
        {"isPrivate": "yes"},
        {"privacy": "strict"},
        {"sensitive": True},
        {"exludeTools": ["rm"]},
        {"exclude_tools": ["rm"]},
        {"exclude": ["rm"]},
        {"blockedTools": ["rm"]},
        {"disallowedTools": ["rm"]},
        {"denyList": ["rm"]},
        {"whitelist": []},
        {"toolFilter": {"mode": "some"}},
        {"options": {"private": True}},
        {"arg": ["--read-only"]},
        {"readonly": True},
        {"isActive": False},
        {"sendToModel": False},
        {"requireApproval": "always"},
        {"disabledAutoApprove": ["rm"]},
    ],
    ids=str,
)
def test_f48_a_key_that_may_restrict_stops_its_server_or_plugin_and_nothing_else(load, keys):
    servers = {"a": {"command": "x", **keys}, "b": {"command": "x"}}
    config = load({"mcpServers": servers, "localTools": [{"name": "p", "class": "m.P", **keys}]})
    (key,), (bad, good), (plugin,) = keys, config.servers, config.plugins
    assert f"a.{key}: unknown key" in bad.error and key in plugin.error and plugin.class_path == "m.P"
    assert good.error is None


@settings(derandomize=True, deadline=None, max_examples=200, suppress_health_check=list(HealthCheck), database=None)
@given(key=st.sampled_from(sorted(MEANT)), data=st.data())
def test_f48_any_slip_of_one_letter_in_a_restricting_key_stops_the_entry(server, key, data):
    at, letter = data.draw(st.integers(0, len(key) - 1)), data.draw(st.sampled_from("aeist"))
    head, one, two, tail = key[:at], key[at], key[at + 1 : at + 2], key[at + 2 :]
    slip = data.draw(st.sampled_from([two, two + one, letter + two, letter + one + two, one.swapcase() + two]))
    if (typed := head + slip + tail) not in SERVER_KEYS:
        assert "unknown key" in server(command="x", **{typed: MEANT[key]}).error


@pytest.mark.parametrize(
    "keys",
    [
        {"descripton": "x"},
        {"capabilites": ["x"]},
        {"exmples": {"delete_only": ["x"]}},
        {"timout": 5},
        {"autoAprove": ["x"]},
        {"always_allow": ["x"]},
        {"read_only": ["x"]},
        {"tags": ["private"]},
        {"icon": "x", "notes": "x", "banner": "x", "watchPaths": ["x"], "tooltip": "x"},
        {"isActive": True},
        {"privat": False},
        {"blockedTools": []},
    ],
    ids=str,
)
def test_f48_any_other_unknown_key_only_draws_a_warning(load, keys):
    config = load({"mcpServers": {"a": {"command": "x", **keys}}})
    assert config.servers[0].error is None and len(config.warnings) == len(keys)


def test_f48_the_error_names_the_key_that_was_meant(server):
    assert 'Did you mean "excludeTools"?' in server(command="x", exludeTools=["rm"]).error


def test_f48_a_server_that_asks_for_a_sandbox_does_not_run_without_one(server):
    assert "no sandbox" in server(command="x", sandboxEnabled=True).error
    assert server(command="x", sandboxEnabled=False).error is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"localTols": [{"name": "payroll", "private": True}]}, 'Did you mean "localTools"'),
        ({"local_tools": [{"name": "weather", "enabled": False}]}, 'Did you mean "localTools"'),
        ({"mcp": {"exluded": ["a"]}}, 'Did you mean "excluded"'),
        ({"private": True}, "Move it into the entry"),
        ({"excludeTools": ["rm"]}, "Move it into the entry"),
        ({"tools": {"exclude": ["rm"]}}, "Move it into the entry"),
        ({"mcpServers": {"a": {"command": "x"}, "private": True}}, "Move it into the entry"),
    ],
)
def test_f48_a_restriction_that_belongs_to_no_entry_stops_everything(load, content, message):
    with pytest.raises(ConfigError, match=message):
        load(content)


def test_the_other_settings_in_another_clients_file_stop_nothing(load):
    others = {"privacy": {"usageStatisticsEnabled": False}, "files.exclude": {"a": True}, "private_files": ["a"]}
    others |= {"tools": {"sandbox": False}, "permissions": {"deny": ["Bash(rm:*)"]}, "theme": "dark"}
    assert kept(load({**others, "mcpServers": {"a": {"command": "x"}}}).servers[0]) == TOOLS


@pytest.mark.parametrize("key", ["lern", "Learn", "learning"])
def test_f48_a_misspelt_switch_for_learning_switches_it_off(load, key):
    assert load({key: False}).learn is False


@pytest.mark.parametrize(
    ("keys", "tools"),
    [
        *(({key: ["add"]}, ["add"]) for key in ("tools", "allowedTools", "enabledTools", "enabled_tools")),
        ({"tools": ["*"]}, TOOLS),
        ({"tools": "*"}, TOOLS),
        ({"tools": []}, []),
        ({"tools": ["*_row"], "includeTools": ["add", "get_*"]}, ["get_row"]),
        ({"allowedTools": ["*_row"], "disabled_tools": ["delete_row"]}, ["get_row"]),
    ],
    ids=str,
)
def test_f49_other_clients_lists_of_tools_are_honoured_and_approve_nothing(load, keys, tools):
    config = load({"mcpServers": {"a": {"command": "x", **keys}}})
    assert kept(config.servers[0]) == tools and not config.warnings
    assert not any(map(config.servers[0].is_auto_approved, TOOLS))


def test_f49_a_name_that_is_no_tool_is_reported_under_the_key_that_holds_it(server):
    assert server(command="x", allowedTools=["ad"]).unmatched(TOOLS) == [
        '"allowedTools" names "ad", which is no tool of s. Did you mean "add"?'
    ]


@pytest.mark.parametrize(
    ("rules", "tools"),
    [
        ({"tools": {"my-db*": False}}, []),
        ({"tools": {"my-db_*": False, "my-db_add": True, "bash": False}}, ["add"]),
        ({"permission": {"*": "ask", "my-db_delete_*": "deny", "bash": {"rm *": "deny"}}}, ["add", "get_row"]),
        ({"permissions": [{"action": "my-db_*_row", "resource": "*", "effect": "deny"}]}, ["add"]),
        ({"permission": "deny"}, []),
    ],
)
def test_f49_opencodes_rules_switch_tools_off(load, rules, tools):
    config = load({"mcp": {"my-db": {"type": "local", "command": ["x"]}}, **rules})
    assert kept(config.servers[0]) == tools and not config.warnings
