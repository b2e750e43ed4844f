"""The jobs that one coordinator has out. A worker scans only while it holds a job's ticket.

Celery's Redis transport gives back a dead worker's message only after a fixed visibility timeout, which
would have to outlast the slowest install, and knows nothing of messages that Redis lost. A ticket is a
short lease instead, and the coordinator sends again whatever has no valid one.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from redis.asyncio import Redis

from crawler.limits import KIB
from toolgrade.cluster.connection import milliseconds, run_script


class Lapse(StrEnum):
    RETURNED = "returned"  # By a worker that was told to stop, or because Redis lost it.
    UNTAKEN = "untaken"  # The job never reached its worker.
    LOST = "lost"  # The worker began it, and went silent.


# KEYS are the tickets (each "LAPSE DEADLINE": what it becomes, and when), the replies, and a bell.
_OFFER = """
redis.call('HSET', KEYS[1], ARGV[2], 'untaken ' .. string.format('%d', now + ARGV[1]))
redis.call('PEXPIRE', KEYS[1], ARGV[1] * 2)
"""
_HOLD = """
local void = {}
for i = 2, #ARGV do
  if redis.call('HEXISTS', KEYS[1], ARGV[i]) == 1 and redis.call('HEXISTS', KEYS[2], ARGV[i]) == 0 then
    redis.call('HSET', KEYS[1], ARGV[i], 'lost ' .. string.format('%d', now + ARGV[1]))
  else
    table.insert(void, ARGV[i])
  end
end
return void
"""
_REPLY = """
if redis.call('HEXISTS', KEYS[1], ARGV[2]) == 1 and redis.call('HSETNX', KEYS[2], ARGV[2], ARGV[3]) == 1 then
  redis.call('RPUSH', KEYS[3], 1)
  redis.call('PEXPIRE', KEYS[2], ARGV[1] * 2)
  redis.call('PEXPIRE', KEYS[3], ARGV[1] * 2)
end
"""
_COLLECT = """
redis.call('DEL', KEYS[3])
local replies = {}
for _, ticket in ipairs(redis.call('HKEYS', KEYS[2])) do
  local size = redis.call('HSTRLEN', KEYS[2], ticket)
  local small = size <= tonumber(ARGV[1])
  if redis.call('HDEL', KEYS[1], ticket) == 1 then
    table.insert(replies, {ticket, small and redis.call('HGET', KEYS[2], ticket) or size})
  end
  if small then redis.call('HDEL', KEYS[2], ticket) end
end
return replies
"""
_LAPSED = """
for i = 1, 2 do redis.call('PEXPIRE', KEYS[i], ARGV[1] * 2) end
local lapsed = {}
for i = 2, #ARGV do
  local lapse, deadline = string.match(redis.call('HGET', KEYS[1], ARGV[i]) or '', '^(%a+) (%d+)$')
  if lapse ~= 'lost' and lapse ~= 'untaken' then
    redis.call('HDEL', KEYS[2], ARGV[i])
    lapse, deadline = 'returned', 0
  end
  -- A deadline too far ahead means that Redis's clock was set back.
  local left = tonumber(deadline) - now
  if (left < 0 or left > ARGV[1] * 2) and redis.call('HEXISTS', KEYS[2], ARGV[i]) == 0 then
    redis.call('HDEL', KEYS[1], ARGV[i])
    table.insert(lapsed, {ARGV[i], lapse})
  end
end
return lapsed
"""
_READ = """
return redis.call('HSTRLEN', KEYS[2], ARGV[1]) == tonumber(ARGV[2]) and redis.call('HGET', KEYS[2], ARGV[1])
"""
_SMALL_REPLY = 64 * KIB


@dataclass(frozen=True)
class Tickets:
    """Its keys expire soon after the coordinator stops calling `lapsed`, and the workers then stop too."""

    redis: Redis
    run: str
    lease_seconds: float

    @property
    def keys(self) -> list[str]:
        return [f"toolgrade:run:{self.run}:{part}" for part in ("tickets", "replies", "bell")]

    @property
    def _lease(self) -> int:
        return milliseconds(self.lease_seconds)

    async def offer(self, ticket: str) -> None:
        await run_script(self.redis, _OFFER, self.keys, self._lease, ticket)

    async def hold(self, tickets: Iterable[str]) -> set[str]:
        """Take or renew them. Returns those that are wanted no longer."""
        return {one.decode() for one in await run_script(self.redis, _HOLD, self.keys, self._lease, *tickets)}

    async def give_back(self, ticket: str) -> None:
        await self.redis.hdel(self.keys[0], ticket)

    async def reply(self, ticket: str, data: bytes) -> None:
        """A second reply, or a late one, is dropped."""
        await run_script(self.redis, _REPLY, self.keys, self._lease, ticket, data)

    async def collect(self, wait_seconds: float) -> dict[str, bytes | int]:
        """New replies by ticket. Of a large one only the size comes: it stays in Redis until `discard`."""
        await self.redis.blpop([self.keys[2]], wait_seconds)
        replies = await run_script(self.redis, _COLLECT, self.keys, _SMALL_REPLY)
        return {ticket.decode(errors="replace"): reply for ticket, reply in replies}

    async def read(self, ticket: str, size: int) -> bytes | None:
        """A large reply; None if Redis has it no longer."""
        data: bytes | None = await run_script(self.redis, _READ, self.keys, ticket, size)
        return data

    async def discard(self, ticket: str) -> None:
        await self.redis.hdel(self.keys[1], ticket)

    async def lapsed(self, tickets: Iterable[str]) -> dict[str, Lapse]:
        """Those of them that will get no reply. They are void from now on."""
        found = await run_script(self.redis, _LAPSED, self.keys, self._lease, *tickets)
        return {ticket.decode(): Lapse(lapse.decode()) for ticket, lapse in found}

    async def void_all(self) -> None:
        await self.redis.delete(*self.keys)
