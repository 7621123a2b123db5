"""One user's lessons for one workspace, in SQLite, so that neither a kill nor a second chat can lose one."""

import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kernel_host.errors import KernelHostError
from kernel_host.files import make_private_folder

if TYPE_CHECKING:
    from sqlite3 import Connection

VERSION = 1
LOCK_WAIT_SECONDS = 10


@dataclass
class Lesson:
    """All that is known of one request."""

    text: str
    tool: str | None = None
    """The one call that serves it. None: it is for the chat model, or is known only not to be for `rejected`."""
    arguments: dict[str, Any] = field(default_factory=dict)
    rejected: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Tools that the user marked as wrong for it, each with the arguments of that call."""
    set_aside: str | None = None
    """Why it is not in use at present. Not stored."""

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "rejected": list(self.rejected)}


def key_of(text: str) -> str:
    """Requests that differ only in case, spacing or final punctuation share one lesson."""
    return json.dumps(" ".join(text.casefold().split()).rstrip("?!. "))


class LessonStore:
    """Each method blocks, and raises `KernelHostError` if the file cannot be used."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.warnings: list[str] = []

    def load(self) -> list[Lesson]:
        """Oldest first."""
        if not os.path.lexists(self.path):
            return []
        with self._transaction() as database:
            rows = database.execute("SELECT lesson FROM lessons ORDER BY rowid").fetchall()
        lessons = [lesson for (row,) in rows if (lesson := _parsed(row))]
        if len(lessons) < len(rows):
            self.warnings.append(f"{self.path}: {len(rows) - len(lessons)} lessons cannot be read, and are not used.")
        return lessons

    def put(self, lesson: Lesson) -> None:
        row = json.dumps([lesson.text, lesson.tool, lesson.arguments, lesson.rejected])
        with self._transaction() as database:
            database.execute("REPLACE INTO lessons VALUES (?, ?)", (key_of(lesson.text), row))

    def delete(self, text: str | None) -> int:
        """Delete the lesson on this text, or all of them, and return how many there were."""
        if not os.path.lexists(self.path):
            return 0
        with self._transaction() as database:
            if text is None:
                return database.execute("DELETE FROM lessons").rowcount
            return database.execute("DELETE FROM lessons WHERE key = ?", (key_of(text),)).rowcount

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


def _parsed(row: Any) -> Lesson | None:
    try:
        fields = json.loads(row)
    except (ValueError, TypeError):
        return None
    match fields:
        case [str(), str() | None, dict(), dict()]:
            return Lesson(*fields)
    return None
