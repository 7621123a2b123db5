"""One user's lessons for one workspace, in SQLite, so that neither a kill nor a second chat can lose one."""

import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from kernel_host.errors import KernelHostError
from kernel_host.files import make_private_folder

if TYPE_CHECKING:
    from sqlite3 import Connection

VERSION = 2
"""Version 2 added `repeated` as a fifth member of a row. Rows of four are read as they are."""
LOCK_WAIT_SECONDS = 10
DAMAGED = "it is damaged, and can only be forgotten"


@dataclass
class Lesson:
    """All that is known of one request."""

    text: str
    tool: str | None = None
    """The one call that serves it. None: it is for the chat model, or is known only not to be for `rejected`."""
    arguments: dict[str, Any] = field(default_factory=dict)
    rejected: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Tools that the user marked as wrong for it, each with the arguments of that call."""
    repeated: bool = False
    """The model made this very call twice, or the user gave it. It is then replayed even if a value was composed."""
    set_aside: str | None = None
    """Why it is not in use at present. Not stored."""

    @classmethod
    def from_row(cls, row: str | bytes) -> "Lesson":
        """What `to_row` gave. A damaged row gives a lesson that is set aside, with what can be read of its text."""
        with suppress(ValueError, TypeError, RecursionError):
            fields = json.loads(row)
            json.dumps(fields, ensure_ascii=False).encode()  # Half a surrogate pair is valid JSON, but no text.
            match fields:
                case [str(), str() | None, dict(), dict()] | [str(), str() | None, dict(), dict(), bool()]:
                    return cls(*fields)
        readable = row.decode(errors="replace") if isinstance(row, bytes) else str(row)
        return cls(readable.removeprefix('["').partition('", ')[0][:200], set_aside=DAMAGED)

    def to_row(self) -> str:
        return json.dumps([self.text, self.tool, self.arguments, self.rejected, self.repeated])

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "rejected": list(self.rejected)}


def key_of(text: str) -> str:
    """Requests that differ only in case, spacing or final punctuation share one lesson."""
    return json.dumps(" ".join(text.casefold().split()).rstrip("?!. "))


class Store(Protocol):
    """Where lessons are kept. Each method blocks, and raises `KernelHostError` if the store cannot be used."""

    def load(self) -> list[Lesson]:
        """Oldest first."""

    def put(self, lesson: Lesson) -> None:
        """Add the lesson, in place of any with the same `key_of` its text."""

    def delete(self, text: str | None) -> int:
        """Delete the lesson on this text, or all of them, and return how many there were."""


class LessonStore:
    """The `Store` of the user at this machine."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def load(self) -> list[Lesson]:
        if not os.path.lexists(self.path):
            return []
        with self._transaction() as database:
            return list(_rows(database).values())

    def put(self, lesson: Lesson) -> None:
        with self._transaction() as database:
            database.execute("REPLACE INTO lessons VALUES (?, ?)", (key_of(lesson.text), lesson.to_row()))
            database.execute(f"PRAGMA user_version = {VERSION}")

    def delete(self, text: str | None) -> int:
        if not os.path.lexists(self.path):
            return 0
        with self._transaction() as database:
            if text is None:
                return database.execute("DELETE FROM lessons").rowcount
            key = key_of(text)
            if deleted := database.execute("DELETE FROM lessons WHERE key = ?", (key,)).rowcount:
                return deleted
            # The text of a damaged row, as it is listed, may no longer match its key.
            rows = [(row,) for row, lesson in _rows(database).items() if key_of(lesson.text) == key]
            return database.executemany("DELETE FROM lessons WHERE rowid = ?", rows).rowcount if rows else 0

    @contextmanager
    def _transaction(self) -> Iterator["Connection"]:
        import sqlite3

        try:
            make_private_folder(self.path.parent)
            if not self.path.exists():
                self.path.touch(mode=0o600)
            with closing(sqlite3.connect(self.path, timeout=LOCK_WAIT_SECONDS)) as database, database:
                database.execute("PRAGMA secure_delete = ON")  # What is forgotten leaves the disk.
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > VERSION:
                    raise KernelHostError(f"{self.path} was written by a newer kernel-host. Upgrade to use it.")
                if version == 0:
                    database.execute("CREATE TABLE IF NOT EXISTS lessons (key TEXT PRIMARY KEY, lesson TEXT NOT NULL)")
                    database.execute(f"PRAGMA user_version = {VERSION}")
                yield database
        except (OSError, sqlite3.OperationalError) as error:
            raise KernelHostError(f"Cannot use the lessons in {self.path}: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise KernelHostError(f"{self.path} is damaged ({error}). Move it away to start learning again.") from error


def _rows(database: "Connection") -> dict[int, Lesson]:
    # Read as bytes: one row that is not UTF-8 would otherwise fail the whole query.
    rows = database.execute("SELECT rowid, CAST(lesson AS BLOB) FROM lessons ORDER BY rowid")
    return {number: Lesson.from_row(row) for number, row in rows}
