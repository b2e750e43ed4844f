"""One-off checks, from the moment they are accepted until they expire."""

import json
from dataclasses import dataclass
from enum import StrEnum
from sqlite3 import Row
from typing import Any

from sqlite_utils import Database, Migrations

from toolgrade.store.connection import Connection

migrations = Migrations("checks")


@migrations()
def create_checks(db: Database) -> None:
    db.execute(
        "CREATE TABLE checks (id TEXT PRIMARY KEY, url TEXT NOT NULL, status TEXT NOT NULL, "
        "requested_at TEXT NOT NULL, finished_at TEXT, starts INTEGER NOT NULL DEFAULT 0, "
        "server TEXT, error TEXT, result TEXT)"
    )
    db.execute("CREATE INDEX checks_by_url ON checks (url, requested_at)")
    db.execute("CREATE INDEX checks_by_time ON checks (requested_at)")
    db.execute("CREATE INDEX checks_pending ON checks (requested_at) WHERE finished_at IS NULL")


class CheckStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"  # Whatever the server did: a dead one is done, with a bad outcome.
    FAILED = "failed"  # The check itself broke.


@dataclass(frozen=True)
class StoredCheck:
    id: str
    url: str
    status: CheckStatus
    requested_at: str
    finished_at: str | None = None
    server: str | None = None  # The listed server that has this URL, for as long as it has a page.
    error: str | None = None
    result: dict[str, Any] | None = None
    claimable: bool = False  # Of `server`. It depends on the settings, so it is not stored.

    @property
    def pending(self) -> bool:
        return self.finished_at is None


_SELECT = "SELECT *, (SELECT name FROM published WHERE name = server) AS listed_as FROM checks"


class Checks:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def add(self, check: StoredCheck) -> None:
        self._db.run(
            "INSERT INTO checks (id, url, status, requested_at) VALUES (?, ?, ?, ?)",
            [check.id, check.url, check.status, check.requested_at],
        )

    def get(self, id: str, *, since: str) -> StoredCheck | None:
        row = self._db.row(f"{_SELECT} WHERE id = ? AND requested_at > ?", [id, since])
        return _check(row) if row else None

    def latest_id(self, url: str, *, since: str) -> str | None:
        """The newest check of this very URL that did not break."""
        query = "SELECT id FROM checks WHERE url = ? AND requested_at > ? AND status != ? ORDER BY rowid DESC"
        row = self._db.row(f"{query} LIMIT 1", [url, since, CheckStatus.FAILED])
        return row["id"] if row else None

    def pending(self, limit: int) -> list[tuple[str, str]]:
        """The id and URL of each, oldest first."""
        query = "SELECT id, url FROM checks WHERE finished_at IS NULL ORDER BY requested_at, rowid LIMIT ?"
        return [(id, url) for id, url in self._db.rows(query, [limit])]

    def start(self, id: str) -> int | None:
        """How often it has now been started, or None if it is over."""
        query = "UPDATE checks SET status = ?, starts = starts + 1 WHERE id = ? AND finished_at IS NULL"
        if not self._db.run(query, [CheckStatus.RUNNING, id]):
            return None
        row = self._db.row("SELECT starts FROM checks WHERE id = ?", [id])
        return row["starts"] if row else None

    def finish(self, id: str, at: str, result: dict[str, Any], server: str | None) -> None:
        self._end(id, CheckStatus.DONE, at, server, None, json.dumps(result, separators=(",", ":")))

    def fail(self, id: str, at: str, error: str) -> None:
        self._end(id, CheckStatus.FAILED, at, None, error, None)

    def any_until(self, moment: str) -> bool:
        return self._db.row("SELECT 1 FROM checks WHERE requested_at <= ? LIMIT 1", [moment]) is not None

    def delete_until(self, moment: str) -> int:
        return self._db.run("DELETE FROM checks WHERE requested_at <= ?", [moment])

    def _end(self, id: str, *values: str | None) -> None:
        self._db.run(
            "UPDATE checks SET status = ?, finished_at = ?, server = ?, error = ?, result = ? "
            "WHERE id = ? AND finished_at IS NULL",
            [*values, id],
        )


def _check(row: Row) -> StoredCheck:
    return StoredCheck(
        id=row["id"],
        url=row["url"],
        status=CheckStatus(row["status"]),
        requested_at=row["requested_at"],
        finished_at=row["finished_at"],
        server=row["listed_as"],
        error=row["error"],
        result=json.loads(row["result"]) if row["result"] else None,
    )
