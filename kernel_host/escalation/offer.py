"""Which tools the chat model is shown in one turn. An offer that leaves any out has a function that reaches them."""

import asyncio
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from kernel_host.escalation.failures import ModelError
from kernel_host.escalation.model import ChatModel
from kernel_host.escalation.reply import json_object
from kernel_host.tools.provider import function_definition
from kernel_host.tools.records import Tool
from kernel_host.turn import Usage

if TYPE_CHECKING:
    from kernel_host.routing.router import Router

MAX_OFFERED = 32
MIN_OFFERED = 4
MAX_FOUND = 8
MAX_SUMMARY_CHARS = 120
INTENT_BELOW_CONFIDENCE = 0.8
MAX_INTENT_GROUPS = 60
MAX_INTENT_TOOLS = 12

FIND_TOOLS = "find_tools"
_FIND_TOOLS = function_definition(
    FIND_TOOLS,
    "Search for more tools when none of those shown fits. The tools found can then be called.",
    {"properties": {"query": {"type": "string", "description": "What the tool should do"}}, "required": ["query"]},
)


class Offer:
    def __init__(self, router: "Router", tools: Mapping[str, Tool], names: Iterable[str], recent: list[str]) -> None:
        self._router = router
        self._tools = tools
        self._limit = MAX_OFFERED
        self._names: list[str] = []
        self._make_room_for(names)
        self._make_room_for(recent[: MAX_OFFERED // 2])

    @property
    def tools(self) -> list[Tool]:
        return [self._tools[name] for name in self._names]

    def functions(self) -> list[dict[str, Any]]:
        functions = [tool.for_provider() for tool in self.tools]
        return [*functions, _FIND_TOOLS] if len(functions) < len(self._tools) else functions

    def find(self, query: str) -> str:
        """Put the tools nearest to the query on offer, and describe them."""
        folded = query.strip().casefold()
        named = [t.name for t in self._tools.values() if folded in map(str.casefold, (t.name, t.alias, t.bare_name))]
        nearest = [name for name in self._router.nearest(query, MAX_FOUND + self._limit) if name in self._tools]
        # The model has seen the tools on offer, so but for the very nearest it is after others.
        unseen = [name for name in nearest if name not in self._names]
        found = list(dict.fromkeys([*named, *nearest[:2], *unseen]))[: min(MAX_FOUND, self._limit)]
        self._make_room_for(found, first=True)
        return "\n".join(f"{self._tools[name].alias}: {_summary(self._tools[name])}" for name in found)

    def widen(self, request: str) -> None:
        """Add the nearest tools that were left out, giving up at most the far half of a full offer."""
        others = [name for name in self._router.nearest(request, 2 * self._limit) if name not in self._names]
        self._make_room_for(others[: max(self._limit // 2, self._limit - len(self._names))])

    def drop(self, name: str) -> None:
        """Take a tool off the offer, and out of the reach of `find` and `widen`."""
        self._tools = {other: tool for other, tool in self._tools.items() if other != name}
        self._names.remove(name)

    def halve(self) -> None:
        self._limit = max(MIN_OFFERED, len(self._names) // 2)
        del self._names[self._limit :]

    def _make_room_for(self, names: Iterable[str], *, first: bool = False) -> None:
        wanted = [name for name in dict.fromkeys(names) if name in self._tools][: self._limit]
        others = [name for name in self._names if name not in wanted][: self._limit - len(wanted)]
        kept = {*wanted, *others}
        order = [*wanted, *others] if first else [*self._names, *wanted]
        self._names = [name for name in dict.fromkeys(order) if name in kept]


async def chosen_groups(
    model: ChatModel, router: "Router", tools: Mapping[str, Tool], request: str, usage: Usage
) -> list[str] | None:
    """The groups that the intent model picks; None if it is late, fails or talks nonsense."""
    rank = {name: place for place, name in enumerate(router.nearest(request, MAX_INTENT_GROUPS * MAX_INTENT_TOOLS))}
    groups = {
        group: sorted(known, key=lambda name: rank.get(name, len(rank)))
        for group, names in router.groups.items()
        if (known := [name for name in names if name in tools])
    }
    listed = sorted(groups, key=lambda group: rank.get(groups[group][0], len(rank)))[:MAX_INTENT_GROUPS]
    lines = [
        f"- {group}: {', '.join(tools[name].bare_name for name in groups[group][:MAX_INTENT_TOOLS])}. "
        f"{_summary(tools[groups[group][0]])}"
        for group in listed
    ]
    prompt = (
        "Pick the groups of tools that the user's request needs. Do not answer the request. "
        'Reply with JSON only: {"groups": ["name", ...]}\n\nGroups:\n' + "\n".join(lines)
    )
    await model.connect()
    try:
        async with asyncio.timeout(model.settings.timeout):
            reply = await model.ask(
                [{"role": "system", "content": prompt}, {"role": "user", "content": request}], usage
            )
    except (ModelError, TimeoutError):
        return None
    named = (json_object(reply.answer) or {}).get("groups")
    if not isinstance(named, list):
        named = re.split(r"[,\n]", reply.answer)
    picked = {str(name).strip(" \t\"'`[].-").casefold() for name in named}
    return [group for group in listed if group.casefold() in picked] or None


def _summary(tool: Tool) -> str:
    return " ".join(tool.description.split())[:MAX_SUMMARY_CHARS]
