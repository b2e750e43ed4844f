"""Runs many coroutines on one event loop without swamping it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")

_QUIET_SECONDS = 0.001  # A turn of the loop that had next to nothing else to do.
_MOST_TURNS = 20  # Work that never lets up, such as a flood from one server, must not stop the rest.


async def for_each(items: Sequence[_Item], work: Callable[[_Item], Awaitable[None]], at_once: int) -> None:
    """The first failure cancels the rest, and is raised as itself."""
    pending = iter(items)

    async def worker() -> None:
        for item in pending:
            await work(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(at_once, len(items))):
                group.create_task(worker())
    except BaseExceptionGroup as failures:
        raise failures.exceptions[0] from None


class Turnstile:
    """Lets new work in one piece at a time, each once the loop has caught up with the work under way.

    A request takes several turns of the loop. If hundreds of scans start at once, every turn is long.
    """

    def __init__(self) -> None:
        self._queue = asyncio.Lock()

    async def wait_for_a_lull(self) -> None:
        async with self._queue:
            for _ in range(_MOST_TURNS):
                started = time.perf_counter()
                await asyncio.sleep(0)
                if time.perf_counter() - started < _QUIET_SECONDS:
                    return
