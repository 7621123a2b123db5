import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from kernel_host.config import Transport

LAUNCH = {"command": "uvx", "args": ["mcp-server-time"], "env": {"MODE": "fast"}}
OPENCODE = {"type": "local", "command": ["uvx", "mcp-server-time"], "environment": LAUNCH["env"]}
URL = "http://127.0.0.1:9/mcp"

SAME_SERVER = {
    "map": {"mcpServers": {"time": LAUNCH}},
    "list": {"mcpServers": [{"name": "time", "enabled": True, "transport": {"type": "stdio", **LAUNCH}}]},
    "claude desktop": {"globalShortcut": "", "mcpServers": {"time": LAUNCH}},
    "vs code": {"inputs": [], "servers": {"time": {"type": "stdio", **LAUNCH, "gallery": True, "version": "1.0"}}},
    "older vs code": {"mcp": {"inputs": [], "servers": {"time": LAUNCH}}},
    "flat vs code": {"mcp.servers": {"time": LAUNCH}},
    "cursor": {"mcpServers": {"time": {"command": "uvx mcp-server-time", "env": LAUNCH["env"]}}},
    "cline": {"mcpServers": {"time": {**LAUNCH, "transportType": "stdio", "disabled": False, "autoApprove": []}}},
    "gemini": {"mcp": {"allowed": ["time"]}, "mcpServers": {"time": {**LAUNCH, "timeout": 60000, "trust": False}}},
    "zed": {"context_servers": {"time": {"source": "custom", **LAUNCH}}},
    "older zed": {
        "context_servers": {
            "time": {"command": {"path": "uvx", "args": LAUNCH["args"], "env": LAUNCH["env"]}, "settings": {}}
        }
    },
    "opencode": {"mcp": {"time": OPENCODE | {"enabled": True}}},
    "newer opencode": {"mcp": {"servers": {"time": OPENCODE}}},
    "unused keys": {"mcpServers": {"time": {**LAUNCH, "url": None, "serverUrl": "", "headers": None, "cwd": ""}}},
    "comment keys": {"//": "hi", "mcpServers": {"_comment": "hi", "time": {**LAUNCH, "_comment": "hi"}}},
}


@pytest.mark.parametrize("dialect", SAME_SERVER)
def test_every_dialect_gives_the_same_server_without_a_warning(load, dialect):
    expected = load(SAME_SERVER["map"])
    config = load(SAME_SERVER[dialect])
    assert config.servers == expected.servers
    assert not config.warnings
    (time,) = config.servers
    assert (time.name, time.command, time.args, time.env["MODE"]) == ("time", "uvx", ("mcp-server-time",), "fast")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_bom_comments_and_trailing_commas_load_and_slashes_in_text_survive(load, newline):
    text = """\ufeff// it's "mine
    { /* a, ] */ "mcpServers":\u00a0{
        "a": {"url": "http://127.0.0.1:9//x/*y*/", "headers": {"A": "q\\",}",}, }, // last
    }, }"""
    (entry,) = load(text.replace("\n", newline)).servers
    assert (entry.url, entry.headers) == ("http://127.0.0.1:9//x/*y*/", {"A": 'q",}'})


@pytest.mark.parametrize(
    ("keys", "transport"),
    [
        ({"url": URL}, Transport.AUTO),
        ({"serverUrl": URL}, Transport.AUTO),
        ({"url": URL, "command": "", "args": [], "env": None}, Transport.AUTO),
        ({"httpUrl": URL}, Transport.HTTP),
        ({"url": URL, "type": "http"}, Transport.HTTP),
        ({"url": URL, "type": "streamableHttp"}, Transport.HTTP),
        ({"url": URL, "type": "streamable-http"}, Transport.HTTP),
        ({"url": URL, "transport": "streamable_http"}, Transport.HTTP),
        ({"url": URL, "command": "x", "type": "http"}, Transport.HTTP),
        ({"transport": {"type": "SSE", "url": URL}}, Transport.SSE),
        ({"url": URL, "transportType": "sse"}, Transport.SSE),
    ],
)
def test_each_spelling_of_a_remote_transport_is_understood(server, keys, transport):
    entry = server(**keys)
    assert (entry.error, entry.transport, entry.url, entry.command) == (None, transport, URL, "")


@pytest.mark.parametrize(
    ("top", "own"),
    [
        ({}, {"disabled": True}),
        ({}, {"enabled": False}),
        ({}, {"enabled": True, "disabled": True}),
        ({"mcp": {"excluded": ["a"]}}, {}),
        ({"mcp": {"allowed": ["b"]}}, {}),
        ({"disabledMcpjsonServers": ["a"]}, {}),
    ],
)
def test_a_disabled_server_is_listed_and_need_not_be_complete(load, top, own):
    config = load({**top, "mcpServers": {"a": {"command": "${NOT_SET_ANYWHERE}", **own}, "b": LAUNCH}})
    assert [(entry.name, entry.enabled, entry.error) for entry in config.servers] == [
        ("a", False, None),
        ("b", True, None),
    ]


def test_sections_pasted_from_two_files_are_both_read(load):
    config = load('{"mcpServers": {"a": {"command": "x"}}, "mcpServers": {"b": {"command": "y"}}}')
    assert [entry.name for entry in config.servers] == ["a", "b"]


@pytest.mark.parametrize(("timeout", "seconds"), [(0.5, 0.5), (1800, 1800), (3600, 3600), (5000, 5), (10**40, 86400)])
def test_f59_a_timeout_is_in_seconds_up_to_an_hour_and_in_milliseconds_above(server, timeout, seconds):
    assert server(command="x", timeout=timeout).timeout == seconds


def test_trust_draws_a_warning_and_approves_nothing(load):
    config = load({"mcpServers": {"a": {"command": "x", "trust": True}}})
    assert not config.servers[0].is_auto_approved("delete")
    assert "autoApprove" in config.warnings[0]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Bearer ${THING}", "Bearer v"),
        ("${env:THING}", "v"),
        ("Bearer {env:THING}", "Bearer v"),
        ("$THING/x", "v/x"),
        ("${GONE:-a b}", "a b"),
        ("${BLANK:-${THING}}", "v"),
        ("${THING:-${GONE}}", "v"),
        ("${BLANK}", ""),
        ("${INDIRECT}", "${THING}"),
        ("$${THING}", "${THING}"),
        ("pa$SWORD, $5, a$$THING", "pa$SWORD, $5, a$$THING"),
        ("~/srv/main.py", f"{Path.home()}/srv/main.py"),
        ("${userHome}${/}a~", f"{Path.home()}{os.sep}a~"),
        ("${workspaceFolderBasename}", "work space"),
        (8080, "8080"),
        (True, "true"),
    ],
)
def test_variables_expand_once_in_args_env_and_headers(server, monkeypatch, written, meant):
    for name, value in {"THING": "v", "BLANK": "", "INDIRECT": "${THING}"}.items():
        monkeypatch.setenv(name, value)
    local = server(command="x", args=[written], env={"A": written})
    assert local.args[0] == local.env["A"] == server(url=URL, headers={"A": written}).headers["A"] == meant


@pytest.mark.parametrize("value", ["Bearer ${GONE}", "${env:GONE}", "$GONE", "Bearer $GONE"])
def test_an_unset_variable_is_named_and_stops_only_its_server(load, value):
    bad, good = load({"mcpServers": {"a": {"url": URL, "headers": {"Authorization": value}}, "b": LAUNCH}}).servers
    assert "mcpServers.a.headers.Authorization: the variable GONE is not set" in bad.error
    assert good.error is None


def test_a_shell_script_keeps_its_own_variables(server):
    assert server(command="sh", args=["-c", "PATH=/x; echo $PATH"]).args[1] == "PATH=/x; echo $PATH"


def test_args_see_the_entrys_own_env(server):
    assert server(command="x", args=["Auth:${HEADER}"], env={"HEADER": "abc"}).args == ("Auth:abc",)


def test_an_input_comes_from_its_variable_else_its_default(load, monkeypatch):
    content = {
        "inputs": [{"id": "path", "default": "/data"}, {"id": "the-word", "password": True}],
        "servers": {"a": {"command": "x", "args": ["${input:path}", "${input:the-word}"]}},
    }
    assert "INPUT_THE_WORD" in load(content).servers[0].error
    monkeypatch.setenv("INPUT_THE_WORD", "open sesame")
    config = load(content)
    assert config.servers[0].args == ("/data", "open sesame")
    assert config.secrets.redact("open sesame") == "[redacted]"


def test_env_wins_over_env_file(server, workspace):
    (workspace.root / "s.env").write_text("A=file\nB=file\n")
    env = server(command="x", envFile="${workspaceFolder}/s.env", env={"B": "entry"}).env
    assert (env["A"], env["B"]) == ("file", "entry")


def test_relative_paths_start_at_the_workspace_and_may_hold_spaces(server, workspace):
    (workspace.root / "sub").mkdir()
    assert server(command="x").cwd == workspace.root
    entry = server(command="./my tools/run", cwd="sub")
    assert (Path(entry.command), entry.args) == (workspace.root / "sub" / "my tools" / "run", ())


def test_a_process_gets_what_it_needs_to_start_and_no_key(server, monkeypatch, workspace):
    needed = dict.fromkeys(["HTTPS_PROXY", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "UV_INDEX", "PIP_INDEX_URL"], "x")
    withheld = dict.fromkeys(["OPENAI_API_KEY", "UV_SOMETHING"], "sk-chat-key-1") | {
        "GITHUB_TOKEN": "a",
        "UV_PUBLISH_TOKEN": "b",
    }
    for name, value in (needed | withheld).items():
        monkeypatch.setenv(name, value)
    workspace.env_file.write_text("FOR_ANOTHER_SERVER=c\n")
    script = "import json, os; print(json.dumps(dict(os.environ)))"
    entry = server(command=sys.executable, args=["-c", script], env={"ONE": "1"})
    seen = json.loads(subprocess.check_output([entry.command, *entry.args], env=entry.env, cwd=entry.cwd))
    assert seen.items() >= (needed | {"ONE": "1", "PATH": os.environ["PATH"]}).items()
    assert not seen.keys() & {*withheld, "FOR_ANOTHER_SERVER"}


def test_the_fingerprint_follows_the_launch_and_nothing_else(server, monkeypatch):
    first = server(**LAUNCH).fingerprint
    monkeypatch.setenv("TERM", "another")
    assert server(**LAUNCH, readOnly=["*"]).fingerprint == first
    assert server(**LAUNCH | {"env": {"MODE": "slow"}}).fingerprint != first


def test_f72_opencodes_file_loads_with_its_remote_servers_files_and_switches(load, workspace):
    (workspace.root / "key.txt").write_text("\ufeffk3y-from-a-file\r\n", encoding="utf-8")
    servers = {
        "team": {"type": "local", "command": ["my prog", "an arg", "sh", "-c", "echo {env:X}"], "timeout": 15000},
        "far": {"type": "remote", "url": URL, "headers": {"X-Api-Key": "{file:key.txt}"}, "oauth": False},
        "lost": {"type": "remote", "url": URL, "headers": {"X-Api-Key": "{file:gone.txt}"}},
        "off": {"enabled": False},
    }
    config = load({"$schema": "https://example.com/config.json", "mcp": servers})
    team, far, lost, off = config.servers
    assert (team.command, team.args, team.timeout) == ("my prog", ("an arg", "sh", "-c", "echo {env:X}"), 15)
    assert (far.transport, far.headers) == (Transport.AUTO, {"X-Api-Key": "k3y-from-a-file"})
    assert config.secrets.redact("k3y-from-a-file") == "[redacted]"
    assert "gone.txt" in lost.error and not off.enabled and not config.warnings


@pytest.mark.parametrize(
    ("keys", "redirect_uri"),
    [
        ({"oauth": {"clientId": "me", "clientSecret": "${WORD}", "scopes": ["a", "b"], "enabled": True}}, ""),
        ({"auth": {"CLIENT_ID": "me", "CLIENT_SECRET": "${env:WORD}", "scopes": ["a b"]}}, ""),
        (
            {"oauth": {"client_id": "me", "client_secret": "{env:WORD}", "scope": "a b", "callbackPort": 8976}},
            "http://localhost:8976/callback",
        ),
    ],
)
def test_f64_each_clients_way_to_name_an_oauth_client_is_read(load, monkeypatch, keys, redirect_uri):
    monkeypatch.setenv("WORD", "open sesame")
    config = load({"mcpServers": {"a": {"url": URL, **keys}}})
    client = config.servers[0].oauth
    assert (client.id, client.secret, client.scopes) == ("me", "open sesame", ["a", "b"])
    assert client.redirect_uri == redirect_uri and not config.warnings
    assert config.secrets.redact("open sesame") == "[redacted]" and "sesame" not in repr(config)
