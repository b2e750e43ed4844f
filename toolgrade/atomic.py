"""Writes a file so that a reader, or a crash, sees all of it or none."""

import os
import secrets
from pathlib import Path

TEMPORARY_SUFFIX = ".toolgrade-tmp"  # What a killed process can leave behind.


def write_file(path: Path, data: bytes, *, durable: bool = False) -> bool:
    """Returns False, and touches nothing, if the file already holds these bytes.

    `durable` waits for the disk: use it for what cannot be rebuilt.
    """
    if _holds(path, data):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(8)}{TEMPORARY_SUFFIX}")
    try:
        with temporary.open("wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    return True


def _holds(path: Path, data: bytes) -> bool:
    try:
        return path.stat().st_size == len(data) and path.read_bytes() == data
    except OSError:
        return False
