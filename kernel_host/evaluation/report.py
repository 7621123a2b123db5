"""The results of a run, and the figures that sum them up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from kernel_host.evaluation.suite import Json
from kernel_host.routing.decision import Action, Decision

CALLS = (Action.RUN, Action.CONFIRM)
_SURE = 0.95


@dataclass(slots=True)
class Result:
    case: Json
    decisions: list[Decision]
    """One, or a plan's several."""
    accepted: list[str]
    """The tools that are right for the first call."""
    is_best_right: bool
    """Whether the router's best calls are right, made or not."""
    unasked_writes: int

    @property
    def decision(self) -> Decision:
        return self.decisions[0]

    @property
    def right(self) -> bool:
        return self.is_best_right and self.decision.action in (*CALLS, Action.ASK)

    @property
    def first_right(self) -> bool:
        return any(name in self.accepted for name, _ in self.decision.candidates[:1])

    def to_json(self) -> dict[str, Any]:
        shown = ("action", "tool", "arguments", "missing", "certainty", "reason")
        return {
            "text": self.case["text"],
            "expected": self.case.get("tool"),
            **{name: getattr(self.decision, name) for name in shown},
        }


@dataclass(slots=True)
class Report:
    results: list[Result]

    @property
    def wrong_calls(self) -> list[Result]:
        return [one for one in self.results if one.decision.action in (*CALLS, Action.ASK) and not one.right]

    @property
    def escalations(self) -> dict[str, list[Result]]:
        """The cases that have a tool and were escalated, by cause, the commonest first."""
        causes: dict[str, list[Result]] = {}
        for one in self.results:
            if one.accepted and one.decision.action is Action.ESCALATE:
                causes.setdefault(str(one.decision.cause), []).append(one)
        return dict(sorted(causes.items(), key=lambda item: -len(item[1])))

    @property
    def figures(self) -> dict[str, float | None]:
        """Shares from 0 to 100; None where there is nothing to take a share of."""
        everything = self.results
        in_scope = [one for one in everything if one.accepted]
        calls = [one for one in everything if one.decision.action in CALLS]
        offers = [len(one.decision.offered) for one in everything]
        return {
            "top1": _share(one.first_right for one in in_scope),
            "cover98": round(100 * _covered(everything) / len(in_scope), 2) if in_scope else None,
            "sure_right": _share(one.first_right for one in everything if one.decision.confidence >= _SURE),
            "offered": _share(not set(one.accepted).isdisjoint(one.decision.offered) for one in in_scope),
            "offered_size": round(sum(offers) / len(offers), 2) if offers else None,
            "local": _share(one.right for one in in_scope),
            "wrong": _share(not one.right for one in calls) or 0.0,
            "certain_right": _share(one.right for one in calls if one.decision.certainty >= _SURE),
            "misfires": _share(one.decision.action in CALLS and not one.right for one in everything),
            "bad_asks": _share(one.decision.action is Action.ASK and not one.right for one in everything),
            "unasked_writes": sum(one.unasked_writes for one in everything),
        }

    def to_json(self) -> dict[str, Any]:
        return {
            **self.figures,
            "cases": len(self.results),
            "wrong_calls": [one.to_json() for one in self.wrong_calls],
            "escalations": {cause: [one.to_json() for one in group] for cause, group in self.escalations.items()},
        }


def _share(flags: Iterable[bool]) -> float | None:
    counted = list(flags)
    return round(100 * sum(counted) / len(counted), 2) if counted else None


def _covered(results: Sequence[Result]) -> int:
    """The right first candidates above the lowest confidence cut at which 98% are right."""
    ranked = sorted(results, key=lambda one: -one.decision.confidence)
    right = covered = 0
    for count, one in enumerate(ranked, 1):
        right += one.first_right
        at_cut = count == len(ranked) or ranked[count].decision.confidence < one.decision.confidence
        if at_cut and right >= 0.98 * count:
            covered = right
    return covered
