"""Each command as a process without a terminal."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest

from scripts.command_reference import PAGE, reference
from tests.chat_server import ChatServer, call, say
from tests.cli.conftest import NO_WEATHER, TIME_SERVER, configure, turns
from tests.conftest import COMMAND
from tests.tools.support import Bench
from tests.tools.web import Web


def imported(process):
    return {line.rpartition("|")[2].strip().split(".")[0] for line in process.stderr.splitlines() if "|" in line}


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run: python scripts/command_reference.py"


def test_help_loads_nothing_heavy(cli):
    process = cli("--help", env={"PYTHONPROFILEIMPORTTIME": 1})
    assert process.returncode == 0 and "Examples:" in process.stdout
    assert "typer" in imported(process)
    assert not imported(process) & {"rich", "asyncio", "semantic_kernel", "numpy", "pydantic", "prompt_toolkit"}


def test_version_and_shell_completion(cli):
    assert cli("--version").stdout == f"kernel-host {version('kernel-host')}\n"
    completing = {"_KERNEL_HOST_COMPLETE": "complete_bash", "COMP_WORDS": "kernel-host l", "COMP_CWORD": 1}
    assert cli(env=completing).stdout.split() == ["login", "learned"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask"], "Missing argument"),
        (["ask", " "], "The request is empty"),
        (["ask", "--jsn", "hello"], "--json"),
        (["--dir", "nowhere", "tools"], "There is no folder"),
        (["tools", "--dir", "nowhere"], "There is no folder"),
        (["index", "--examples", "0"], "--examples"),
        (["add", "x", "127.0.0.1:9/mcp"], "http://"),
        (["login", "nobody"], "has no server"),
        (["add", "x", "--env", "novalue", "--", "python"], "NAME=VALUE"),
    ],
)
def test_wrong_usage_exits_2_and_says_why(cli, arguments, message):
    process = cli(*arguments)
    assert (process.returncode, process.stdout) == (2, "")
    assert message in process.stderr and "Traceback" not in process.stderr


def test_debug_shows_the_traceback(cli):
    assert "Traceback" in cli("--debug", "tools", "--dir", "nowhere").stderr


def test_ask_prints_the_reply_alone_and_loads_no_terminal_library(cli, workspace):
    process = cli("ask", "calculate", "15", "*", "23", env={"PYTHONPROFILEIMPORTTIME": 1})
    assert (process.returncode, process.stdout) == (0, "345\n")
    assert "Executed: calculator.calculate (" in process.stderr
    assert not imported(process) & {"rich", "prompt_toolkit", "mcp"}


def test_ask_reads_stdin_as_windows_saves_it(cli, workspace):
    (turn,) = turns(cli("ask", "-", "--json", input="\ufeffcalculate 2 + 3\r\n"))
    assert list(turn) == ["path", "ok", "reply", "calls", "ms"]
    assert (turn["path"], turn["ok"], turn["reply"]) == ("local", True, "5")
    assert list(turn["calls"][0]) == ["tool", "arguments", "status", "result", "ms"]


def test_a_write_is_declined_without_a_terminal_unless_yes_is_given(cli, workspace):
    notes = workspace / "plugins" / "notes.txt"
    declined = cli("ask", 'save a note "water the fern"', "--json", input="y\n")
    assert declined.returncode == 1 and "--yes" in declined.stderr
    assert turns(declined)[0]["calls"][0]["status"] == "declined" and not notes.exists()
    assert cli("ask", 'save a note "water the fern"', "--yes").returncode == 0
    assert notes.read_text() == "water the fern\n"


def test_call_gives_values_their_types(cli, workspace):
    process = cli("call", "typed", "code=007", "size=12", "exact=yes", "tags=a=b", "tags=c")
    assert json.loads(process.stdout) == ["007", 12, True, ["a=b", "c"]]


def test_call_refuses_a_mistyped_argument(cli, workspace):
    process = cli("call", "desk.typed", "sise=12")
    assert process.returncode == 2 and 'Did you mean "size"?' in process.stderr


def test_route_shows_its_evidence_and_runs_nothing(cli, workspace):
    shown = cli("route", 'save a note "water the fern"').stdout
    assert shown.startswith('Confirm, then run: desk.save_note(text="water the fern")\n')
    assert all(part in shown for part in ("← ", "Vote: confidence", "margin", "Nearest examples"))
    assert not (workspace / "plugins" / "notes.txt").exists()
    decision = json.loads(cli("route", "--json", "don't calculate 2 + 2").stdout)
    assert decision["action"] == "escalate" and "don't" in decision["stopped_by"]


def test_a_newcomer_starts_a_workspace_and_adds_a_real_server(cli, tmp_path):
    assert "kernel-host chat" in cli("init", cwd=tmp_path).stdout
    added = cli("add", "time", "--", TIME_SERVER["command"], *TIME_SERVER["args"], cwd=tmp_path)
    assert added.returncode == 0 and "2 tools" in added.stdout
    (turn,) = turns(cli("call", "get_current_time", "timezone=Asia/Tokyo", "--json", cwd=tmp_path))
    assert json.loads(turn["reply"])["timezone"] == "Asia/Tokyo"


def test_a_hosted_server_is_added_and_then_signed_in_to(cli, workspace, tmp_path):
    browser = tmp_path / "browser.py"
    browser.write_text("import sys, urllib.request; urllib.request.urlopen(sys.argv[1])")
    with Web() as web:
        web.demands_token = True
        assert "kernel-host login hosted" in cli("add", "hosted", web.url).stdout
        process = cli("login", "hosted", env={"BROWSER": shlex.join([sys.executable, str(browser), "%s"])})
    assert process.returncode == 0 and "hosted is ready" in process.stdout
    assert f"\n{web.base}/" in process.stdout and web.access


def test_a_server_that_fails_its_check_is_not_added(cli, workspace):
    before = (workspace / "tools.json").read_bytes()
    process = cli("add", "broken", "--", sys.executable, "-c", "raise SystemExit('no ACME key')")
    assert process.returncode == 1 and "no ACME key" in process.stderr
    assert (workspace / "tools.json").read_bytes() == before


def test_tools_names_a_failed_source_and_lists_the_rest(cli, workspace):
    broken = {"command": sys.executable, "args": ["-c", "raise SystemExit('no \\x1b[2J key')"]}
    configure(workspace, mcpServers={"broken": broken})
    shown = cli("tools").stdout
    assert "broken (stdio): failed" in shown and " key" in shown and "Log: " in shown
    assert "desk.save_note" in shown and "\x1b" not in shown
    listed = {tool["name"]: tool for tool in json.loads(cli("tools", "--json").stdout)}
    assert (listed["orders.get_order"]["group"], listed["orders.get_order"]["read_only"]) == ("orders", True)
    assert (listed["desk.save_note"]["description"], listed["desk.save_note"]["read_only"]) == ("Save a note.", False)


def test_a_found_workspace_needs_consent_that_yes_does_not_give(cli, workspace, monkeypatch):
    monkeypatch.delenv("KERNEL_HOST_DIR")
    process = cli("ask", "hello", "--yes", cwd=workspace, input="y\n")
    assert process.returncode == 2 and "--dir ." in process.stderr
    assert "desk is loading" not in process.stderr


def test_index_says_what_it_will_spend_and_offline_spends_nothing(cli, workspace):
    groups = {name: {"tools": [name], "keywords": ["status"]} for name in ("orders", "desk")}
    configure(workspace, groups=groups)
    written = {"examples": [{"text": "who holds the pager for ops", "arguments": {"team": "ops"}}]}
    with ChatServer(default=json.dumps(written)) as server:
        offline = cli("index", "--offline", env=server.env)
        assert offline.returncode == 0 and not server.requests
        assert "Keywords that overlap" in offline.stdout and '"status"' in offline.stdout
        lines = cli("index", env=server.env).stdout.splitlines()
    assert f"takes {len(server.requests)} requests to scripted" in lines[0]
    assert lines[1] == "Wrote 1 example for 1 tool." and lines[2].startswith("Indexed ")


def test_eval_scores_a_cases_file_on_the_workspace(cli, workspace, tmp_path):
    cases = [
        {"text": "track order 777", "tool": "get_order", "arguments": {"order_id": ["777"]}},
        {"text": "track order 888", "tool": "get_order", "arguments": {"order_id": ["999"]}},
    ]
    path = tmp_path / "cases.jsonl"
    path.write_text("\n".join(map(json.dumps, cases)))
    figures = json.loads(cli("eval", path, "--json").stdout)
    assert (figures["top1"], figures["local"], figures["wrong"], figures["unasked_writes"]) == (100, 50, 50, 0)
    assert 'expected  orders.get_order(order_id="999")' in cli("eval", path).stdout


def test_a_lesson_is_announced_listed_and_forgotten(cli, workspace):
    request = "whom do I wake up for payments"
    with ChatServer(call("rota", team="payments"), say("Mia.")) as server:
        process = cli("ask", request, env=server.env)
    assert process.stdout == "Mia.\n"
    assert 'Executed: desk.rota(team="payments")' in process.stderr and "Learned: " in process.stderr
    assert f'{request}\n  is for desk.rota(team="payments")' in cli("learned").stdout
    assert json.loads(cli("learned", "--forget", request, "--json").stdout) == []


def test_output_that_cannot_be_written_is_an_error(tmp_path):
    (tmp_path / "out").touch()
    with (tmp_path / "out").open() as read_only:
        command = [*COMMAND, "init", tmp_path]
        process = subprocess.run(command, stdout=read_only, stderr=subprocess.PIPE, text=True)
    assert process.returncode == 1 and "cannot write the output" in process.stderr


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_a_request_in_another_encoding_is_refused_and_not_guessed_at(tmp_path, encoding):
    request = 'save a note "café"'.encode(encoding)
    process = subprocess.run([*COMMAND, "ask", "-", "--yes"], input=request, capture_output=True, cwd=tmp_path)
    assert process.returncode == 2 and b"not UTF-8" in process.stderr


def test_python_files_in_the_current_folder_are_not_taken_for_libraries(cli, tmp_path):
    for name in ("typer", "secrets", "numpy"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the stray file ran')")
    assert cli("call", "calculate", "expression=2+3", cwd=tmp_path).stdout.strip() == "5"


def test_call_takes_any_argument_for_a_tool_that_declares_none_but_never_a_pinned_one(cli, tmp_path):
    bench = Bench(tmp_path)
    tools = [{"name": "free"}, {"name": "status", "inputSchema": {"properties": {"repo": {"type": "string"}}}}]
    bench.configure({"s": bench.server(tools=tools, defaults={"repo": "here"}, readOnly=["*"])})
    (turn,) = turns(cli("call", "free", "size=3", "--json", "--dir", tmp_path))
    assert json.loads(turn["reply"])["arguments"] == {"size": 3}
    refused = cli("call", "status", "repo=elsewhere", "--dir", tmp_path)
    assert refused.returncode == 2 and '"defaults"' in refused.stderr


def test_f56_index_fails_if_it_cannot_save(cli, workspace):
    shutil.rmtree(workspace / "index" / "cache")
    (workspace / "index" / "cache").write_text("in the way")  # A folder's mode would not stop root.
    process = cli("index", "--offline")
    assert process.returncode == 1 and "Cannot save the index" in process.stderr
    assert "Saved in" not in process.stdout


def test_index_names_an_example_that_the_router_cannot_use(cli, workspace):
    example = {
        "text": "who holds the pager tonight",
        "arguments": {"team": "whichever team is first in the list of this week"},
    }
    configure(workspace, localTools=[NO_WEATHER, {"name": "desk", "examples": {"rota": [example]}}])
    assert re.search(
        r'cannot use:\n(.+\n)*  desk\.rota: "who holds the pager tonight": \w', cli("index", "--offline").stdout
    )
