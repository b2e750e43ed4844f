"""The Redis client that everything but Celery's own queue goes through."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from redis.asyncio import BlockingConnectionPool, Connection, Redis, SSLConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, RedisError

from toolgrade.cluster.broker import Broker
from toolgrade.errors import UserError

TIMEOUT_SECONDS = 10
BROKER_FAULTS = (RedisError, OSError)
# Every deadline is on Redis's clock, so the machines' own clocks need not agree.
_NOW = "local time = redis.call('TIME'); local now = time[1] * 1000 + math.floor(time[2] / 1000)\n"


class _Client(Redis):
    async def execute_command(self, *arguments: Any, **options: Any) -> Any:
        """redis-py sends through `wait_for`, which on Python 3.11 can swallow a cancellation."""
        task = asyncio.current_task()
        assert task
        before = task.cancelling()
        try:
            return await super().execute_command(*arguments, **options)  # type: ignore[no-untyped-call]
        finally:
            if task.cancelling() > before:
                raise asyncio.CancelledError


@asynccontextmanager
async def connect(broker: Broker) -> AsyncIterator[Redis]:
    """Raises UserError if the broker does not answer now. Later faults are BROKER_FAULTS."""
    options: dict[str, Any] = broker.tls_options if broker.tls else {}
    pool = BlockingConnectionPool(
        max_connections=16,
        connection_class=SSLConnection if broker.tls else Connection,
        host=broker.host,
        port=broker.port,
        db=broker.database,
        username=broker.username,
        password=broker.password,
        protocol=2,
        socket_timeout=TIMEOUT_SECONDS,
        socket_connect_timeout=TIMEOUT_SECONDS,
        retry=Retry(NoBackoff(), 0),
        **options,
    )
    try:
        redis = _Client(connection_pool=pool)
        try:
            await run_script(redis, "return now", [])
        except BROKER_FAULTS as error:
            raise UserError(explain_fault(broker, error)) from None
        yield redis
    finally:
        with suppress(*BROKER_FAULTS):
            await pool.disconnect()


async def run_script(redis: Redis, script: str, keys: Sequence[str], *arguments: str | bytes | int) -> Any:
    """The script has `now`, in milliseconds."""
    return await redis.register_script(_NOW + script)(keys, arguments)


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def explain_fault(broker: Broker, error: Exception) -> str:
    if isinstance(error, AuthenticationError):
        refusal = "refused the password" if broker.password else "wants a password"
        return f"The broker at {broker} {refusal}. Give it as in redis://:PASSWORD@HOST, percent-encoded."
    cause = str(error).rstrip(".") or type(error).__name__
    if broker.password:
        cause = cause.replace(broker.password, "…")
    return (
        f"The broker at {broker} cannot be used ({cause}). Check that Redis runs there, and can be reached."
    )
