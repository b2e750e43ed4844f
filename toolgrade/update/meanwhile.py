"""Publishes while a crawl goes on.

A first crawl of every package takes days, and what it has found should not wait for that. A crawl of
remotes ends with one large host's entries, a few at a time, which leaves the cores free for the pages.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from toolgrade.errors import UserError
from toolgrade.progress import Advance, Progress
from toolgrade.project import Project
from toolgrade.update.publish import publish

EVERY_SECONDS = 3600.0
LOOK_SECONDS = 4.0
WORTH_A_BUILD = 1000  # New results. Every build also writes the listings anew.
IDLE_SHARE = 0.2  # Of one core. A crawl that uses less is waiting for servers.


class _CrawlOver(BaseException):
    """Not an Exception, so that nothing on the way takes it for one server's fault."""


class _UntilOver(Progress):
    """Ends a build with the crawl. The next one goes on from there, with a progress bar."""

    def __init__(self, over: threading.Event) -> None:
        self._over = over

    @contextmanager
    def task(self, description: str, total: int | None = None) -> Iterator[Advance]:
        def advance(steps: int) -> None:
            if self._over.is_set():
                raise _CrawlOver

        advance(0)
        yield advance


@contextmanager
def publishing_meanwhile(project: Project, progress: Progress) -> Iterator[None]:
    over = threading.Event()

    def keep_publishing(published: int) -> None:
        with suppress(_CrawlOver):
            while True:
                try:
                    published = _wait_until_due(project, published, over)
                    publish(project, _UntilOver(over))
                except (UserError, OSError) as error:
                    progress.note(f"The site was not built during the crawl: {error}")

    thread = threading.Thread(target=keep_publishing, args=[_count_changes(project)], daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def _wait_until_due(project: Project, published: int, over: threading.Event) -> int:
    """Returns the number of changes by then."""
    deadline = time.monotonic() + EVERY_SECONDS
    while True:
        cpu_seconds = time.process_time()
        if over.wait(LOOK_SECONDS):
            raise _CrawlOver
        idle = time.process_time() - cpu_seconds < IDLE_SHARE * LOOK_SECONDS
        changes = _count_changes(project)
        if (idle and changes - published >= WORTH_A_BUILD) or time.monotonic() >= deadline:
            return changes


def _count_changes(project: Project) -> int:
    with project.store() as store:
        return store.servers.count_changes()
