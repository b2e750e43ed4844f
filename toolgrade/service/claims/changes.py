"""What to tell an owner when the published result changes, whichever scan changed it."""

from dataclasses import replace

from crawler.snapshot import Snapshot
from scoring.diff import tool_changes
from scoring.printable import printable, shorten
from scoring.review import Level
from toolgrade.assess import assess
from toolgrade.service.claims.ownership import having_seen
from toolgrade.service.messages.events import Event, EventType
from toolgrade.store.claims import Watch
from toolgrade.store.records import ServerRecord
from toolgrade.store.snapshots import Snapshots

_NAMED_AT_MOST = 50


def news(watch: Watch, server: ServerRecord, snapshots: Snapshots) -> tuple[list[Event], Watch]:
    """Raises SnapshotDamaged."""
    assert server.result
    name, measures = server.name, server.result.measures
    old, new = (
        snapshots.load(watch.snapshot) if watch.snapshot else None,
        snapshots.load(server.result.snapshot),
    )
    standing = {"score": measures.score, "grade": measures.grade}
    events = []
    if changes := tool_changes(old.tools if old else [], new.tools):
        tools = [
            {"name": shorten(printable(one.name), 100), "change": one.kind.value, "breaking": one.breaking}
            for one in changes[:_NAMED_AT_MOST]
        ]
        lines = [
            f"{one['change']}: {one['name']}{' (can break calls)' * bool(one['breaking'])}" for one in tools
        ]
        lines += [f"and {len(changes) - len(tools):,} more"] * (len(changes) > len(tools))
        detail = "\n".join([f"It scores {measures.score} ({measures.grade}).", *lines])
        data = {**standing, "changedTools": len(changes), "tools": tools}
        events.append(Event(EventType.SURFACE_CHANGED, name, "has changed its tools", detail, data))
    if watch.grade and measures.grade > watch.grade:  # Grades are letters, the best first.
        headline = f"fell from grade {watch.grade} to {measures.grade}"
        data = {**standing, "previousGrade": watch.grade}
        events.append(Event(EventType.GRADE_FELL, name, headline, f"It now scores {measures.score}.", data))
    blockers = _blockers(new)
    known = watch.blockers if watch.blockers is not None else _blockers(old) if old else ()
    if fresh := {key: words for key, words in blockers.items() if key not in known}:
        events.append(blocker_event(name, fresh))
    return events, replace(having_seen(watch, server), blockers=list(blockers))


def blocker_event(name: str, blockers: dict[str, str]) -> Event:
    detail = "\n".join(f"{key}: {words}" for key, words in blockers.items())
    headline = "has a new blocker for a directory listing"
    return Event(EventType.NEW_BLOCKER, name, headline, detail, {"blockers": list(blockers)})


def _blockers(snapshot: Snapshot) -> dict[str, str]:
    """By directory and rule, however many tools break it."""
    return {
        f"{effect.directory}:{finding.rule}": finding.title
        for finding in assess(snapshot).review.findings
        for effect in finding.directories
        if effect.severity is Level.ERROR
    }
