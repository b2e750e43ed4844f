"""Turns a used-up quota into a refusal."""

from datetime import datetime

from toolgrade.service.errors import ServiceError, in_words
from toolgrade.store import Store
from toolgrade.store.quotas import Quota, spend


def charge(store: Store, now: datetime, *limits: tuple[Quota, str]) -> None:
    """Each quota comes with the sentence that explains it."""
    if refusal := spend(store.db, now, *(quota for quota, _ in limits)):
        message = f"{dict(limits)[refusal.quota]} Try again in {in_words(refusal.retry_after)}."
        raise ServiceError(429, "rate_limited", message, retry_after=refusal.retry_after)
