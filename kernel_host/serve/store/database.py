"""All that differs between SQLite and PostgreSQL. Everything here blocks."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kernel_host.errors import ConfigError, KernelHostError
from kernel_host.files import make_private_folder

WAIT_SECONDS = 5
_MIGRATION_LOCK = 0x6B68


class StoreError(KernelHostError):
    """The database cannot be reached, or refused."""


@dataclass
class Database:
    name: str
    connect: Callable[[], Any]
    """Returns a connection that starts no transaction by itself."""
    errors: tuple[type[Exception], ...]
    placeholder: str
    begin_reading: str
    begin_writing: str
    exclusion: str
    """Makes other migrations wait for this transaction."""
    after_erasing: str
    _idle: list[Any] = field(default_factory=list)

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator["Transaction"]:
        """Commit on leaving. One that only reads sees one moment throughout. Raises `StoreError`."""
        with self._session(self.begin_writing if writes else self.begin_reading) as connection:
            yield Transaction(self, connection)
            connection.execute("COMMIT")

    def purge(self) -> None:
        """Drop the copies of deleted rows, where the database lets us."""
        with self._session(self.after_erasing):
            pass

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _session(self, first: str) -> Iterator[Any]:
        connection = None
        try:
            with suppress(IndexError):
                connection = self._idle.pop()
            if connection:
                try:
                    connection.execute(first)
                except self.errors:  # the server may have restarted since this connection was last used
                    connection.close()
                    connection = None
            if not connection:
                connection = self.connect()
                connection.execute(first)
            yield connection
        except BaseException as error:
            if connection:
                connection.close()
            if isinstance(error, self.errors):
                cause = str(error).strip().partition("\n")[0]  # further lines may quote a row
                raise StoreError(f"Cannot use {self.name}: {cause}") from error
            raise
        self._idle.append(connection)


@dataclass
class Transaction:
    database: Database
    connection: Any

    def run(self, statement: str, *values: object) -> list[Any]:
        cursor = self.connection.execute(statement.replace("?", self.database.placeholder), values)
        return list(cursor) if cursor.description else []

    def run_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        if listed := list(rows):
            self.connection.cursor().executemany(statement.replace("?", self.database.placeholder), listed)

    def exclude_others(self) -> None:
        self.run(self.database.exclusion)


def sqlite(path: Path) -> Database:
    def connect() -> sqlite3.Connection:
        make_private_folder(path.parent)
        if not path.exists():  # closing any descriptor of an open database would drop this process's locks on it
            path.touch(mode=0o600)
        connection = sqlite3.connect(path, WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    return Database(
        name=str(path),
        connect=connect,
        errors=(sqlite3.Error, OSError),
        placeholder="?",
        begin_reading="BEGIN",
        begin_writing="BEGIN IMMEDIATE",
        exclusion="SELECT 1",  # a writer is alone already
        after_erasing="PRAGMA wal_checkpoint(TRUNCATE)",
    )


def postgres(url: str) -> Database:
    """Raises `ConfigError` if the URL cannot be right, or the driver is missing."""
    wrong = ConfigError("--database takes a URL like postgresql://user@host/name. Leave it out to use SQLite.")
    if not url.startswith(("postgresql://", "postgres://")):
        raise wrong
    try:
        import psycopg
    except ImportError as error:
        raise ConfigError("--database needs the extra 'postgres'. In the clone: pip install '.[postgres]'") from error
    # Without these, a network that drops packets would hold a connection for a quarter of an hour.
    patience = {"connect_timeout": WAIT_SECONDS, "tcp_user_timeout": WAIT_SECONDS * 1000, "keepalives_idle": 10}
    try:
        options: dict[str, Any] = patience | psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.Error:
        raise wrong from None  # the driver's message would quote the password
    # For the transaction alone, and with no prepared statements, so that a pooler such as PgBouncer may stand between.
    limits = "".join(
        f"; SET LOCAL {name} = '{2 * WAIT_SECONDS}s'"
        for name in ("statement_timeout", "idle_in_transaction_session_timeout")
    )
    return Database(
        name="the PostgreSQL database",
        connect=lambda: psycopg.connect(autocommit=True, prepare_threshold=None, **options),
        errors=(psycopg.Error,),
        placeholder="%s",
        begin_reading=f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY{limits}",
        begin_writing=f"BEGIN{limits}",
        exclusion=f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})",
        after_erasing="SELECT 1",  # that is the server's own vacuum's job
    )
