"""Score a router on labelled cases. `docs/evaluation.md` defines the file format and each figure."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kernel_host.errors import ConfigError, KernelHostError
from kernel_host.routing.decision import Action, Decision
from kernel_host.routing.router import Router

Json = Mapping[str, Any]

_CALLS = (Action.RUN, Action.CONFIRM)
_IGNORED = re.compile(r"""[\s,./\-_*^'"]""")
_FIELDS: dict[str, type] = {"tool": str, "also": list, "arguments": dict, "missing": list, "tools": list}


@dataclass(slots=True)
class Outcome:
    case: Json
    decision: Decision
    right: bool
    read_only: bool

    @property
    def accepted(self) -> list[str]:
        return _accepted(self.case)

    @property
    def first_right(self) -> bool:
        return any(name in self.accepted for name, _ in self.decision.candidates[:1])

    def to_json(self) -> dict[str, Any]:
        decision = self.decision
        found = {name: getattr(decision, name) for name in ("action", "tool", "arguments", "missing", "reason")}
        return {"text": self.case["text"], "expected": self.case.get("tool"), **found}


@dataclass(slots=True)
class Report:
    outcomes: list[Outcome]

    @property
    def wrong_calls(self) -> list[Outcome]:
        return [one for one in self.outcomes if one.decision.action in (*_CALLS, Action.ASK) and not one.right]

    @property
    def escalations(self) -> dict[str, list[Outcome]]:
        """The cases that have a tool and were escalated, by cause, the commonest first."""
        causes: dict[str, list[Outcome]] = {}
        for one in self.outcomes:
            if one.accepted and one.decision.action is Action.ESCALATE:
                causes.setdefault(str(one.decision.cause), []).append(one)
        return dict(sorted(causes.items(), key=lambda item: -len(item[1])))

    @property
    def figures(self) -> dict[str, float | None]:
        """Shares from 0 to 100; None where there is nothing to take a share of."""
        everything = self.outcomes
        in_scope = [one for one in everything if one.accepted]
        calls = [one for one in everything if one.decision.action in _CALLS]
        offers = [len(one.decision.offered) for one in everything]
        return {
            "top1": _share(one.first_right for one in in_scope),
            "cover98": round(100 * _covered(everything) / len(in_scope), 2) if in_scope else None,
            "sure_right": _share(one.first_right for one in everything if one.decision.confidence >= 0.95),
            "offered": _share(not set(one.accepted).isdisjoint(one.decision.offered) for one in in_scope),
            "offered_size": round(sum(offers) / len(offers), 2) if offers else None,
            "local": _share(one.right for one in in_scope),
            "wrong": _share(not one.right for one in calls) or 0.0,
            "misfires": _share(one.decision.action in _CALLS and not one.right for one in everything),
            "bad_asks": _share(one.decision.action is Action.ASK and not one.right for one in everything),
            "unasked_writes": sum(one.decision.action is Action.RUN and not one.read_only for one in everything),
        }

    def to_json(self) -> dict[str, Any]:
        return {
            **self.figures,
            "cases": len(self.outcomes),
            "wrong_calls": [one.to_json() for one in self.wrong_calls],
            "escalations": {cause: [one.to_json() for one in group] for cause, group in self.escalations.items()},
        }


def load_cases(path: Path) -> list[Json]:
    """Read one case a line. Raises `ConfigError` with the line of a mistake."""
    cases: list[Json] = []
    for number, line in enumerate(_read(path).split("\n"), 1):
        if line.strip():
            case = _parse(line, f"{path}, line {number}")
            if not isinstance(case, dict) or not isinstance(case.get("text"), str) or "tool" not in case:
                raise ConfigError(f'{path}, line {number}: a case is an object with "text" and "tool" (null for none).')
            for name, kind in _FIELDS.items():
                if not isinstance(case.get(name), kind | None):
                    raise ConfigError(f'{path}, line {number}: "{name}" has the wrong type.')
            if not all(isinstance(values, list) for values in (case.get("arguments") or {}).values()):
                raise ConfigError(f"{path}, line {number}: give each argument a list of its accepted values.")
            cases.append(case)
    if not cases:
        raise ConfigError(f"{path} holds no cases.")
    return cases


def evaluate_suite(folder: Path, learn: bool = False) -> Report:
    """Score the `cases.jsonl` of a folder on its `catalogue.json`, in UTC.

    Labels converted from other data sets are loose about case and punctuation. They have no `kind`.
    """
    path = folder / "catalogue.json"
    cases = load_cases(folder / "cases.jsonl")
    tools = _parse(_read(path), str(path))
    if not isinstance(tools, list):
        raise ConfigError(f"{path} must hold a list of tools.")
    exact = any("kind" in case for case in cases)
    return evaluate(Router.from_tools(tools, timezone="UTC"), tools, cases, learn, exact=exact)


def evaluate(
    router: Router, tools: Sequence[Json], cases: Sequence[Json], learn: bool = False, *, exact: bool = True
) -> Report:
    """With `learn`, each case that is not served locally is taught, and only the last third is scored."""
    shared = {tool["name"]: tool for tool in tools}
    outcomes = []
    for case in cases:
        own = case.get("tools")
        judge = Router.from_tools(own, timezone="UTC") if own else router
        catalogue = {tool["name"]: tool for tool in own} if own else shared
        case = _with_full_names(case, catalogue)
        decision = judge.decide(case["text"])
        tool = catalogue.get(decision.tool or "", {})
        read_only = (tool.get("annotations") or {}).get("readOnlyHint") is True
        outcomes.append(Outcome(case, decision, _is_right(case, decision, tool, exact), read_only))
        if learn and decision.action in (Action.ESCALATE, Action.ASK) and not case.get("missing"):
            arguments = {
                name: values[0] for name, values in (case.get("arguments") or {}).items() if values and "" not in values
            }
            try:
                judge.learn(case["text"], case["tool"], arguments)
            except KernelHostError:
                continue  # a chat model's call that fails its schema teaches nothing either
    return Report(outcomes[len(outcomes) * 2 // 3 :] if learn else outcomes)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise ConfigError(f"{path} is not UTF-8; save it in that encoding.") from error


def _parse(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{place} is not JSON: {error}.") from error


def _accepted(case: Json) -> list[str]:
    return [case["tool"], *(case.get("also") or ())] if case.get("tool") else []


def _with_full_names(case: Json, catalogue: Mapping[str, Json]) -> Json:
    """A bare tool name serves where it is unique."""

    def full(name: str) -> str:
        matches = [name] if name in catalogue else [known for known in catalogue if known.endswith(f".{name}")]
        if len(matches) != 1:
            raise ConfigError(f"The case “{case['text'][:80]}” names {name}, which matches {len(matches)} tools.")
        return matches[0]

    names = [full(str(name)) for name in _accepted(case)]
    return {**case, "tool": names[0], "also": names[1:]} if names else case


def _is_right(case: Json, decision: Decision, tool: Json, exact: bool) -> bool:
    if decision.action not in (*_CALLS, Action.ASK) or decision.tool not in _accepted(case):
        return False
    if set(decision.missing) != set(case.get("missing") or ()):
        return False
    expected = case.get("arguments")
    if expected is None:
        return True
    properties = (tool.get("inputSchema") or {}).get("properties") or {}
    for name, value in decision.arguments.items():
        accepted = expected.get(name, [""])
        is_default = "" in accepted and value == (properties.get(name) or {}).get("default")
        if not is_default and not any(_equal(value, one, exact=exact) for one in accepted):
            return False
    return all(name in decision.arguments or "" in accepted for name, accepted in expected.items())


def _equal(value: Any, accepted: Any, *, exact: bool) -> bool:
    if isinstance(value, str) and isinstance(accepted, str) and not exact:
        return _IGNORED.sub("", value).lower() == _IGNORED.sub("", accepted).lower()
    if isinstance(value, list) and isinstance(accepted, list):
        return len(value) == len(accepted) and all(
            _equal(a, b, exact=exact) for a, b in zip(value, accepted, strict=True)
        )
    return bool(value == accepted) and isinstance(value, bool) == isinstance(accepted, bool)


def _share(flags: Iterable[bool]) -> float | None:
    counted = list(flags)
    return round(100 * sum(counted) / len(counted), 2) if counted else None


def _covered(outcomes: Sequence[Outcome]) -> int:
    """The right first candidates above the lowest confidence cut at which 98% are right."""
    ranked = sorted(outcomes, key=lambda one: -one.decision.confidence)
    right = covered = 0
    for count, one in enumerate(ranked, 1):
        right += one.first_right
        at_cut = count == len(ranked) or ranked[count].decision.confidence < one.decision.confidence
        if at_cut and right >= 0.98 * count:
            covered = right
    return covered
