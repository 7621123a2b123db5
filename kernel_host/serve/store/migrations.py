"""The tables, as the steps that lead to them. Add a step for each change, and never edit one that was released.

The SQL is what SQLite and PostgreSQL have in common. Text from callers is stored as ASCII JSON, which both accept
whatever characters it holds.
"""

from collections.abc import Sequence

from kernel_host.errors import ConfigError
from kernel_host.serve.store.database import Transaction

STEPS: Sequence[Sequence[str]] = (
    (
        """CREATE TABLE kh_tenants (
            tenant TEXT PRIMARY KEY, revision BIGINT NOT NULL, forgotten_at BIGINT NOT NULL, erased_at BIGINT NOT NULL
        )""",
        """CREATE TABLE kh_lessons (
            tenant TEXT NOT NULL, key TEXT NOT NULL, revision BIGINT NOT NULL, data TEXT NOT NULL,
            PRIMARY KEY (tenant, key)
        )""",
        "CREATE INDEX kh_lessons_by_revision ON kh_lessons (tenant, revision)",
        """CREATE TABLE kh_comparisons (
            tenant TEXT NOT NULL, revision BIGINT NOT NULL, place INTEGER NOT NULL, writer TEXT NOT NULL,
            data TEXT NOT NULL, PRIMARY KEY (tenant, revision, place)
        )""",
        """CREATE TABLE kh_tallies (
            tenant TEXT NOT NULL, hour BIGINT NOT NULL,
            local BIGINT NOT NULL, would_be_local BIGINT NOT NULL, passed BIGINT NOT NULL,
            tokens_saved BIGINT NOT NULL, seconds_saved DOUBLE PRECISION NOT NULL,
            tokens_missed BIGINT NOT NULL, seconds_missed DOUBLE PRECISION NOT NULL,
            PRIMARY KEY (tenant, hour)
        )""",
        """CREATE TABLE kh_expiring (
            tenant TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL, expires DOUBLE PRECISION NOT NULL,
            data TEXT NOT NULL, PRIMARY KEY (tenant, kind, key)
        )""",
        "CREATE INDEX kh_expiring_by_time ON kh_expiring (tenant, kind, expires)",
    ),
)


def migrate(transaction: Transaction, steps: Sequence[Sequence[str]] = STEPS) -> None:
    """Take the steps that the database lacks, all or none. Raises `ConfigError` if it is ahead of this release."""
    transaction.exclude_others()
    transaction.run("CREATE TABLE IF NOT EXISTS kh_migrations (version INTEGER PRIMARY KEY)")
    version = transaction.run("SELECT MAX(version) FROM kh_migrations")[0][0] or 0
    if version > len(steps):
        raise ConfigError(f"The database has version {version}, from a newer kernel-host. Upgrade kernel-host.")
    for number, step in enumerate(steps[version:], version + 1):
        for statement in step:
            transaction.run(statement)
        transaction.run("INSERT INTO kh_migrations VALUES (?)", number)
