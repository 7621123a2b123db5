import json
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from kernel_host import Host
from tests.chat_server import ChatServer

HERE = Path(__file__).parent
PACKS_OFF = [{"name": name, "enabled": False} for name in ("clock", "calculator", "weather")]


class Office:
    """A workspace with the two drop-ins beside this file, and a scripted chat server."""

    def __init__(self, folder, server):
        self.folder = folder
        self.server = server
        self.events = []
        (folder / "plugins").mkdir(exist_ok=True)
        for name in ("office.py", "payroll.py"):
            shutil.copy(HERE / name, folder / "plugins")
        self.configure()

    def configure(self, office=None, **top):
        entries = [*PACKS_OFF, {"name": "payroll", "private": True}, {"name": "office", **(office or {})}]
        (self.folder / "tools.json").write_text(json.dumps({"localTools": entries, **top}))

    def edit_plugin(self, old, new):
        path = self.folder / "plugins" / "office.py"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def add_machines(self, count):
        """Many more tools, `machines.status_0` and so on."""
        lines = ["from semantic_kernel.functions import kernel_function", "from kernel_host import hints"]
        for n in range(count):
            lines += ["@kernel_function", "@hints(read_only=True)", f"def status_{n}() -> str:"]
            lines += [f"    'Status of machine {n}.'", f"    return 'machine {n} is up'"]
        (self.folder / "plugins" / "machines.py").write_text("\n".join(lines))

    def script(self, *steps):
        self.server.script.extend(steps)

    @property
    def requests(self):
        return self.server.requests

    def notices(self, kind):
        return [event.text for event in self.events if getattr(event, "kind", None) == kind]

    @asynccontextmanager
    async def chat(self, *steps, learn=False, kernel=None, **options):
        self.script(*steps)
        async with Host.open(self.folder, learn=learn, kernel=kernel) as self.host:
            yield self.host.conversation(on_event=self.events.append, **options)


@pytest.fixture(scope="session")
def saved_index(tmp_path_factory):
    return tmp_path_factory.mktemp("saved") / "cache"


@pytest.fixture
def office(tmp_path, monkeypatch, saved_index):
    folder = tmp_path / "office"
    folder.mkdir()
    cache = folder / "index" / "cache"
    if saved_index.exists():  # Embedding the same tools for every test would take most of the time.
        shutil.copytree(saved_index, cache)
    with ChatServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("kernel_host.escalation.model.FIRST_WAIT_SECONDS", 0.01)
        yield Office(folder, server)
    if cache.exists() and not saved_index.exists():
        shutil.copytree(cache, saved_index)


@pytest.fixture
def no_model(office, monkeypatch):
    for name in office.server.env:
        monkeypatch.delenv(name)
