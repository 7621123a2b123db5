"""The two small models that the constants belong to. Each is pulled towards its start, so rare evidence stays sane."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from kernel_host.routing.judge.evidence import Doubt
from scripts.fit.observe import Choice, Evidence

Weights = dict[str, dict[str, float]]
Name = tuple[str, str]
Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]
"""It also gives its slope."""
PULL = 0.6
_LEAST = {"other_action": 4.5, "unused_value": 2, "constraint": 2.2, "sole_subject": 1.5, "pronoun": 1, "plain_word": 2}
_LEAST |= {"strange_cue": 5, "other_thing": 5, "goes_on": 7, "guess": 7, "new_look": 5.5, "unbounded": 4}
BOUNDS: dict[str, tuple[float | None, float | None]] = {name: (least, None) for name, least in _LEAST.items()}
BOUNDS |= {"out_of_order": (None, -4), "sole_object": (None, -2.5)}
"""The least that some evidence weighs. The suites hold few of the requests that it guards against."""


def _matrix(rows: Sequence[Mapping], names: Sequence) -> sparse.csr_array:
    column = {name: at for at, name in enumerate(names)}
    cells = [
        (amount, row, column[name]) for row, one in enumerate(rows) for name, amount in one.items() if name in column
    ]
    amounts, at_row, at_column = zip(*cells, strict=True)
    return sparse.csr_array((amounts, (at_row, at_column)), shape=(len(rows), len(names)))


def _solve(loss: Loss, start: Mapping[Name, float], pull: float) -> dict[Name, float]:
    origin = np.array(list(start.values()), dtype=float)

    def pulled(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = loss(weights)
        return value + pull * ((weights - origin) ** 2).sum(), slope + 2 * pull * (weights - origin)

    bounds = [BOUNDS.get(name, (None, None)) for _, name in start]
    return dict(
        zip(
            start, minimize(pulled, origin, jac=True, method="L-BFGS-B", bounds=bounds).x.round(2).tolist(), strict=True
        )
    )


def fit_choices(choices: Sequence[tuple[Choice, float]], start: Evidence, pull: float = PULL) -> Evidence:
    """A softmax over each choice's alternatives."""
    choices = [(one, weight) for one, weight in choices if len({right for _, right in one}) == 2]
    evidence = _matrix([found for one, _ in choices for found, _ in one], list(start))
    is_right = np.array([right for one, _ in choices for _, right in one])
    owner = np.repeat(np.arange(len(choices)), [len(one) for one, _ in choices])
    weights, firsts = np.array([weight for _, weight in choices]), np.flatnonzero(np.diff(owner, prepend=-1))

    def loss(constants: np.ndarray) -> tuple[float, np.ndarray]:
        scores = evidence @ constants
        odds = np.exp(scores - np.maximum.reduceat(scores, firsts)[owner]) + 1e-30
        total, right = np.bincount(owner, odds), np.bincount(owner, odds * is_right)
        slope = weights[owner] * odds * (1 / total[owner] - is_right / right[owner])
        return weights @ np.log(total / right), evidence.T @ slope

    fitted = _solve(loss, {("", name): weight for name, weight in start.items()}, pull)
    return {name: weight for (_, name), weight in fitted.items()}


def fit_doubts(calls: Sequence[tuple[Sequence[Doubt], bool, float]], start: Weights, pull: float = PULL) -> Weights:
    """A call is right if none of its doubts comes true, and each doubt is a logistic function of its evidence."""
    names = [(part, name) for part in start for name in start[part]]
    rows = [
        {(one.part, name): amount for name, amount in one.evidence.items()} for doubts, _, _ in calls for one in doubts
    ]
    evidence, owner = _matrix(rows, names), np.repeat(np.arange(len(calls)), [len(doubts) for doubts, _, _ in calls])
    is_right, weights = np.array([right for _, right, _ in calls]), np.array([weight for _, _, weight in calls])

    def loss(constants: np.ndarray) -> tuple[float, np.ndarray]:
        scores = evidence @ constants
        surprise = np.bincount(owner, np.logaddexp(0, scores)) + 1e-9
        wrong = -np.expm1(-surprise)
        slope = weights * np.where(is_right, 1, -np.exp(-surprise) / wrong)
        return weights @ np.where(is_right, surprise, -np.log(wrong)), evidence.T @ (slope[owner] * expit(scores))

    fitted = _solve(loss, {(part, name): start[part][name] for part, name in names}, pull)
    return {part: {name: fitted[part, name] for name in start[part]} for part in start}
