"""Scanners that have workers do the fetching and the running, and decide the rest here."""

import time
from collections import Counter

from crawler.attempt import Attempt
from crawler.entry import Command, Package, Remote
from crawler.errors import Reason, ScanError
from crawler.guard import AddressGuard
from crawler.packages import PackageScanner
from crawler.remotes import RemoteScanner, remote_host
from crawler.snapshot import Snapshot
from toolgrade.cluster.exchange import MOST_LOSSES, Answer, Exchange, KillsWorkers
from toolgrade.cluster.messages import Job, not_scanned
from toolgrade.cluster.policy import Permission
from toolgrade.cluster.reproduce import commands_fit, without_commands
from toolgrade.project import Project

_MOST_OPINIONS = 3


class Delegate:
    """Gets one job's attempt, and lays no worker's own shortcoming at a server's door."""

    def __init__(self, project: Project, exchange: Exchange) -> None:
        self.project, self.exchange = project, exchange
        self._last_connected: dict[str, float] = {}

    async def attempt(self, declaration: Remote | Package | Command, *, trusted: bool = False) -> Attempt:
        settings = self.project.settings
        wishes = {Permission.PRIVATE: settings.allow_private, Permission.TRUSTED: trusted}
        job = Job(
            remote=declaration if isinstance(declaration, Remote) else None,
            package=declaration if isinstance(declaration, Package) else None,
            command=declaration if isinstance(declaration, Command) else None,
            asks=tuple(permission for permission, wished in wishes.items() if wished),
            limits=settings.limits,
            user_agent=self.project.user_agent,
        )
        try:
            return await self._best_opinion(job)
        except KillsWorkers:
            self.exchange.say_once(
                f"{job.step.target} is not scanned: {MOST_LOSSES} workers were lost with it."
            )
            return not_scanned(job, "The scanner's workers kept stopping during this scan.")

    async def _best_opinion(self, job: Job) -> Attempt:
        needs, best = job.needs, None
        asked: set[str] = set()
        while len(asked) < _MOST_OPINIONS:
            began = time.monotonic()
            answer = await self.exchange.ask(job, needs, asked)
            if answer is None:
                break
            attempt, name = answer.attempt, answer.worker.name
            asked.add(name)
            if _was_refused(job, answer):
                needs |= {Permission.PRIVATE}
            elif attempt.reason is Reason.NOT_SCANNED:  # Another may have the sandbox or the runtime.
                self.exchange.say_once(f"Worker {name}: {attempt.detail}")
                best = best or attempt
            elif attempt.reason in (Reason.UNREACHABLE, Reason.TIMEOUT) and not attempt.connected:
                best = attempt
                if self._last_connected.get(name, 0) > began:
                    break  # It reached others meanwhile, so its own network is not at fault.
            else:
                if attempt.connected:
                    self._last_connected[name] = time.monotonic()
                return attempt
        if best is None:
            flags = " ".join(permission.flag for permission in sorted(needs))
            self.exchange.say_once(f"Some servers are not scanned: they need a worker started with {flags}.")
        return best or not_scanned(job, "None of the scanner's workers is allowed to scan this source.")


def _was_refused(job: Job, answer: Answer) -> bool:
    """By the worker's policy, where the directory's own would have allowed it."""
    return (
        answer.attempt.reason is Reason.REFUSED_ADDRESS
        and Permission.PRIVATE in job.asks
        and Permission.PRIVATE not in answer.worker.permissions
    )


class DelegatedRemotes(RemoteScanner):
    """Shares each URL's result, and words each attempt, its `reproduce` too, as a local scan does."""

    def __init__(self, delegate: Delegate, expected: Counter[str]) -> None:
        project = delegate.project
        super().__init__(project.settings.limits, AddressGuard(), project.user_agent, expected=expected)
        self._delegate = delegate

    async def fetch(self, remote: Remote, url: str, headers: dict[str, str]) -> Snapshot | ScanError:
        async with self._gate.slot(remote_host(remote)):  # Waiting here takes no worker's place.
            attempt = await self._delegate.attempt(remote)
        reason = attempt.reason or Reason.NOT_SCANNED
        return attempt.snapshot or ScanError(reason, attempt.detail, connected=attempt.connected)


class DelegatedPackages(PackageScanner):
    def __init__(self, delegate: Delegate) -> None:
        super().__init__(delegate.project.settings.limits, cache_dir=delegate.project.work / "packages")
        self._delegate = delegate

    async def scan(self, package: Package, trusted: bool = False) -> Attempt:
        attempt = await self._delegate.attempt(package, trusted=trusted)
        if commands_fit(package, attempt):
            return attempt
        self._delegate.exchange.say_once(
            f"The page of {attempt.target} gets no command line: a worker's did not fit the entry."
        )
        return without_commands(attempt)

    async def scan_command(self, command: Command, trusted: bool) -> Attempt:
        return without_commands(await self._delegate.attempt(command, trusted=trusted))
