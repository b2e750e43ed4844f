"""The per-host limit, across every worker and coordinator of one broker."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from redis.asyncio import Redis

from toolgrade.cluster.connection import BROKER_FAULTS, milliseconds, run_script
from toolgrade.cluster.messages import BEAT_SECONDS

_LOOK_AGAIN_SECONDS = 0.1

# KEYS are the line in order of arrival, each member's deadline, and the pause. Joins, or renews.
_STAND = """
for _, gone in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', now)) do
  redis.call('ZREM', KEYS[1], gone)
  redis.call('ZREM', KEYS[2], gone)
end
local last = redis.call('ZRANGE', KEYS[1], -1, -1, 'WITHSCORES')[2] or 0
if ARGV[3] == 'holding' then
  redis.call('ZADD', KEYS[1], 0, ARGV[1])  -- At the front, even if Redis had lost it.
else
  redis.call('ZADD', KEYS[1], 'NX', last + 1, ARGV[1])
end
redis.call('ZADD', KEYS[2], now + ARGV[2], ARGV[1])
for i = 1, 2 do
  if redis.call('PTTL', KEYS[i]) < tonumber(ARGV[2]) then redis.call('PEXPIRE', KEYS[i], ARGV[2]) end
end
return {redis.call('ZRANK', KEYS[1], ARGV[1]), redis.call('EXISTS', KEYS[3])}
"""
_LEAVE = "redis.call('ZREM', KEYS[1], ARGV[1]); redis.call('ZREM', KEYS[2], ARGV[1])"
_PAUSE = (
    "if redis.call('PTTL', KEYS[3]) < tonumber(ARGV[1]) then redis.call('SET', KEYS[3], 1, 'PX', ARGV[1]) end"
)


@dataclass(frozen=True)
class RedisHostGate:
    """A host has one line, whose first `per_host` may scan. A place that is not renewed falls free.

    While Redis is away nobody is let in.
    """

    redis: Redis
    per_host: int
    lease_seconds: float

    @asynccontextmanager
    async def slot(self, host: str) -> AsyncIterator[None]:
        token = secrets.token_hex(8)
        try:
            while not await self._stand(host, token, "waiting"):
                await asyncio.sleep(_LOOK_AGAIN_SECONDS)
            over = asyncio.get_running_loop().create_future()
            renewing = asyncio.create_task(self._renew(host, token, over))
            try:
                yield
            finally:
                over.set_result(None)  # Cancelled mid-command, a renewal could land after the leaving.
                await asyncio.wait([renewing])
        finally:
            with suppress(*BROKER_FAULTS):
                await run_script(self.redis, _LEAVE, _keys(host), token)

    async def pause(self, host: str, seconds: float) -> None:
        with suppress(*BROKER_FAULTS):
            await run_script(self.redis, _PAUSE, _keys(host), max(1, milliseconds(seconds)))

    async def _stand(self, host: str, token: str, state: str) -> bool:
        """Whether it may scan."""
        try:
            lease = milliseconds(self.lease_seconds)
            rank, paused = await run_script(self.redis, _STAND, _keys(host), token, lease, state)
        except BROKER_FAULTS:
            return False
        return bool(rank < self.per_host and not paused)

    async def _renew(self, host: str, token: str, over: asyncio.Future[None]) -> None:
        while not (await asyncio.wait([over], timeout=min(BEAT_SECONDS, self.lease_seconds / 3)))[0]:
            await self._stand(host, token, "holding")


def _keys(host: str) -> list[str]:
    return [f"toolgrade:host:{part}:{host}" for part in ("line", "leases", "pause")]
