"""API keys. Only their hashes are kept."""

from dataclasses import dataclass

from sqlite_utils import Database, Migrations

from toolgrade.store.connection import Connection

migrations = Migrations("keys")


@migrations()
def create_api_keys(db: Database) -> None:
    db.execute(
        "CREATE TABLE api_keys (name TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, created_at TEXT NOT NULL)"
    )


@dataclass(frozen=True)
class Key:
    name: str
    created_at: str


class Keys:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def add(self, key: Key, digest: str) -> bool:
        """False if the name is taken."""
        query = "INSERT OR IGNORE INTO api_keys VALUES (?, ?, ?)"
        return bool(self._db.run(query, [key.name, digest, key.created_at]))

    def all(self) -> list[Key]:
        return [Key(*row) for row in self._db.rows("SELECT name, created_at FROM api_keys ORDER BY name")]

    def holder(self, digest: str) -> str | None:
        row = self._db.row("SELECT name FROM api_keys WHERE digest = ?", [digest])
        return row["name"] if row else None

    def revoke(self, name: str) -> bool:
        """False if there is no such key."""
        return bool(self._db.run("DELETE FROM api_keys WHERE name = ?", [name]))
