"""The parts of a Linux host that a sandbox borrows: its system files, and a user that is not root."""

import os
import random
import sys
from collections.abc import Iterable
from pathlib import Path

from crawler.sandbox.base import HOME, Mount

# Not all of /usr: /usr/src may hold the project, and /usr/local/etc an installer's token.
_SYSTEM_FOLDERS = (
    *(
        f"{prefix}/{name}"
        for prefix in ("", "/usr", "/usr/local")
        for name in ("bin", "sbin", "lib", "lib64")
    ),
    *(f"{prefix}/{name}" for prefix in ("/usr", "/usr/local") for name in ("libexec", "include", "share")),
)
_SYSTEM_FILES = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs", "/etc/pki/ca-trust/extracted")
_SPARE_UIDS = range(61184, 65520)  # Set aside by systemd for users that last as long as one service.


def is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0


def is_system_file(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _SYSTEM_FOLDERS)


def system_mounts() -> list[Mount]:
    paths = map(Path, _SYSTEM_FOLDERS + _SYSTEM_FILES)
    return [Mount.in_place(path) for path in paths if path.exists()]


def spare_uid() -> int:
    """Root is exempt from the process limit. A user of its own gives each sandbox its own count."""
    return random.SystemRandom().choice(_SPARE_UIDS)


def identity_mounts(folder: Path, uid: int) -> list[Mount]:
    """Stand-ins for the files in /etc that name the user and the host."""
    files = {
        "passwd": f"sandbox:x:{uid}:{uid}::{HOME}:/bin/sh\n",
        "group": f"sandbox:x:{uid}:\n",
        "hosts": "127.0.0.1 localhost sandbox\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o644)
    return [Mount(folder / name, f"/etc/{name}") for name in files]


def hand_over(mounts: Iterable[Mount], uid: int) -> None:
    """As root, let the sandbox's user write where it is meant to."""
    if sys.platform == "win32":
        return
    for mount in mounts:
        if mount.writable:
            os.lchown(mount.source, uid, uid)
            for parent, folders, files in os.walk(mount.source):
                for name in folders + files:
                    os.lchown(Path(parent, name), uid, uid)
