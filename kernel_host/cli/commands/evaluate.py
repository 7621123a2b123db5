"""`eval`: the figures, every wrong call, and the escalations by reason."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kernel_host.cli.output import Output, Style
from kernel_host.cli.session import OK, Session
from kernel_host.cli.text import exact, one_line, signature

if TYPE_CHECKING:
    from kernel_host.evaluation import Report

ESCALATIONS_SHOWN = 3
TEXT_CHARS = 110
_MEANINGS = {
    "top1": "% of in-scope cases with the right tool first",
    "cover98": "% of in-scope cases covered at 98% precision",
    "sure_right": "% right at a confidence of 0.95 or more",
    "offered": "% of in-scope cases whose tool the chat model would see",
    "offered_size": "tools that it would see, on average",
    "local": "% of in-scope cases decided rightly without a model",
    "wrong": "% of local calls that were wrong",
    "certain_right": "% of local calls with a certainty of 0.95 or more that were right",
    "misfires": "% of all cases that made a wrong call",
    "bad_asks": "% of all cases that asked a wrong question",
    "unasked_writes": "writes that would run unconfirmed",
}


async def evaluate(session: Session, suite: str, *, learn: bool) -> int:
    screen, path = session.screen, Path(suite).expanduser()
    screen.side.status("Evaluating")
    from kernel_host import evaluation

    if await asyncio.to_thread(path.is_dir):
        report = await asyncio.to_thread(evaluation.evaluate_suite, path, learn=learn)
    else:
        cases = evaluation.load_cases(path)
        async with session.host() as host:
            router = await host.router()
            session.show_problems(host)
            screen.side.status("Evaluating")
            report = await asyncio.to_thread(evaluation.evaluate, router, host.catalogue(), cases, learn=learn)
    if screen.as_json:
        screen.emit(report.to_json())
    else:
        _show_escalations(screen.out, report)
        _show_wrong_calls(screen.out, report)
        # Last, so that they are still on the screen after a long list.
        screen.out.line("Figures", Style.STRONG)
        rows = [[name, _number(value), _MEANINGS.get(name, "")] for name, value in report.figures.items()]
        screen.out.table(rows, indent=2)
    return OK


def _show_escalations(out: Output, report: "Report") -> None:
    for reason, outcomes in report.escalations.items():
        out.line(f"Escalated, {reason}: {len(outcomes):,}", Style.STRONG)
        for outcome in outcomes[:ESCALATIONS_SHOWN]:
            word = f"  ← {exact(outcome.decision.stopped_by)}" if outcome.decision.stopped_by else ""
            out.line(f"  {one_line(outcome.case['text'], TEXT_CHARS)}{word}")
    if report.escalations:
        out.line()


def _show_wrong_calls(out: Output, report: "Report") -> None:
    out.line(f"Wrong calls: {len(report.wrong_calls):,}", Style.STRONG)
    for outcome in report.wrong_calls:
        out.line(f"  {one_line(outcome.case['text'])}")
        for made in outcome.decisions:
            out.line(f"    made      {_call(made.tool, made.arguments, made.missing)}", Style.ERROR)
        for call in outcome.case.get("calls") or [outcome.case]:
            accepted = {name: one[0] if len(one) == 1 else one for name, one in (call.get("arguments") or {}).items()}
            out.line(f"    expected  {_call(call['tool'], accepted, call.get('missing'))}", Style.QUIET)
    out.line()


def _call(tool: str | None, arguments: dict[str, Any], missing: list[str] | None) -> str:
    asking = f", asking for {one_line(', '.join(map(str, missing)))}" if missing else ""
    return signature(tool, arguments) + asking if tool else "no call"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.1f}"
