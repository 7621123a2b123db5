"""The store, on SQLite and on a real PostgreSQL."""

import asyncio
import threading
import time
from pathlib import Path

import pytest

from kernel_host.errors import ConfigError
from kernel_host.secrets import Secrets
from kernel_host.serve import limits
from kernel_host.serve.memory import Memory
from kernel_host.serve.settings import Settings
from kernel_host.serve.store import MAX_CONNECTIONS, Disagreement, Lesson, Store, StoreError, database, queries
from kernel_host.serve.store.migrations import STEPS, migrate
from kernel_host.serve.store.records import Comparison
from tests.serve.postgres import Postgres

ODD = "a'b\"c\x00 \ud83d ü %s ?"


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as postgres:
        yield postgres


@pytest.fixture(params=["sqlite", "postgres"])
def connect(request, tmp_path):
    """Opens one and the same database anew, as another replica would."""
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    opened = []
    yield lambda: opened.append(database.postgres(url) if url else database.sqlite(tmp_path / "db")) or opened[-1]
    for one in opened:
        one.close()


async def replica(connect, writer, tenant="alice"):
    memory = Memory(tenant, Store(connect()), Settings(), Secrets(), writer)
    await memory.load()
    return memory


async def in_step(*memories):
    for step in (Memory.save, Memory.load):
        for memory in memories:
            await step(memory)


def agreement():
    return Comparison("c", "m", "f", "v", False, 0.9, True, 100, 1.0)


def texts(memory):
    return sorted(lesson.text for lesson in memory.lessons())


async def test_replicas_that_start_and_write_at_once_end_with_the_same_memory(connect):
    memories = await asyncio.gather(*(replica(connect, writer) for writer in "abc"))

    async def work(number, memory):
        for step in range(15):
            memory.teach(Lesson("gateway", f"{ODD} {number} {step}", "f", {"a": ODD}))
            memory.note(agreement())
            memory.tally().passed += 1
            await in_step(memory)

    await asyncio.gather(*(work(*pair) for pair in enumerate(memories)))
    await in_step(*memories)
    for memory in (*memories, await replica(connect, "late")):
        assert len(texts(memory)) == memory.record.standings()[0].compared == 45
        assert memory.lessons()[0].arguments == {"a": ODD}
    assert sum(tally.passed for tally in await Store(connect()).savings("alice")) == 45
    assert (await replica(connect, "d", "bob")).lessons() == []


async def test_forgetting_and_erasing_reach_a_replica_that_has_more_to_write(connect):
    one, other = await replica(connect, "a"), await replica(connect, "b")
    one.teach(Lesson("gateway", "first", "f"))
    one.note_disagreement(Disagreement(time.time(), "first", {}, [], 0.9))
    await in_step(one, other)
    other.teach(Lesson("gateway", "second", "f"))
    assert await one.forget("First.")
    await other.load()
    assert (texts(other), await Store(connect()).disagreements("alice")) == (["second"], [])
    await one.erase()
    await in_step(other, one)
    assert texts(one) == texts(other) == []


async def test_an_approval_is_taken_once_and_only_by_its_tenant(connect):
    stores = [Store(connect()) for _ in range(4)]
    await stores[0].hold_approval("alice", ODD, {"tool": "f"})
    assert await stores[1].take_approval("bob", ODD) is None
    taken = await asyncio.gather(*(store.take_approval("alice", ODD) for store in stores))
    assert [one for one in taken if one] == [{"tool": "f"}]


async def test_callers_do_not_each_wait_out_a_silent_database(tmp_path, monkeypatch):
    silent, tried, gave_up = database.sqlite(tmp_path / "db"), [], threading.Event()

    def connect():
        tried.append(1)
        gave_up.wait(60)
        raise OSError("timed out")

    silent.connect = connect
    store = Store(silent)
    asking = asyncio.gather(*(store.turn("alice", "k") for _ in range(50)), return_exceptions=True)
    await asyncio.sleep(0)
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + database.WAIT_SECONDS + 1)
    gave_up.set()
    assert all(isinstance(answer, StoreError) for answer in await asking)
    assert len(tried) <= MAX_CONNECTIONS


async def test_what_has_expired_or_is_past_a_limit_goes(connect, monkeypatch):
    store, memory = Store(connect()), await replica(connect, "a")
    await store.keep_turn("alice", "k", {"said": "hello"})
    for number in range(limits.MAX_LESSONS_OF_A_TOOL + 5):
        memory.teach(Lesson("gateway", f"text {number}", "f"))
        if number % 50 == 0:
            memory.note(agreement())
            await memory.save()
    await memory.save()
    later = time.time() + limits.TURN_SECONDS + 1
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        assert await store.turn("alice", "k") is None
        await store.write(queries.tidy, 3)
    kept = await store.read(queries.everything, "alice")
    assert (kept["turns"], len(kept["comparisons"]), kept["lessons"][0]["text"]) == ([], 3, "text 40")


async def test_a_later_release_migrates_whole_or_not_at_all_and_an_earlier_one_refuses(connect):
    await Store(connect()).keep_turn("alice", "k", {"said": "hello"})
    step = "ALTER TABLE kh_expiring ADD COLUMN note TEXT"
    with pytest.raises(StoreError), connect().transaction(writes=True) as transaction:
        migrate(transaction, [*STEPS, [step, "NOT SQL"]])
    assert await Store(connect()).turn("alice", "k") == {"said": "hello"}
    with connect().transaction(writes=True) as transaction:
        migrate(transaction, [*STEPS, [step]])
        assert transaction.run("SELECT data, note FROM kh_expiring") == [('{"said": "hello"}', None)]
    with pytest.raises(ConfigError, match="newer kernel-host"):
        await Store(connect()).turn("alice", "k")


async def test_a_database_of_version_1_opens_whole(connect):
    dump = Path(__file__).parents[1] / "fixtures/v1/serve/store.sql"
    with connect().transaction(writes=True) as transaction:
        for statement in dump.read_text("utf-8").split(";\n")[:-1]:
            transaction.run(statement)
    memory = await replica(connect, "b")
    assert memory.lessons() == [Lesson("gateway", "track order 7", "track_order", {"number": 7}, at=1798900000.0)]
    assert memory.record.standings()[0].agreed == 1
