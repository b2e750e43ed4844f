"""When a result is rewritten: only if the surface or the engine changed."""

from dataclasses import replace

from crawler.snapshot import Snapshot, Source
from scoring.version import ENGINE_VERSION
from toolgrade.assess import assess
from toolgrade.store.records import Cause, Change, Result, ServerRecord, Tried
from toolgrade.store.snapshots import SnapshotDamaged, Snapshots
from toolgrade.update.measures import measure


def keep_snapshot(fresh: Snapshot, same_surface: str | None, snapshots: Snapshots) -> str:
    """The digest of the stored snapshot with this surface, or of `fresh`, newly stored."""
    if same_surface is None:
        return snapshots.save(fresh)
    try:
        stored = snapshots.load(same_surface)
    except SnapshotDamaged:
        return snapshots.save(fresh)
    # Readiness also reads the handshake. A new one is kept only if a finding depends on it, so that a
    # fixed `instructions` shows, and a build number in `serverInfo` rewrites nothing.
    renewed = replace(fresh, tools=stored.tools)
    if renewed == stored or _verdict(renewed) == _verdict(stored):
        return same_surface
    return snapshots.save(renewed)


def _verdict(snapshot: Snapshot) -> object:
    review = assess(snapshot).review
    return review.findings, review.complete


def with_result(
    record: ServerRecord, shown: Tried, snapshots: Snapshots, at: str, *, recaptured: bool
) -> ServerRecord:
    """`recaptured` moves the capture date even if the surface is the same: a correction was applied."""
    assert shown.snapshot and shown.surface_hash
    old, version = record.result, record.entry.version
    now, at = at, _not_before_history(record, at)
    if old is None or old.surface_hash != shown.surface_hash:
        result = Result(
            snapshot=shown.snapshot,
            surface_hash=shown.surface_hash,
            engine_version=ENGINE_VERSION,
            measures=measure(snapshots.load(shown.snapshot)),
            source=shown.source,
            target=shown.target,
            version=version,
            used=shown.used,
            reproduce=shown.reproduce,
            captured_at=at,
            changed_at=at,
        )
        return _changed(record, result, Cause.SURFACE if old else Cause.FIRST)

    result = replace(
        old, source=shown.source, target=shown.target, used=shown.used, reproduce=shown.reproduce
    )
    if recaptured:
        result = replace(result, captured_at=at, version=version)
    elif shown.source is not Source.FILE and shown.at and shown.at >= min(old.captured_at, now):
        result = replace(result, version=version)
    if shown.snapshot == old.snapshot:
        return replace(record, result=result)
    history = tuple(
        replace(change, snapshot=shown.snapshot) if change.snapshot == old.snapshot else change
        for change in record.history
    )
    result = replace(result, snapshot=shown.snapshot, measures=measure(snapshots.load(shown.snapshot)))
    return replace(record, result=result, history=history)


def rescored(record: ServerRecord, snapshots: Snapshots, at: str) -> ServerRecord:
    """Under this engine, from the stored snapshot. The date moves only if the verdict does."""
    assert record.result
    measures = measure(snapshots.load(record.result.snapshot))
    result = replace(record.result, engine_version=ENGINE_VERSION, measures=measures)
    if measures == record.result.measures:
        return replace(record, result=result)
    return _changed(record, replace(result, changed_at=_not_before_history(record, at)), Cause.ENGINE)


def _not_before_history(record: ServerRecord, at: str) -> str:
    """A clock that was set back must not put a change before the one it follows."""
    return max(at, record.result.captured_at, record.result.changed_at) if record.result else at


def _changed(record: ServerRecord, result: Result, cause: Cause) -> ServerRecord:
    change = Change(
        at=result.changed_at,
        cause=cause,
        snapshot=result.snapshot,
        surface_hash=result.surface_hash,
        engine_version=result.engine_version,
        version=result.version,
        source=result.source,
        score=result.measures.score,
        grade=result.measures.grade,
        tokens=result.measures.tokens,
        tool_count=result.measures.tool_count,
    )
    return replace(record, result=result, history=(*record.history, change))
