"""The gateway's cost in time and memory: beside LiteLLM's proxy, and as streams, tenants and requests add up."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter

import aiohttp

from benchmarks.gateway import stage, traffic
from benchmarks.gateway.stage import Reply, Request, Server
from benchmarks.measure import Row, alternate, at_most, beside, load_suite, ratio

TOOLS = 20
TAUGHT = 1_000
"""Requests before the measuring, so that the router has lessons and some trust."""
TIMED = 600
BLOCK = 50
CONNECTIONS = 16
STREAMS = 500
REQUESTS = 100_000
MAX_MEGABYTES = 300
LEVEL = 1.25
"""How much a figure may grow and still count as level."""
ANSWERING = "--answer", "*", "--max-wrong", "5"


def beside_litellm(suites: Path, work: Path) -> Iterator[Row]:
    requests = _requests(suites)
    with (
        stage.provider(work) as provider,
        stage.litellm(work, provider) as litellm,
        stage.gateway(work, provider, *ANSWERING) as answering,
        stage.gateway(work, provider) as watching,
    ):
        yield from asyncio.run(_beside(requests, provider, litellm, answering, watching))


def level(suites: Path, work: Path) -> Iterator[Row]:
    requests = _requests(suites)
    with stage.provider(work) as provider:
        for measure in (_streams, _tenants, _long_run):
            with (
                stage.gateway(work, provider, *ANSWERING) as gateway,
                stage.gateway(work, provider, *ANSWERING) as quiet,
            ):
                yield from asyncio.run(measure(requests, gateway, quiet))


async def _beside(
    requests: list[Request], provider: Server, litellm: Server, answering: Server, watching: Server
) -> list[Row]:
    rows, fresh = [], iter(requests)
    async with stage.client() as session:
        await _teach(session, list(islice(fresh, TAUGHT)), answering, watching)
        await _at_once(session, litellm, requests[:100])
        asked = list(islice(fresh, TIMED))
        for what, items, gateway, target in (
            ("only passed on", list(map(_after_result, asked)), answering, 10),
            ("routed, only watching", asked, watching, 5),
            ("routed, with `--answer`", asked, answering, 5),
        ):
            direct, ours, theirs = await _in_turns(session, [provider, gateway, litellm], items)
            # A local answer saves the provider's time, which is not to be counted for the gateway.
            added = median(reply.seconds - (0 if reply.is_local else _p50(direct)) for reply in ours)
            baseline = _p50(theirs) - _p50(direct)
            less = baseline / added
            rows.append(
                Row(
                    f"Added p50 beside LiteLLM, {what}",
                    beside(added, baseline),
                    f"{less:.1f}× less",
                    f"≥ {target}× less",
                    less >= target,
                )
            )
        asked = list(fresh)
        for what, items, gateway in (
            ("only passed on", list(map(_after_result, asked)), answering),
            ("routed, only watching", asked, watching),
            ("routed, with `--answer`", asked, answering),
        ):
            seconds, before = [0.0, 0.0], (gateway.cpu_seconds, litellm.cpu_seconds)
            for side, start in alternate(2, range(0, len(items), 400), 1):
                seconds[side] += await _at_once(session, (gateway, litellm)[side], items[start : start + 400])
            more, rates = seconds[1] / seconds[0], " / ".join(f"{len(items) / took:,.0f}" for took in seconds)
            rows.append(
                Row(
                    f"Requests a second at {CONNECTIONS} connections beside LiteLLM, {what}",
                    rates,
                    f"{more:.1f}×",
                    "≥ 5×",
                    more >= 5,
                )
            )
            # Work that is put off until the answers are out is in no other row.
            own, other = (gateway.cpu_seconds - before[0]) / len(items), (litellm.cpu_seconds - before[1]) / len(items)
            rows.append(Row(f"Processor time a request then, {what}", beside(own, other), f"{other / own:.1f}× less"))
    largest = max(answering.megabytes, watching.megabytes)
    return [
        *rows,
        at_most("Memory after that", f"LiteLLM: {litellm.megabytes:.0f} MB", largest, MAX_MEGABYTES, " MB", 0),
    ]


async def _streams(requests: list[Request], gateway: Server, quiet: Server) -> list[Row]:
    async with stage.client() as session, AsyncExitStack() as streams:
        await _teach(session, requests[:100], gateway, quiet)
        before = gateway.megabytes
        for request in requests[100 : 100 + STREAMS]:
            stream = await streams.enter_async_context(await gateway.open(session, request, 0, **{"x-endless": "1"}))
            await stream.content.readany()
        busy, idle = map(_p50, await _in_turns(session, [gateway, quiet], list(map(_after_result, requests[:TIMED]))))
        return [
            ratio(f"p50 with {STREAMS} open streams beside none", busy, idle, LEVEL),
            _grown(f"{STREAMS} open streams", gateway, before),
        ]


async def _tenants(requests: list[Request], gateway: Server, quiet: Server) -> list[Row]:
    each = 20
    async with stage.client() as session:
        await _teach(session, requests[:each], gateway, quiet)
        before = gateway.megabytes
        for tenant in range(1, stage.TENANTS):
            await _at_once(session, gateway, requests[tenant * each :][:each], tenant)
        await _settle(gateway)
        grown = _grown(f"{stage.TENANTS} tenants of {each} requests each", gateway, before)
        used = gateway.cpu_seconds, quiet.cpu_seconds
        many, one = map(_p50, await _in_turns(session, [gateway, quiet], requests[-TIMED:], (stage.TENANTS, 1)))
        work = (gateway.cpu_seconds - used[0]) / TIMED, (quiet.cpu_seconds - used[1]) / TIMED
        return [
            ratio(f"p50 with {stage.TENANTS} tenants beside one", many, one, LEVEL),
            Row("Processor time a request then", beside(*work), f"{work[0] / work[1]:.2f}×"),
            grown,
        ]


async def _long_run(requests: list[Request], gateway: Server, quiet: Server) -> list[Row]:
    """Both have as many lessons as they may keep, or nearly, before the long run begins."""
    taught, unseen = requests[:-TIMED], requests[-TIMED:]
    mixed = [one for request in taught for one in (request, _after_result(request))]
    async with stage.client() as session:
        await _teach(session, taught, gateway, quiet)
        before = gateway.megabytes
        await _at_once(session, gateway, list(islice(cycle(mixed), REQUESTS)))
        await _settle(gateway)
        late, early = map(_p50, await _in_turns(session, [gateway, quiet], unseen))
    what = f"{REQUESTS:,} more requests"
    return [ratio(f"p50 after {what} beside before", late, early, LEVEL), _grown(what, gateway, before)]


def _requests(suites: Path) -> list[Request]:
    """People's own wording for seven tools, among others that real servers have."""
    others = load_suite(suites, "everyday")[0][: TOOLS - len(load_suite(suites, "snips-stream")[0])]
    return traffic.labelled(suites, "snips-stream", others)


def _after_result(request: Request) -> Request:
    """The second request of a tool loop, which is never routed."""
    body = json.loads(request.body)
    result = {"role": "tool", "tool_call_id": "call_1", "content": "ok"}
    messages = [*body["messages"], json.loads(request.answer), result]
    return Request.of(messages, body["tools"], {"role": "assistant", "content": "That is done."})


async def _teach(session: aiohttp.ClientSession, requests: Sequence[Request], *gateways: Server) -> None:
    for gateway in gateways:
        for start in range(0, len(requests), 200):
            for request in requests[start : start + 200]:
                await gateway.send(session, request)
            await _settle(gateway)


async def _settle(server: Server) -> None:
    """Wait until it has no work left in the background, which would otherwise slow the other side."""
    while await asyncio.to_thread(server.process.cpu_percent, 0.3) > 15:
        pass


async def _in_turns(
    session: aiohttp.ClientSession, servers: list[Server], requests: list[Request], tenants: Sequence[int] = ()
) -> list[list[Reply]]:
    """`tenants` says for each server among how many its requests go round. By default all are one tenant's."""
    replies: list[list[Reply]] = [[] for _ in servers]
    for side, start in alternate(len(servers), range(0, len(requests), BLOCK), 1):
        for place, request in enumerate(requests[start : start + BLOCK], start):
            replies[side].append(await servers[side].send(session, request, place % tenants[side] if tenants else 0))
        await _settle(servers[side])
    return replies


async def _at_once(session: aiohttp.ClientSession, server: Server, requests: list[Request], tenant: int = 0) -> float:
    """The seconds that all took."""
    waiting, started = iter(requests), perf_counter()

    async def connection() -> None:
        for request in waiting:
            await server.send(session, request, tenant)

    await asyncio.gather(*(connection() for _ in range(CONNECTIONS)))
    seconds = perf_counter() - started
    await _settle(server)
    return seconds


def _p50(replies: list[Reply]) -> float:
    return median(reply.seconds for reply in replies)


def _grown(what: str, gateway: Server, before: float) -> Row:
    return at_most(f"Memory with {what}", f"{before:.0f} MB before", gateway.megabytes, MAX_MEGABYTES, " MB", 0)
