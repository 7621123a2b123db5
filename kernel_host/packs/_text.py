"""Small helpers for the text that packs read and declare."""

import re
import unicodedata
from typing import Any

_MARK = re.compile(r"\{(?:([a-z_]+)=)?(.*?)\}")


def example(text: str, /, **arguments: Any) -> dict[str, Any]:
    """An entry for `hints(examples=...)`: a request and the call that serves it."""
    return {"text": text, "arguments": arguments}


def marked(requests: str, argument: str = "") -> list[dict[str, Any]]:
    """Examples from requests that mark their values: "read {law=OR}", or "add {1 and 2}" for the one `argument`.

    A line may hold several requests, with a bar between them.
    """
    return [
        example(_MARK.sub(r"\2", text), **{name or argument: value for name, value in _MARK.findall(text)})
        for text in re.split(r"\s*\n\s*| \| ", requests.strip())
    ]


def folded(name: str) -> str:
    """A place's name without case, accents, spaces or punctuation, so that "sao paulo" equals "São_Paulo"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))
