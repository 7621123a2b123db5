"""The cost of keeping router, lessons and models current, counted in work done and not in seconds."""

import asyncio
import gc
import shutil
import sys
import threading
from pathlib import Path

import pytest

from kernel_host import Host, Router
from kernel_host.escalation.model import ChatModel
from kernel_host.learning.lessons import Lesson, LessonStore
from kernel_host.workspace import Workspace
from tests.host.test_with_servers import GROWING

V1 = Path(__file__).parents[1] / "fixtures" / "v1"
BIRDS = "albatross bittern cormorant dunlin egret flamingo".split()


def data_dir(office):
    return Workspace(office.folder.resolve()).data_dir


def store_lessons(office):
    for bird in BIRDS:
        lesson = Lesson(f"{bird} watch for payments", "office.rota", {"team": "payments"})
        LessonStore(data_dir(office) / "lessons.sqlite").put(lesson)


def on_disk(office):
    return b"".join(path.read_bytes() for path in data_dir(office).rglob("*") if path.is_file())


@pytest.fixture
def counted(monkeypatch):
    """`counted("learn")` gives the list of the calls of that method of `Router` from now on."""

    def count(method):
        made, original = [], getattr(Router, method)
        monkeypatch.setattr(Router, method, lambda self, *a, **k: made.append(a) or original(self, *a, **k))
        return made

    return count


async def test_f78_forgetting_one_lesson_keeps_the_others_vectors(office, no_model):
    store_lessons(office)
    async with office.chat(learn=True):
        before = len(on_disk(office))
    async with Host.open(office.folder, learn=True, lazy=True) as host:
        assert await host.forget("egret watch for payments")
    vectors = sum(path.stat().st_size for path in (data_dir(office) / "lesson-vectors").iterdir())
    assert b"egret" not in on_disk(office) and vectors > 0 and before > len(on_disk(office))
    stamps = {path: path.stat().st_mtime_ns for path in (data_dir(office) / "lesson-vectors").iterdir()}
    async with office.chat(learn=True) as chat:
        assert (await chat.send("dunlin watch for billing")).reply == "Ada covers billing"
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}


async def test_f78_forgetting_all_does_no_work_for_each_lesson(office, no_model, counted):
    store_lessons(office)
    async with office.chat(learn=True) as chat:
        forgotten = counted("forget")
        assert await office.host.forget_all() == len(BIRDS)
        assert (await chat.send("dunlin watch for billing")).calls == []
    assert forgotten == [] and b"watch" not in on_disk(office)


async def test_f79_turns_go_on_while_a_servers_change_is_taken_in(office, no_model, monkeypatch):
    (office.folder / "garage.py").write_text(GROWING)
    office.configure(mcpServers={"garage": {"command": sys.executable, "args": ["garage.py"], "readOnly": ["*"]}})
    store_lessons(office)
    may_finish, with_tools = threading.Event(), Router.with_tools
    monkeypatch.setattr(Router, "with_tools", lambda *a, **k: may_finish.wait(60) and with_tools(*a, **k))
    async with office.chat(learn=True) as chat:
        monkeypatch.setattr(LessonStore, "load", lambda store: pytest.fail("The lessons were read again."))
        await chat.call("unlock")
        await office.host.toolbox.refresh()
        try:
            async with asyncio.timeout(30):
                assert (await chat.send("show ticket 3")).ok
        finally:
            may_finish.set()
        assert (await chat.send("count the parked cars")).reply == "3 cars"
        assert (await chat.send("dunlin watch for billing")).reply == "Ada covers billing"


async def test_a_lesson_comes_into_use_when_a_server_lists_its_tool(office, no_model):
    (office.folder / "garage.py").write_text(GROWING)
    office.configure(mcpServers={"garage": {"command": sys.executable, "args": ["garage.py"], "readOnly": ["*"]}})
    LessonStore(data_dir(office) / "lessons.sqlite").put(Lesson("do a flamingo census", "garage.count_cars"))
    async with office.chat(learn=True) as chat:
        await chat.call("unlock")
        await office.host.toolbox.refresh()
        assert (await chat.send("do a flamingo census")).reply == "3 cars"


@pytest.mark.parametrize("changes", [False, True])
async def test_f81_reloads_leave_no_model_or_router_behind(office, monkeypatch, changes):
    def alive():
        gc.collect()
        return [sum(type(each) is kind for each in gc.get_objects()) for kind in (ChatModel, Router)]

    office.server.default = "Boil it."
    async with office.chat() as chat:
        counts = []
        for number in range(4):
            monkeypatch.setenv("OPENAI_TIMEOUT", str(60 + number * changes))
            await office.host.reload()
            assert (await chat.escalate("how do I cook pasta")).ok
            counts.append(alive())
    assert counts[-1] == counts[0]


async def test_the_lessons_of_version_1_open_whole_and_take_new_ones(office, no_model):
    shutil.copytree(V1 / "lessons", data_dir(office), dirs_exist_ok=True)
    stored = [
        Lesson("who's on call for payments", "office.rota", {"team": "payments"}),
        Lesson("compare the rotas of all teams"),
        Lesson("wer hat Pikett für Zürich", "office.rota", {"team": "Zürich"}),
        Lesson("delete invoice 3", rejected={"office.delete_invoice": {"invoice": 3}}),
    ]
    async with office.chat(learn=True, yes=True) as chat:
        assert (office.host.lessons(), office.host.warnings) == (stored, [])
        assert (await chat.send("who's on call for billing")).reply == "Ada covers billing"
        assert (await chat.send("delete invoice 3")).calls == []
        await chat.teach("duty for ops", "rota", {"team": "ops"})
        assert office.host.lessons()[:-1] == stored


async def test_the_index_of_version_1_opens_whole(office, no_model):
    shutil.copytree(V1 / "index", office.folder / "index", dirs_exist_ok=True)
    async with office.chat() as chat:
        assert (await chat.send("who has the pager for billing")).reply == "Ada covers billing"
        examples = {tool["name"]: len(tool["examples"]) for tool in office.host.catalogue()}
        assert [examples[f"office.{name}"] for name in ("rota", "echo", "fetch", "nap", "compose_poem")] == [
            3,
            1,
            1,
            1,
            1,
        ]
        assert office.host.warnings == []
