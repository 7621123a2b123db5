"""What a key's own traffic has saved, and what it has taught."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from starlette.requests import Request
from starlette.responses import Response

from kernel_host.serve.guard import tenant_of
from kernel_host.serve.page.forms import Body, body_of, shown_call
from kernel_host.serve.services import Services
from kernel_host.serve.store import Disagreement, Lesson
from kernel_host.serve.store.records import WORKSPACE
from kernel_host.serve.web import Json, json_response
from kernel_host.serve.workspace.lessons import unpacked
from kernel_host.visible import inert

HOURS_SHOWN = 31 * 24
DISAGREEMENTS_SHOWN = 20


class Forgotten(Body):
    text: str
    scope: Literal["workspace", "gateway"]


@dataclass
class Records:
    services: Services

    async def savings(self, request: Request) -> Response:
        tenant, store = tenant_of(request).name, self.services.store
        memory = await self.services.tenants.loaded(tenant)
        await memory.save()  # so that the latest requests count
        return json_response(
            {
                "max_wrong": self.services.settings.max_wrong,
                "hours": [asdict(tally) for tally in await store.savings(tenant, HOURS_SHOWN)],
                "tools": [asdict(standing) for standing in memory.record.standings()],
                "disagreements": [_shown(one) for one in await store.disagreements(tenant, DISAGREEMENTS_SHOWN)],
            }
        )

    async def lessons(self, request: Request) -> Response:
        """Newest first."""
        memory = await self.services.tenants.loaded(tenant_of(request).name)
        return json_response({"lessons": [_row(lesson) for lesson in reversed(memory.lessons())]})

    async def forget(self, request: Request) -> Response:
        lesson = await body_of(request, Forgotten)
        memory = await self.services.tenants.loaded(tenant_of(request).name)
        return json_response({"forgotten": await memory.forget(lesson.text, lesson.scope)})


def _shown(disagreement: Disagreement) -> Json:
    ours, *theirs = (
        shown_call(call["tool"], call["arguments"] or {}) for call in (disagreement.ours, *disagreement.theirs)
    )
    return asdict(disagreement) | {"text": inert(disagreement.text), "ours": ours, "theirs": theirs}


def _row(kept: Lesson) -> Json:
    tool, arguments, rejected = kept.tool, kept.arguments, list[str]()
    if kept.scope == WORKSPACE:
        lesson = unpacked(kept)
        arguments, rejected = lesson.arguments, list(lesson.rejected)
    return {
        "scope": kept.scope,
        "text": kept.text,
        "at": kept.at,
        "call": tool and shown_call(tool, arguments),
        "rejected": rejected,
        # That one tool is wrong does not say which is right.
        "case": None if rejected and not tool else _case(kept.text, tool, arguments),
    }


def _case(text: str, tool: str | None, arguments: Mapping[str, Any]) -> str:
    """A line for `kernel-host eval`, which takes a list of accepted values for each argument."""
    accepted = {name: [value] for name, value in arguments.items() if value is not None}
    return json.dumps({"text": text, "tool": tool} | ({"arguments": accepted} if tool else {}))
