"""Shows a routing decision with its evidence, for `route` and `/why`."""

from kernel_host.cli.output import Output, Style
from kernel_host.cli.text import count, exact, exact_name, one_line, signature
from kernel_host.routing.decision import Action, Decision

CANDIDATES_SHOWN = 5
EXAMPLE_CHARS = 100


def explain(out: Output, decision: Decision) -> None:
    out.line(_headline(decision), Style.STRONG)
    out.line(one_line(decision.reason))
    if decision.best:
        guess = "" if decision.tool else f", for {signature(decision.best.tool, decision.best.arguments)}"
        out.line(f"Certainty: {decision.certainty:.2f}{guess}")
    if decision.reply:
        out.line(f"Says: {one_line(decision.reply)}")
    if decision.stopped_by:
        out.line(f"Stopped by: {exact(decision.stopped_by)}", Style.WARNING)

    filled = [
        [exact_name(name), exact(value), f"← {source}" if (source := decision.filled_from.get(name)) else ""]
        for name, value in decision.arguments.items()
    ]
    _section(out, "Arguments", filled + [[exact_name(name), "missing", ""] for name in decision.missing])
    _section(
        out,
        f"Vote: confidence {decision.confidence:.2f} ({decision.tier}), margin {decision.margin:.2f}",
        [[f"{score:.2f}", name] for name, score in decision.candidates[:CANDIDATES_SHOWN]],
    )
    _section(
        out,
        "Nearest examples",
        [[f"{near.similarity:.2f}", near.tool, one_line(near.text, EXAMPLE_CHARS)] for near in decision.neighbours],
    )
    if decision.action == Action.ESCALATE and decision.offered:
        out.line()
        out.line(f"The chat model is offered {count(len(decision.offered), 'tool')}.", Style.QUIET)


def _headline(decision: Decision) -> str:
    match decision.action:
        case Action.RUN:
            return f"Run: {signature(decision.tool or '', decision.arguments)}"
        case Action.CONFIRM:
            return f"Confirm, then run: {signature(decision.tool or '', decision.arguments)}"
        case Action.ASK if decision.choices:
            return one_line(f"Ask which: {' or '.join(decision.choices)}")
        case Action.ASK:
            return one_line(f"Ask for {', '.join(decision.missing)}: {decision.tool}")
        case Action.ESCALATE:
            return f"Escalate: {decision.cause}" if decision.cause else "Escalate"
        case Action.REPLY:
            return "Reply by rule"


def _section(out: Output, title: str, rows: list[list[str]]) -> None:
    if rows:
        out.line()
        out.line(title, Style.STRONG)
        out.table(rows, indent=2)
