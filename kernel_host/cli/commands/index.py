"""`index`: says what it will spend before it spends it, and ends with what a user could improve."""

import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from kernel_host.cli.output import Output, Style
from kernel_host.cli.session import FAILED, OK, Session
from kernel_host.cli.text import count, duration, one_line
from kernel_host.files import write_atomic
from kernel_host.tools.records import Tool
from kernel_host.workspace import Workspace

if TYPE_CHECKING:
    from kernel_host.host import Host
    from kernel_host.routing.router import Router

ROWS_SHOWN = 15
EXAMPLE_CHARS = 80
SUGGESTED_FILE = "index-suggested.v1"


async def index(session: Session, *, examples: int | None, model: str | None, offline: bool) -> int:
    screen = session.screen
    async with session.host() as host:
        complete = offline or await _write_examples(session, host)
        started = time.perf_counter()
        screen.side.status("Indexing")
        router = await host.index(examples=examples, model=model, progress=session.show_indexing)
        took = duration((time.perf_counter() - started) * 1000)
        session.show_problems(host)
        size = f"{count(len(host.toolbox.tools), 'tool')} with {count(router.example_count, 'example')}"
        screen.out.line(f"Indexed {size} in {took} ({router.embedded:,} newly embedded).", Style.GOOD)
        folder, error = str(host.workspace / "index"), router.save_error
        screen.out.table([["Encoder", router.model], *([] if error else [["Saved in", folder]])], indent=2)
        show_uncalibrated(screen.out, router)
        _show_unusable(screen.out, router, host.toolbox.tools)
        _show_advice(screen.out, router)
        if error:
            why = f"Cannot save the index in {folder}: {error.strerror or error}."
            screen.errors.line(f"Error: {one_line(why)} Until it is saved, every start builds it again.", Style.ERROR)
    return OK if complete and not error else FAILED


def suggest_index(out: Output, host: "Host") -> None:
    """Say what `index` would gain and cost, unless that has been said for these tools."""
    from kernel_host.escalation.writer import TOKENS_PER_TOOL

    if host.chat_model is None or not (lacking := host.lacking_examples()):
        return
    said = Workspace(host.workspace).state_dir / SUGGESTED_FILE
    with suppress(OSError):
        if set(lacking) <= set(said.read_text("utf-8", "replace").split("\n")):
            return
    out.line(
        f"With more examples for {count(len(lacking), 'tool')}, more requests would run locally. kernel-host index has "
        f"the chat model write them, in {count(len(lacking), 'request')} "
        f"(about {len(lacking) * TOKENS_PER_TOOL:,} tokens).",
        Style.QUIET,
    )
    with suppress(OSError):
        write_atomic(said, "\n".join(lacking), private=True)


def show_uncalibrated(out: Output, router: "Router") -> None:
    if not router.calibrated:
        out.line(f"{one_line(router.model)} has no fitted constants, so every call is confirmed.", Style.WARNING)


async def _write_examples(session: Session, host: "Host") -> bool:
    """Return whether every tool that lacked examples has them now."""
    screen = session.screen
    if host.chat_model is None:
        screen.out.line(
            "No chat model is configured, so none writes examples. With one, more runs locally.", Style.QUIET
        )
        return True
    screen.side.status("Checking the servers")
    plan = await host.plan_examples()
    if not plan.tools:
        screen.out.line("Every tool has its examples, so this takes no model requests.")
        return True
    screen.out.line(
        f"Writing examples for {count(len(plan.tools), 'tool')} takes {count(len(plan.tools), 'request')} "
        f"to {one_line(plan.model)}. Ctrl-C keeps what is done; --offline skips this."
    )
    progress = partial(screen.side.status, "Writing examples")
    progress(0, len(plan.tools))
    report = await host.write_examples(plan, progress)
    if report.written:
        written = f"{count(sum(report.written.values()), 'example')} for {count(len(report.written), 'tool')}"
        dropped = f", and dropped {report.dropped:,} that did not fit" if report.dropped else ""
        screen.out.line(f"Wrote {written}{dropped}.")
    tools_by_cause: dict[str, list[str]] = {}
    for tool, cause in report.failed.items():
        tools_by_cause.setdefault(cause, []).append(tool)
    for cause, tools in tools_by_cause.items():
        screen.errors.line(f"No examples for {one_line(', '.join(tools), 200)}: {one_line(cause)}", Style.ERROR)
    if report.failed:
        screen.errors.line("Run index again to retry only those.")
    return not report.failed


def _show_unusable(out: Output, router: "Router", tools: Mapping[str, Tool]) -> None:
    """All of them, but for those that a pack brings: the user cannot edit these."""
    bundled = {
        (tool.name, each if isinstance(each, str) else each["text"])
        for tool in tools.values()
        if tool.fallback
        for each in tool.examples
    }
    if unusable := [row for row in router.unusable_examples() if row[:2] not in bundled]:
        out.line()
        out.line("Examples that the router cannot use:", Style.STRONG)
        for tool, text, reason in unusable:
            out.line("  " + one_line(f'{tool}: "{one_line(text, EXAMPLE_CHARS)}": {reason}'))


def _show_advice(out: Output, router: "Router") -> None:
    confusable = [[first, "and", second] for first, second in router.confusable()]
    _section(out, "Easily confused; give these examples or counterexamples in tools.json:", confusable)
    overlaps = [[f'"{keyword}"', ", ".join(groups)] for keyword, groups in router.keyword_overlaps()]
    _section(out, "Keywords that overlap between groups:", overlaps)


def _section(out: Output, title: str, rows: list[list[str]]) -> None:
    if rows:
        out.line()
        out.line(title, Style.STRONG)
        out.table(rows[:ROWS_SHOWN], indent=2)
        if len(rows) > ROWS_SHOWN:
            out.line(f"  and {len(rows) - ROWS_SHOWN:,} more", Style.QUIET)
