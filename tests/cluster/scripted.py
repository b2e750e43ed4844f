"""Workers that do just what a test says. They read Celery's messages off Redis as plain JSON."""

import asyncio
import base64
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from crawler.attempt import Attempt
from crawler.entry import Entry, Remote
from crawler.limits import MIB, Limits
from crawler.snapshot import Capture, Snapshot, Source, Transport
from tests.support.projects import Notes, tool, write_project
from toolgrade.cluster import roster
from toolgrade.cluster.broker import chosen_broker
from toolgrade.cluster.choice import choose_dispatcher
from toolgrade.cluster.connection import connect
from toolgrade.cluster.messages import Card, Job, encode_reply
from toolgrade.cluster.tickets import Tickets
from toolgrade.version import __version__

LISTED = Attempt(Source.HTTP, "", Snapshot([tool()], {}, Capture(Transport.STREAMABLE_HTTP)))


@dataclass
class Order:
    tickets: Tickets
    ticket: str
    job: Job

    async def reply(self, attempt=LISTED):
        await self.tickets.reply(self.ticket, encode_reply(self.ticket, self.job.step.key, attempt))

    async def die(self):
        """As if it had begun, and its lease had then run out."""
        await replace(self.tickets, lease_seconds=0).hold([self.ticket])


@asynccontextmanager
async def scripted_worker(script, name="scripted", places=8, version=__version__):
    card = Card(name=name, version=version, places={Source.HTTP: places, Source.STDIO: places})

    async def serve(redis):
        async with asyncio.TaskGroup() as group:
            while True:
                await roster.announce(redis, card)
                if popped := await redis.brpop([card.queue], 0.5):
                    message = json.loads(popped[1])
                    assert message["content-type"] == "application/json"
                    run, ticket, lease, job = json.loads(base64.b64decode(message["body"]))[0]
                    order = Order(Tickets(redis, run, lease), ticket, Job.decode(job, MIB, Limits()))
                    group.create_task(script(order))

    async with connect(chosen_broker()) as redis, asyncio.TaskGroup() as group:
        await roster.announce(redis, card)
        serving = group.create_task(serve(redis))
        yield redis
        serving.cancel()


def remote_entries(*urls):
    return [Entry(name=f"test/s{number}", remotes=(Remote(url=url),)) for number, url in enumerate(urls)]


async def dispatch(folder, entries, deliver=None, notes=None, **settings):
    """Each entry's attempts, in the order they were delivered, and the notes."""
    delivered, notes = {}, notes or Notes()

    async def keep(name, attempts):
        assert name not in delivered
        delivered[name] = attempts
        if deliver:
            await deliver()

    async with asyncio.timeout(180):
        await choose_dispatcher(write_project(folder, **settings), notes).scan(entries, keep)
    return delivered, str(notes)
