"""Whatever a tool returns or raises, as text: without known secrets, valid as UTF-8, and of bounded length."""

import traceback
from pathlib import Path
from typing import Any

from pydantic_core import to_json, to_jsonable_python

from kernel_host.errors import KernelHostError
from kernel_host.secrets import Secrets
from kernel_host.tools.semantic import FunctionResult, KernelContent, KernelInvokeException

MAX_RESULT_CHARS = 50_000
MAX_ERROR_CHARS = 4_000


def presentable(text: str, secrets: Secrets, limit: int = MAX_RESULT_CHARS) -> str:
    text = secrets.redact(text)
    if len(text) > limit:
        text = f"{text[:limit]}\n[Truncated: cut to the first {limit:,} of {len(text):,} characters.]"
    return text.encode(errors="replace").decode()


def text_of(value: Any) -> str:
    """Text stays as it is; data becomes JSON."""
    if value is None:
        return ""
    if isinstance(value, FunctionResult):
        return text_of(value.value)
    if isinstance(value, bytes | bytearray):
        return binary_note("binary data", len(value))
    if isinstance(value, str | KernelContent):
        return str(value)
    if isinstance(value, list) and value and all(isinstance(item, KernelContent) for item in value):
        return "\n".join(map(str, value))
    try:
        data = to_jsonable_python(value, fallback=_plain)
        return data if isinstance(data, str) else to_json(data).decode()
    except ValueError:  # a cycle, or bytes that are no text
        return str(value)


def binary_note(kind: str, size: int) -> str:
    return f"[{kind}, {size:,} bytes]"


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if str(value) != object.__repr__(value) or not hasattr(value, "__dict__"):
        return str(value)
    return {name: item for name, item in vars(value).items() if not name.startswith("_")}


def unwrapped(error: BaseException) -> BaseException:
    """The error itself, without what the kernel and task groups wrap around it."""
    if isinstance(error, KernelInvokeException) and error.__cause__:
        return unwrapped(error.__cause__)
    return unwrapped(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def describe(error: BaseException) -> str:
    """A message of ours as it is; any other with its type."""
    error = unwrapped(error)
    try:
        message = str(error)
    except Exception:  # a plugin's own exception class
        message = ""
    return message if isinstance(error, KernelHostError) else f"{type(error).__name__}: {message}".removesuffix(": ")


def last_line_in(error: BaseException, folder: Path) -> str | None:
    """`file:line` of the innermost frame of the traceback that lies in `folder`."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 1))
    for file, line in reversed(places):
        if Path(file).is_relative_to(folder):
            return f"{Path(file).relative_to(folder.parent).as_posix()}:{line}"
    return None
