"""Runs many scans at once in this process."""

import asyncio
import sys
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from crawler.attempt import Attempt
from crawler.entry import Entry
from crawler.guard import AddressGuard
from crawler.packages import PackageScanner
from crawler.remotes import RemoteScanner, remote_host, remote_url
from crawler.room import Room
from crawler.scan import Scanner
from toolgrade.progress import Progress
from toolgrade.project import Project
from toolgrade.update.tasks import Turnstile, for_each

Deliver = Callable[[str, list[Attempt]], Awaitable[None]]


class Dispatcher(Protocol):
    async def scan(self, entries: Sequence[Entry], deliver: Deliver) -> None:
        """Hand each entry's name and `Scanner.scan` attempts to `deliver`, once, in any order.

        The entries of one call have only remotes, or none. `deliver` is slow when recording falls behind.
        """


@dataclass(frozen=True)
class LocalDispatcher:
    project: Project
    progress: Progress
    guard: AddressGuard | None = None

    async def scan(self, entries: Sequence[Entry], deliver: Deliver) -> None:
        settings = self.project.settings
        limits = settings.limits
        guard = self.guard or AddressGuard(allow_private=settings.allow_private)
        expected = Counter(
            url for entry in entries for remote in entry.remotes if (url := remote_url(remote))
        )
        if any(entry.remotes for entry in entries):
            lanes, at_once = host_lanes(entries, limits.requests_per_host), limits.requests_total
        else:
            lanes, at_once = [[entry] for entry in entries], limits.packages_at_once
        allow_open_files(4 * limits.requests_total)
        packages = PackageScanner(
            limits,
            sandbox=settings.sandbox,
            allow_private=settings.allow_private,
            cache_dir=self.project.work / "packages",
            notify=self.progress.note,
        )
        try:
            async with RemoteScanner(limits, guard, self.project.user_agent, expected=expected) as remotes:
                scanner, room = Scanner(remotes, packages), Room(limits)
                places, turnstile = asyncio.Semaphore(at_once), Turnstile()

                async def scan_one(turn: asyncio.Lock, entry: Entry) -> None:
                    async with places:
                        with room.claimed():
                            async with turn:
                                attempts = await scanner.scan(entry)
                            await deliver(entry.name, attempts)

                async def drain(lane: list[Entry]) -> None:
                    # A long lane decides when the crawl ends, so it scans on while its results queue.
                    unrecorded = 1 + at_once * len(lane) // len(entries)
                    await turnstile.wait_for_a_lull()
                    await for_each(lane, partial(scan_one, asyncio.Lock()), unrecorded)

                await for_each(lanes, drain, at_once)
        finally:
            await packages.close()


def allow_open_files(count: int) -> None:
    """macOS starts a process with 256, and one scan can hold two sockets."""
    if sys.platform == "win32":
        return
    import resource

    with suppress(ValueError, OSError):
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            resource.setrlimit(resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard))


def host_lanes(entries: Iterable[Entry], per_host: int) -> list[list[Entry]]:
    """Queues that are each worked through in order, the longest first.

    A host gets no more lanes than it may have requests, so a large one starts at once and holds up nobody.
    """
    by_host = defaultdict(list)
    for entry in entries:
        by_host[remote_host(entry.remotes[0])].append(entry)
    lanes = []
    for queue in by_host.values():
        queue.sort(key=lambda entry: entry.remotes[0].url)  # A shared reply is held only briefly.
        lanes += [queue[start::per_host] for start in range(min(per_host, len(queue)))]
    return sorted(lanes, key=len, reverse=True)
