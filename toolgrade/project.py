"""A project folder: its settings, and where everything in it lives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from toolgrade.errors import UserError
from toolgrade.progress import Progress
from toolgrade.settings import Settings
from toolgrade.settings_file import load_settings
from toolgrade.store import Store, open_store
from toolgrade.store.snapshots import Snapshots
from toolgrade.version import __version__

SETTINGS_FILE = "toolgrade.yaml"


class ProjectBusy(UserError):
    """Another process is crawling this project."""


@dataclass(frozen=True)
class Project:
    """A plain value: it can be handed to another thread or process."""

    root: Path
    settings: Settings

    @classmethod
    def open(cls, folder: Path | str) -> "Project":
        root = Path(folder).expanduser().resolve()
        if not root.is_dir():
            raise UserError(f"{folder} is not a folder. `toolgrade init {folder}` starts a project there.")
        if not (root / SETTINGS_FILE).exists() and (root / "toolgrade.yml").exists():
            raise UserError(f"{root / 'toolgrade.yml'} would be ignored. Rename it to {SETTINGS_FILE}.")
        return cls(root, load_settings(root / SETTINGS_FILE))

    def with_settings(self, **changes: object) -> "Project":
        """For command-line options that override the file."""
        return Project(self.root, self.settings.model_copy(update=changes))

    @property
    def database(self) -> Path:
        return self.root / "toolgrade.db"

    @property
    def output(self) -> Path:
        return self.root / "output"

    @property
    def work(self) -> Path:
        """Locks and caches. Deleting it while nothing runs costs only time."""
        return self.root / ".toolgrade"

    @property
    def snapshots(self) -> Snapshots:
        return Snapshots(self.root / "snapshots")

    @property
    def user_agent(self) -> str:
        base_url = self.settings.base_url
        about = f"+{base_url}/methodology/" if base_url else "MCP directory scan; reads tools/list only"
        return f"toolgrade/{__version__} ({about})".encode("ascii", "backslashreplace").decode()

    @contextmanager
    def store(self) -> Iterator[Store]:
        """A connection of its own, for this thread. The database is made or migrated as needed."""
        with open_store(self.database, self._lock("migrate")) as store:
            yield store

    @contextmanager
    def crawling(self) -> Iterator[None]:
        """One crawl at a time: a second is refused."""
        lock = self._lock("crawl")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise ProjectBusy(
                f"Another toolgrade process is updating {self.root}. Wait for it to end, or stop it."
            ) from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def building(self, progress: Progress) -> Iterator[None]:
        """One build at a time: a second waits its turn."""
        lock = self._lock("build")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            progress.note("Waiting for another build of this project to end.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def _lock(self, purpose: str) -> FileLock:
        return FileLock(self.work / f"{purpose}.lock")
