"""Directory readiness and client compatibility. These findings never change the score."""

from scoring.review.effects import (
    CLIENT_VERSIONS,
    Directory,
    DirectoryEffect,
    Evidence,
    Harness,
    HarnessEffect,
    Impact,
    Level,
    choose_directories,
    choose_harnesses,
)
from scoring.review.engine import review
from scoring.review.hidden import HiddenKind, HiddenText, find_hidden_text
from scoring.review.listing import Listing
from scoring.review.policies import POLICIES, POLICY_DATE, Policy
from scoring.review.result import Counts, Review, ReviewFinding
from scoring.review.rule import ReviewRule
from scoring.review.rules import REVIEW_RULES, review_rule_by_id

__all__ = [
    "CLIENT_VERSIONS",
    "POLICIES",
    "POLICY_DATE",
    "REVIEW_RULES",
    "Counts",
    "Directory",
    "DirectoryEffect",
    "Evidence",
    "Harness",
    "HarnessEffect",
    "HiddenKind",
    "HiddenText",
    "Impact",
    "Level",
    "Listing",
    "Policy",
    "Review",
    "ReviewFinding",
    "ReviewRule",
    "choose_directories",
    "choose_harnesses",
    "find_hidden_text",
    "review",
    "review_rule_by_id",
]
