"""Rebuilds the site for the service. Changes that arrive during one build share the next."""

import asyncio

from toolgrade.service.background import in_thread
from toolgrade.service.context import Context
from toolgrade.update import actions


class Publisher:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._turn = asyncio.Lock()
        self._started = self._finished = 0

    async def publish(self) -> None:
        """Returns once the site shows all that was stored before the call."""
        needed = self._started + 1
        async with self._turn:
            if self._finished < needed:
                self._started += 1
                await in_thread(lambda: actions.publish(self._context.current_project()))
                self._finished = self._started
