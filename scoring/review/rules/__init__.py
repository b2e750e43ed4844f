"""The catalogue, in the order of a report: the directories' rules, then the clients'."""

from difflib import get_close_matches

from scoring.review.rule import ReviewRule
from scoring.review.rules import (
    description_missing,
    directory_claude_safety_hints,
    directory_hidden_content,
    directory_hints_contradict,
    directory_hints_not_explicit,
    directory_tool_name_too_long,
    directory_tool_title_missing,
    tool_description_not_string,
    tool_name_collision,
)

REVIEW_RULES: tuple[ReviewRule, ...] = (
    tool_description_not_string.RULE,
    tool_name_collision.RULE,
    description_missing.RULE,
    directory_tool_title_missing.RULE,
    directory_claude_safety_hints.RULE,
    directory_hints_not_explicit.RULE,
    directory_hints_contradict.RULE,
    directory_hidden_content.RULE,
    directory_tool_name_too_long.RULE,
)
_BY_ID = {rule.id: rule for rule in REVIEW_RULES}


def review_rule_by_id(rule_id: str) -> ReviewRule:
    """Raises ValueError, suggesting the nearest id."""
    if rule_id in _BY_ID:
        return _BY_ID[rule_id]
    nearest = get_close_matches(rule_id, _BY_ID, n=1)
    advice = f"Did you mean {nearest[0]}?" if nearest else "`toolgrade rules` lists them."
    raise ValueError(f"There is no readiness or compatibility rule {rule_id!r}. {advice}")
