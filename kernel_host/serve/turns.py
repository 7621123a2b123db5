"""Stands in for the provider's storage of responses, for those that we gave. The provider has never heard of them."""

import asyncio

from kernel_host.serve import limits
from kernel_host.serve.privacy import may_store
from kernel_host.serve.refusal import Refusal
from kernel_host.serve.services import Services
from kernel_host.serve.web import Json
from kernel_host.serve.wire.asked import message_of
from kernel_host.serve.wire.responses import ResponsesAsked, text_part, turn_key


async def keep(asked: ResponsesAsked, reply: Json, services: Services) -> bool:
    """Store a turn. False if it is too large or holds a secret. Raises `StoreError`."""
    said = [asked.items, reply["output"]]
    if not await asyncio.to_thread(may_store, said, limits.MAX_TURN_CHARS, services.secrets):
        return False
    # What a reply echoes is not needed to go on from it, and a tool's definition may hold a token.
    metadata = reply["metadata"] if may_store(reply["metadata"], limits.MAX_KEPT_CALL_CHARS, services.secrets) else {}
    turn = {"input": asked.items, "response": reply | {"tools": [], "instructions": None, "metadata": metadata}}
    await services.store.keep_turn(asked.tenant.name, turn_key(reply["id"]) or "", turn)
    return True


async def stored(tenant: str, identifier: str, services: Services) -> Json:
    """Raises `Refusal` if the turn is gone or another tenant's, and `StoreError`."""
    if turn := await services.store.turn(tenant, turn_key(identifier) or ""):
        return turn
    hours = limits.TURN_SECONDS // 3600
    message = f"'{identifier}' was not found. kernel-host keeps its responses for {hours} hours; send the whole input."
    raise Refusal(404, message, "previous_response_not_found")


def input_items(turn: Json, order: str) -> Json:
    """A stored turn's input as the provider would list it, in one page."""
    items = [
        {"id": f"item_{place}", "type": "message", "status": "completed"} | _in_parts(item)
        for place, item in enumerate(turn["input"])
    ]
    items = items if order == "asc" else items[::-1]
    first, last = (items[0]["id"], items[-1]["id"]) if items else (None, None)
    return {"object": "list", "data": items, "first_id": first, "last_id": last, "has_more": False}


async def expand(asked: ResponsesAsked, services: Services) -> bool:
    """Put our earlier turns into the request in full, without their ids. False if it mentions none."""
    body, tenant = asked.body, asked.tenant.name
    follows_ours = turn_key(body.get("previous_response_id"))
    if not follows_ours and not any(turn_key(item.get("id")) for item in asked.items):
        return False
    items: list[Json] = []
    if follows_ours:
        turn = await stored(tenant, body.pop("previous_response_id"), services)
        items = turn["input"] + turn["response"]["output"]
    for item in asked.items:
        is_reference = item.get("type") == "item_reference" or item.keys() <= {"id", "type"}
        if is_reference and turn_key(item.get("id")):
            item = (await stored(tenant, item["id"], services))["response"]["output"][0]
        items.append(item)
    body["input"] = [_without_id(item) if turn_key(item.get("id")) else item for item in items]
    return True


def _in_parts(item: Json) -> Json:
    if not isinstance(text := item.get("content"), str):
        return item
    part = text_part(text) if item.get("role") == "assistant" else {"type": "input_text", "text": text}
    return item | {"content": [part]}


def _without_id(item: Json) -> Json:
    if item.get("type") == "message":  # without an id it counts as input, which has a simpler form
        return {"role": "assistant", "content": message_of("assistant", item.get("content")).text}
    return {name: value for name, value in item.items() if name not in ("id", "status")}
