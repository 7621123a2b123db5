"""Fit the router's constants, and show how well `certainty` holds on cases that the judge was not fitted to.

    python -m scripts.fit SUITES

The router's own readings are the data, so each round observes them again with the constants of the one before.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import prod
from pathlib import Path

from kernel_host.routing.judge import constants
from kernel_host.routing.judge.constants import WEIGHTS, probability, weighed
from kernel_host.routing.judge.evidence import Doubt
from kernel_host.routing.read import search
from scripts.fit.models import Weights, fit_choices, fit_doubts
from scripts.fit.observe import Observed, observe, remember_encodings
from scripts.fit.suites import Source, sources

START: Weights = json.loads(Path(__file__).with_name("start.json").read_bytes())
"""Rough weights from the meaning of each piece of evidence. The fit is pulled towards them."""
JUDGE = {part: start for part, start in START.items() if part not in ("vote", "confidence", "reading")}
BANDS = (0.0, 0.5, 0.7, 0.8, 0.88, 0.95, 0.99, 1.0)
Seen = Sequence[tuple[Source, Observed]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", type=Path, help="the folder with the suites")
    parser.add_argument("--rounds", type=int, default=2, help="0 only shows the table")
    options = parser.parse_args()
    remember_encodings()
    for part, start in START.items():
        WEIGHTS[part] = {name: WEIGHTS.get(part, {}).get(name, weight) for name, weight in start.items()}
    known = list(sources(options.suites))
    for _ in range(options.rounds):
        fit([(source, observe(source, choices=True)) for source in known])
        constants.FILE.write_text(json.dumps(WEIGHTS, indent=1) + "\n")
    print("\n".join(calibration([(source, observe(source, choices=False)) for source in known])))


def fit(seen: Seen) -> None:
    votes = [(choice, source.weight) for source, one in seen for choice in one.votes]
    readings = [(choice, source.weight) for source, one in seen for choice in one.readings]
    confidences = [
        ([(evidence, result.first_right), ({}, not result.first_right)], source.weight)
        for source, one in seen
        for evidence, result in zip(one.confidences, one.results, strict=True)
        if evidence and (result.accepted or source.name == "clinc150")
    ]
    WEIGHTS["vote"] = fit_choices(votes, START["vote"], pull=0.05)
    WEIGHTS["reading"] = fit_choices(readings, START["reading"], pull=1)
    WEIGHTS["confidence"] = fit_choices(confidences, START["confidence"])
    WEIGHTS.update(fit_doubts(calls(seen), JUDGE))
    search.weights_with.cache_clear()


def calls(seen: Seen) -> list[tuple[Sequence[Doubt], bool, float]]:
    """Each judged call's doubts, whether it was right, and what it counts for."""
    return [
        (doubts, result.is_best_right, source.weight * (1 if result.is_best_right else source.caution))
        for source, one in seen
        for doubts, result in zip(one.doubts, one.results, strict=True)
        if doubts
    ]


def calibration(seen: Seen) -> Iterator[str]:
    """A table in which each family's calls are judged with weights that were fitted to all other families."""
    judged: list[tuple[float, bool]] = []
    for family in {source.family for source, _ in seen}:
        weights = fit_doubts(calls([pair for pair in seen if pair[0].family != family]), JUDGE)
        for doubts, is_right, _ in calls([pair for pair in seen if pair[0].family == family]):
            judged.append((prod(1 - probability(weighed(weights[one.part], one.evidence)) for one in doubts), is_right))
    yield "| `certainty` | Calls | Mean | Right |\n|---|--:|--:|--:|"
    for low, high in pairwise(BANDS):
        if band := [(certainty, is_right) for certainty, is_right in judged if low < certainty <= high]:
            mean, right = (sum(column) / len(band) for column in zip(*band, strict=True))
            yield f"| {low:g} to {high:g} | {len(band):,} | {mean:.1%} | {right:.1%} |"


if __name__ == "__main__":
    main()
