"""The router alone: deciding, building and learning. No router is sent the same request twice."""

import json
import os
import random
import resource
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from benchmarks import bare
from benchmarks.measure import (
    Row,
    at_most,
    beside,
    duration,
    in_new_process,
    interleaved,
    load_suite,
    megabytes,
    percentile,
    ratio,
    timed,
)
from kernel_host import KernelHostError, Router
from kernel_host.evaluation import evaluate

Records = list[dict[str, Any]]

BLOCK = 20
"""Requests in a row to one side. With one, each side would find the other's weights in the processor's cache."""
WARM_UP = [
    f"{opening} {thing}"
    for opening in ("fold", "who has borrowed", "I would quite like to know the weight of", "please go and paint")
    for thing in ("it", "the ladder", "three of the green umbrellas", "the canoe that we left behind in 2019")
]
MAX_REQUESTS = 1_000
LEARN_AT = 10_000
LESSONS = 300


def beside_peer(suites: Path, work: Path) -> Iterator[Row]:
    for suite, target in (("everyday-taught", 2), ("clinc150", 5)):
        tools, cases = load_suite(suites, suite)
        routes = {tool["name"]: [_text(example) for example in tool["examples"]] for tool in tools}
        model = {"model": bare.MODEL, "weights": bare.WEIGHTS, "folder": str(bare.model_folder())}
        command = ["uv", "run", "--quiet", "--script", str(Path(__file__).with_name("peer.py"))]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=work) as peer:
            name = _exchange(peer, {**model, "routes": routes, "tuning": WARM_UP})
            router = Router.from_tools(tools, timezone="UTC")
            sides: list[Callable[[str], float]] = [_warm(router.decide), partial(_exchange, peer)]
            ours, theirs = map(median, interleaved(sides, _requests(cases), BLOCK))
        what, speedup = f"`decide` p50 beside {name}, {suite}", theirs / ours
        yield Row(what, beside(ours, theirs), f"{speedup:.2f}× faster", f"≥ {target}× faster", speedup >= target)


def beside_encoder(suites: Path, work: Path) -> Iterator[Row]:
    for suite in ("everyday-taught", "clinc150"):
        tools, cases = load_suite(suites, suite)
        sides = [_warm(Router.from_tools(tools, timezone="UTC").decide), _warm(bare.BareEncoder().encode)]
        ours, baseline = interleaved(sides, _requests(cases), BLOCK)
        for rank, limit in ((50, 1.5), (99, 2)):
            what = f"`decide` p{rank} beside the bare encoder, {suite}"
            yield ratio(what, percentile(ours, rank), percentile(baseline, rank), limit)


def index(suites: Path, work: Path) -> Iterator[Row]:
    tools, _ = load_suite(suites, "everyday-taught")
    runs = [in_new_process(_build_and_embed, tools, work / str(run)) for run in range(3)]
    build, baseline, count = sorted(runs, key=lambda run: run[0] / run[1])[1]
    yield ratio(f"Indexing {len(tools)} tools beside the bare encoder on their {count:,} texts", build, baseline, 1.2)
    changed = tools[0] | {"description": "Say what the clock shows.", "examples": [*tools[0]["examples"], *WARM_UP]}
    embedded = Router.open([changed, *tools[1:]], work / "0").embedded
    own = Router.from_tools([changed]).embedded
    yield at_most("Texts embedded after one tool changes", f"that tool has {own}", embedded, own, digits=0)


def scale(suites: Path, work: Path) -> Iterator[Row]:
    few, cases = load_suite(suites, "everyday-taught")
    many = few + load_suite(suites, "mcp-catalog")[0]
    size = f"{len(many):,} tools"
    started = perf_counter()
    large = Router.open(many, work, timezone="UTC")
    built = perf_counter() - started
    small = Router.from_tools(few, timezone="UTC")
    slow, quick = map(median, interleaved([_warm(large.decide), _warm(small.decide)], _requests(cases), BLOCK))
    peak = megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    yield ratio(f"`decide` p50 with {size} beside {len(few)}", slow, quick, 2)

    figures = evaluate(large, many, cases).figures
    after, before = figures["top1"] or 0, evaluate(small, few, cases).figures["top1"] or 0
    yield at_most(f"`top1` lost with {size}", f"{after:.1f} / {before:.1f}", before - after, 5, " points", 1)
    yield at_most(f"`misfires` with {size}", f"{len(cases)} cases", figures["misfires"] or 0, 1, "%")
    yield at_most(f"Peak memory with {size}", "", peak, 1024, " MB", 0)
    yield at_most(f"Indexing {size}", f"{large.embedded:,} texts", built, 180, " s", 0)
    loaded, embedded = in_new_process(_reopen, many, work)
    yield at_most(f"Texts embedded by a warm start with {size}", f"takes {duration(loaded)}", embedded, 0, digits=0)


def learn(suites: Path, work: Path) -> Iterator[Row]:
    """Lessons with arguments, on tools that have hundreds already, in an index filled up from other suites."""
    tools, stream = load_suite(suites, "snips-stream")
    earlier, lessons = stream[:-LESSONS], stream[-LESSONS:]
    for suite in ("clinc150", "toole"):
        more, cases = load_suite(suites, suite)
        tools += [tool | {"name": f"{suite}.{tool['name']}"} for tool in more]
        earlier += [case | {"tool": f"{suite}.{case['tool']}"} for case in cases]
    for tool in tools:
        taught = [
            {"text": case["text"], "arguments": _arguments(case)} for case in earlier if case["tool"] == tool["name"]
        ]
        tool["examples"] = [*tool.get("examples", ()), *taught]
    router = Router.from_tools(tools, timezone="UTC")
    count = router.example_count
    assert count >= LEARN_AT, f"The suites give only {count} examples."
    seconds = []
    for case in lessons:
        try:
            seconds.append(timed(router.learn, case["text"], case["tool"], _arguments(case)))
        except KernelHostError:
            continue  # the label does not fit the schema, so nothing was learned
    for rank in (50, 99):
        what = f"`learn` p{rank} with {count:,} examples"
        yield at_most(what, f"{len(seconds)} lessons", percentile(seconds, rank) * 1000, 10, " ms")


def _build_and_embed(tools: Records, folder: Path) -> tuple[float, float, int]:
    """Both sides have their model loaded, and use all cores."""
    encoder = bare.BareEncoder()
    _warm(encoder.encode)
    Router.from_tools([{"name": "warm_up", "examples": WARM_UP}])
    build = timed(Router.open, tools, folder)
    texts = json.loads((folder / "cache" / "examples.json").read_bytes())["texts"]
    cores = os.cpu_count() or 1
    with ThreadPoolExecutor(cores) as pool:
        shares = [texts[core::cores] for core in range(cores)]
        baseline = timed(lambda: list(pool.map(lambda share: list(map(encoder.encode, share)), shares)))
    return build, baseline, len(texts)


def _reopen(tools: Records, folder: Path) -> tuple[float, int]:
    started = perf_counter()
    embedded = Router.open(tools, folder, timezone="UTC").embedded
    return perf_counter() - started, embedded


def _exchange(peer: "subprocess.Popen[str]", message: object) -> Any:
    assert peer.stdin and peer.stdout
    print(json.dumps(message), file=peer.stdin, flush=True)
    return json.loads(peer.stdout.readline())


def _warm(function: Callable[[str], object]) -> Callable[[str], float]:
    for text in WARM_UP:
        function(text)
    return partial(timed, function)


def _requests(cases: Records) -> list[str]:
    texts = list(dict.fromkeys(case["text"] for case in cases))
    return random.Random(0).sample(texts, min(len(texts), MAX_REQUESTS))


def _text(example: str | dict[str, str]) -> str:
    return example if isinstance(example, str) else example["text"]


def _arguments(case: dict[str, Any]) -> dict[str, Any]:
    return {name: values[0] for name, values in case.get("arguments", {}).items() if "" not in values}
