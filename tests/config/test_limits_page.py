"""The manual's table of limits holds the values that the code enforces."""

import re
from importlib import import_module
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "safety.md").read_text(encoding="utf-8")
ROWS = dict(re.findall(r"^\| (.+?) \| (.+?) \|", PAGE, re.MULTILINE)[1:])
UNITS = {"": 1, " KB": 2**10, " MB": 2**20}
CONSTANTS = {
    "A request": "routing.limits.MAX_REQUEST_CHARS",
    "A request that may run locally": "routing.limits.MAX_LOCAL_CHARS MAX_LOCAL_WORDS",
    "A result": "tools.results.MAX_RESULT_CHARS",
    "An error from a tool": "tools.results.MAX_ERROR_CHARS",
    "What a plugin yields": "tools.plugins.plugin.MAX_YIELDS MAX_YIELDED_CHARS",
    "Nesting of arguments": "schema.MAX_ARGUMENT_DEPTH",
    "A call without progress": "config.model.DEFAULT_TIMEOUT_SECONDS",
    "Progress from a server": "tools.servers.server.MAX_CALL_SECONDS",
    "Starting a source": "tools.source.START_UP_SECONDS MIN_START_UP_SECONDS",
    "Signing in": "tools.servers.SIGN_IN_SECONDS",
    "A message from a server": "tools.servers.failures.MAX_MESSAGE_BYTES",
    "A server's list of tools": "tools.servers.listing.MAX_TOOLS MAX_PAGES MAX_MESSAGE_BYTES",
    "A server's tool": "tools.servers.listing.MAX_NAME_CHARS MAX_SCHEMA_CHARS MAX_SCHEMA_NESTING",
    "A tool's description": "tools.servers.listing.MAX_DESCRIPTION_CHARS tools.provider.MAX_DESCRIPTION_CHARS "
    "routing.limits.MAX_DESCRIPTION_CHARS",
    "The part of a schema that is checked": "schema.MAX_SCHEMA_DEPTH MAX_SCHEMA_NODES _MAX_PATTERNS",
    "Text checked by a pattern that needs backtracking": "schema.MAX_BACKTRACKED_CHARS",
    "A server's log": "tools.servers.log.MAX_LOG_BYTES",
    "Tools offered to the chat model": "routing.catalogue.groups.MAX_OFFERED",
    "Tool calls by the chat model": "escalation.loop.MAX_ROUNDS MAX_CALLS_PER_ROUND",
    "History sent to the chat model": "escalation.history.MAX_HISTORY_CHARS MAX_TURNS MAX_EARLIER_RESULT_CHARS",
    "A reply of the chat model": "escalation.provider.MAX_REPLY_CHARS",
    "Lessons": "learning.learner.MAX_LESSONS_IN_USE MAX_LESSON_CHARS",
    "`tools.json`": "workspace.MAX_FILE_BYTES config.document.MAX_DEPTH config.layout.MAX_ENTRIES",
    "A file of variables": "workspace.MAX_ENV_BYTES",
}


@pytest.mark.parametrize("row", sorted(ROWS.keys() | CONSTANTS.keys()))
def test_a_stated_limit_is_the_enforced_one(row):
    module, enforced = "", []
    for path in CONSTANTS[row].split():
        module = path.rpartition(".")[0] or module  # a bare name is in the module named before it
        enforced.append(getattr(import_module(f"kernel_host.{module}"), path.rpartition(".")[2]))
    stated = re.findall(r"(\d+(?:,\d{3})*)( [KM]B|)", ROWS[row])
    assert [int(number.replace(",", "")) * UNITS[unit] for number, unit in stated] == enforced
