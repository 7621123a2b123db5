"""The fitted constants, the same for every catalogue. `python -m scripts.fit` writes their file."""

import json
from collections.abc import Mapping
from math import exp
from pathlib import Path

FILE = Path(__file__).with_suffix(".json")
WEIGHTS: dict[str, dict[str, float]] = json.loads(FILE.read_bytes())


def weighed(weights: Mapping[str, float], evidence: Mapping[str, float]) -> float:
    total = 0.0
    for name, amount in evidence.items():
        total += weights[name] * amount
    return total


def probability(log_odds: float) -> float:
    return 1 / (1 + exp(min(-log_odds, 50)))
