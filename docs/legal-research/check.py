"""Call each Swiss law tool once, and list Entscheidsuche's tools. Exits with 1 if anything is not as expected.

Usage: python check.py [WORKSPACE], by default the folder of this file.
"""

import asyncio
import re
import sys
from pathlib import Path

from kernel_host import Conversation, Host

UUID = r"(?<=id )[0-9a-f-]{36}"
CHECKS = [
    ("fedlex.search_laws", {"query": "Datenschutz"}, r"SR 235\.1 "),
    ("fedlex.get_law_metadata", {"law": "OR"}, r"Version in force: \d{4}"),
    ("fedlex.get_law_text", {"law": "OR", "article": "41"}, r"Art\. 41\n\(1\) "),
    ("fedlex.list_amendments", {"law": "235.1", "since": "2023"}, r"By: .*/eli/oc/"),
    ("fedlex.browse_taxonomy", {"number": "23"}, r"- 235 "),
]


def report(name: str, passed: bool, detail: str) -> bool:
    print(f"ok      {name}" if passed else f"FAILED  {name}: {detail[:400]!a}")
    return passed


async def check(conversation: Conversation, tool: str, arguments: dict[str, str], expected: str) -> str:
    """The text that matched `expected`, or nothing."""
    turn = await conversation.call(tool, arguments)
    match = re.search(expected, turn.reply) if turn.ok else None
    report(tool, match is not None, turn.reply)
    return match[0] if match else ""


async def main(workspace: Path) -> bool:
    async with Host.open(workspace, lazy=True) as host:
        conversation = host.conversation()
        results = [await check(conversation, *case) for case in CHECKS]
        found = await check(conversation, "onlinekommentar.search_commentaries", {"query": "Art. 18 DSG"}, UUID)
        read = found and await check(conversation, "onlinekommentar.get_commentary_by_id", {"id": found}, r"\(N 1\) ")
        await host.toolbox.refresh()  # a tool list saved by an earlier run proves nothing
        courts = next(source for source in host.toolbox.health() if source.name == "entscheidsuche")
        listed = report(courts.name, courts.state == "ready" and courts.tools > 0, courts.cause or "it lists no tools")
    return all([*results, read, listed])


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    sys.exit(0 if asyncio.run(main(folder)) else 1)
