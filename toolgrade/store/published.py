"""Reads across every published server, for the site's build. Each is in order of name."""

from collections.abc import Iterator

from toolgrade.store.connection import Connection
from toolgrade.store.records import Change
from toolgrade.store.rows import change_from


def revisions(store: Connection) -> list[tuple[str, str, str | None]]:
    """Name, revision and time of the last scan: all that a build with nothing to do reads."""
    query = "SELECT name, revision, scanned_at FROM published ORDER BY name"
    return [(name, revision, scanned_at) for name, revision, scanned_at in store.rows(query)]


def histories(store: Connection) -> Iterator[tuple[str, Change]]:
    query = "SELECT h.* FROM history h JOIN published USING (name) ORDER BY name, position"
    return ((row["name"], change_from(row)) for row in store.rows(query))
