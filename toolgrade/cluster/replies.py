"""Reads replies within the coordinator's memory. A large one waits in Redis until there is room for it."""

import asyncio
from contextlib import suppress

from crawler.attempt import Attempt
from crawler.room import Claim, NoRoom, current_claim
from toolgrade.cluster.connection import BROKER_FAULTS
from toolgrade.cluster.messages import InvalidMessage, Job, decode_reply, largest_reply
from toolgrade.cluster.tickets import Tickets


class ReplyReader:
    def __init__(self, tickets: Tickets) -> None:
        self._tickets = tickets
        self._reading = asyncio.Lock()  # What a reply takes is known only once it is here.

    async def read(self, ticket: str, reply: bytes | int, job: Job) -> Attempt | None:
        """`reply` is what `Tickets.collect` gave. None if Redis lost it. Raises InvalidMessage."""
        claim, attempt, largest = current_claim.get(), None, largest_reply(job.limits)
        assert claim
        try:
            if isinstance(reply, int) and reply > largest:
                raise InvalidMessage(f"is larger than {largest:,} bytes")
            with suppress(*BROKER_FAULTS):
                data = await self._admit(ticket, reply, claim)
                attempt = None if data is None else decode_reply(data, ticket, job)
            return attempt
        finally:
            if not (attempt and attempt.snapshot and attempt.snapshot.tools):
                claim.give_back()  # The entry's next try may wait for a scan that needs the room.
            if isinstance(reply, int):
                with suppress(*BROKER_FAULTS):
                    await self._tickets.discard(ticket)

    async def _admit(self, ticket: str, reply: bytes | int, claim: Claim) -> bytes | None:
        with suppress(NoRoom):
            return await self._load(ticket, reply, claim)
        await claim.take_turn()
        return await self._load(ticket, reply, claim)

    async def _load(self, ticket: str, reply: bytes | int, claim: Claim) -> bytes | None:
        if isinstance(reply, bytes):
            data: bytes | None = reply
        else:
            async with self._reading:
                data = await self._tickets.read(ticket, reply)
        claim.add(data or b"")
        return data
