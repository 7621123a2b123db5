"""How much of some traffic the gateway comes to answer from a cold start, and how often it then differs."""

import asyncio
import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.gateway import stage, traffic
from benchmarks.measure import Row, at_most

LOCAL_TARGET = 55
REPLAYS = (
    ("snips-stream", traffic.labelled, 5),
    ("clinc150", traffic.labelled, 2),
    ("traffic-home", traffic.recorded, 5),
    ("traffic-tau-airline", traffic.recorded, 5),
)


def replay(suites: Path, work: Path) -> Iterator[Row]:
    for name, read, max_wrong in REPLAYS:
        requests = read(suites, name)
        options = "--answer", "*", "--max-wrong", str(max_wrong)
        with stage.provider(work) as provider, stage.gateway(work, provider, *options) as gateway:
            replies = asyncio.run(_send(gateway, requests))
        yield from score(f"{name}, `--max-wrong {max_wrong}`", requests, replies, max_wrong, read is traffic.labelled)


def score(
    name: str, requests: list[stage.Request], replies: list[stage.Reply], max_wrong: float, has_target: bool
) -> Iterator[Row]:
    """A local answer is right only if it equals the provider's exactly."""
    wanted = [traffic.calls_of(json.loads(request.answer)) for request in requests]
    right = {
        place: traffic.calls_of(json.loads(reply.body)["choices"][0]["message"]) == wanted[place]
        for place, reply in enumerate(replies)
        if reply.is_local
    }
    late_calls = [place for place in range(len(requests) * 2 // 3, len(requests)) if wanted[place]]
    served = sum(right.get(place, False) for place in late_calls)
    local = 100 * served / len(late_calls)
    target = (f"≥ {LOCAL_TARGET}%", local >= LOCAL_TARGET) if has_target else ()
    yield Row(f"`local` in the last third, {name}", f"{served} of {len(late_calls):,} calls", f"{local:.1f}%", *target)
    wrong = len(right) - sum(right.values())
    measured = f"{wrong} of {len(right):,}, from request {min(right) + 1:,} on" if right else "no local answer"
    yield at_most(f"`wrong` in the whole run, {name}", measured, 100 * wrong / max(len(right), 1), max_wrong, "%", 1)


async def _send(gateway: stage.Server, requests: list[stage.Request]) -> list[stage.Reply]:
    async with stage.client() as session:
        return [await gateway.send(session, request) for request in requests]
