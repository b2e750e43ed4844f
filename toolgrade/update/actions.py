"""What a maintainer can ask for. Each blocks, may be repeated, and works while an update is running.

None of them builds the site: call `publish` afterwards.
"""

from dataclasses import replace

from crawler.errors import ScanError
from crawler.files import parse_snapshot
from crawler.guard import AddressGuard
from crawler.snapshot import Source
from scoring.surface import surface_hash
from toolgrade import clock
from toolgrade.atomic import write_file
from toolgrade.cluster.choice import choose_dispatcher
from toolgrade.errors import UserError
from toolgrade.progress import Progress
from toolgrade.project import Project
from toolgrade.store import Store
from toolgrade.store.records import ServerRecord, Submission
from toolgrade.update.crawl import Crawler
from toolgrade.update.listing import list_server
from toolgrade.update.publish import publish
from toolgrade.update.registries import ApiRegistry, configured_registries
from toolgrade.update.selection import no_such_server
from toolgrade.update.sync import Mirror

__all__ = ["accept_snapshot", "publish", "remove_server", "rescan", "restore_server"]


def rescan(
    project: Project, name: str, *, guard: AddressGuard | None = None, progress: Progress | None = None
) -> ServerRecord | None:
    """Scan one server now, as its registry describes it now. None if it has no page."""
    progress = progress or Progress()
    with project.store() as store:
        if record := store.servers.get(name):
            _refresh_entry(project, store, record, progress)
            Crawler(project, store, choose_dispatcher(project, progress, guard), progress).crawl(
                [name], asked=True
            )
        return store.servers.get(name)


def _refresh_entry(project: Project, store: Store, record: ServerRecord, progress: Progress) -> None:
    """People ask for a re-scan just after they publish a version."""
    for registry in configured_registries(project):
        if isinstance(registry, ApiRegistry) and registry.id == record.registry:
            Mirror(project, store, progress).refresh(registry, record.name)
            for current in list(store.catalogue.current(registry.id, only=record.name)):
                list_server(store, registry.id, current)


def accept_snapshot(project: Project, name: str, data: bytes) -> None:
    """Keep a maintainer's file as a correction, for the next scan to apply."""
    try:
        snapshot = parse_snapshot(data, project.settings.limits)
    except ScanError as error:
        raise UserError(error.detail) from None
    if not snapshot.has_tools:
        raise UserError("The file lists no tools, so there is nothing to score.")
    submission = Submission(surface_hash(snapshot.tools), correction=True, pending=True)
    with project.store() as store, store.write():
        record = store.servers.get(name)
        if record is None:
            raise no_such_server(store, name)
        write_file(project.snapshots.submitted_path(name), data, durable=True)
        store.servers.save(replace(record, submission=replace(submission, live_hash=_last_live_hash(record))))
        store.servers.forget_crawl(name)


def _last_live_hash(record: ServerRecord) -> str | None:
    if record.result and record.result.source is not Source.FILE:
        return record.result.surface_hash
    return record.submission.live_hash if record.submission else None


def remove_server(project: Project, name: str) -> bool:
    """False if it was already removed. A server that is unlisted today can be removed, and stays away."""
    with project.store() as store:
        if store.servers.get(name, even_hidden=True) is None:
            raise no_such_server(store, name)
        return store.servers.remove(name, clock.stamp(clock.now()))


def restore_server(project: Project, name: str) -> bool:
    """False if it was not removed."""
    with project.store() as store:
        if store.servers.get(name, even_hidden=True) is None:
            raise no_such_server(store, name)
        return store.servers.restore(name)
