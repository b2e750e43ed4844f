"""Runs many scans at once on workers."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from crawler.entry import Entry
from crawler.remotes import remote_url
from crawler.room import Room
from crawler.scan import Scanner
from crawler.snapshot import Source
from toolgrade.cluster.broker import Broker
from toolgrade.cluster.connection import connect
from toolgrade.cluster.delegation import Delegate, DelegatedPackages, DelegatedRemotes
from toolgrade.cluster.exchange import Exchange
from toolgrade.cluster.messages import BEAT_SECONDS
from toolgrade.progress import Progress
from toolgrade.project import Project
from toolgrade.update.dispatch import Deliver, host_lanes


@dataclass(frozen=True)
class ClusterDispatcher:
    project: Project
    progress: Progress
    broker: Broker

    async def scan(self, entries: Sequence[Entry], deliver: Deliver) -> None:
        source = Source.HTTP if any(entry.remotes for entry in entries) else Source.STDIO
        async with connect(self.broker) as redis:
            exchange = Exchange(self.broker, redis, source, self.project.settings, self.progress)
            try:
                async with asyncio.TaskGroup() as group:
                    watching = group.create_task(exchange.watch())
                    await self._scan(entries, source, deliver, exchange)
                    watching.cancel()
            except BaseExceptionGroup as failures:
                raise _first_cause(failures) from None
            finally:
                await exchange.close()

    async def _scan(
        self, entries: Sequence[Entry], source: Source, deliver: Deliver, exchange: Exchange
    ) -> None:
        limits = self.project.settings.limits
        if source is Source.HTTP:
            lanes, most = host_lanes(entries, limits.requests_per_host), limits.requests_total
        else:
            lanes, most = [[entry] for entry in entries], len(entries)
        expected = Counter(
            url for entry in entries for remote in entry.remotes if (url := remote_url(remote))
        )
        delegate = Delegate(self.project, exchange)
        async with DelegatedRemotes(delegate, expected) as remotes, asyncio.TaskGroup() as group:
            scanner, room = Scanner(remotes, DelegatedPackages(delegate)), Room(limits)

            async def drain(lane: list[Entry]) -> None:
                for entry in lane:
                    with room.claimed():
                        await deliver(entry.name, await scanner.scan(entry))

            # A lane holds one result until it is recorded, so slow recording slows the scanning.
            running: set[asyncio.Task[None]] = set()
            for lane in lanes:
                while len(running) >= min(most, exchange.places or 1):
                    wait = BEAT_SECONDS if exchange.places else BEAT_SECONDS / 20  # Workers come and go.
                    _, running = await asyncio.wait(
                        running, timeout=wait, return_when=asyncio.FIRST_COMPLETED
                    )
                running.add(group.create_task(drain(lane)))


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
