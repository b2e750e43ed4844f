"""Reads across the published servers, for the site's build. Each is in order of name."""

import json
from collections.abc import Collection, Iterator

from toolgrade.store.connection import Connection
from toolgrade.store.records import Change
from toolgrade.store.rows import change_from


def revisions(store: Connection) -> list[tuple[str, str, str | None]]:
    """Name, revision and time of the last scan: all that a build with nothing to do reads."""
    query = "SELECT name, revision, scanned_at FROM published ORDER BY name"
    return [(name, revision, scanned_at) for name, revision, scanned_at in store.rows(query)]


def revisions_of(store: Connection, names: Collection[str], engine_version: str) -> dict[str, str]:
    """Of those that have a page, and no result of another engine."""
    query = (
        "SELECT name, revision FROM published LEFT JOIN results USING (name) "
        "WHERE name IN (SELECT value FROM json_each(?1)) AND coalesce(engine_version, ?2) = ?2 ORDER BY name"
    )
    return {name: revision for name, revision in store.rows(query, [json.dumps([*names]), engine_version])}  # noqa: C416


def histories(store: Connection) -> Iterator[tuple[str, Change]]:
    query = "SELECT h.* FROM history h JOIN published USING (name) ORDER BY name, position"
    return ((row["name"], change_from(row)) for row in store.rows(query))
