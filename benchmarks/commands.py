"""Whole processes, each beside a process that only imports Semantic Kernel. All have their bytecode cached."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from subprocess import DEVNULL
from time import perf_counter

import pexpect

from benchmarks.measure import Row, Skipped, at_most, duration, interleaved, megabytes, ratio, timed

PROGRAM = "kernel-host"
CITIES = ("Tokyo", "Lima", "Oslo", "Nairobi", "Seoul", "Denver", "Madrid", "Cairo", "Sydney")
SERVERS = {
    "time": "uvx mcp-server-time",
    "git": "uvx mcp-server-git",
    "fetch": "uvx mcp-server-fetch",
    "sqlite": "uvx --with mcp<2 mcp-server-sqlite --db-path notes.db",
    "filesystem": "npx -y @modelcontextprotocol/server-filesystem .",
    "memory": "npx -y @modelcontextprotocol/server-memory",
}


def show_help(suites: Path, work: Path) -> Iterator[Row]:
    yield _beside_import("`--help`", lambda _: timed(_run, work, PROGRAM, "--help"), work, 0.2)


def ask(suites: Path, work: Path) -> Iterator[Row]:
    peaks = []

    def once(city: str) -> float:
        command = [PROGRAM, "ask", f"what time is it in {city}", "--dir", str(work)]
        started = perf_counter()
        with subprocess.Popen(command, cwd=work, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, f"{command} failed."
        peaks.append(megabytes(usage.ru_maxrss))
        return perf_counter() - started

    yield _beside_import("`ask`, answered locally,", once, work, 1.5)
    yield at_most("Peak memory of that `ask`", f"highest of {len(CITIES)}", max(peaks[1:]), 200, " MB", 0)


def chat(suites: Path, work: Path) -> Iterator[Row]:
    if not shutil.which("npx"):
        raise Skipped("two of its servers need Node's npx")
    log = work / "started.log"
    servers = {
        name: {"command": "sh", "args": ["-c", f'echo {name} >> {log.name}; exec "$@"', "sh", *command.split()]}
        for name, command in SERVERS.items()
    }
    (work / "tools.json").write_text(json.dumps({"mcpServers": servers}))
    for _ in range(3):  # a server that is still being downloaded misses its time-out
        listed = json.loads(_run(work, PROGRAM, "tools", "--json", "--dir", "."))
        if not (missing := SERVERS.keys() - {tool["group"] for tool in listed}):
            break
    else:
        raise Skipped(f"these servers did not start: {', '.join(sorted(missing))}")
    seconds = timed(_run, work, PROGRAM, "index", "--offline")
    yield Row("`index --offline`, whole process, with starting six servers", f"{len(listed)} tools", duration(seconds))
    yield _beside_import("`chat` to its prompt, six servers seen before,", lambda _: _to_prompt(work), work, 1.5)

    for arguments, wanted in (
        (["route", "what time is it in Lima"], []),
        (["ask", "list allowed directories"], ["filesystem"]),
        (["call", "time.get_current_time", "timezone=UTC"], ["time"]),
    ):
        log.write_text("")
        _run(work, PROGRAM, *arguments)
        started = log.read_text().split()
        result, target = ", ".join(started) or "none", ", ".join(wanted) or "none"
        yield Row(f"Servers that `{arguments[0]}` starts", f"of {len(SERVERS)}", result, target, started == wanted)


def _to_prompt(work: Path) -> float:
    started = perf_counter()
    terminal = pexpect.spawn(PROGRAM, ["chat"], cwd=str(work), timeout=120, encoding="utf-8")
    terminal.expect_exact("Type a request")
    terminal.expect_exact(">")
    seconds = perf_counter() - started
    terminal.sendeof()
    terminal.expect(pexpect.EOF)
    terminal.close()
    return seconds


def _beside_import(what: str, ours: Callable[[str], float], work: Path, limit: float) -> Row:
    sides = [ours, lambda _: timed(_run, work, sys.executable, "-c", "import semantic_kernel")]
    interleaved(sides, ["Paris"], 1)  # builds the index and fills the file cache
    seconds, baseline = map(median, interleaved(sides, CITIES, 1))
    return ratio(f"{what} beside `import semantic_kernel`", seconds, baseline, limit)


def _run(folder: Path, *command: str) -> str:
    # A new session, as a pseudo-terminal gets: a busy Linux shares the processor out by session.
    done = subprocess.run(command, cwd=folder, input="", capture_output=True, encoding="utf-8", start_new_session=True)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout
