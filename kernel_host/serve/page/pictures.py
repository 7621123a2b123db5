"""The pictures of the graphs that a turn built or showed, drawn by the graph pack's own export."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from pathlib import Path

from kernel_host.host import Host
from kernel_host.tools.records import Call, Status

MAX_PICTURES = 3

_PACK, _EXPORT = "graph", "graph.export_graph"
_SUMMARY = re.compile(r"Graph (\d+), .*")


async def pictures_of(calls: Sequence[Call], host: Host, user: str) -> AsyncIterator[tuple[str, str]]:
    """Each graph's summary, and its picture as SVG."""
    results = [call.result for call in calls if call.tool.startswith(f"{_PACK}.") and call.status is Status.OK]
    summaries = {match[1]: match[0] for result in results if (match := _SUMMARY.match(result))}
    # A server of the same name must not get to name a file for us to read.
    is_pack = summaries and any((source.name, source.kind) == (_PACK, "pack") for source in host.toolbox.health())
    if not is_pack or _EXPORT not in host.toolbox.tools:
        return
    for number, summary in list(summaries.items())[-MAX_PICTURES:]:
        # Without a path, it writes only into the pack's own folder for this user.
        export = await host.conversation(yes=True, user=user).call(_EXPORT, {"graph": number, "format": "svg"})
        if export.ok:
            with suppress(OSError):
                yield summary, await asyncio.to_thread(Path(export.reply.rpartition("\nWrote ")[2]).read_text, "utf-8")
