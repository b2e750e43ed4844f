"""Identifiers that cannot be guessed, and secrets that are kept only as hashes."""

import hashlib
import secrets
import string

_ALPHABET = string.ascii_letters + string.digits  # No "-": an id must not look like a command's option.


def _random_text(length: int) -> str:
    return "".join(secrets.choice(_ALPHABET) for _ in range(length))


def new_id() -> str:
    return _random_text(22)


def new_secret(prefix: str) -> str:
    """The prefix tells people, and secret scanners, what they have found."""
    return f"{prefix}_{_random_text(43)}"


def digest(secret: str) -> str:
    """A fast hash is enough: the secrets hold 256 random bits."""
    return hashlib.sha256(secret.encode("utf-8", "replace")).hexdigest()
