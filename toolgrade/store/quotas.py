"""Rate limits over a sliding window. They are kept in the database, so a restart resets none."""

import hashlib
import math
from dataclasses import dataclass
from datetime import datetime

from sqlite_utils import Database, Migrations

_CLOCK_SLACK = 120  # Seconds. A writer may have read the clock before it waited for its turn.

migrations = Migrations("quotas")


@migrations()
def create_quota_uses(db: Database) -> None:
    db.execute("CREATE TABLE quota_uses (key TEXT NOT NULL, expires REAL NOT NULL)")
    db.execute("CREATE INDEX quota_uses_key ON quota_uses (key, expires)")
    db.execute("CREATE INDEX quota_uses_expires ON quota_uses (expires)")


@dataclass(frozen=True)
class Quota:
    key: str  # What is counted and for whom, such as "rescan:203.0.113.7".
    limit: int
    seconds: float = 3600

    @property
    def stored_key(self) -> str:
        return hashlib.sha256(self.key.encode("utf-8", "replace")).hexdigest()[:32]


@dataclass(frozen=True)
class Refusal:
    quota: Quota
    retry_after: int


def spend(db: Database, now: datetime, *quotas: Quota) -> Refusal | None:
    """Count one use of each quota, or of none if any is used up. Call it inside a write transaction."""
    moment = now.timestamp()
    db.execute("DELETE FROM quota_uses WHERE expires <= ?", [moment])
    refusals = [refusal for quota in quotas if (refusal := _refusal(db, moment, quota))]
    if refusals:
        return max(refusals, key=lambda refusal: refusal.retry_after)
    for quota in quotas:
        db.execute("INSERT INTO quota_uses VALUES (?, ?)", [quota.stored_key, moment + quota.seconds])
    return None


def _refusal(db: Database, moment: float, quota: Quota) -> Refusal | None:
    if quota.limit < 1:
        return Refusal(quota, math.ceil(quota.seconds))
    # A use that seems to lie in the future was counted before the clock was set back.
    latest = moment + quota.seconds + _CLOCK_SLACK
    blocking = db.execute(
        "SELECT expires FROM quota_uses WHERE key = ? AND expires <= ? ORDER BY 1 DESC LIMIT 1 OFFSET ?",
        [quota.stored_key, latest, quota.limit - 1],
    ).fetchone()
    return Refusal(quota, math.ceil(blocking[0] - moment)) if blocking else None
