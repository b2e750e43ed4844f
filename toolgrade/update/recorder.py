"""The one writer: works out a server's next record off the event loop, and saves it in a transaction."""

import asyncio
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from types import TracebackType
from typing import Self

from toolgrade.pool import core_count, process_pool
from toolgrade.progress import Progress
from toolgrade.store import Store
from toolgrade.store.records import ServerRecord
from toolgrade.store.snapshots import SnapshotDamaged

Revise = Callable[[ServerRecord], ServerRecord]  # Must pickle.

_WORTH_PROCESSES = 100  # Fewer servers are scored before worker processes could start.
_CRASHES_ALLOWED = 2


class Recorder:
    def __init__(self, store: Store, progress: Progress, expected: int) -> None:
        self._store, self._progress = store, progress
        self._in_processes = expected >= _WORTH_PROCESSES and core_count() > 1
        self._executor = self._new_executor()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._executor.shutdown(cancel_futures=True)

    async def record(
        self, name: str, revise: Revise, *, heavy: bool, also: Callable[[], None] = lambda: None
    ) -> tuple[ServerRecord, ServerRecord] | None:
        """The record before and after; None if it has no page now, or could not be revised.

        `heavy` says that `revise` may score a surface. `also` runs in the same transaction.
        """
        while before := self._store.servers.get(name):
            try:
                after = await self._elsewhere(revise, before) if heavy else revise(before)
            except OSError:
                raise  # A full disk is every server's problem.
            except SnapshotDamaged as error:
                self._progress.note(f"{name} keeps its last result: {error}. Its next scan repairs the file.")
                return None
            except Exception as error:
                self._progress.note(f"{name} could not be scored, and keeps its last result: {error!r}.")
                return None
            with self._store.write():
                if self._store.servers.get(name) != before:
                    continue  # The service changed it meanwhile: decide again, from what it wrote.
                if after != before:
                    self._store.servers.save(after)
                also()
                return before, after
        return None

    async def _elsewhere(self, revise: Revise, record: ServerRecord, crashes: int = 0) -> ServerRecord:
        executor = self._executor
        try:
            return await asyncio.get_running_loop().run_in_executor(executor, revise, record)
        except BrokenExecutor:
            # One killed worker fails all that was queued, so the others get another go.
            if executor is self._executor:
                self._executor = self._new_executor()
            if crashes == _CRASHES_ALLOWED:
                raise
            return await self._elsewhere(revise, record, crashes + 1)

    def _new_executor(self) -> Executor:
        return process_pool() if self._in_processes else ThreadPoolExecutor(1)
