"""A workspace on disk to open toolboxes on."""

import asyncio
import json
import sys
import textwrap
from pathlib import Path

import psutil

from kernel_host.config import load_config
from kernel_host.packs import DEFAULT
from kernel_host.tools.records import Scope
from kernel_host.tools.toolbox import Toolbox
from kernel_host.workspace import open_workspace

SERVER = Path(__file__).with_name("faulty_server.py")
KEY = "sk-test-4f9a8b7c6d5e4f3a2b1c"
HEADER = """\
import asyncio, sys, time
from typing import Annotated, Literal
from semantic_kernel.functions import kernel_function
from kernel_host import ToolError, call_context, hints
"""


class Bench:
    def __init__(self, root):
        self.root = root
        self.workspace = open_workspace(root)
        self.configure()

    def configure(self, servers=None, local=(), packs=False):
        off = [] if packs else [{"name": name, "enabled": False} for name in DEFAULT]
        (self.root / "tools.json").write_text(json.dumps({"mcpServers": servers or {}, "localTools": [*local, *off]}))
        return self

    def plugin(self, name, code, header=HEADER):
        file = self.root / "plugins" / f"{name}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(header + textwrap.dedent(code), encoding="utf-8")

    def server(self, *faults, name="s", tools=None, env=None, **keys):
        """An entry for the faulty server."""
        env = {"RECORD": str(self.root / f"{name}.record"), **(env or {})}
        if tools is not None:
            env["TOOLS"] = str(self.root / f"{name}.tools")
            Path(env["TOOLS"]).write_text(json.dumps(tools))
        return {"command": sys.executable, "args": ["-S", str(SERVER), *faults], "env": env, **keys}

    def serve(self, *faults, **keys):
        """Open a toolbox on one faulty server, called `s`."""
        return self.configure({"s": self.server(*faults, **keys)}).open()

    def config(self):
        return load_config(self.workspace)

    def open(self, **options):
        return Toolbox.open(self.workspace, self.config(), **options)

    def events(self, name="s"):
        record = self.root / f"{name}.record"
        return [json.loads(line) for line in record.read_text().splitlines()] if record.exists() else []

    def pids(self, name="s"):
        return [event["pid"] for event in self.events(name) if "pid" in event]

    def received(self, method, name="s"):
        return [event for event in self.events(name) if event.get("method") == method]


def call(box, tool, /, **arguments):
    return box.call(tool, arguments, Scope(approve=lambda request: True))


def health(box, name="s"):
    return next(source for source in box.health() if source.name == name)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.02)
