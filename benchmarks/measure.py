"""What every benchmark shares. This imports nothing heavy, because a child's peak memory starts at its parent's."""

import json
import math
import multiprocessing
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar

T = TypeVar("T")

DEFAULT_SUITES = Path(__file__).resolve().parents[2] / "shared" / "suites"


class Skipped(Exception):
    """The machine lacks something that a benchmark needs."""


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    result: str
    target: str = ""
    met: bool | None = None


def at_most(what: str, measured: str, value: float, limit: float, unit: str = "", digits: int = 2) -> Row:
    return Row(what, measured, f"{value:,.{digits}f}{unit}", f"≤ {limit:,g}{unit}", value <= limit)


def ratio(what: str, ours: float, baseline: float, limit: float) -> Row:
    return at_most(what, beside(ours, baseline), ours / baseline, limit, "×")


def beside(ours: float, baseline: float) -> str:
    return f"{duration(ours)} / {duration(baseline)}"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def percentile(values: Sequence[float], rank: int) -> float:
    return sorted(values)[math.ceil(len(values) * rank / 100) - 1]


def megabytes(max_rss: int) -> float:
    return max_rss / (2**20 if sys.platform == "darwin" else 2**10)


def timed(function: Callable[..., object], *arguments: object) -> float:
    started = perf_counter()
    function(*arguments)
    return perf_counter() - started


def alternate(sides: int, items: Sequence[T], block: int) -> Iterator[tuple[int, T]]:
    """Give every item to every side, a block at a time, and let the sides take turns to go first."""
    for number, start in enumerate(range(0, len(items), block)):
        for side in range(number, number + sides):
            for item in items[start : start + block]:
                yield side % sides, item


def interleaved(sides: Sequence[Callable[[T], float]], items: Sequence[T], block: int) -> list[list[float]]:
    """The seconds that each side reports for each item."""
    seconds: list[list[float]] = [[] for _ in sides]
    for side, item in alternate(len(sides), items, block):
        seconds[side].append(sides[side](item))
    return seconds


def in_new_process(function: Callable[..., T], *arguments: object) -> T:
    """So that no cache has seen the requests, and no earlier work counts towards the memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def load_suite(suites: Path, name: str) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """A suite's tools and cases. Raises `Skipped`."""
    try:
        tools = json.loads((suites / name / "catalogue.json").read_bytes())
        return tools, [json.loads(line) for line in (suites / name / "cases.jsonl").read_bytes().splitlines()]
    except FileNotFoundError:
        raise Skipped(f"there is no suite {name} in {suites}; name the folder with --suites") from None
