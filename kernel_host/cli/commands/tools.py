"""`tools` and `/tools`: every source with its health, and every tool with whether it needs confirmation."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from kernel_host.cli.arguments import describe_type, parameters, required
from kernel_host.cli.output import Output, Style
from kernel_host.cli.session import OK, UNUSABLE, Session
from kernel_host.cli.text import count, exact, one_line
from kernel_host.tools.records import Health, State, Tool

if TYPE_CHECKING:
    from kernel_host.tools.toolbox import Toolbox

SUMMARY_CHARS = 90


async def tools(session: Session, name: str | None) -> int:
    screen = session.screen
    async with session.host() as host:
        screen.side.status("Checking the servers")
        await host.toolbox.refresh()
        if screen.as_json:
            states = {source.name: source.state for source in host.toolbox.health()}
            session.show_problems(host)
            screen.emit([_to_json(tool, states) for tool in _select(host.toolbox, name)])
        else:
            screen.out.line(f"Workspace: {one_line(str(host.workspace))}", Style.QUIET)
            show_tools(screen.out, host.toolbox, name)
    return OK


def show_tools(out: Output, toolbox: "Toolbox", name: str | None) -> None:
    """List everything; or, given the name of a source or a tool, show that in full."""
    by_source = defaultdict(list)
    for tool in _select(toolbox, name):
        by_source[tool.source].append(tool)
    sources = [source for source in toolbox.health() if not name or name == source.name or source.name in by_source]
    disabled = [source.name for source in sources if source.state == State.DISABLED]
    for source in (source for source in sources if source.state != State.DISABLED):
        out.line()
        style = Style.ERROR if source.state in UNUSABLE else Style.QUIET if not source.tools else Style.STRONG
        out.line(one_line(f"{source.name} ({source.kind}): {source.state}, {count(source.tools, 'tool')}"), style)
        _show_details(out, source)
        if name:
            for tool in by_source[source.name]:
                _show_in_full(out, tool)
        elif listed := by_source[source.name]:
            out.table([[tool.name, _access(tool), summary(tool)] for tool in listed], indent=2)
    if disabled:
        out.line(f"\n{one_line(', '.join(disabled))}: disabled; tools.json switches them on", Style.QUIET)


def _select(toolbox: "Toolbox", name: str | None) -> list[Tool]:
    if name and all(source.name != name for source in toolbox.health()):
        return [toolbox.resolve(name)]
    return [tool for tool in toolbox.tools.values() if not name or tool.source == name]


def _show_details(out: Output, source: Health) -> None:
    for line in (source.cause or "").splitlines():
        out.line(f"  {line}")
    for warning in source.warnings:
        out.line(f"  Warning: {one_line(warning)}", Style.WARNING)
    if source.log:
        out.line(f"  Log: {one_line(str(source.log))}", Style.QUIET)


def _show_in_full(out: Output, tool: Tool) -> None:
    out.line()
    out.line(f"  {one_line(tool.name)} ({_access(tool)})", Style.STRONG)
    for line in tool.description.strip().splitlines():
        out.line(f"    {line}")
    needed = required(tool)
    rows = []
    for name, schema in parameters(tool).items():
        default = "optional" if schema.get("default") is None else f"default {exact(schema['default'])}"
        description = str(schema.get("description", ""))
        rows.append([name, describe_type(schema), "required" if name in needed else default, description])
    if rows:
        out.table(rows, indent=6)
    if tool.examples:
        first = tool.examples[0]
        out.line(f"    Try: {one_line(first if isinstance(first, str) else first['text'])}", Style.QUIET)


def _access(tool: Tool) -> str:
    if tool.read_only:
        return "reads"
    return "auto-approved" if tool.auto_approved else "destructive" if tool.destructive else "asks first"


def summary(tool: Tool) -> str:
    return one_line(tool.description.strip().split("\n\n")[0].split(". ")[0].rstrip("."), SUMMARY_CHARS)


def _to_json(tool: Tool, states: Mapping[str, State]) -> dict[str, Any]:
    return {
        "name": tool.name,
        "group": tool.source,
        "description": tool.description,
        "read_only": tool.read_only,
        "destructive": tool.destructive,
        "state": states[tool.source],
        "input_schema": tool.schema,
    }
