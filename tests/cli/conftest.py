"""Workspaces for the CLI's tests, and a terminal to run it in."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import COMMAND

REPO = Path(__file__).parents[2]
TIME_SERVER = {"command": sys.executable, "args": ["-m", "mcp_server_time", "--local-timezone", "UTC"]}
# Were a request ever misrouted to the weather pack, it must not leave this machine.
NO_WEATHER = {"name": "weather", "enabled": False}
NO_CLOCK = [NO_WEATHER, {"name": "clock", "enabled": False}]


def configure(workspace, **config):
    (workspace / "tools.json").write_text(json.dumps({"localTools": [NO_WEATHER], **config}))


def turns(process):
    assert process.stdout, process.stderr
    return [json.loads(line) for line in process.stdout.splitlines()]


@pytest.fixture(scope="session")
def _indexed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("indexed")
    shutil.copytree(REPO / "plugins", folder / "plugins", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(Path(__file__).with_name("desk.py"), folder / "plugins")
    configure(folder)
    subprocess.run([*COMMAND, "index", "--offline", "--dir", folder], check=True, capture_output=True, cwd=folder)
    return folder


@pytest.fixture
def workspace(_indexed, tmp_path, monkeypatch):
    """The workspace that commands use: clock, calculator, orders and desk.py, with a warm index."""
    folder = shutil.copytree(_indexed, tmp_path / "workspace")
    monkeypatch.setenv("KERNEL_HOST_DIR", str(folder))
    return folder


@pytest.fixture
def terminal(tmp_path):
    """Start the CLI in a pseudo-terminal: `terminal("chat", env={...}, cwd=...)`."""
    if os.name != "posix":
        pytest.skip("pseudo-terminals need POSIX")
    from tests.cli.terminal import Terminal

    started = []

    def start(*arguments, env=None, cwd=tmp_path):
        started.append(Terminal([*COMMAND, *map(str, arguments)], os.environ | (env or {}), cwd))
        return started[-1]

    yield start
    for each in started:
        each.close()
