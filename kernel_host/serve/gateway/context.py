"""Tells apart the settings in which a model may answer the same message differently. Each earns trust by itself."""

import hashlib

from cachetools import LRUCache, cached

from kernel_host.schema import canonical
from kernel_host.serve.gateway.clock import without_clock
from kernel_host.serve.wire.asked import Asked


def fingerprint(data: object) -> str:
    return hashlib.sha256(canonical(data).encode()).hexdigest()[:20]


def context_of(asked: Asked, must_call: bool) -> str:
    """A field that we do not know counts too, since it may steer the model. So does one that turns something off."""
    options = {name: value for name, value in asked.body.items() if value is not None and name not in asked.NEUTRAL}
    return fingerprint([asked.model, _of_instructions(asked.instructions), must_call, options])


@cached(LRUCache(1_000), key=hash)  # by hash, so that no text is kept
def _of_instructions(instructions: str) -> str:
    return fingerprint([_of_line(line) for line in instructions.splitlines()])


@cached(LRUCache(20_000), key=hash)
def _of_line(line: str) -> str:
    """A line at a time, since the search is slow, and a clock changes only its own line."""
    return fingerprint(without_clock(line))
