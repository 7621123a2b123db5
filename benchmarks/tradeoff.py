"""Plots local share against wrong calls as the cut on certainty moves, and prints the points."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.measure import DEFAULT_SUITES, Skipped, load_suite
from kernel_host.evaluation import evaluate_suite
from kernel_host.routing.judge import verdict
from kernel_host.routing.rank.encoder import load_encoder
from kernel_host.routing.rank.model_files import DEFAULT_MODEL

Point = tuple[float, float]

DEFAULT = verdict.CUT
CUTS = sorted({0.5, 0.7, 0.8, 0.95, 0.98, DEFAULT})
SUITES = ("everyday-taught", "everyday", "snips", "snips-stream", "clinc150", "sgd")
LEARNING = "snips-stream"
COLOURS = ("#0072b2", "#56b4e9", "#d55e00", "#e69f00", "#009e73", "#cc79a7")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tradeoff", description=__doc__)
    parser.add_argument("--suites", type=Path, default=DEFAULT_SUITES, metavar="FOLDER", help="by default %(default)s")
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[1] / "docs" / "tradeoff.svg")
    options = parser.parse_args()
    try:
        for suite in SUITES:
            load_suite(options.suites, suite)
    except Skipped as why:
        sys.exit(f"Nothing to plot: {why}.")
    with ProcessPoolExecutor() as pool:
        curves = dict(zip(SUITES, pool.map(sweep, [options.suites / suite for suite in SUITES]), strict=True))
    print(f"| `local` / `wrong` at | {' | '.join(f'{cut:g}' for cut in CUTS)} |")
    print("|---" * (len(CUTS) + 1) + "|")
    for suite, points in curves.items():
        print(f"| {suite} | {' | '.join(f'{local:.1f} / {wrong:.1f}' for local, wrong in points)} |")
    draw(curves, options.output)


def sweep(suite: Path) -> list[Point]:
    encoder = load_encoder(DEFAULT_MODEL)
    encoder.recall = cache(encoder.run)  # each cut meets the same texts
    points = []
    for cut in CUTS:
        verdict.CUT = cut
        figures = evaluate_suite(suite, learn=suite.name == LEARNING).figures
        points.append((figures["local"] or 0.0, figures["wrong"] or 0.0))
    return points


def draw(curves: dict[str, list[Point]], output: Path) -> None:
    figure = Figure(figsize=(8, 4.4), layout="constrained")
    axes = figure.subplots()
    for (suite, points), colour in zip(curves.items(), COLOURS, strict=True):
        label = f"{suite}, learning" if suite == LEARNING else suite
        axes.plot(*zip(*points, strict=True), marker=".", color=colour, label=label, clip_on=False)
        axes.plot(*points[CUTS.index(DEFAULT)], "o", color=colour, mec="black", ms=9, clip_on=False, zorder=3)
    axes.plot([], [], "o", color="white", mec="black", ms=9, label=f"the default, {DEFAULT:g}")
    axes.set_title(f"The cut on certainty, from {CUTS[-1]:g} (left) to {CUTS[0]:g} (right)", loc="left")
    axes.set(xlabel="Served locally and right (% of requests that a tool can serve)", xlim=(0, 100))
    axes.set(ylabel="Wrong (% of local calls)", ylim=(0, None))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    with rc_context({"svg.hashsalt": "tradeoff"}):  # the same points give the same file
        figure.savefig(output, metadata={"Date": None})


if __name__ == "__main__":
    main()
