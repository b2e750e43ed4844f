"""Carries out jobs on a worker, within its own policy."""

import asyncio
from dataclasses import replace
from functools import lru_cache

from platformdirs import user_cache_path

from crawler.attempt import Attempt
from crawler.errors import ScanError
from crawler.guard import AddressGuard
from crawler.limits import Limits
from crawler.packages import PackageScanner
from crawler.remote_target import public_headers, remote_url
from crawler.remotes import RemoteScanner
from crawler.snapshot import Source
from toolgrade.cluster.gate import RedisHostGate
from toolgrade.cluster.messages import Job, blank_attempt, not_scanned
from toolgrade.cluster.policy import Permission, Policy
from toolgrade.cluster.tickets import Tickets
from toolgrade.progress import Progress

_SCANNERS_KEPT = 8  # A remote scanner remembers which hosts to leave alone; the other, its sandbox.


class Runner:
    def __init__(self, policy: Policy, progress: Progress) -> None:
        self._policy, self._progress = policy, progress
        # Several coordinators may each send as many jobs as there are places.
        self._places = {source: asyncio.Semaphore(count) for source, count in policy.places.items()}
        self._remotes = lru_cache(_SCANNERS_KEPT)(self._new_remotes)
        self._packages = lru_cache(_SCANNERS_KEPT)(self._new_packages)

    async def run(self, job: Job, tickets: Tickets) -> Attempt:
        granted = self._policy.permissions & set(job.asks)
        if job.step.source not in self._places or not job.needs <= self._policy.permissions:
            return not_scanned(job, "The worker is not allowed to run this kind of scan.")
        private, trusted = Permission.PRIVATE in granted, Permission.TRUSTED in granted
        async with self._places[job.step.source]:
            if job.remote:
                return await self._fetch(job, self._remotes(tickets, job.limits, job.user_agent, private))
            packages = self._packages(job.limits, private)
            if job.package:
                return await packages.scan(job.package, trusted)
            assert job.command
            return await packages.scan_command(job.command, trusted)

    @staticmethod
    async def _fetch(job: Job, scanner: RemoteScanner) -> Attempt:
        if not (job.remote and (url := remote_url(job.remote))):
            return not_scanned(job, "The worker was given no address to scan.")
        outcome = await scanner.fetch(job.remote, url, public_headers(job.remote))
        if isinstance(outcome, ScanError):
            return Attempt.failed(Source.HTTP, job.remote.url, outcome)
        return replace(blank_attempt(job), snapshot=outcome)

    def _new_remotes(self, tickets: Tickets, limits: Limits, user_agent: str, private: bool) -> RemoteScanner:
        gate = RedisHostGate(tickets.redis, limits.requests_per_host, tickets.lease_seconds)
        return RemoteScanner(limits, AddressGuard(allow_private=private), user_agent, gate=gate)

    def _new_packages(self, limits: Limits, private: bool) -> PackageScanner:
        return PackageScanner(
            replace(limits, packages_at_once=self._policy.places[Source.STDIO]),
            sandbox=self._policy.sandbox,
            cache_dir=self._policy.cache_dir or user_cache_path("toolgrade") / "packages",
            notify=self._progress.note,
            allow_private=private,
        )
