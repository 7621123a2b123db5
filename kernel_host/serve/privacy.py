"""Whether data may be stored."""

import json
from collections.abc import Iterator

from kernel_host.secrets import Secrets, looks_like_credential

# The protocols' own ids and signatures look as random as a key does.
_OPAQUE = {"id", "call_id", "tool_call_id", "extra_content", "reasoning_details"}
_LABELLED_CHARS = 300


def may_store(data: object, most_chars: int, secrets: Secrets) -> bool:
    """Whether JSON-like data is small enough, and free of known secrets and of all that looks like one."""
    if len(json.dumps(data)) > most_chars:
        return False
    texts = set(_texts(data, _OPAQUE))
    together = "\n".join(texts)  # known secrets are sought one by one, and a server may have hundreds
    return secrets.redact(together) == together and not any(map(looks_like_credential, texts))


def _texts(data: object, skipped: set[str]) -> Iterator[str]:
    """Each string, and each plain value after its name, which may be what marks it as a secret."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, list | tuple):
        for member in data:
            yield from _texts(member, skipped)
    elif isinstance(data, dict):
        for name, value in data.items():
            if name not in skipped:
                is_plain = isinstance(value, str | int) and not isinstance(value, bool)
                yield f"{name}: {value}"[:_LABELLED_CHARS] if is_plain else name
                yield from _texts(value, set() if name == "arguments" else skipped)
