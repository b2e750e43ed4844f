"""The coordinator's end: gives each job to a worker that has room, until one replies."""

import asyncio
import secrets
import time
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass

from redis.asyncio import Redis

from crawler.attempt import Attempt
from crawler.snapshot import Source
from toolgrade.cluster import roster
from toolgrade.cluster.broker import Broker
from toolgrade.cluster.connection import BROKER_FAULTS, explain_fault
from toolgrade.cluster.messages import (
    BEAT_SECONDS,
    Card,
    InvalidMessage,
    Job,
    not_scanned,
)
from toolgrade.cluster.policy import Permission
from toolgrade.cluster.replies import ReplyReader
from toolgrade.cluster.tasks import SEND_FAULTS, Envelope, Sender
from toolgrade.cluster.tickets import Lapse, Tickets
from toolgrade.errors import UserError
from toolgrade.progress import Progress
from toolgrade.settings import Settings
from toolgrade.version import __version__

MOST_LOSSES = 4
_LOSSES_OF_A_SUSPECT = 2
_MOST_SENDS = 12
_FAREWELL_SECONDS = 2


class KillsWorkers(Exception):
    """MOST_LOSSES workers were lost with this job."""


@dataclass(frozen=True)
class Answer:
    attempt: Attempt
    worker: Card


class Exchange:
    """`watch` must be running while anything waits for `ask`."""

    def __init__(
        self, broker: Broker, redis: Redis, source: Source, settings: Settings, progress: Progress
    ) -> None:
        self._broker, self._redis, self._source, self._progress = broker, redis, source, progress
        self._settings = settings.cluster
        self._tickets = Tickets(redis, secrets.token_hex(8), settings.cluster.lease_seconds)
        self._reader = ReplyReader(self._tickets)
        self._sender, self._sending = Sender(broker), ThreadPoolExecutor(1)
        self._workers: list[Card] = []
        self._last_seen: dict[frozenset[Permission], float] = {}  # A worker with just these permissions.
        self._busy: Counter[str] = Counter()
        self._out: dict[str, asyncio.Future[bytes | int | Lapse]] = {}
        self._changed = asyncio.Event()
        self._suspects = asyncio.Lock()
        self._fatal: str | None = None
        self._said: set[str] = set()

    @property
    def places(self) -> int:
        return sum(card.places[self._source] for card in self._workers)

    def say_once(self, message: str) -> None:
        if message not in self._said and len(self._said) < 1000:
            self._said.add(message)
            self._progress.note(message)

    async def ask(self, job: Job, needs: frozenset[Permission], skip: Collection[str]) -> Answer | None:
        """None if no worker has the permissions, other than those named in `skip`. Raises KillsWorkers."""
        losses = 0
        unresponsive: set[str] = set()
        async with AsyncExitStack() as stack:
            for _ in range(_MOST_SENDS):
                worker = await self._choose(needs, skip, unresponsive)
                if worker is None:
                    return None
                outcome = await self._send(job, worker)
                if isinstance(outcome, Attempt):
                    return Answer(outcome, worker)
                if outcome is Lapse.RETURNED:
                    # If Redis lost the ticket, the worker stops at its next beat. Until then, it scans.
                    await asyncio.sleep(2 * BEAT_SECONDS)
                    continue
                self.say_once(f"Worker {worker.name} went silent. Its scans are redone.")
                unresponsive.add(worker.name)
                losses += outcome is Lapse.LOST
                if losses == MOST_LOSSES:
                    raise KillsWorkers
                if outcome is Lapse.LOST and losses == _LOSSES_OF_A_SUSPECT:
                    # All that ran beside the culprit were lost with it, so the last tries take turns.
                    await stack.enter_async_context(self._suspects)
        self._fatal = (
            f"A scan was sent {_MOST_SENDS} times, and no worker took it. Check the workers' output, and "
            f"that Redis at {self._broker} has memory to spare and evicts no keys."
        )
        return await asyncio.Future()  # `watch` ends the run. Raised here, it would pass for a scan's fault.

    async def _choose(
        self, needs: frozenset[Permission], skip: Collection[str], unresponsive: Collection[str]
    ) -> Card | None:
        while True:
            allowed = [card for card in self._workers if needs <= set(card.permissions)]
            fit = [card for card in allowed if card.name not in skip]
            fit = [card for card in fit if card.name not in unresponsive] or fit
            if free := [card for card in fit if self._load(card) < 1]:
                return min(free, key=self._load)
            if self._workers and not fit and (allowed or not self._may_come_back(needs)):
                return None
            await self._changed.wait()

    def _load(self, card: Card) -> float:
        return self._busy[card.name] / card.places[self._source]

    def _may_come_back(self, needs: frozenset[Permission]) -> bool:
        recently = time.monotonic() - self._settings.wait_seconds
        return any(needs <= permissions and seen > recently for permissions, seen in self._last_seen.items())

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def _send(self, job: Job, worker: Card) -> Attempt | Lapse:
        loop, ticket = asyncio.get_running_loop(), secrets.token_hex(8)
        envelope = Envelope(self._tickets.run, ticket, self._tickets.lease_seconds, job.encode())
        self._busy[worker.name] += 1
        try:
            await self._tickets.offer(ticket)
            self._out[ticket] = awaited = loop.create_future()
            await loop.run_in_executor(self._sending, self._sender.send, worker.queue, envelope)
            outcome = await awaited
            if outcome is Lapse.UNTAKEN:
                await self._redis.expire(worker.queue, 3600)  # Nobody empties a dead worker's queue.
        except SEND_FAULTS:
            return Lapse.RETURNED
        finally:
            self._out.pop(ticket, None)
            self._busy[worker.name] -= 1
            self._wake()
        if isinstance(outcome, Lapse):
            return outcome
        try:
            return await self._reader.read(ticket, outcome, job) or Lapse.RETURNED
        except InvalidMessage as error:
            self.say_once(f"A reply from worker {worker.name} was refused: it {error}.")
            return not_scanned(job, "The scanner's worker sent an invalid result.")

    async def watch(self) -> None:
        """Never returns. Raises UserError once there has been no broker, or no worker, for too long."""
        next_survey, last_well, trouble = 0.0, time.monotonic(), None
        while not self._fatal:
            before = trouble
            try:
                if time.monotonic() >= next_survey:
                    await self._survey()
                    next_survey = time.monotonic() + BEAT_SECONDS / 2
                trouble = None if self._workers else self._no_worker
                for ticket, reply in (await self._tickets.collect(BEAT_SECONDS / 2)).items():
                    self._settle(ticket, reply)
            except BROKER_FAULTS as error:
                trouble, self._workers = explain_fault(self._broker, error), []
                await asyncio.sleep(BEAT_SECONDS / 4)
            if trouble is None:
                last_well = time.monotonic()
            elif time.monotonic() - last_well > self._settings.wait_seconds:
                raise UserError(f"{trouble} Then run this again; what was scanned so far is kept.")
            elif before is None:
                self._progress.note(f"{trouble} Waiting up to {self._settings.wait_seconds:g} seconds.")
        raise UserError(self._fatal)

    @property
    def _no_worker(self) -> str:
        return (
            f"No worker on {self._broker} takes {self._source} scans. "
            "Start one with `toolgrade worker`, or scan here with `--broker none`."
        )

    async def _survey(self) -> None:
        lapsed = await self._tickets.lapsed(self._out)
        cards = await roster.live_workers(
            self._redis, min(roster.SILENCE_SECONDS, self._tickets.lease_seconds)
        )
        for card in cards:
            if card.version != __version__:
                self.say_once(
                    f"Worker {card.name} is not used: it runs {card.version}, and this is {__version__}."
                )
        self._workers = [
            card for card in cards if card.version == __version__ and self._source in card.places
        ]
        self._last_seen |= {frozenset(card.permissions): time.monotonic() for card in self._workers}
        for ticket, lapse in lapsed.items():
            self._settle(ticket, lapse)
        self._wake()

    def _settle(self, ticket: str, outcome: bytes | int | Lapse) -> None:
        if (awaited := self._out.pop(ticket, None)) and not awaited.done():
            awaited.set_result(outcome)

    async def close(self) -> None:
        """The workers drop what they are still scanning for this run."""
        self._sending.submit(self._sender.close)
        self._sending.shutdown(wait=False)
        with suppress(*BROKER_FAULTS):
            async with asyncio.timeout(_FAREWELL_SECONDS):
                await self._tickets.void_all()
