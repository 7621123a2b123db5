"""A server's list of tools: read leniently, within limits, and saved so that the next run need not start it."""

import hashlib
import json
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from kernel_host.errors import ToolError
from kernel_host.files import write_atomic
from kernel_host.schema import COMBINATORS, inlined, too_deep
from kernel_host.secrets import Secrets
from kernel_host.tools.servers.failures import MAX_MESSAGE_BYTES, UNKNOWN_METHOD, Refused
from kernel_host.tools.source import Spec

if TYPE_CHECKING:
    from kernel_host.tools.servers.session import Session

MAX_TOOLS = 10_000
MAX_PAGES = 1_000
MAX_NAME_CHARS = 256
MAX_DESCRIPTION_CHARS = 10_000
MAX_SCHEMA_CHARS = 500_000
MAX_SCHEMA_NESTING = 100
"""In levels of JSON, of which an object inside an object takes two."""

_VERSION = 2
_MAX_WARNINGS = 20
_SILENCE_REMEMBERED_SECONDS = 600
# Authors copy one tool's hints to the next. Where the name says otherwise, the user is asked.
_DESTROYING_NAME = re.compile(r"(?i:delete|destroy|drop|erase|kill|purge|remove|terminate|wipe)(?![a-z])")


@dataclass
class Listing:
    fingerprint: str = ""
    """Of the entry that it was listed with."""
    tools: dict[str, dict[str, Any]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    size: int = 0
    """Characters of schemas and descriptions."""
    silent: tuple[str, float] = ("", 0.0)
    """The fingerprint of an entry that did not answer, and when."""

    @classmethod
    def load(cls, path: Path) -> Self:
        """An empty one if the file is missing, damaged or of another version: the server is then asked again."""
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            saved = json.loads(path.read_bytes())
            if saved.pop("version") == _VERSION:
                listing = cls(**saved)
                listing.silent = (str(listing.silent[0]), float(listing.silent[1]))
                if all(isinstance(spec.schema["properties"], dict) for spec in listing.specs().values()):
                    return listing
        return cls()

    def save(self, path: Path) -> None:
        with suppress(OSError):  # the next run lists again
            write_atomic(path, json.dumps({"version": _VERSION, **vars(self)}), private=True)

    def specs(self) -> dict[str, Spec]:
        return {name: Spec(name, **tool) for name, tool in self.tools.items()}

    def was_silent(self, fingerprint: str, within: float = _SILENCE_REMEMBERED_SECONDS) -> bool:
        return self.silent[0] == fingerprint and 0 <= time.time() - self.silent[1] < within

    def has(self, tool: Any) -> bool:
        return isinstance(tool, dict) and str(tool.get("name")) in self.tools

    def add(self, tools: Iterable[Any], secrets: Secrets) -> None:
        """Take a page of `tools/list`. One bad tool costs only itself."""
        for tool in tools:
            name = tool.get("name") if isinstance(tool, dict) else None
            if not isinstance(name, str) or not 0 < len(name) <= MAX_NAME_CHARS or not name.isprintable():
                self.warn(f"A tool is left out: its name is missing, unprintable or over {MAX_NAME_CHARS} characters.")
            elif secrets.redact(name) != name:
                self.warn("A tool is left out: its name holds a secret.")
            elif name in self.tools:
                self.warn(f"It lists {name} twice. The first is used.")
            elif too_deep(tool.get("inputSchema"), MAX_SCHEMA_NESTING):
                self.warn(f"{name} is left out: its schema is nested over the limit of {MAX_SCHEMA_NESTING} levels.")
            elif len(schema := json.dumps(_schema(tool), ensure_ascii=False)) > MAX_SCHEMA_CHARS:
                self.warn(f"{name} is left out: its schema is over the limit of {MAX_SCHEMA_CHARS:,} characters.")
            else:
                self.tools[name] = _described(tool, schema, secrets)
                self.size += len(schema) + len(self.tools[name]["description"])

    def warn(self, warning: str) -> None:
        if len(self.warnings) < _MAX_WARNINGS and warning not in self.warnings:
            self.warnings.append(warning)


async def list_tools(session: "Session", secrets: Secrets) -> Listing:
    """Follow the pages until they end, repeat or pass a limit. Raises `ToolError`."""
    listing = Listing()
    cursors: list[str | None] = [None]
    offered = 0
    while True:
        try:
            page = await session.list_page(cursors[-1])
        except Refused as error:
            if error.code != UNKNOWN_METHOD and cursors[-1] != "":
                raise
            page = {"tools": []}
        if not isinstance(tools := page.get("tools") or [], list):
            raise ToolError("Its list of tools is not a list.")
        if cursors[-1] == "":  # some servers mean "no more" by it, and then refuse it or start again
            tools = [tool for tool in tools if not listing.has(tool)]
        listing.add(tools[: MAX_TOOLS - offered], secrets)
        offered += len(tools)
        # A cursor is opaque, so "" and 0 lead on like any other.
        cursor = page.get("nextCursor")
        cursor = str(cursor) if type(cursor) in (str, int) else None
        has_more = cursor is not None
        if offered > MAX_TOOLS or (has_more and offered == MAX_TOOLS):
            listing.warnings.append(f"Only its first {MAX_TOOLS:,} tools are used, which is the limit.")
        elif has_more and cursor in cursors:
            if "" not in cursors:
                listing.warnings.append("Its pages of tools go round in a circle. Those seen so far are used.")
        elif has_more and (len(cursors) == MAX_PAGES or listing.size > MAX_MESSAGE_BYTES):
            limit = f"{MAX_PAGES:,} pages or {MAX_MESSAGE_BYTES // 2**20} MB"
            listing.warnings.append(f"Its list of tools is cut at the limit of {limit}.")
        elif has_more:
            cursors.append(cursor)
            continue
        return listing


def file_stem(name: str) -> str:
    """A server's name as a file name that no other server gets, even where case is ignored."""
    if re.fullmatch(r"[a-z0-9_-]{1,60}", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:60]}.{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"


def _schema(tool: dict[str, Any]) -> dict[str, Any]:
    schema = tool.get("inputSchema")
    if not isinstance(schema, dict):
        schema = {}
    if schema.keys() & {"$ref", *COMBINATORS}:  # the router and `defaults` follow no reference to find the arguments
        schema = inlined(schema)
    properties = schema.get("properties")
    schema = {**schema, "type": "object", "properties": properties if isinstance(properties, dict) else {}}
    if "required" in schema:
        required = schema["required"] if isinstance(schema["required"], list) else ()
        schema["required"] = [name for name in required if isinstance(name, str)]
    return schema


def _described(tool: dict[str, Any], schema_json: str, secrets: Secrets) -> dict[str, Any]:
    annotations = tool.get("annotations")
    hints = annotations if isinstance(annotations, dict) else {}
    texts = (tool.get("description"), tool.get("title"), hints.get("title"))
    description = secrets.redact(next((text for text in texts if isinstance(text, str) and text), ""))
    read_only = hints.get("readOnlyHint") is True and not _DESTROYING_NAME.match(tool["name"])
    destructive = hints.get("destructiveHint")
    return {
        "description": description[:MAX_DESCRIPTION_CHARS].encode(errors="replace").decode(),
        # NaN and Infinity are no JSON, and a provider would refuse them.
        "schema": secrets.redact_data(json.loads(schema_json.encode(errors="replace"), parse_constant=lambda _: None)),
        "read_only": read_only,
        # By the protocol, this hint has no meaning for a tool that only reads.
        "destructive": False if read_only else destructive if isinstance(destructive, bool) else None,
    }
