"""Whole turns through the Python API. Every request is new to its host, and a turn that fails is never timed."""

import asyncio
import itertools
import json
import shutil
import sys
import zoneinfo
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import perf_counter

from benchmarks.measure import Row, alternate, at_most, beside, ratio
from kernel_host import Conversation, Host

BLOCK = 10
CROWD = 50
NOISE = 1.05
"""The target "no slower", with room for the difference between two runs of the same code."""

_numbers = itertools.count(10_000)


def overhead(suites: Path, work: Path) -> list[Row]:
    continents = ("Europe/", "Asia/", "Africa/", "America/")
    zones = sorted(zone for zone in zoneinfo.available_timezones() if zone.startswith(continents))
    places = dict.fromkeys(zone.rpartition("/")[2].replace("_", " ") for zone in zones)
    server = {"command": sys.executable, "args": ["-m", "mcp_server_time"]}
    nowhere = {"geocoding_url": "http://127.0.0.1:9", "forecast_url": "http://127.0.0.1:9"}
    packs = [{"name": "clock", "enabled": False}, {"name": "weather", "settings": nowhere}]
    config = {"mcpServers": {"time": server}, "localTools": packs}

    async def measure(what: str, tool: str, requests: list[str], less_call: bool) -> Row:
        async with Host.open(_workspace(work / tool, config)) as host:
            router, conversation = await host.router(), host.conversation()
            await host.toolbox.refresh()
            decides, turns = [], []
            for side, pair in alternate(2, list(zip(requests[::2], requests[1::2], strict=False)), BLOCK):
                started = perf_counter()
                if side == 0:
                    decision = router.decide(pair[0])
                    if decision.tool == tool and decision.action == "run":
                        decides.append(perf_counter() - started)
                else:
                    turn = await conversation.send(pair[1])
                    if turn.ok and [call.tool for call in turn.calls] == [tool]:
                        turns.append(perf_counter() - started - less_call * turn.calls[0].ms / 1000)
                    else:
                        conversation.reset()
        assert len(turns) > len(requests) / 4, f"Only {len(turns)} turns ran {tool}."
        whole, decide = median(turns), median(decides)
        return at_most(
            f"A turn's p50 over `decide`, {what}", beside(whole, decide), (whole - decide) * 1000, 0.3, " ms"
        )

    tickets, times = [_request() for _ in range(600)], [f"what time is it in {place}" for place in places]
    return [
        asyncio.run(measure("plugin", "tickets.show_ticket", tickets, less_call=False)),
        asyncio.run(measure("MCP tool, less its round trip", "time.get_current_time", times, less_call=True)),
    ]


def long_chat(suites: Path, work: Path) -> Iterator[Row]:
    async def measure() -> list[float]:
        async with Host.open(_workspace(work / "old")) as old_host, Host.open(_workspace(work / "new")) as new_host:
            old = old_host.conversation()
            for _ in range(1_000):
                await _timed_turn(old)
            seconds: list[list[float]] = [[], []]
            for side, _ in alternate(2, range(30), 1):
                conversation = new_host.conversation() if side else old
                turns = [await _timed_turn(conversation) for _ in range(12)]
                seconds[side] += turns[7:]
        return [median(side) for side in seconds]

    late, early = asyncio.run(measure())
    yield ratio("Turns past the 1,000th beside the 8th to 12th, p50", late, early, NOISE)


def crowd(suites: Path, work: Path) -> Iterator[Row]:
    async def measure() -> tuple[list[float], int]:
        async with Host.open(_workspace(work)) as host:
            one, many = host.conversation(), [host.conversation() for _ in range(CROWD)]
            seconds: list[list[float]] = [[], []]
            for side, _ in alternate(2, range(20), 1):
                started = perf_counter()
                if side == 0:
                    await asyncio.gather(*map(_timed_turn, many))
                else:
                    for _ in many:
                        await _timed_turn(one)
                seconds[side].append((perf_counter() - started) / CROWD)
            return [median(side) for side in seconds], await _mixed_up(many)

    (together, alone), mixed_up = asyncio.run(measure())
    yield ratio(f"Time a turn, {CROWD} conversations at once beside one", together, alone, NOISE)
    yield at_most("Conversations that saw another's question or answer", f"of {CROWD}", mixed_up, 0, digits=0)


async def _mixed_up(conversations: list[Conversation]) -> int:
    """Half are asked for a ticket's number, then all send one. Only that half may get a ticket, each its own."""
    for conversation in conversations:
        conversation.reset()  # or a bare number would follow up on its own last ticket
    await asyncio.gather(*(conversation.send("show my ticket") for conversation in conversations[::2]))
    turns = await asyncio.gather(*(one.send(str(100 + place)) for place, one in enumerate(conversations)))
    tickets = [[call.arguments["number"] for call in turn.calls if call.tool.startswith("tickets.")] for turn in turns]
    return sum(got != ([] if place % 2 else [100 + place]) for place, got in enumerate(tickets))


async def _timed_turn(conversation: Conversation) -> float:
    request, started = _request(), perf_counter()
    turn = await conversation.send(request)
    seconds = perf_counter() - started
    assert turn.ok and request.split()[-1] in turn.reply, turn
    return seconds


def _request() -> str:
    """Worded like no example, so that it takes an encoder pass."""
    return f"show the state of support ticket {next(_numbers)}"


def _workspace(folder: Path, config: object = None) -> Path:
    (folder / "plugins").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("tickets.py"), folder / "plugins")
    (folder / "tools.json").write_text(json.dumps(config or {}))
    return folder
