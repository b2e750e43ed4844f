"""The two marks that need a history: whether a server's tools broke calls, or were rewritten."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from scoring.diff import tool_changes
from toolgrade.check.verdict import Mark, Status, listed, quoted
from toolgrade.store.records import Cause, Change
from toolgrade.store.snapshots import SnapshotDamaged, Snapshots


def stability_marks(history: Sequence[Change], snapshots: Snapshots, since: str) -> tuple[Mark, Mark]:
    """Only like is compared with like: that a maintainer's file differs from a capture is no change."""
    broke = rewrote = ""
    for before, after in reversed(list(pairwise(history))):
        if after.at <= since or (broke and rewrote):
            break
        if after.cause is Cause.SURFACE and after.source is before.source:
            with suppress(SnapshotDamaged):
                breaking, rewritten = _offenders(snapshots, before.snapshot, after.snapshot)
                day = after.at[:10]
                broke = broke or (breaking and f"On {day}, calls to {breaking} could stop working.")
                rewrote = rewrote or (rewritten and f"On {day}, the text of {rewritten} was rewritten.")
    return (
        _mark("stability.changes", broke, "No tool was removed, and no input became incompatible."),
        _mark("stability.rewrite", rewrote, "No description was rewritten, or gained a link or hidden text."),
    )


def _mark(name: str, fault: str, clean: str) -> Mark:
    return Mark(name, Status.WARN if fault else Status.PASS, fault or clean)


@lru_cache(maxsize=4096)
def _offenders(snapshots: Snapshots, old: str, new: str) -> tuple[str, str]:
    changes = tool_changes(snapshots.load(old).tools, snapshots.load(new).tools)
    return (
        listed(quoted(change.name) for change in changes if change.breaking),
        listed(quoted(change.name) for change in changes if change.rewritten),
    )
