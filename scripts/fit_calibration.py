"""Fit the constants in `kernel_host/routing/calibration.py` on suites, and print them.

    python scripts/fit_calibration.py SUITE_FOLDER...

Each case weighs the same. Each suite is also scored with constants fitted on the others, to show what carries over.
The confidence is fitted on the router as it stands, so run this again after changing the vote's weights.
"""

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_expit, logsumexp

from kernel_host.evaluation import load_cases
from kernel_host.routing.decision import Cause
from kernel_host.routing.evidence import count_votes
from kernel_host.routing.request import Request
from kernel_host.routing.router import Router
from kernel_host.routing.vote import SHORTLIST

Array = NDArray[np.float64]
Data = tuple[Array, Array]
Loss = Callable[[Array, Data], float]

# These escalate for their form. Their first candidate is often the tool that they are about, and no label says so.
_BY_FORM = {Cause.NEGATION, Cause.CONDITION, Cause.ABOUT_TOOL, Cause.SEVERAL, Cause.EARLIER_TURN, Cause.JUDGEMENT}


def collect(folder: Path) -> tuple[Data, Data]:
    """The vote's evidence for each shortlist, and the confidence's for each decision."""
    router = Router.from_tools(json.loads((folder / "catalogue.json").read_bytes()), timezone="UTC")
    votes, winners, decisions, rights = [], [], [], []
    for case in load_cases(folder / "cases.jsonl"):
        accepted = [case["tool"], *case.get("also", ())]
        decision = router.decide(case["text"])
        if case["tool"] or (decision.cause not in _BY_FORM and case.get("kind", "out") == "out"):
            decisions.append([decision.candidates[0][1], decision.margin**0.5, 1.0])
            rights.append(decision.candidates[0][0] in accepted)
        request = Request.read(case["text"], router._catalogue, router._setting())
        candidates = count_votes(router._catalogue, request)[0].candidates
        won = [router._catalogue.names[one.position][0] in accepted for one in candidates]
        if any(won) and len(won) == SHORTLIST:
            votes.append([[one.centroid, one.nearest, one.words] for one in candidates])
            winners.append(won)
    return (np.array(votes), np.array(winners)), (np.array(decisions), np.array(rights))


def vote_loss(weights: Array, data: Data) -> float:
    scores = data[0] @ weights
    return float(np.mean(logsumexp(scores, axis=1) - logsumexp(scores, axis=1, b=data[1])))


def confidence_loss(weights: Array, data: Data) -> float:
    return float(-np.mean(log_expit((data[0] @ weights) * np.where(data[1], 1, -1))))


def fit(loss: Loss, suites: Sequence[Data]) -> Array:
    size = suites[0][0].shape[-1]
    bounds = [(0, None)] * size if loss is vote_loss else None
    weights: Array = minimize(
        lambda w: sum(loss(w, data) * len(data[0]) for data in suites) / 1000, np.ones(size), bounds=bounds
    ).x
    return weights


def main() -> None:
    collected = {Path(folder).name: collect(Path(folder)) for folder in sys.argv[1:]}
    names = (("CENTROID", "NEAREST", "WORDS"), ("SCORE", "MARGIN", "BIAS"))
    for part, loss in enumerate((vote_loss, confidence_loss)):
        suites = {name: data[part] for name, data in collected.items() if len(data[part][0])}
        weights = fit(loss, list(suites.values()))
        scale = weights[:2].sum() if loss is vote_loss else 1  # keeps a score on the scale of a similarity
        print(*(f"{name} = {weight / scale:.2f}" for name, weight in zip(names[part], weights, strict=True)), sep="\n")
        for name, data in suites.items() if len(suites) > 1 else ():
            others = fit(loss, [other for key, other in suites.items() if key != name])
            print(f"# {name}: loss {loss(weights, data):.3f}, and {loss(others, data):.3f} when left out")


if __name__ == "__main__":
    main()
