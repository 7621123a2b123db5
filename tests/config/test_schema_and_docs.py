import json
import re
from pathlib import Path

import jsonschema_rs
import pytest

from kernel_host import ConfigError, config
from kernel_host.config.entries import COMMON_KEYS, GROUP_KEYS, PLUGIN_KEYS, SERVER_KEYS
from kernel_host.config.launch import LAUNCH_KEYS
from kernel_host.config.loader import MCP_KEYS, TOP_KEYS
from tests.config.test_dialects import SAME_SERVER

REPO = Path(__file__).parents[2]
SHIPPED = Path(config.__file__).parent
SCHEMA = json.loads((SHIPPED / "tools.schema.json").read_bytes())
VALIDATOR = jsonschema_rs.validator_for(SCHEMA)
MANUAL = (REPO / "docs" / "configuration.md").read_text(encoding="utf-8")
FILES = [
    *re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL),
    *(path.read_text(encoding="utf-8") for path in (REPO / "tools.json", SHIPPED / "starter" / "tools.json")),
    *map(json.dumps, SAME_SERVER.values()),
]


def is_clean(loaded):
    return not loaded.warnings and not any(entry.error for entry in (*loaded.servers, *loaded.plugins))


def test_the_schema_has_exactly_the_loaders_keys():
    parts = {"top": SCHEMA, "mcp": SCHEMA["properties"]["mcp"], **SCHEMA["definitions"]}
    expected = {"top": TOP_KEYS, "mcp": MCP_KEYS, "server": SERVER_KEYS, "plugin": PLUGIN_KEYS, "group": GROUP_KEYS}
    for part, keys in expected.items():
        assert parts[part]["properties"].keys() == set(keys)


@pytest.mark.parametrize("key", [*COMMON_KEYS[1:], "args", "env", "class", "settings"])
def test_the_schema_and_the_loader_agree_on_types(load, key):
    for value in [None, True, 0, 5, "x", [], ["x"], [{}], {}, {"a": "x"}, {"a": ["x"]}, {"a": [{"text": "x"}]}]:
        if (key, value) == ("disabled", True):
            continue
        section, base = ("mcpServers", {"command": "x"}) if key in LAUNCH_KEYS else ("localTools", {})
        content = {section: {"a": {**base, key: value}}}
        assert VALIDATOR.is_valid(content) == is_clean(load(content)), value


def test_the_schema_and_the_loader_both_refuse_a_newer_version(load):
    assert not VALIDATOR.is_valid({"version": 2})
    with pytest.raises(ConfigError):
        load({"version": 2})


@pytest.mark.parametrize("text", FILES, ids=range(len(FILES)))
def test_the_manuals_examples_and_the_shipped_files_load_and_fit_the_schema(load, monkeypatch, text):
    monkeypatch.setenv("DOCS_TOKEN", "value")
    assert is_clean(load(text))
    VALIDATOR.validate(json.loads(text))


def test_the_manual_names_every_key():
    keys = {*PLUGIN_KEYS, *LAUNCH_KEYS, *GROUP_KEYS}
    assert not [key for key in keys if f"`{key}`" not in MANUAL]
