import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kernel_host import ConfigError
from kernel_host.config import load_config, new_server, remember_default, remember_read_only, remove_server

URL = "http://127.0.0.1:9/mcp"


def saved(workspace):
    return workspace.config_file.read_bytes().decode()


def test_a_new_server_follows_the_files_style_and_the_rest_stays(load, workspace):
    load('\ufeff// mine\r\n{\r\n\t"servers": {\r\n\t\t"a": {"command": "x"} // about a\r\n\t}\r\n}')
    new_server(workspace, "b", command=["uvx", "é", "-v"]).save()
    assert saved(workspace) == (
        '\ufeff// mine\r\n{\r\n\t"servers": {\r\n\t\t"a": {"command": "x"}, // about a\r\n'
        '\t\t"b": {\r\n\t\t\t"command": "uvx",\r\n\t\t\t"args": ["é", "-v"]\r\n\t\t}\r\n\t}\r\n}'
    )


def test_the_first_server_makes_the_file_but_only_when_saved(workspace):
    draft = new_server(workspace, "docs", url=URL)
    assert draft.entry.url == URL
    assert not workspace.config_file.exists()
    draft.save()
    assert saved(workspace) == json.dumps({"mcpServers": {"docs": {"url": URL}}}, indent=2) + "\n"


def test_variables_are_expanded_for_the_check_and_saved_as_typed(workspace, monkeypatch):
    monkeypatch.setenv("DOCS", "value-of-it")
    draft = new_server(workspace, "docs", url=URL, headers={"Authorization": "Bearer ${DOCS}"})
    draft.save()
    assert draft.entry.headers == {"Authorization": "Bearer value-of-it"}
    assert draft.secrets.redact("value-of-it") == "[redacted]"
    assert "value-of-it" not in saved(workspace)


def test_a_relative_script_is_looked_for_where_it_was_typed(workspace, tmp_path, monkeypatch):
    (tmp_path / "server.py").touch()
    monkeypatch.chdir(tmp_path)
    assert new_server(workspace, "a", command=["python", "server.py"]).entry.cwd.samefile(tmp_path)
    assert new_server(workspace, "b", command=["uvx", "some-server"]).entry.cwd == workspace.root


@pytest.mark.parametrize(
    ("content", "name", "url", "message"),
    [
        ('{"mcpServers": {"a": {"disabled": true}}}', "a", URL, "already exists"),
        ('{"mcp": {"allowed": []}}', "a", URL, "rules out"),
        ('{"mcpServers": {', "a", URL, "ends too soon"),
        ("{}", "a", "ftp://x", r"Cannot add the server. mcpServers.a.url: must be an http"),
        ("{}", " ", URL, "needs a name"),
        ("{}", "a\nb", URL, "printable"),
        ("{}", "a" * 300, URL, "at most"),
        ("{}", "a", URL + "\udcff", "must be an http"),
    ],
)
def test_a_server_that_cannot_be_added_changes_nothing(workspace, content, name, url, message):
    workspace.config_file.write_text(content)
    with pytest.raises(ConfigError, match=message):
        new_server(workspace, name, url=url).save()
    assert saved(workspace) == content


def test_read_only_is_remembered_once_for_a_server_a_class_and_an_unlisted_drop_in(load, workspace):
    load({"mcpServers": {"db": {"command": "x", "readOnly": ["a"]}}, "localTools": [{"class": "m.Crm"}]})
    for source in ("db", "Crm", "orders") * 2:
        remember_read_only(workspace, source, "get")
    config = load_config(workspace)
    assert {entry.name: entry.read_only for entry in (*config.servers, *config.plugins)} == {
        "db": ("a", "get"),
        "Crm": ("get",),
        "orders": ("get",),
    }


def test_a_tool_named_like_a_glob_approves_only_itself(load, workspace):
    load({"mcpServers": {"db": {"command": "x", "readOnly": None}}})
    remember_read_only(workspace, "db", "*")
    (entry,) = load_config(workspace).servers
    assert entry.is_read_only("*")
    assert not entry.is_read_only("drop")


def test_edits_at_the_same_time_all_land(workspace):
    tools = [f"tool{n}" for n in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda tool: remember_read_only(workspace, "orders", tool), tools))
    assert sorted(load_config(workspace).plugins[0].read_only) == sorted(tools)


@pytest.mark.skipif(os.name == "nt", reason="needs links and modes")
def test_a_linked_file_stays_linked_and_keeps_its_mode(workspace, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_text("{}")
    real.chmod(0o660)
    workspace.config_file.symlink_to(real)
    new_server(workspace, "a", url=URL).save()
    assert workspace.config_file.is_symlink()
    assert URL in real.read_text()
    assert stat.S_IMODE(real.stat().st_mode) == 0o660
    assert os.listdir(workspace.root) == ["tools.json"]  # noqa: PTH208


SHAPES = [
    "{ }",
    '{ "mcpServers" : { } }',
    '{ "mcpServers" : [ ] , "localTools" : { } , }',
    '{ "mcpServers" : { "a" : { "command" : "x" , "readOnly" : [ "t" , ] } , } }',
    '{ "mcpServers" : [ { "name" : "a" , "command" : "x" , "readOnly" : [ ] } ] }',
    '{ "servers" : { "a" : { "command" : "x" , } } , "learn" : false }',
    "",
]
GAPS = st.sampled_from(["", " ", "\n  ", "\r\n", ' // a, "b" }\n', "/* , ] */", "/* a\n, b */\n", "\u00a0"])


@settings(derandomize=True, deadline=None, max_examples=200, suppress_health_check=list(HealthCheck), database=None)
@given(shape=st.sampled_from(SHAPES), end=st.sampled_from(["", "// end"]), data=st.data())
def test_however_a_file_is_laid_out_edits_only_insert(load, workspace, shape, end, data):
    before = "".join(token + data.draw(GAPS) for token in shape.split()) + end
    known = [entry.name for entry in load(before).servers]
    new_server(workspace, "new", url=URL).save()
    remember_read_only(workspace, "a", "get")
    config = load_config(workspace)
    assert [entry.name for entry in config.servers] == [*known, "new"]
    assert any(entry.name == "a" and entry.is_read_only("get") for entry in (*config.servers, *config.plugins))
    after = iter(saved(workspace))
    assert all(char in after for char in before)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"mcpServers": {"a": {}}}', '{"mcpServers": {}}'),
        ('{"mcpServers": {"a": {}, "b": {}}}', '{"mcpServers": {"b": {}}}'),
        ('{"mcpServers": {"b": {} /* x, */, "a": {}}}', '{"mcpServers": {"b": {} /* x, */ }}'),
        ('{"servers": [{"name": "a"}, {"name": "a"},], "mcp": {"a": {"url": ""}}}', '{"servers": [], "mcp": {}}'),
        (
            '{"mcpServers": {\r\n  "b": {}, // mine\r\n  "a": {\r\n    "url": ""\r\n  }\r\n}}',
            '{"mcpServers": {\r\n  "b": {} // mine\r\n}}',
        ),
    ],
)
def test_removing_a_server_leaves_the_rest_of_the_file(workspace, before, after):
    workspace.config_file.write_bytes(before.encode())
    remove_server(workspace, "a")
    assert workspace.config_file.read_bytes() == after.encode()
    with pytest.raises(ConfigError, match='has no server "a"'):
        remove_server(workspace, "a")


def test_a_default_is_added_or_replaced_and_its_variable_stays_unexpanded(load, workspace):
    load({"mcpServers": {"git": {"command": "x"}}})
    for source, argument, value in [("git", "a", 1), ("git", "b", "${cwd}"), ("git", "a", [2]), ("weather", "c", "x")]:
        remember_default(workspace, source, argument, value)
    saved = json.loads(workspace.config_file.read_text())
    assert saved["mcpServers"]["git"]["defaults"] == {"a": [2], "b": "${cwd}"}
    assert saved["localTools"] == [{"name": "weather", "defaults": {"c": "x"}}]
