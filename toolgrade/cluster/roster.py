"""Which workers are alive."""

import asyncio
from contextlib import suppress

from redis.asyncio import Redis

from crawler.limits import KIB, Limits
from toolgrade.cluster.broker import Broker
from toolgrade.cluster.connection import connect, milliseconds, run_script
from toolgrade.cluster.messages import Card, InvalidMessage

ROSTER = "toolgrade:workers"  # Cards, scored by when each was last shown.
SILENCE_SECONDS = 10.0  # A worker that has been silent for longer gets no new job.
_LARGEST_CARD = KIB

_ANNOUNCE = """
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - 3600000)
redis.call('ZADD', KEYS[1], now, ARGV[1])
redis.call('PEXPIRE', KEYS[1], 3600000)
"""
_LIVE = """
local cards = {}
for _, card in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], now - ARGV[1], now + ARGV[1], 'LIMIT', 0, 1000)) do
  if #card <= tonumber(ARGV[2]) then table.insert(cards, card) end
end
return cards
"""


async def announce(redis: Redis, card: Card) -> None:
    await run_script(redis, _ANNOUNCE, [ROSTER], card.encode())


async def withdraw(redis: Redis, card: Card) -> None:
    await redis.zrem(ROSTER, card.encode())


async def live_workers(redis: Redis, silence_seconds: float = SILENCE_SECONDS) -> list[Card]:
    cards = []
    for text in await run_script(redis, _LIVE, [ROSTER], milliseconds(silence_seconds), _LARGEST_CARD):
        with suppress(InvalidMessage):
            cards.append(Card.decode(text, _LARGEST_CARD, Limits()))
    return sorted(cards, key=lambda card: card.name)


def list_workers(broker: Broker) -> list[Card]:
    async def look() -> list[Card]:
        async with connect(broker) as redis:
            return await live_workers(redis)

    return asyncio.run(look())
