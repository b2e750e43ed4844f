"""A worker's life: it announces itself, holds the tickets of what it scans, and replies."""

import asyncio
import re
import secrets
import signal
import socket
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from redis.asyncio import Redis

from crawler.attempt import Attempt
from crawler.errors import Reason
from crawler.limits import Limits
from crawler.room import Room
from crawler.snapshot import Source
from toolgrade.cluster import roster
from toolgrade.cluster.broker import Broker
from toolgrade.cluster.connection import BROKER_FAULTS, connect
from toolgrade.cluster.messages import BEAT_SECONDS, LARGEST_JOB, Card, InvalidMessage, Job, encode_reply
from toolgrade.cluster.policy import Policy
from toolgrade.cluster.runner import Runner
from toolgrade.cluster.tasks import Envelope, Receiver
from toolgrade.cluster.tickets import Tickets
from toolgrade.errors import UserError
from toolgrade.progress import Progress
from toolgrade.update.dispatch import allow_open_files
from toolgrade.version import __version__

_REPORT_EVERY_SECONDS = 60
_FAREWELL_SECONDS = 3
_Result = TypeVar("_Result")


def work(broker: Broker, policy: Policy, progress: Progress) -> None:
    async def serve() -> None:
        loop, stopping = asyncio.get_running_loop(), asyncio.Event()

        def stop(*_: object) -> None:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl-C does not wait.
            loop.call_soon_threadsafe(stopping.set)

        async with connect(broker) as redis:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, stop)
            await Worker(broker, redis, policy, progress).serve(stopping)

    allow_open_files(1024 + 4 * sum(policy.places.values()))
    asyncio.run(serve())


@dataclass
class _Held:
    tickets: Tickets
    task: asyncio.Task[None]
    renewed: float = field(default_factory=time.monotonic)

    def drop(self) -> None:
        if not self.task.cancelling():  # A second cancellation would cut its clean-up short.
            self.task.cancel()


class Worker:
    def __init__(self, broker: Broker, redis: Redis, policy: Policy, progress: Progress) -> None:
        self._broker, self._redis, self._progress = broker, redis, progress
        self._runner = Runner(policy, progress)
        self._room = Room(Limits(requests_total=policy.places.get(Source.HTTP, 1)))
        host = re.sub(r"[^A-Za-z0-9._-]", "", socket.gethostname())[:60]
        self._card = Card(
            name=f"{host}-{secrets.token_hex(4)}",
            version=__version__,
            places=policy.places,
            permissions=tuple(sorted(policy.permissions)),
        )
        self._held: dict[str, _Held] = {}
        self._stopping = False
        self._finished = 0

    async def serve(self, stopping: asyncio.Event) -> None:
        loop = asyncio.get_running_loop()

        def accept(envelope: Envelope) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._begin, envelope)

        receiver = Receiver(self._broker, self._card.queue, accept)
        receiver.start()
        tasks = [
            asyncio.create_task(work) for work in (stopping.wait(), self._beat(receiver), self._report())
        ]
        try:
            for ended in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
                ended.result()
        finally:
            for task in tasks:
                task.cancel()
            await self._leave()

    async def _beat(self, receiver: Receiver) -> None:
        ready = False
        while not receiver.fault:
            was_ready, ready = ready, receiver.listening
            try:
                # The card first: whoever sees a ticket lapse then also sees that its worker is gone.
                await (roster.announce if ready else roster.withdraw)(self._redis, self._card)
                await self._renew()
            except BROKER_FAULTS:
                ready = False
            if ready and not was_ready:
                self._progress.note(f"Worker {self._card.name} is ready on {self._broker}: {self._card}.")
            elif was_ready and not ready:
                self._progress.note(f"Lost the broker at {self._broker}. Trying again until it is back.")
            for held in self._held.values():
                if time.monotonic() - held.renewed > held.tickets.lease_seconds:
                    held.drop()  # By now another worker has it, and its place at the host.
            await asyncio.sleep(BEAT_SECONDS if ready else BEAT_SECONDS / 4)
        raise UserError(f"The worker could no longer read its queue ({receiver.fault}). Start it again.")

    async def _renew(self) -> None:
        by_run: dict[Tickets, dict[str, _Held]] = defaultdict(dict)
        for ticket, held in self._held.items():
            by_run[held.tickets][ticket] = held
        for tickets, mine in by_run.items():
            void = await tickets.hold(mine)
            for ticket, held in mine.items():
                held.renewed = time.monotonic()
                if ticket in void:
                    held.drop()

    async def _report(self) -> None:
        while True:
            before = self._finished
            await asyncio.sleep(_REPORT_EVERY_SECONDS)
            if self._finished > before:
                self._progress.note(f"Scans finished: {self._finished:,}. Running: {len(self._held):,}.")

    def _begin(self, envelope: Envelope) -> None:
        if envelope.ticket not in self._held:
            tickets = Tickets(self._redis, envelope.run, envelope.lease_seconds)
            task = asyncio.create_task(self._carry_out(envelope, tickets))
            self._held[envelope.ticket] = _Held(tickets, task)
            task.add_done_callback(lambda _: self._held.pop(envelope.ticket))

    async def _carry_out(self, envelope: Envelope, tickets: Tickets) -> None:
        ticket = envelope.ticket
        try:
            if self._stopping:
                await tickets.give_back(ticket)
            if await _persistently(lambda: tickets.hold([ticket]), tickets.lease_seconds):
                return
            with self._room.claimed():
                reply = await self._scan(envelope, tickets)
                await _persistently(lambda: tickets.reply(ticket, reply), tickets.lease_seconds)
            self._finished += 1
        except BROKER_FAULTS as error:
            self._progress.note(f"A scan is left for the coordinator to send again ({type(error).__name__}).")

    async def _scan(self, envelope: Envelope, tickets: Tickets) -> bytes:
        key = ""
        try:
            job = Job.decode(envelope.job, LARGEST_JOB, Limits())
            key = job.step.key
            return encode_reply(envelope.ticket, key, await self._runner.run(job, tickets))
        except InvalidMessage as error:
            self._progress.note(f"A job was refused: it {error}.")
        except Exception as error:  # One odd job must not cost the others their worker.
            self._progress.note(f"A job failed on this worker's side ({type(error).__name__}).")
        detail = "The scanner failed on its own side."
        return encode_reply(
            envelope.ticket, key, Attempt(Source.HTTP, "", reason=Reason.NOT_SCANNED, detail=detail)
        )

    async def _leave(self) -> None:
        """Scans are given back, not finished: an install can take minutes."""
        self._stopping = True
        unfinished = dict(self._held)
        for held in unfinished.values():
            held.drop()
        with suppress(*BROKER_FAULTS):
            async with asyncio.timeout(_FAREWELL_SECONDS):
                await roster.withdraw(self._redis, self._card)
                for ticket, held in unfinished.items():
                    await held.tickets.give_back(ticket)
        await asyncio.gather(*(held.task for held in unfinished.values()), return_exceptions=True)
        self._progress.note(f"Stopped. Scans finished: {self._finished:,}. Given back: {len(unfinished):,}.")


async def _persistently(call: Callable[[], Awaitable[_Result]], seconds: float) -> _Result:
    """One failed command should not cost a scan its whole lease."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*BROKER_FAULTS):
            return await call()
        await asyncio.sleep(BEAT_SECONDS / 4)
    return await call()
