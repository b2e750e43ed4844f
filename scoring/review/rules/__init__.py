"""The catalogue, in the order of a report: the directories' rules, then the clients'."""

from scoring.review.rule import ReviewRule
from scoring.review.rules import (
    boolean_subschema,
    codex_schema_compaction,
    codex_schema_parse_failure,
    codex_unresolvable_ref,
    description_missing,
    description_too_long,
    directory_claude_safety_hints,
    directory_hidden_content,
    directory_hints_contradict,
    directory_hints_not_explicit,
    directory_read_write_tool,
    directory_tool_name_too_long,
    directory_tool_title_missing,
    initialize_server_info,
    input_schema_missing,
    instructions_too_long,
    json_depth_too_deep,
    output_schema_not_object,
    pagination_multi_page,
    pagination_over_20_pages,
    pagination_repeated_cursor,
    property_key_invalid,
    root_combinator,
    root_properties_not_object,
    root_required_not_array,
    root_required_null,
    root_type_missing,
    root_type_not_object,
    schema_invalid_2020_12,
    tool_count_over_2048,
    tool_description_not_string,
    tool_execution_invalid,
    tool_metadata_types,
    tool_name_collision,
    tool_name_empty,
    tool_name_invalid_type,
    tool_name_too_long,
    tools_capability_missing,
    tools_list_failed,
    unpaired_surrogate,
)
from scoring.wording import nearest

REVIEW_RULES: tuple[ReviewRule, ...] = (
    tool_description_not_string.RULE,
    tool_name_collision.RULE,
    description_missing.RULE,
    directory_tool_title_missing.RULE,
    directory_claude_safety_hints.RULE,
    directory_hints_not_explicit.RULE,
    directory_hints_contradict.RULE,
    directory_read_write_tool.RULE,
    directory_hidden_content.RULE,
    directory_tool_name_too_long.RULE,
    root_type_missing.RULE,
    root_type_not_object.RULE,
    input_schema_missing.RULE,
    tool_metadata_types.RULE,
    root_required_null.RULE,
    root_required_not_array.RULE,
    root_properties_not_object.RULE,
    tool_name_invalid_type.RULE,
    tools_capability_missing.RULE,
    boolean_subschema.RULE,
    output_schema_not_object.RULE,
    schema_invalid_2020_12.RULE,
    property_key_invalid.RULE,
    codex_schema_parse_failure.RULE,
    tool_name_too_long.RULE,
    codex_schema_compaction.RULE,
    root_combinator.RULE,
    description_too_long.RULE,
    tools_list_failed.RULE,
    initialize_server_info.RULE,
    tool_execution_invalid.RULE,
    unpaired_surrogate.RULE,
    json_depth_too_deep.RULE,
    tool_count_over_2048.RULE,
    pagination_multi_page.RULE,
    pagination_over_20_pages.RULE,
    pagination_repeated_cursor.RULE,
    instructions_too_long.RULE,
    codex_unresolvable_ref.RULE,
    tool_name_empty.RULE,
)
_BY_ID = {rule.id: rule for rule in REVIEW_RULES}


def review_rule_by_id(rule_id: str) -> ReviewRule:
    """Raises ValueError, suggesting the nearest id."""
    if rule_id in _BY_ID:
        return _BY_ID[rule_id]
    match = nearest(rule_id, _BY_ID)
    advice = f"Did you mean {match}?" if match else "`toolgrade rules` lists them."
    raise ValueError(f"There is no readiness or compatibility rule {rule_id!r}. {advice}")
