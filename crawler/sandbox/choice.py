"""Finds a sandbox that works on this machine."""

import asyncio

from crawler.limits import Limits
from crawler.sandbox.base import UnavailableError
from crawler.sandbox.bubblewrap import Bubblewrap
from crawler.sandbox.container import Containers

SANDBOXES = ("bubblewrap", "podman", "docker")
_TRIAL_SECONDS = 90


class Sandboxes:
    """Each is tried out once, when it is first needed."""

    def __init__(self, setting: str, limits: Limits) -> None:
        self._setting = setting
        self._limits = limits
        self._lock = asyncio.Lock()
        self._working: dict[str, Bubblewrap | Containers] = {}
        self.problems: dict[str, str] = {}

    async def for_packages(self) -> Bubblewrap | Containers | None:
        return await self._first([name for name in SANDBOXES if self._setting in ("auto", name)])

    async def for_images(self) -> Containers | None:
        """Bubblewrap cannot run an image, so choosing it leaves the choice of engine open."""
        names = [name for name in SANDBOXES[1:] if self._setting in ("auto", "bubblewrap", name)]
        sandbox = await self._first(names)
        return sandbox if isinstance(sandbox, Containers) else None

    async def _first(self, names: list[str]) -> Bubblewrap | Containers | None:
        async with self._lock:
            for name in names:
                if name not in self._working and name not in self.problems:
                    await self._open(name)
                if name in self._working:
                    return self._working[name]
        return None

    async def _open(self, name: str) -> None:
        try:
            async with asyncio.timeout(_TRIAL_SECONDS):
                if name == "bubblewrap":
                    self._working[name] = await Bubblewrap.open(self._limits)
                else:
                    self._working[name] = await Containers.open(name, self._limits)
        except UnavailableError as error:
            self.problems[name] = str(error)
        except TimeoutError:
            self.problems[name] = f"{name} does not answer"
        except OSError as error:
            self.problems[name] = f"{name} failed ({error.strerror})"
