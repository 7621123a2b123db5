"""Put each case to a router, and compare the decision with the label."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from kernel_host.errors import ConfigError, KernelHostError
from kernel_host.evaluation.report import CALLS, Report, Result
from kernel_host.evaluation.suite import Json, Suite, load_suite
from kernel_host.routing.catalogue.tool import as_mcp
from kernel_host.routing.decision import Action, Call, Decision
from kernel_host.routing.router import Router

Decide = Callable[[Router, Json], list[Decision]]
_IGNORED = re.compile(r"""[\s,./\-_*^'"]""")


def evaluate_suite(folder: Path, learn: bool = False) -> Report:
    """Score the `cases.jsonl` of a folder on its `catalogue.json`."""
    suite = load_suite(folder)
    return _report(list(results(suite.router(suite.tools), suite, learn=learn)), learn)


def evaluate(
    router: Router, tools: Sequence[Json], cases: Sequence[Json], learn: bool = False, *, exact: bool = True
) -> Report:
    """With `learn`, each case that is not served locally is taught, and only the last third is scored."""
    return _report(
        list(results(router, Suite(tools, cases, language=router.language, exact=exact), learn=learn)), learn
    )


def _report(found: list[Result], learn: bool) -> Report:
    return Report(found[len(found) * 2 // 3 :] if learn else found)


def results(router: Router, suite: Suite, *, learn: bool = False, decide: Decide | None = None) -> Iterator[Result]:
    shared = _by_name(suite.tools)
    is_planned = any(case.get("calls") for case in suite.cases)
    for case in suite.cases:
        judge = suite.router(case["tools"]) if case.get("tools") else router
        catalogue = _by_name(case["tools"]) if case.get("tools") else shared
        case = _with_full_names(case, catalogue)
        if case.get("lessons"):
            judge = judge.with_tools(case.get("tools") or suite.tools)
            for lesson in case["lessons"]:
                judge.learn(lesson["text"], lesson["tool"], lesson.get("arguments"))
        text, history = case["text"], case.get("history") or ()
        decisions = (
            decide(judge, case)
            if decide
            else judge.plan(text, history)
            if is_planned
            else [judge.decide(text, history)]
        )
        wanted = case.get("calls") or [case]
        writes = sum(one.action is Action.RUN and not _is_read_only(catalogue[str(one.tool)]) for one in decisions)
        yield Result(
            case, decisions, _accepted(wanted[0]), _are_right(wanted, decisions, catalogue, suite.exact), writes
        )
        if learn and decisions[0].action in (Action.ESCALATE, Action.ASK) and not case.get("missing"):
            with suppress(KernelHostError):  # a chat model's call that fails its schema teaches nothing either
                judge.learn(text, case.get("tool"), first_values(case))


def first_values(case: Json) -> dict[str, Any]:
    """The first accepted value of each argument that may not be left out."""
    return {name: values[0] for name, values in (case.get("arguments") or {}).items() if values and "" not in values}


def _by_name(tools: Sequence[Json]) -> dict[str, Json]:
    return {str(tool.get("name")): tool for tool in map(as_mcp, tools)}


def _is_read_only(tool: Json) -> bool:
    return (tool.get("annotations") or {}).get("readOnlyHint") is True


def _accepted(call: Json) -> list[str]:
    return [call["tool"], *(call.get("also") or ())] if call.get("tool") else []


def _with_full_names(case: Json, catalogue: Mapping[str, Json]) -> Json:
    """A bare tool name serves where it is unique."""

    def full(name: str) -> str:
        matches = [name] if name in catalogue else [known for known in catalogue if known.endswith(f".{name}")]
        if len(matches) != 1:
            raise ConfigError(f"The case “{case['text'][:80]}” names {name}, which matches {len(matches)} tools.")
        return matches[0]

    def renamed(call: Json) -> Json:
        names = [full(str(name)) for name in _accepted(call)]
        return {**call, "tool": names[0] if names else None, "also": names[1:]}

    return {
        **renamed(case),
        **{name: [renamed(one) for one in case[name]] for name in ("calls", "history", "lessons") if case.get(name)},
    }


def _are_right(
    wanted: Sequence[Json], decisions: Sequence[Decision], catalogue: Mapping[str, Json], exact: bool
) -> bool:
    """Calls that only read may come in any order."""
    calls = [decision.best for decision in decisions if decision.best]
    if len(calls) != len(wanted) or (len(calls) > 1 and any(one.action not in CALLS for one in decisions)):
        return False
    is_ordered = exact and not all(_is_read_only(catalogue[call.tool]) for call in calls)
    unmatched = list(wanted)
    for call in calls:
        match = next(
            (
                one
                for one in (unmatched[:1] if is_ordered else unmatched)
                if _is_right(one, call, catalogue[call.tool], exact)
            ),
            None,
        )
        if match is None:
            return False
        unmatched.remove(match)
    return True


def _is_right(wanted: Json, call: Call, tool: Json, exact: bool) -> bool:
    if call.tool not in _accepted(wanted) or set(call.missing) != set(wanted.get("missing") or ()):
        return False
    expected = wanted.get("arguments")
    if expected is None:
        return True
    properties = (tool.get("inputSchema") or {}).get("properties") or {}
    for name, value in call.arguments.items():
        accepted = expected.get(name, [""])
        is_default = "" in accepted and value == (properties.get(name) or {}).get("default")
        if not is_default and not any(_equal(value, one, exact=exact) for one in accepted):
            return False
    return all(name in call.arguments or "" in accepted for name, accepted in expected.items())


def _equal(value: Any, accepted: Any, *, exact: bool) -> bool:
    if isinstance(value, str) and isinstance(accepted, str) and not exact:
        return _IGNORED.sub("", value).lower() == _IGNORED.sub("", accepted).lower()
    if isinstance(value, list) and isinstance(accepted, list):
        return len(value) == len(accepted) and all(
            _equal(a, b, exact=exact) for a, b in zip(value, accepted, strict=True)
        )
    return bool(value == accepted) and isinstance(value, bool) == isinstance(accepted, bool)
