"""Runs the benchmarks, each in a process of its own, and prints one Markdown table on stdout."""

import argparse
import importlib
import os
import platform
import re
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.measure import DEFAULT_SUITES, Row, Skipped, in_new_process

BENCHMARKS = {
    "peer": "routing:beside_peer",
    "encoder": "routing:beside_encoder",
    "turn": "turns:overhead",
    "help": "commands:show_help",
    "ask": "commands:ask",
    "chat": "commands:chat",
    "index": "routing:index",
    "scale": "routing:scale",
    "long": "turns:long_chat",
    "crowd": "turns:crowd",
    "learn": "routing:learn",
    "replay": "gateway.replay:replay",
    "litellm": "gateway.load:beside_litellm",
    "level": "gateway.load:level",
}
"""Each is a generator of rows that takes the folder of suites and an empty folder to work in."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Measure speed beside each target.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("--suites", type=Path, default=DEFAULT_SUITES, metavar="FOLDER", help="by default %(default)s")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    print(f"{_machine()}\n\n| Name | What | Measured | Result | Target | Met |\n|---|---|---|---|---|---|", flush=True)
    for name in options.names or BENCHMARKS:
        try:
            rows = in_new_process(_run, name, options.suites.resolve())
        except Skipped as why:
            print(f"Skipped {name}: {why}.", file=sys.stderr)
            continue
        for row in rows:
            met = {True: "yes", False: "**no**", None: ""}[row.met]
            print(f"| {name} | {row.what} | {row.measured} | {row.result} | {row.target} | {met} |", flush=True)


def _run(name: str, suites: Path) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        # Nothing here may reach the user's chat model, lessons or workspace.
        for variable in list(os.environ):
            if variable.startswith(
                ("OPENAI_", "AZURE_OPENAI_", "INTENT_ROUTER_", "KERNEL_HOST_DIR", "KERNEL_HOST_DATABASE")
            ):
                del os.environ[variable]
        for variable in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            os.environ[variable] = str(Path(scratch, variable.lower()))
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        work = Path(scratch, "work")
        work.mkdir()
        module, function = BENCHMARKS[name].split(":")
        return list(getattr(importlib.import_module(f"benchmarks.{module}"), function)(suites, work))


def _machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    libraries = ", ".join(f"{name} {version(name)}" for name in ("kernel-host", "onnxruntime", "semantic-kernel"))
    return (
        f"{named[1] if named else platform.processor()}, {os.cpu_count()} cores, {memory:.0f} GB, "
        f"{platform.system()} {platform.machine()}, load {os.getloadavg()[0]:.1f} at the start.\n"
        f"Python {platform.python_version()}, {libraries}."
    )
