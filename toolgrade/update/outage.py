"""Tells a dead server from a dead network of our own, which must not be held against anyone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from crawler.attempt import Attempt
from crawler.errors import Reason

_FEWEST_ENDPOINTS = 4  # This many can be down together by chance.
_Outcome = TypeVar("_Outcome")


@dataclass
class OutageWatch(Generic[_Outcome]):
    """Holds back each run of scans that could not connect, until one that could shows what it was."""

    longest_natural_run: int  # Hosts that time out all finish last, as many as are scanned at once.
    dropped: list[_Outcome] = field(default_factory=list)
    ever_connected: bool = False
    _held: list[_Outcome] = field(default_factory=list)
    _answered_before: dict[str, bool] = field(default_factory=dict)

    def admit(
        self, outcome: _Outcome, attempts: Sequence[Attempt], *, answered_before: bool
    ) -> list[_Outcome]:
        """The outcomes that may be recorded now."""
        if any(attempt.connected and attempt.reason is not Reason.NOT_SCANNED for attempt in attempts):
            self.ever_connected = True
            return [*self.release(), outcome]
        silent = [one.target for one in attempts if one.reason in (Reason.UNREACHABLE, Reason.TIMEOUT)]
        if not silent:
            return [outcome]
        self._held.append(outcome)
        endpoint = silent[0].partition("://")[2].partition("/")[0]
        self._answered_before[endpoint] = answered_before or self._answered_before.get(endpoint, False)
        return []

    def release(self) -> list[_Outcome]:
        """End the run that is held: its outcomes, or none if it was our network that failed."""
        held, outage = self._held, self._is_outage()
        self._held, self._answered_before = [], {}
        if outage:
            self.dropped += held
        return [] if outage else held

    def _is_outage(self) -> bool:
        endpoints, were_alive = len(self._answered_before), sum(self._answered_before.values())
        if endpoints < _FEWEST_ENDPOINTS:
            return False
        mostly_alive = were_alive >= _FEWEST_ENDPOINTS and were_alive * 2 > endpoints
        return mostly_alive or not self.ever_connected or endpoints > self.longest_natural_run
