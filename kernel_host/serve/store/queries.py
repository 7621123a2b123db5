"""The store's logic, the same for both databases. Each function is one transaction's work.

Every write of lessons or comparisons first raises its tenant's revision, which locks that row until the commit. So
revisions become visible in order, and a reader that asks for all after the last one that it saw misses nothing.
"""

import json
import time
from dataclasses import asdict, astuple, fields
from typing import Any

from kernel_host.serve import limits
from kernel_host.serve.store.database import Transaction
from kernel_host.serve.store.records import (
    GATEWAY,
    Batch,
    Comparison,
    Disagreement,
    Lesson,
    News,
    Position,
    Tally,
    lesson_key,
)

TURN, APPROVAL, DISAGREEMENT = "turn", "approval", "disagreement"

_MOST = {TURN: limits.MAX_TURNS, APPROVAL: limits.MAX_TURNS, DISAGREEMENT: limits.MAX_DISAGREEMENTS}
_SUMS = [part.name for part in fields(Tally) if part.name != "hour"]
_ADD_TALLY = (
    f"INSERT INTO kh_tallies VALUES (?, ?{', ?' * len(_SUMS)}) ON CONFLICT (tenant, hour) DO UPDATE SET "
    + ", ".join(f"{name} = kh_tallies.{name} + excluded.{name}" for name in _SUMS)
)


def positions(transaction: Transaction) -> dict[str, Position]:
    rows = transaction.run("SELECT tenant, revision, forgotten_at, erased_at FROM kh_tenants")
    return {tenant: Position(*position) for tenant, *position in rows}


def news(transaction: Transaction, tenant: str, known: Position | None, reader: str, most: int) -> News:
    """What was written after `known`, or everything. A reader is not told of the comparisons that it wrote."""
    rows = transaction.run("SELECT revision, forgotten_at, erased_at FROM kh_tenants WHERE tenant = ?", tenant)
    position = Position(*rows[0]) if rows else Position()
    # A revision that went back means that the database was restored from a copy.
    is_whole = known is None or not position.forgotten_at <= known.revision <= position.revision
    since, reader = (known.revision, reader) if known and not is_whole else (0, "")
    rows = transaction.run("SELECT key, data FROM kh_lessons WHERE tenant = ? AND revision > ?", tenant, since)
    lessons = sorted(((key, Lesson(**json.loads(data))) for key, data in rows), key=lambda pair: pair[1].at)
    rows = transaction.run(
        "SELECT data FROM kh_comparisons WHERE tenant = ? AND revision > ? AND writer <> ?"
        " ORDER BY revision DESC, place DESC LIMIT ?",
        *(tenant, since, reader, most),
    )
    return News(position, is_whole, dict(lessons), [Comparison(**json.loads(data)) for (data,) in reversed(rows)])


def write(transaction: Transaction, tenant: str, batch: Batch, writer: str, known: Position | None) -> Position:
    position = _advance(transaction, tenant)
    if known and known.erased_at < position.erased_at:
        return position  # the batch may hold what the tenant said before it asked another replica to erase everything
    revision = position.revision
    transaction.run_each(
        "INSERT INTO kh_lessons VALUES (?, ?, ?, ?)"
        " ON CONFLICT (tenant, key) DO UPDATE SET revision = excluded.revision, data = excluded.data",
        [(tenant, key, revision, _written(lesson)) for key, lesson in batch.lessons.items() if lesson],
    )
    transaction.run_each(
        "DELETE FROM kh_lessons WHERE tenant = ? AND key = ?",
        [(tenant, key) for key, lesson in batch.lessons.items() if not lesson],
    )
    transaction.run_each(
        "INSERT INTO kh_comparisons VALUES (?, ?, ?, ?, ?)",
        [(tenant, revision, place, writer, _written(one)) for place, one in enumerate(batch.comparisons)],
    )
    transaction.run_each(_ADD_TALLY, [(tenant, *astuple(tally)) for tally in batch.tallies.values()])
    for one in batch.disagreements:
        put(transaction, tenant, DISAGREEMENT, f"{writer}:{one.at}", asdict(one), limits.DISAGREEMENT_SECONDS)
    if batch.disagreements:
        _trim(transaction, tenant, DISAGREEMENT)
    return position


def forget(transaction: Transaction, tenant: str, text: str, scopes: list[str]) -> bool:
    """Remove a text's lessons, and the disagreements that quote it."""
    revision = _advance(transaction, tenant).revision
    transaction.run("UPDATE kh_tenants SET forgotten_at = ? WHERE tenant = ?", revision, tenant)
    keys = [lesson_key(scope, text) for scope in scopes]
    for key, data in listed(transaction, tenant, DISAGREEMENT).items():
        if lesson_key(GATEWAY, data["text"]) in keys:
            take(transaction, tenant, DISAGREEMENT, key)
    removal = "DELETE FROM kh_lessons WHERE tenant = ? AND key = ? RETURNING 1"
    return sum(len(transaction.run(removal, tenant, key)) for key in keys) > 0


def erase(transaction: Transaction, tenant: str) -> None:
    revision = _advance(transaction, tenant).revision
    transaction.run(
        "UPDATE kh_tenants SET forgotten_at = ?, erased_at = ? WHERE tenant = ?", revision, revision, tenant
    )
    for table in ("kh_lessons", "kh_comparisons", "kh_tallies", "kh_expiring"):
        transaction.run(f"DELETE FROM {table} WHERE tenant = ?", tenant)


def put(transaction: Transaction, tenant: str, kind: str, key: str, data: dict[str, Any], seconds: float) -> None:
    transaction.run(
        "INSERT INTO kh_expiring VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT (tenant, kind, key) DO UPDATE SET expires = excluded.expires, data = excluded.data",
        *(tenant, kind, json.dumps(key), time.time() + seconds, json.dumps(data)),
    )


def get(transaction: Transaction, tenant: str, kind: str, key: str) -> dict[str, Any] | None:
    query = "SELECT expires, data FROM kh_expiring WHERE tenant = ? AND kind = ? AND key = ?"
    return _unexpired(transaction.run(query, tenant, kind, json.dumps(key)))


def take(transaction: Transaction, tenant: str, kind: str, key: str) -> dict[str, Any] | None:
    removal = "DELETE FROM kh_expiring WHERE tenant = ? AND kind = ? AND key = ? RETURNING expires, data"
    return _unexpired(transaction.run(removal, tenant, kind, json.dumps(key)))


def listed(transaction: Transaction, tenant: str, kind: str) -> dict[str, dict[str, Any]]:
    """Newest first."""
    query = "SELECT key, data FROM kh_expiring WHERE tenant = ? AND kind = ? AND expires > ? ORDER BY expires DESC"
    return {json.loads(key): json.loads(data) for key, data in transaction.run(query, tenant, kind, time.time())}


def disagreements(transaction: Transaction, tenant: str, limit: int) -> list[Disagreement]:
    found = [Disagreement(**data) for data in listed(transaction, tenant, DISAGREEMENT).values()]
    return sorted(found, key=lambda one: -one.at)[:limit]


def savings(transaction: Transaction, tenant: str, hours: float) -> list[Tally]:
    query = f"SELECT hour, {', '.join(_SUMS)} FROM kh_tallies WHERE tenant = ? AND hour > ? ORDER BY hour"
    return [Tally(*row) for row in transaction.run(query, tenant, int(time.time() - hours * 3600))]


def everything(transaction: Transaction, tenant: str) -> dict[str, Any]:
    whole = news(transaction, tenant, None, "", 2**31)
    return {
        "tenant": tenant,
        "lessons": [asdict(lesson) for lesson in whole.lessons.values()],
        "comparisons": [asdict(one) for one in whole.comparisons],
        "savings": [asdict(tally) for tally in savings(transaction, tenant, time.time() / 3600)],
        **{f"{kind}s": list(listed(transaction, tenant, kind).values()) for kind in _MOST},
    }


def tidy(transaction: Transaction, most_comparisons: int) -> None:
    """Remove what has expired, and the oldest of whatever is past its limit."""
    now = time.time()
    transaction.run("DELETE FROM kh_expiring WHERE expires <= ?", now)
    transaction.run("DELETE FROM kh_tallies WHERE hour < ?", int(now - limits.TALLY_SECONDS))
    crowded = "SELECT tenant, kind FROM kh_expiring GROUP BY tenant, kind HAVING COUNT(*) > ?"
    for tenant, kind in transaction.run(crowded, min(_MOST.values())):
        _trim(transaction, tenant, kind)
    for (tenant,) in transaction.run(
        "SELECT tenant FROM kh_comparisons GROUP BY tenant HAVING COUNT(*) > ?", most_comparisons
    ):
        transaction.run(
            "DELETE FROM kh_comparisons WHERE tenant = ? AND revision <"
            " (SELECT revision FROM kh_comparisons WHERE tenant = ? ORDER BY revision DESC LIMIT 1 OFFSET ?)",
            *(tenant, tenant, most_comparisons - 1),
        )


def _advance(transaction: Transaction, tenant: str) -> Position:
    rows = transaction.run(
        "INSERT INTO kh_tenants VALUES (?, 1, 0, 0)"
        " ON CONFLICT (tenant) DO UPDATE SET revision = kh_tenants.revision + 1"
        " RETURNING revision, forgotten_at, erased_at",
        tenant,
    )
    return Position(*rows[0])


def _trim(transaction: Transaction, tenant: str, kind: str) -> None:
    transaction.run(
        "DELETE FROM kh_expiring WHERE tenant = ? AND kind = ? AND expires <"
        " (SELECT expires FROM kh_expiring WHERE tenant = ? AND kind = ? ORDER BY expires DESC LIMIT 1 OFFSET ?)",
        *(tenant, kind, tenant, kind, _MOST[kind] - 1),
    )


def _written(record: Lesson | Comparison) -> str:
    """Without the deep copy that `asdict` would make first."""
    return json.dumps({part.name: getattr(record, part.name) for part in fields(record)})


def _unexpired(rows: list[Any]) -> dict[str, Any] | None:
    return json.loads(rows[0][1]) if rows and rows[0][0] > time.time() else None
