import subprocess
import sys
from pathlib import Path

import pytest

from kernel_host.config import Config, Group, load_config


def test_a_missing_or_empty_file_configures_nothing(load, workspace):
    for config in (load_config(workspace), load(""), load("// later\n"), load({"mcpServers": None})):
        assert (config.servers, config.plugins, config.warnings, config.learn) == ([], [], [], None)


def test_local_tools_name_classes_switch_packs_and_carry_settings(load, monkeypatch):
    monkeypatch.setenv("REGION", "eu")
    settings = {"url": "${REGION}.test", "price": "$REGION", "nested": [{"n": 1, "off": None}]}
    orders, clock, weather, unnamed = load(
        {
            "localTools": [
                {"name": "GetOrder", "enabled": True, "class": "orders.Orders", "capabilities": ["order", "track"]},
                {"name": "clock", "enabled": False},
                {"name": "weather", "settings": settings, "private": True},
                {"class": "crm.People", "enabled": False},
            ]
        }
    ).plugins
    assert (orders.name, orders.class_path, orders.capabilities) == ("GetOrder", "orders.Orders", ("order", "track"))
    assert (clock.enabled, clock.class_path) == (False, None)
    assert weather.private
    assert weather.settings == settings | {"url": "eu.test"}
    assert (unnamed.name, unnamed.class_path, unnamed.enabled) == ("People", "crm.People", False)


def test_defaults_keep_their_types_and_cwd_is_where_the_user_is(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    defaults = server(command="x", defaults={"repo_path": "${cwd}", "depth": 3, "all": False}).defaults
    assert defaults == {"repo_path": str(Path.cwd()), "depth": 3, "all": False}


def test_lists_of_tools_take_globs_and_full_names(server):
    entry = server(
        command="x",
        readOnly=["get_*", "s.log"],
        alwaysAllow=["note"],
        includeTools=["get_*", "log"],
        disabledTools=["get_env"],
    )
    tools = ["get_time", "get_env", "log", "note"]
    assert [tool for tool in tools if entry.includes(tool)] == ["get_time", "log"]
    assert [tool for tool in tools if entry.is_read_only(tool)] == ["get_time", "get_env", "log"]
    assert [tool for tool in tools if entry.is_auto_approved(tool)] == ["note"]
    assert not server(command="x", includeTools=[]).includes("log")


def test_a_glob_that_fits_the_sources_name_does_not_approve_all_its_tools(server):
    entry = server(command="x", readOnly=["s*"])
    assert entry.is_read_only("search")
    assert not entry.is_read_only("delete")


def test_examples_belong_to_tools_and_one_for_no_tool_is_reported(server):
    example = {"text": "last 5", "arguments": {"count": 5}}
    entry = server(
        command="x", examples={"log": ["lately"], "s.log": [example]}, counterexamples={"log": ["log in"], "dif": []}
    )
    assert entry.examples_for("log") == ["lately", example]
    assert entry.counterexamples_for("log") == ["log in"]
    assert entry.unmatched(["log", "diff"]) == [
        '"counterexamples" names "dif", which is no tool of s. Did you mean "diff"?'
    ]


def test_groups_gather_tools_across_sources(load):
    groups = {
        "shipping": {"sources": ["ord*"], "tools": ["crm.get_*"], "keywords": ["parcel"], "examples": ["it is late"]},
        "resolution": ["find"],
        "crm": {"keywords": ["customer"]},
    }
    tools = [("orders", "track"), ("crm", "get_name"), ("crm", "find"), ("clock", "get_time")]
    assert load({"groups": groups}).resolve_groups(tools) == {
        "shipping": {"tools": ["orders.track", "crm.get_name"], "keywords": ["parcel"], "examples": ["it is late"]},
        "resolution": {"tools": ["crm.find"], "keywords": [], "examples": []},
        "crm": {"tools": ["crm.get_name", "crm.find"], "keywords": ["customer"], "examples": []},
    }
    assert Config(groups=[Group(name="g", tools=["clock"])]).resolve_groups(tools)["g"]["tools"] == ["clock.get_time"]


def test_learning_is_off_when_the_file_says_so_or_tries_to(load):
    assert load({"learn": False}).learn is False
    config = load({"learn": "false"})
    assert config.learn is False
    assert "true or false" in config.warnings[0]


def test_loading_imports_nothing_heavy(workspace):
    workspace.config_file.write_text('{"mcpServers": {"a": {"command": "x"}}}')
    script = (
        "import sys; from kernel_host.config import load_config; from kernel_host.workspace import open_workspace;"
        "load_config(open_workspace(sys.argv[1])); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, workspace.root], text=True).split()
    assert not {"pydantic", "filelock", "dotenv", "asyncio", "semantic_kernel", "mcp", "httpx"} & set(loaded)


@pytest.mark.parametrize(
    ("written", "code"), [(None, "en"), ("de", "de"), ("FR", "fr"), ("it-CH", "it"), ("es_ES", "es")]
)
def test_the_language_is_a_code_or_a_locale(load, written, code):
    config = load({"language": written})
    assert (config.language, config.warnings) == (code, [])


@pytest.mark.parametrize("written", ["nl", "German", "", 7, ["de"]])
def test_an_unknown_language_is_reported_with_the_choices(load, written):
    config = load({"language": written})
    assert config.language == "en"
    assert '"en", "de", "fr", "it", "es"' in config.warnings[0]


def test_a_server_that_cannot_start_keeps_its_command_and_url_as_written(server):
    local = server(command="prog", args=["--db", "${GONE}"])
    far = server(url="http://127.0.0.1:9/mcp", headers={"Authorization": "Bearer ${GONE}"})
    assert local.error and (local.command, local.args) == ("prog", ("--db", "${GONE}"))
    assert far.error and far.url == "http://127.0.0.1:9/mcp"
