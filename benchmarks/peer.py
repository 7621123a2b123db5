# /// script
# requires-python = ">=3.11"
# dependencies = ["semantic-router[fastembed]>=1,<2"]
# ///
"""semantic-router at its fastest, in an environment of its own. It reads and writes one JSON value a line.

The first line holds the model, the routes and the texts to tune on, and is answered with the settings that won.
Each later line is a request, and is answered with the seconds that routing it took in this process.
"""

import asyncio
import json
import os
import sys
from importlib.metadata import version
from statistics import median
from time import perf_counter
from typing import Any

from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from semantic_router import IndexedRouter, Route
from semantic_router.encoders import FastEmbedEncoder


def encoder(setup: dict[str, Any], threads: int) -> Any:
    class Encoder(FastEmbedEncoder):  # type: ignore[misc]
        def _initialize_client(self) -> Any:
            # fastembed pads only to a batch's longest text, so a single request is not padded.
            return TextEmbedding(setup["model"], threads=threads, specific_model_path=setup["folder"])

    return Encoder(name=setup["model"])


async def seconds(router: Any, entry: str, text: str) -> float:
    started = perf_counter()
    choice = await router.acall(text) if entry == "acall" else router(text)
    took = perf_counter() - started
    assert choice.name
    return took


async def main() -> None:
    setup = json.loads(input())
    source = ModelSource(hf=setup["model"])
    TextEmbedding.add_custom_model(setup["model"], PoolingType.MEAN, True, source, 384, setup["weights"])
    routes = [Route(name=name, utterances=texts) for name, texts in setup["routes"].items()]
    routers = {1: IndexedRouter(encoder(setup, 1), routes, aggregation="max")}
    for threads in {2, os.cpu_count() or 1} - {1}:
        routers[threads] = IndexedRouter(encoder(setup, threads), index=routers[1].index, aggregation="max")
    trials: dict[tuple[int, str], list[float]] = {(n, entry): [] for n in routers for entry in ("acall", "__call__")}
    for _ in range(3):
        for (threads, entry), times in trials.items():
            times += [await seconds(routers[threads], entry, text) for text in setup["tuning"]]
    threads, entry = min(trials, key=lambda settings: median(trials[settings]))
    print(json.dumps(f"semantic-router {version('semantic-router')} (`{entry}`, `threads={threads}`)"), flush=True)
    for line in sys.stdin:
        print(await seconds(routers[threads], entry, json.loads(line)), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
