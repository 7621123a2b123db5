"""Calling plugins: their arguments, their results, and those that misbehave."""

import asyncio
import json

import pytest

from kernel_host.tools.records import Scope
from tests.tools.support import call, until

TYPED = """
import datetime, enum
from pydantic import BaseModel, Field

class Size(enum.Enum):
    S = "s"

class Address(BaseModel):
    title: str
    floor: int = 0

class Plain:
    x: int
    def __init__(self, x): self.x = x

@kernel_function
def book(
    day: Annotated[datetime.date, "When"],
    seat: Literal["aisle", "window"] = "aisle",
    size: Annotated[Size, "How big"] | None = None,
    to: Address | None = None,
    nights: int = Field(1, ge=1, description="How long"),
    service: str = "bus",
    schema: bool = False,
    _tags: list[int] = [],
):
    return repr((day, seat, size, to, nights, service, schema, _tags))

Hidden = Annotated[str, {"include_in_function_choices": False}]

@kernel_function
def legacy(point: Plain, note: str | None, kernel, arguments, user: Hidden = ""):
    return [point.x, note, type(kernel).__name__, sorted(arguments), user]
"""


async def test_the_schema_comes_from_the_signature_and_arguments_arrive_as_its_types(bench):
    bench.plugin("p", TYPED)
    async with bench.open() as box:
        schema = box.tools["p.book"].schema
        properties = schema["properties"]
        assert schema["required"] == ["day"] and "$ref" not in json.dumps(schema)
        assert properties["day"] == {"type": "string", "format": "date", "description": "When"}
        assert properties["seat"] == {"type": "string", "enum": ["aisle", "window"], "default": "aisle"}
        assert properties["size"]["description"] == "How big"
        assert properties["nights"] == {"type": "integer", "minimum": 1, "default": 1, "description": "How long"}
        outcome = await call(box, "p.book", day="2027-01-02", size="s", to={"title": "Dr"}, service="rail", _tags=[1])
        assert outcome.result == (
            "(datetime.date(2027, 1, 2), 'aisle', <Size.S: 's'>, Address(title='Dr', floor=0), 1, 'rail', False, [1])"
        )
        for wrong, word in [({"day": "soon"}, "day"), ({}, "day is required"), ({"day": "2027-01-02", "x": 1}, "'x'")]:
            outcome = await call(box, "p.book", **wrong)
            assert outcome.status == "error" and word in outcome.result


async def test_what_semantic_kernel_injects_or_builds_works_unchanged(bench):
    bench.plugin("p", TYPED)
    async with bench.configure(local=[{"name": "p", "defaults": {"user": "ann"}}]).open() as box:
        assert list(box.tools["p.legacy"].schema["properties"]) == ["point", "note"]
        outcome = await call(box, "p.legacy", point={"x": 4})
        assert json.loads(outcome.result) == [4, None, "Kernel", ["point", "user"], "ann"]


@pytest.mark.parametrize("kind", ["def", "async def"])
async def test_each_way_of_ending_gives_a_result_or_an_error(bench, capsys, kind):
    cases = {
        "return {'é': __import__('datetime').date(2027, 1, 2)}": ("ok", '{"é":"2027-01-02"}'),
        "return b'abc'": ("ok", "[binary data, 3 bytes]"),
        "return 0": ("ok", "0"),
        "print('noise'); return 'half \\ud83d'": ("ok", "half ?"),
        "yield 'to'; yield 'ken '": ("ok", "token "),
        "yield 'a'; yield 'b'": ("ok", "a\nb"),
        "yield 1; yield 2": ("ok", "[1,2]"),
        "while True: yield 1": (
            "error",
            "The plugin yielded more than the limit of 100,000 pieces or 32,000,000 characters.",
        ),
        "raise ToolError('No such order.')": ("error", "No such order."),
        "raise TimeoutError": ("error", "TimeoutError (plugins/p.py:34)"),
        "raise asyncio.CancelledError": ("error", "The plugin raised CancelledError."),
        "sys.exit(2)": ("error", "The plugin called sys.exit(2)."),
    }
    bench.plugin("p", "".join(f"@kernel_function\n{kind} f{n}():\n    {body}\n" for n, body in enumerate(cases)))
    async with bench.open() as box:
        outcomes = [await call(box, name) for name in box.tools]
    assert [(outcome.status, outcome.result) for outcome in outcomes] == list(cases.values())
    assert capsys.readouterr() == ("", "noise\n")


@pytest.mark.parametrize("kind", ["def", "async def"])
async def test_a_blocking_plugin_times_out_and_stays_usable(bench, kind):
    bench.plugin("p", f"@kernel_function\n{kind} nap(seconds: int):\n    time.sleep(seconds)\n    return 'up'")
    async with bench.configure(local=[{"name": "p", "timeout": 2}]).open() as box:
        stuck, quick = await asyncio.gather(call(box, "p.nap", seconds=20), call(box, "p.nap", seconds=0))
        assert "p.nap timed out after 2 s" in stuck.result and quick.result == "up"


async def test_a_plugin_keeps_what_is_bound_to_its_thread_and_may_run_its_own_loop(bench):
    bench.plugin(
        "p",
        """
        import sqlite3

        class Store:
            def __init__(self):
                self.db, self.loop = sqlite3.connect(":memory:"), asyncio.get_running_loop()
            @kernel_function
            def plain(self): return asyncio.run(asyncio.sleep(0, self.db.execute("select 1").fetchone()[0]))
            @kernel_function
            async def awaited(self): return self.loop is asyncio.get_running_loop() and self.db.total_changes
        """,
    )
    async with bench.open() as box:
        assert [(await call(box, name)).result for name in ("p.plain", "p.awaited", "p.plain")] == ["1", "0", "1"]


async def test_cancelling_reaches_an_async_plugin(bench):
    bench.plugin(
        "p",
        """
        state = []
        @kernel_function
        async def wait():
            state.append("waiting")
            try: await asyncio.sleep(60)
            finally: state.append("cleaned up")
        """,
    )
    async with bench.open() as box:
        state = __import__("p").state
        calling = asyncio.create_task(call(box, "p.wait"))
        await until(lambda: state)
        calling.cancel()
        await until(lambda: "cleaned up" in state)
        assert calling.cancelled()


CONTEXT = """
@hints(read_only=True)
@kernel_function
def steps():
    context = call_context()
    for step in range(6):
        time.sleep(0.25)
        context.progress(f"step {step}")
    return [context.request, context.settings["colour"], context.data_dir.name]

@hints(read_only=True)
@kernel_function
async def think():
    return await call_context().complete([{"role": "user", "content": "hi"}])
"""


async def test_the_call_context_belongs_to_the_conversation_and_its_progress_and_model_hold_off_the_time_out(bench):
    async def complete(messages):
        await asyncio.sleep(1.3)
        return messages[0]["content"].upper()

    bench.plugin("p", CONTEXT)
    lines = []
    ann = Scope(request="ann's", progress=lambda tool, line: lines.append(line))
    async with bench.configure(local=[{"name": "p", "timeout": 1, "settings": {"colour": "red"}}]).open() as box:
        calls = await asyncio.gather(box.call("p.steps", {}, ann), box.call("p.steps", {}, Scope(request="bob's")))
        assert [json.loads(one.result) for one in calls] == [["ann's", "red", "p"], ["bob's", "red", "p"]]
        assert lines == [f"step {step}" for step in range(6)]
        assert (await box.call("p.think", {}, Scope(complete=complete))).result == "HI"
        assert "needs a chat model" in (await box.call("p.think", {}, Scope())).result


async def test_a_private_plugin_cannot_reach_the_chat_model(bench):
    bench.plugin("p", CONTEXT)
    async with bench.configure(local=[{"name": "p", "private": True}]).open() as box:
        assert box.tools["p.think"].private and '"private"' in (await call(box, "p.think")).result


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize("piece", ["'x' * 10**6", "{'rows': ['x' * 10**6]}"])
async def test_an_endless_generator_of_large_pieces_is_stopped_before_it_fills_memory(bench, kind, piece):
    bench.plugin("p", f"@kernel_function\n{kind} stream():\n    while True: yield {piece}")
    async with bench.open() as box:
        assert "more than the limit" in (await call(box, "p.stream")).result
