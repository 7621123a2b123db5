import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kernel_host import ConfigError
from kernel_host.config import describe_startup, load_config
from kernel_host.config.entries import GROUP_KEYS, PLUGIN_KEYS, SERVER_KEYS
from kernel_host.config.loader import TOP_KEYS

URL = "http://127.0.0.1:9/mcp"
SEEDED = settings(
    derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck), database=None
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n  /* one\n two */ "a": 1\n  "b": 2}', ":4:3: a comma"),
        ('\ufeff{"a" 1}', ":1:6: a colon"),
        ('{"a": True}', ":1:7: expected a value"),
        ("{'a': 1}", "straight double quotes"),
        ("{“a”: 1}", "straight double quotes"),
        ('{"a": "C:\\Users"}', "backslash must be doubled"),
        ('{"a": "b\n}', "closing quote"),
        ('{"a": {', "ends too soon"),
        ('"mcpServers": {}', "outside the outer"),
        ("{} /* open", ":1:4: this comment is never closed"),
        ("{\n# note\n}", "// in place of #"),
        ("```json\n{}\n```", "remove the ``` lines"),
        ("[]", "one object"),
        ('{"a": NaN}', "not a usable number"),
        ('{"a": "\\ud83d"}', "half a character"),
        ('{"mcpServers": "time"}', "must be a map"),
        ('{"version": 2}', "Upgrade"),
        ('{"mcp": {"excluded": "a"}}', "mcp.excluded: must be a list"),
        ("{}".encode("utf-16"), "Save the file as UTF-8"),
        ("{}".encode("utf-16-le"), "Save the file as UTF-8"),
        ('{\n"é": 1}'.encode("cp1252"), ":2: this is not UTF-8"),
        pytest.param('{"a": ' + "9" * 5000 + "}", "not a usable number", id="digits"),
        pytest.param('{"a":' * 100_000, "limit of 64 levels", id="deep"),
        pytest.param(" " * 5_000_000, "larger than the limit", id="large"),
        pytest.param({"mcpServers": {str(n): {} for n in range(2001)}}, "limit of 2000 entries", id="many"),
    ],
)
def test_a_file_that_cannot_be_understood_is_refused_with_place_and_fix(load, content, message):
    with pytest.raises(ConfigError, match=r"tools\.json") as raised:
        load(content)
    assert message in str(raised.value)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_in_place_of_the_file_is_refused_without_waiting(workspace):
    os.mkfifo(workspace.config_file)
    with pytest.raises(ConfigError, match="not a file"):
        load_config(workspace)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("uvx x", "bad: must be an object"),
        ({}, 'needs a "command"'),
        ({"command": "x", "url": URL}, "has both"),
        ({"command": "x", "type": "http"}, 'needs a "url"'),
        ({"command": "x", "type": "stdoi"}, 'Did you mean "stdio"?'),
        ({"command": "x", "args": "-y x"}, "bad.args: must be a list"),
        ({"command": "x", "args": ["a", {}]}, "bad.args[1]: must be text"),
        ({"command": "x", "args": ["a\0"]}, "NUL"),
        ({"command": "x", "args": ["${config:a.b}"]}, "is not known here"),
        ({"command": "C:\tools\new.exe"}, "backslash must be doubled"),
        ({"command": "x", "env": {"A=1": ""}}, "not a name for a variable"),
        ({"command": "x", "envFile": "gone.env"}, "gone.env"),
        ({"command": "x", "cwd": "gone"}, "no folder"),
        ({"command": "x", "disabled": "true"}, "true or false"),
        ({"command": "x", "private": "yes"}, "true or false"),
        ({"command": "x", "readOnly": True}, "must be a list"),
        ({"command": "x", "timeout": "30"}, "must be a number"),
        ({"command": "x", "timeout": 0}, "above 0"),
        ({"command": "x", "examples": ["hi"]}, "tool_name"),
        ({"command": "x", "examples": {"t": [{"arguments": {}}]}}, 'needs a "text"'),
        ({"url": "localhost:8000"}, "http:// or https://"),
        ({"url": "http://127.0.0.1:port"}, "http:// or https://"),
        ({"url": URL, "headers": {"A": "b\nC: d"}}, "one line of ASCII"),
        ({"url": URL, "oauth": {"clientSecret": "abcdefgh"}}, 'needs the "clientId"'),
        ({"url": URL, "oauth": {"redirectUri": "https://example.com/back"}}, "a port of this machine"),
        ({"url": URL, "oauth": {"callbackPort": 99999}}, "a port of this machine"),
        ({"command": ["x", {}]}, "bad.command[1]: must be text"),
        ({"url": URL, "headers": {"A:": "b"}}, "not a header's name"),
    ],
)
def test_a_wrong_entry_stops_only_itself(load, entry, message):
    bad, good = load({"mcpServers": {"bad": entry, "good": {"command": "x"}}}).servers
    assert message in bad.error
    assert (bad.name, bad.enabled, good.error) == ("bad", True, None)


def test_an_unknown_key_draws_a_placed_suggestion_and_the_rest_loads(load):
    config = load('{"mcpServers": {"a": {\n  "command": "x",\n  "readonly": []}},\n "lern": 1, "b": {"url": ""}}')
    assert config.servers[0].error is None
    assert [warning.partition("tools.json")[2] for warning in config.warnings] == [
        ':4:2: lern: unknown key, ignored. Did you mean "learn"?',
        ':4:13: b: unknown key, ignored. If this is a server, move it into "mcpServers".',
        ':3:3: mcpServers.a.readonly: unknown key, ignored. Did you mean "readOnly"?',
    ]


def test_a_key_with_two_values_stops_its_entry(load):
    text = '{"mcpServers": {"a": {"command": "x", "excludeTools": ["rm"],\n"excludeTools": %s}}}'
    assert "is also set on line 1" in load(text % "[]").servers[0].error
    assert load(text % '["rm"]').servers[0].error is None


def test_of_two_entries_with_one_name_neither_is_picked_unless_one_is_off(load):
    text = '{"mcpServers": {"db": {"command": "staging", "enabled": %s},\n"db": {"command": "prod"}}}'
    (both,) = load(text % "true").servers
    assert "line 1 has this name too" in both.error
    (one,) = load(text % "false").servers
    assert (one.command, one.error) == ("prod", None)


def test_a_wrong_plugin_entry_still_holds_its_class_back(load):
    entries = [
        {"name": "a", "class": "m.A", "private": 1},
        {"name": "b", "class": "m.B"},
        {"name": "b", "class": "m.C"},
    ]
    config = load({"mcpServers": {"d": {"command": "x"}}, "localTools": [*entries, {"name": "d", "class": "m.D"}]})
    assert [entry.class_path for entry in config.plugins if entry.error] == ["m.A", "m.B", "m.C", "m.D"]


def test_an_entry_without_a_name_is_listed_by_its_place(load):
    (entry,) = load({"mcpServers": [{"command": "x"}]}).servers
    assert entry.name == "mcpServers[0]"
    assert "needs a name" in entry.error


def test_switching_off_a_plugin_without_naming_it_draws_a_warning(load):
    assert "needs a name" in load({"localTools": [{"enabled": False}]}).warnings[0]


def test_a_wrong_group_is_left_out_with_a_warning(load):
    config = load({"groups": {"a": {"keywords": "x"}, "b": {}}})
    assert [group.name for group in config.groups] == ["b"]
    assert "groups.a.keywords: must be a list" in config.warnings[0]


def test_messages_hold_no_control_characters_and_no_values(load):
    config = load({"\x1b[2J": 1, "mcpServers": {"\x1b]0;x": {}, "b": {"url": URL, "headers": {"A": "hunter2é"}}}})
    shown = " ".join([*config.warnings, *(f"{entry.name} {entry.error}" for entry in config.servers)])
    assert shown.isprintable()
    assert "hunter2" not in shown


KEYS = st.sampled_from(sorted({*TOP_KEYS, *SERVER_KEYS, *PLUGIN_KEYS, *GROUP_KEYS, "text", "arguments", ""}))
TEXT = st.sampled_from(
    ["", " ", "x", "a b", "'a b", "'' ", "#a b", "${", "${A}", "~", "http", URL, "http://[", "x" * 5000]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | TEXT | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@SEEDED
@given(entry=st.dictionaries(KEYS, VALUES, max_size=3), command=TEXT)
def test_no_entry_however_wrong_stops_another(load, workspace, entry, command):
    servers = {"a": entry, "b": {"command": command, **entry}, "good": {"command": "x"}}
    config = load({"mcpServers": servers, "localTools": [entry], "groups": {"g": entry}})
    assert config.servers[2].error is None
    assert any("server good: runs x" in line for line in describe_startup(workspace))


@SEEDED
@given(data=st.data())
def test_a_damaged_file_loads_or_raises_config_error(load, data):
    text = json.dumps({"mcpServers": {"a": {"command": "x", "args": ["\\", "é"]}}, "groups": {"g": []}})
    at = data.draw(st.integers(0, len(text)))
    damaged = text[:at] + data.draw(st.text('{}[],:"\\/*\n u1', max_size=4)) + text[at + data.draw(st.integers(0, 3)) :]
    try:
        assert len(load(damaged).servers) <= 3
    except ConfigError as error:
        assert "tools.json:" in str(error)
