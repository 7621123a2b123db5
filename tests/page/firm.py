"""A real `serve` over a small firm's tools, with a scripted model and a stand-in for Fedlex."""

import json
import os
import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.chat_server import ChatServer
from tests.conftest import USER_FOLDERS
from tests.law.fedlex_server import Fedlex
from tests.serve.support import KEYS, Served

HERE = Path(__file__).parent


@dataclass
class Firm:
    folder: Path
    model: ChatServer
    served: Served
    env: dict

    @property
    def done(self):
        """What the helpdesk's tools have written."""
        return (self.folder / "done").read_text().splitlines()

    def is_asleep(self):
        """Whether `nap` has begun. A reply announces a tool just before that."""
        return (self.folder / "asleep").exists()

    def script(self, *steps):
        self.model.script.extend(steps)

    def reset(self):
        (self.folder / "done").write_text("")
        (self.folder / "asleep").unlink(missing_ok=True)
        self.model.script.clear()
        self.model.requests.clear()
        for tenant in KEYS:
            self.served.client(tenant).delete("/data").raise_for_status()
        return self

    def replica(self, *options):
        return Served("--dir", self.folder, *options, env=self.env)


@contextmanager
def open_firm(folder, *options):
    (folder / "plugins").mkdir()
    shutil.copy(HERE / "helpdesk.py", folder / "plugins")
    shutil.copy(HERE.parent / "host/payroll.py", folder / "plugins")
    with ChatServer() as model, Fedlex() as fedlex:
        plugins = [
            *({"name": name, "enabled": False} for name in ("clock", "weather")),
            {"name": "helpdesk", "settings": {"log": str(folder / "done")}},
            {"name": "payroll", "private": True},
            {"name": "fedlex", "settings": {"base_url": fedlex.url}},
            {"name": "graph"},
        ]
        config = {"localTools": plugins, "mcpServers": {"archive": {"command": "no-such-program"}}}
        (folder / "tools.json").write_text(json.dumps(config, indent=2))
        env = model.env | {name: os.environ[name] for name in USER_FOLDERS}  # so that replicas find the same store
        with Served("--dir", folder, *options, env=env) as served:
            yield Firm(folder, model, served, env)
