"""The wrapping round a registry's items, on the wire or in a file."""

from typing import Any

_LONGEST_CURSOR = 4096


class RegistryError(Exception):
    """A registry could not be read. The message is a clause: "it answered HTTP 503"."""


def items_in(document: object) -> list[Any] | None:
    """The items of an API page, or None if it is none."""
    if isinstance(document, dict) and "servers" in document and "name" not in document:
        servers = document["servers"]
        return servers if isinstance(servers, list) else [] if servers is None else None
    return None


def next_cursor(document: object) -> str | None:
    metadata = document.get("metadata") if isinstance(document, dict) else None
    cursor = metadata.get("nextCursor") or metadata.get("next_cursor") if isinstance(metadata, dict) else None
    text = str(cursor or "")
    if len(text) > _LONGEST_CURSOR or any("\ud800" <= letter <= "\udfff" for letter in text):
        raise RegistryError("it gives a cursor that no URL can hold")
    return text or None
