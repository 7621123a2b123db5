"""Turns whatever a provider answers in place of a reply into an error that says what to do."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from kernel_host.errors import KernelHostError

MAX_DETAIL_CHARS = 300

_TOO_LARGE = re.compile(
    r"context.{0,12}(length|size|window)|too (large|long|many (\w+ )?(tokens|tools|functions))|reduce the length"
    r"|maximum number of (tokens|items|tools)|above_max_length|token limit",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(r"(not support|that support) tool(s| use| call)|enable-auto-tool-choice|requires --jinja")
_BAD_SCHEMA = re.compile(r"schema|parameters", re.IGNORECASE)
_TOOL_NUMBER = re.compile(r"(?:function_declarations|tools)[.\[](\d{1,3})")
_UNKNOWN_FIELD = re.compile(r"unsupported|not (supported|permitted|allowed)|unknown|unrecognized", re.IGNORECASE)
_REASONING_FIELD = re.compile(r"\breasoning(_content|_details)?\b")
# Google's `"retryDelay": "17s"`, "try again in 1m2.5s" from OpenAI and Groq, and Azure's "retry after 6 seconds".
_WAIT = re.compile(
    r"(?:retryDelay\W{1,8}|(?:retry|try again) (?:in|after) )((?:\d{1,9}(?:\.\d+)? ?(?:ms|[hms]))+)", re.I
)
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}


class ModelError(KernelHostError):
    """The chat model gave no usable reply."""


class RefusedError(ModelError):
    """The key, the model or the address is wrong, so every other request would fail too."""


class TooLargeError(ModelError):
    """A smaller request may succeed."""


class Quirk(Enum):
    """A way in which a provider wants its requests changed."""

    NO_TOKEN_COUNTS = auto()
    NO_REASONING_WITH_TOOLS = auto()
    NO_REASONING_SENT_BACK = auto()


class QuirkError(ModelError):
    """The provider refuses a part of the request that we can do without."""

    def __init__(self, message: str, quirk: Quirk) -> None:
        super().__init__(message)
        self.quirk = quirk


class SchemaError(ModelError):
    """The provider refuses the definition of one of the tools, which the message names or numbers."""


class BusyError(ModelError):
    """The same request may succeed later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def failure(status: int | None, body: Any, headers: Mapping[str, str], *, key_variable: str) -> ModelError:
    """Classify an HTTP error, or an error sent within a stream (`status` None)."""
    whole = body if isinstance(body, str) else json.dumps(body)
    said = f"The chat model's server answered {status or 'with an error'}: {detail(body)}."
    status = status or _status_within(body)
    if status in (401, 403):
        return RefusedError(f"{said} Check {key_variable}.")
    if status in (400, 422) and (quirk := _quirk(whole)):
        return QuirkError(said, quirk)
    if _NO_TOOLS.search(whole):
        return RefusedError(f"{said} Choose a model that can call tools, or switch tool calls on in its server.")
    if status in (404, 405):
        return RefusedError(f"{said} Check the model's name and the base URL, which usually ends in /v1.")
    if status == 402 or "insufficient_quota" in whole:
        return RefusedError(f"{said} Check the account's credit.")
    if status == 413 or (_TOO_LARGE.search(whole) and (status != 429 or "too large" in whole)):
        return TooLargeError(f"{said} Shorten the request, or use a model with a larger context.")
    if status in (400, 422) and _BAD_SCHEMA.search(whole):
        return SchemaError(said)
    if status is not None and (status in (408, 429) or status >= 500):
        wait = _wait_in_headers(headers) or _wait_in_body(whole)
        return BusyError(f"{said} Try again {f'in {wait:.0f} s' if wait and wait > 1 else 'later'}.", wait)
    return ModelError(said)


def refused_function(error: SchemaError, names: Sequence[str]) -> str | None:
    """Which of the functions that were sent, in this order, the provider means."""
    words = set(re.findall(r"[\w-]+", str(error)))
    # Gemini puts all functions into `tools[0]`, so the last number counts.
    numbered = [names[int(at)] for at in _TOOL_NUMBER.findall(str(error))[-1:] if int(at) < len(names)]
    return next(iter([name for name in names if name in words] or numbered), None)


def detail(body: Any) -> str:
    """The provider's own words, on one short line."""
    if isinstance(body, list) and body:
        return detail(body[0])
    if isinstance(body, dict) and (inner := body.get("error") or body.get("message") or body.get("detail")):
        return detail(inner)
    text = str(body or "").strip()[: 10 * MAX_DETAIL_CHARS]
    if text.startswith("<"):
        title = re.search(r"<title>([^<]*)", text, re.IGNORECASE)
        text = f'a web page, "{title[1].strip()}"' if title else "a web page"
    return one_short_line(text)


def one_short_line(text: str) -> str:
    words = text[: 10 * MAX_DETAIL_CHARS].split()
    # Whole words only: half a key would no longer be recognised as a secret.
    while len(" ".join(words)) > MAX_DETAIL_CHARS:
        words.pop()
    return " ".join(words).rstrip(".") or "no details"


def _quirk(refusal: str) -> Quirk | None:
    if "stream_options" in refusal:
        return Quirk.NO_TOKEN_COUNTS
    if "reasoning_effort" in refusal:
        return Quirk.NO_REASONING_WITH_TOOLS
    if _REASONING_FIELD.search(refusal) and _UNKNOWN_FIELD.search(refusal):
        return Quirk.NO_REASONING_SENT_BACK
    return None


def _status_within(body: Any) -> int | None:
    """A gateway that has already answered 200 puts the real status into the error."""
    error = body.get("error") if isinstance(body, dict) else None
    if not isinstance(error, dict):
        return None
    if str(error.get("code")) in map(str, range(400, 600)):
        return int(error["code"])
    return 503 if re.search("overloaded|rate_limit|server_error", f"{error.get('type')} {error.get('code')}") else None


def _wait_in_headers(headers: Mapping[str, str]) -> float | None:
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after", "")))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None


def _wait_in_body(body: str) -> float | None:
    """The longest wait that is named: Gemini rounds `retryDelay` down, and has the fraction in its message."""
    waits = [re.findall(r"([\d.]+) ?(ms|[hms])", wait.lower()) for wait in _WAIT.findall(body)]
    return max((sum(float(number) * _SECONDS[unit] for number, unit in parts) for parts in waits), default=0) or None
