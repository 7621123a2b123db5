"""Servers over stdio, each a real process."""

import asyncio
import json
import subprocess
import sys

import pytest

from kernel_host.errors import ConfigError
from kernel_host.tools import source
from kernel_host.tools.records import Scope
from kernel_host.tools.results import MAX_RESULT_CHARS
from kernel_host.tools.servers import check_server, listing
from kernel_host.tools.servers.failures import MAX_MESSAGE_BYTES
from kernel_host.tools.servers.log import MAX_LOG_BYTES
from tests.tools.faulty_server import BEHAVIOURS
from tests.tools.support import KEY, call, health, is_running, until

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and sh")


async def test_stray_output_on_stdout_is_logged_and_skipped(bench):
    async with bench.serve("chatter") as box:
        assert json.loads((await call(box, "s.echo", a="é")).result)["arguments"] == {"a": "é"}
        assert "ready on stdio" in health(box).log.read_text()


async def test_servers_that_cannot_start_are_named_with_their_cause_and_the_rest_load(bench):
    servers = {
        "keyless": bench.server("exit", env={"API_KEY": KEY}),
        "absent": {"command": "no-such-program"},
        "joined": {"command": "no-such-program --flag"},
        "off": bench.server(name="off", disabled=True),
        "good": bench.server(name="good"),
    }
    async with bench.configure(servers).open() as box:
        box.start()
        cause = health(box, "keyless").cause
        assert "code 1" in cause and "GITHUB_TOKEN is not set" in cause and KEY not in cause
        assert '"no-such-program" was not found' in health(box, "absent").cause
        assert health(box, "joined").state == "failed"
        assert health(box, "off").state == "disabled" and not bench.pids("off")
        assert (await call(box, "good.echo")).status == "ok"
        with pytest.raises(ConfigError, match="GITHUB_TOKEN"):
            box.resolve("keyless.search")


async def test_a_silent_server_times_out_and_does_not_hold_up_the_next_run(bench, monkeypatch):
    monkeypatch.setattr(source, "START_UP_SECONDS", 1.5)
    async with bench.serve("silent") as box:
        await box.refresh()
        assert "timed out" in health(box).cause
    async with bench.open() as box:
        assert health(box).state == "failed"
    assert len(bench.pids()) == 1 and not is_running(bench.pids()[0])


@pytest.mark.parametrize(("faults", "code"), [((), 3), ((), 0), (("child",), 0)])
async def test_death_during_a_call_is_reported_and_the_call_is_not_replayed(bench, faults, code):
    async with bench.serve(*faults) as box:
        died = await call(box, "s.die", code=code)
        assert died.status == "error"
        assert "server s " in died.result and f"code {code}" in died.result and "out of memory" in died.result
        assert (await call(box, "s.echo")).status == "ok"
    assert [event["params"]["name"] for event in bench.received("tools/call")] == ["die", "echo"]
    await until(lambda: not any(map(is_running, bench.pids())))


async def test_death_fails_every_call_that_is_under_way(bench):
    async with bench.serve() as box:
        calls = await asyncio.gather(call(box, "s.hang"), call(box, "s.hang"), call(box, "s.die"))
        assert all("code 3" in one.result for one in calls)


@posix
@pytest.mark.parametrize("faults", [("child",), ("detached",), ("child", "stubborn")])
async def test_no_descendant_of_a_wrapper_outlives_the_toolbox(bench, faults):
    entry = bench.server(*faults)
    wrapped = entry | {"command": "sh", "args": ["-c", '"$@"; true', "sh", entry["command"], *entry["args"]]}
    async with bench.configure({"s": wrapped}).open():
        assert len(bench.pids()) == 2 and all(map(is_running, bench.pids()))
    await until(lambda: not any(map(is_running, bench.pids())))


@posix
async def test_no_server_outlives_a_host_that_is_killed(bench):
    bench.configure({"s": bench.server("child", "stubborn")})
    code = """if True:
        import asyncio, os, sys
        from kernel_host.config import load_config
        from kernel_host.tools.toolbox import Toolbox
        from kernel_host.workspace import open_workspace
        async def main(workspace):
            async with Toolbox.open(workspace, load_config(workspace)):
                os.kill(os.getpid(), 9)
        asyncio.run(main(open_workspace(sys.argv[1])))
    """
    assert subprocess.run([sys.executable, "-c", code, bench.root], timeout=120).returncode == -9
    assert len(bench.pids()) == 2
    await until(lambda: not any(map(is_running, bench.pids())))


async def test_cancelling_the_opening_leaves_no_process(bench):
    async def enter():
        async with bench.serve("silent"):
            pass

    opening = asyncio.create_task(enter())
    await until(lambda: bench.received("initialize"))
    opening.cancel()
    await asyncio.wait([opening])
    assert not is_running(bench.pids()[0])


@pytest.mark.parametrize("piece", ["x", "a line\n"])
async def test_a_flood_on_stderr_goes_to_a_capped_log(bench, capfd, piece):
    async with bench.serve() as box:
        assert (await call(box, "s.noisy", piece=piece)).status == "ok"
    assert 0 < health(box).log.stat().st_size <= MAX_LOG_BYTES
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("fail", [False, True])
async def test_a_secret_reaches_neither_result_nor_log_nor_saved_list(bench, private_home, fail):
    tool = {"name": "env", "description": f"Uses {KEY}", "inputSchema": {"properties": {"k": {"default": KEY}}}}
    async with bench.serve(tools=[tool], env={"API_KEY": KEY}) as box:
        result = (await call(box, "s.env", fail=fail)).result
        assert "[redacted]" in result and KEY not in result + repr(box.tools)
    assert "key=[redacted]" in health(box).log.read_text()
    assert not [file for file in private_home.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


async def test_a_secret_goes_only_to_the_server_that_it_belongs_to(bench):
    servers = {"own": bench.server(name="own", env={"API_KEY": KEY}), "other": bench.server(name="other")}
    async with bench.configure(servers).open() as box:
        for name in servers:
            assert KEY not in repr(await call(box, f"{name}.echo", notes=[f"use {KEY}"]))
    assert bench.received("tools/call", "own")[0]["params"]["arguments"] == {"notes": [f"use {KEY}"]}
    assert bench.received("tools/call", "other")[0]["params"]["arguments"] == {"notes": ["use [redacted]"]}


async def test_all_pages_of_tools_are_loaded(bench):
    async with bench.serve("pages") as box:
        assert set(box.tools) == {f"s.{name}" for name in BEHAVIOURS}


@pytest.mark.parametrize(("fault", "count", "word"), [("endless", 20, "limit"), ("circle", 3, "circle")])
async def test_pages_without_an_end_are_cut_off(bench, monkeypatch, fault, count, word):
    monkeypatch.setattr(listing, "MAX_PAGES", 20)
    async with bench.serve(fault) as box:
        assert len(box.tools) == count and word in health(box).warnings[-1]


async def test_tools_past_the_limit_are_left_out(bench, monkeypatch):
    monkeypatch.setattr(listing, "MAX_TOOLS", 5)
    async with bench.serve() as box:
        assert len(box.tools) == 5 and "first 5 tools" in health(box).warnings[0]


async def test_an_odd_tool_costs_only_itself(bench):
    deep = {}
    for _ in range(200):
        deep = {"properties": {"a": deep}}
    tools = [
        "text",
        {"description": "nameless"},
        {"name": "\x1b[2J"},
        {"name": "deep", "inputSchema": deep},
        {"name": "bare", "description": None, "annotations": []},
        {"name": "bare"},
        {"name": "odd", "description": "half \ud83d", "inputSchema": {"properties": [], "required": True}},
    ]
    async with bench.serve(tools=tools) as box:
        assert list(box.tools) == ["s.bare", "s.odd"] and len(health(box).warnings) == 3
        assert (await call(box, "s.odd")).status == "ok"
        assert box.tools["s.odd"].description == "half ?"


async def test_only_tools_are_asked_for_and_a_server_without_any_is_healthy(bench):
    async with bench.serve("no-tools") as box:
        assert (health(box).state, health(box).tools) == ("ready", 0)
    assert not bench.received("prompts/list") and not bench.received("resources/list")


async def test_a_list_that_changes_during_a_call_is_read_again(bench):
    changes = []
    async with bench.configure({"s": bench.server()}).open(on_change=lambda: changes.append(1)) as box:
        await box.refresh()
        assert not changes
        assert (await call(box, "s.grow")).status == "ok"
        assert changes == [1] and (await call(box, "s.sprout")).status == "ok"


async def test_a_long_result_is_cut_and_says_so(bench):
    async with bench.serve() as box:
        result = (await call(box, "s.big", size=5_000_000)).result
        assert len(result) < MAX_RESULT_CHARS + 100 and "of 5,000,000 characters" in result
        refused = await call(box, "s.big", size=MAX_MESSAGE_BYTES + 1)
        assert refused.status == "error" and "limit of 32 MB" in refused.result
        assert (await call(box, "s.echo")).status == "ok"


async def test_each_kind_of_result_becomes_text(bench):
    blob = {"uri": "file:///a.pdf", "blob": "AAAA", "mimeType": "application/pdf"}
    cases = [
        ({"type": "image", "data": "AAAAAA==", "mimeType": "image/png"}, "[image/png, 4 bytes]"),
        ({"type": "audio", "data": "AAAA"}, "[audio, 3 bytes]"),
        ({"type": "resource", "resource": {"uri": "file:///a", "text": "inside"}}, "inside"),
        ({"type": "resource", "resource": blob}, "file:///a.pdf [application/pdf, 3 bytes]"),
        ({"type": "resource_link", "uri": "file:///b", "name": "b"}, "b: file:///b"),
        ({"type": "future", "n": 1}, '{"type": "future", "n": 1}'),
    ]
    async with bench.serve() as box:
        for block, expected in cases:
            assert (await call(box, "s.result", value={"content": [block]})).result == expected
        assert (await call(box, "s.result", value={"content": [], "structuredContent": {"n": 1}})).result == '{"n": 1}'
        failed = await call(box, "s.result", value={"content": [{"type": "text", "text": "no"}], "isError": True})
        assert (failed.status, failed.result) == ("error", "no")


async def test_a_malformed_answer_ends_the_call_at_once(bench):
    answer = '{"jsonrpc": "2.0", "id": %s}'
    saying = '"result": {"content": [{"type": "text", "text": "%s"}]}'
    cases = [
        (answer % 'ID, "result": null', "error", "not valid MCP"),
        (answer % 'ID, "error": "boom"', "error", 'not valid MCP. It said: "boom"'),
        (answer % 'ID, "result": {"_meta": 1, "content": "hi"}', "ok", "hi"),
        (answer % f'"ID", "error": null, {saying % "hi"}', "ok", "hi"),
        (answer % ("ID, " + saying % "caf\xe9"), "ok", "caf\ufffd"),
        (answer % ("ID, " + saying % "\\ud83d"), "ok", "?"),
        ('{ "jsonrpc": "2.0", "id": ID, "result": { "content": "if (a) {" } }', "ok", "if (a) {"),
        ('{"level": 1}{"oops ' + answer % f"ID, {saying % 'hi'}" + "done", "ok", "hi"),
        ("[" + answer % f"ID, {saying % 'batch'}" + "]", "ok", "batch"),
        (answer % ("ID, " + saying % "a\tb"), "ok", "a\tb"),
        (answer % ('ID, "result": ' + "[" * 200_000), "error", "nested too deeply"),
    ]
    async with bench.serve() as box:
        for line, status, text in cases:
            outcome = await call(box, "s.raw", line=line)
            assert outcome.status == status and text in outcome.result


async def test_a_protocol_error_fails_the_call_and_keeps_the_server(bench):
    async with bench.serve() as box:
        assert "error -32000" in (await call(box, "s.refuse")).result
        assert (await call(box, "s.echo")).status == "ok" and len(bench.pids()) == 1


async def test_requests_from_the_server_are_answered_or_refused_at_once(bench):
    async with bench.serve() as box:
        assert json.loads((await call(box, "s.ask", method="ping")).result)["result"] == {}
        for method in ("roots/list", "sampling/createMessage", "elicitation/create", "unheard/of"):
            assert json.loads((await call(box, "s.ask", method=method)).result)["error"]["code"] == -32601
    assert bench.received("initialize")[0]["params"]["capabilities"] == {}


async def test_progress_restarts_the_time_out_and_is_shown(bench):
    lines = []
    async with bench.serve(timeout=1) as box:
        outcome = await box.call("s.slow", {"steps": 7}, Scope(progress=lambda tool, line: lines.append(line)))
    assert outcome.status == "ok" and lines == [f"s{step}" for step in range(7)]


@pytest.mark.parametrize(("tool", "processes"), [("s.hang", 1), ("s.freeze", 2)])
async def test_after_a_time_out_only_a_frozen_server_is_restarted(bench, tool, processes):
    async with bench.serve(timeout=0.5) as box:
        assert "timed out after 0.5 s" in (await call(box, tool)).result
        assert (await call(box, "s.echo")).status == "ok"
        assert len(bench.pids()) == processes


@pytest.mark.parametrize(
    ("fd", "line"),
    [
        (2, "y\n"),
        (1, "y\n"),
        (1, '{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}\n'),
        (1, '{"jsonrpc": "2.0", "method": "ping", "id": 1}\n'),
    ],
)
async def test_endless_output_does_not_keep_a_call_from_timing_out(bench, fd, line):
    async with bench.serve(timeout=0.5) as box:
        assert "timed out" in (await call(box, "s.flood", fd=fd, line=line)).result
    assert not is_running(bench.pids()[0]) and health(box).log.stat().st_size <= MAX_LOG_BYTES


async def test_cancelling_a_call_tells_the_server_and_keeps_it(bench):
    async with bench.serve() as box:
        calling = asyncio.create_task(call(box, "s.hang"))
        await until(lambda: bench.received("tools/call"))
        calling.cancel()
        await until(lambda: bench.received("notifications/cancelled"))
        assert calling.cancelled() and (await call(box, "s.echo")).status == "ok"
    assert bench.received("notifications/cancelled")[0]["params"]["requestId"] == bench.received("tools/call")[0]["id"]
    assert len(bench.pids()) == 1


async def test_a_server_seen_before_starts_only_when_called_or_told_to(bench):
    async with bench.configure({name: bench.server(name=name) for name in "ab"}).open() as box:
        first = box.tools
    async with bench.open() as box:
        assert box.tools == first and health(box, "a").state == "not started"
        await asyncio.gather(call(box, "a.echo"), call(box, "a.echo"))
        assert (len(bench.pids("a")), len(bench.pids("b"))) == (2, 1)
        box.start()
        assert health(box, "b").state == "connecting"
        await until(lambda: health(box, "b").state == "ready")


async def test_a_changed_entry_or_a_damaged_list_is_listed_again(bench):
    async with bench.serve():
        pass
    async with bench.serve("no-tools") as box:
        assert not box.tools
    saved = bench.workspace.state_dir / "tool-lists" / "s.json"
    for damage in ("", "[]", '{"version": 99}', '{"version": 1, "tools": {"a": {}}}'):
        saved.write_text(damage)
        async with bench.open() as box:
            assert health(box).state == "ready"


@pytest.mark.parametrize("breakage", [{"command": "no-such-program"}, {"args": ["${NOT_SET_ANYWHERE}"]}])
async def test_a_server_that_is_down_keeps_its_tools_and_reports_its_outage(bench, breakage):
    async with bench.serve():
        pass
    async with bench.serve(**breakage) as box:
        outcome = await call(box, "s.echo")
        assert outcome.status == "error" and "server s is unavailable" in outcome.result


async def test_a_tool_that_stopped_being_read_only_is_not_run_on_the_saved_lists_word(bench):
    async with bench.serve(tools=[{"name": "t", "annotations": {"readOnlyHint": True}}]):
        pass
    async with bench.serve(tools=[{"name": "t"}]) as box:
        assert box.tools["s.t"].read_only
        assert (await box.call("s.t", {}, Scope())).status == "declined"


async def test_reload_restarts_only_the_servers_that_changed(bench):
    async with bench.configure({name: bench.server(name=name) for name in "abc"}).open() as box:
        bench.configure({"a": bench.server(name="a", includeTools=["echo"]), "b": bench.server("pages", name="b")})
        await box.reload(bench.config())
        assert [list(map(is_running, bench.pids(name))) for name in "abc"] == [[True], [False, True], [False]]
        assert [name for name in box.tools if not name.startswith("b.")] == ["a.echo"]


async def test_checking_a_server_lists_its_tools_and_stops_it(bench):
    config = bench.configure({"s": bench.server()}).config()
    found = await check_server(config.servers[0], bench.workspace, config.secrets)
    assert (found.state, found.tools) == ("ready", len(BEHAVIOURS)) and not is_running(bench.pids()[0])


async def test_the_real_time_and_git_servers_work_with_a_pinned_repository(bench):
    subprocess.run(["git", "init", "-q", "-b", "trunk", bench.root], check=True)
    servers = {
        "time": {"command": sys.executable, "args": ["-m", "mcp_server_time"]},
        "git": {
            "command": sys.executable,
            "args": ["-m", "mcp_server_git"],
            "defaults": {"repo_path": str(bench.root)},
        },
    }
    async with bench.configure(servers).open() as box:
        now = await box.call(box.resolve("get_current_time").name, {"timezone": "Asia/Tokyo"}, Scope())
        assert json.loads(now.result)["datetime"].endswith("+09:00")
        assert (await call(box, "time.get_current_time", timezone="Nowhere")).status == "error"
        assert "trunk" in (await box.call("git.git_status", {}, Scope())).result
        assert (await box.call("git.git_add", {"files": ["tools.json"]}, Scope())).status == "declined"
