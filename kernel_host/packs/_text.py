"""Small helpers for the text that packs read and declare."""

import unicodedata
from typing import Any


def example(text: str, /, **arguments: Any) -> dict[str, Any]:
    """An entry for `hints(examples=...)`: a request and the call that serves it."""
    return {"text": text, "arguments": arguments}


def folded(name: str) -> str:
    """A place's name without case, accents, spaces or punctuation, so that "sao paulo" equals "São_Paulo"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))
