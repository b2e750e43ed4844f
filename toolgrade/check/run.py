"""The one function behind the command, the page, the API and the MCP tool."""

import asyncio
from typing import Any

import anyio.to_process

from crawler.guard import AddressGuard
from crawler.limits import Limits
from crawler.probe import probe_server
from crawler.probe.record import Probe
from toolgrade import clock
from toolgrade.check.result import judge
from toolgrade.errors import UserError
from toolgrade.version import __version__

# A thread still competes with the event loop for the interpreter, and cannot be stopped at the deadline.
# That matters only past this many bytes of tools, where a process earns the seconds it takes to start.
_HEAVY_BYTES = 500_000


class TooSlow(UserError):
    """The server answered, but there was no time left to judge what it sent."""


async def run_check(
    url: str, *, limits: Limits, guard: AddressGuard, about: str | None = None, now: clock.Clock = clock.now
) -> dict[str, Any]:
    """The `result` of /v1/check. `url` has passed `parse_target`; the page `about` explains us."""
    deadline = asyncio.get_running_loop().time() + limits.check_seconds
    explained = f"; +{about}".encode("ascii", "backslashreplace").decode() if about else ""
    user_agent = f"toolgrade/{__version__} (one-off check{explained})"
    probe = await probe_server(url, limits=limits, guard=guard, user_agent=user_agent)
    checked_at = clock.stamp(now())
    if not await asyncio.to_thread(_is_heavy, probe):
        return await asyncio.to_thread(judge, probe, checked_at)
    try:
        async with asyncio.timeout_at(deadline):
            return await anyio.to_process.run_sync(judge, probe, checked_at, cancellable=True)
    except TimeoutError:
        raise TooSlow(
            f"The tool list could not be judged within {limits.check_seconds:g} s (the limit check_seconds). "
            "Run toolgrade lint with --directory all and --score instead."
        ) from None


def _is_heavy(probe: Probe) -> bool:
    size = len(probe.instructions or "")
    return any((size := size + len(repr(page))) > _HEAVY_BYTES for page in probe.pages)
