"""Checks a schema against the JSON Schema 2020-12 meta-schema, which the validator has built in."""

from functools import cache
from typing import TYPE_CHECKING, Any

from scoring.review.values import levels, show
from scoring.review.walk import pointer

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError, Validator

DRAFT_2020_12 = "https://json-schema.org/draft/2020-12/schema"

# The validator gathers every error before it gives one, so a larger schema is asked only for its first.
_MOST_VALUES_TO_LIST = 5000
_A_SCHEMA = "a schema object"
_EXPECTED = {
    "type": "string, number, integer, boolean, object, array or null, or a list of distinct ones",
    "required": "a list of distinct names",
    "description": "a string",
    "title": "a string",
    "properties": "an object",
    "items": f"{_A_SCHEMA} (a tuple goes in prefixItems)",
    **dict.fromkeys(("enum", "examples"), "a list"),
    **dict.fromkeys(("anyOf", "oneOf", "allOf", "prefixItems"), "a list of one or more schemas"),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), "a number"),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), "a whole number from 0"),
}
_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")


def meta_schema_faults(schema: dict[str, Any]) -> list[str]:
    """A sentence for each place that is not valid. `schema` must be shallow enough for recursion."""
    try:
        errors = _errors(schema)
    except (ValueError, OverflowError):
        errors = _errors(_representable(schema))
    # The sentences are ours, so that a new release of the validator changes no finding.
    places = {tuple(error.instance_path): error.instance for error in errors}
    return sorted(_sentence(path, value) for path, value in places.items())


def _errors(schema: dict[str, Any]) -> "list[ValidationError]":
    from jsonschema_rs import ValidationError

    try:
        _validator().validate(schema)
    except ValidationError as first:
        size = sum(len(container) for level in levels(schema) for container in level)
        return [first] if size > _MOST_VALUES_TO_LIST else list(_validator().iter_errors(schema))
    return []


@cache
def _validator() -> "Validator":
    from jsonschema_rs import Draft202012Validator

    return Draft202012Validator({"$ref": DRAFT_2020_12}, validate_formats=False)


def _sentence(path: tuple[str | int, ...], value: object) -> str:
    expected = None
    is_name = False
    for segment in path:
        expected = _A_SCHEMA if is_name else _EXPECTED.get(str(segment))
        is_name = not is_name and segment in _NAMED_SCHEMAS
    return f"{pointer(path)} is {show(value)}" + (f", where it takes {expected}" if expected else "")


def _representable(value: Any) -> Any:
    """The same JSON without what Rust cannot hold: half characters and enormous integers."""
    if isinstance(value, dict):
        return {_representable(str(key)): _representable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_representable(item) for item in value]
    if isinstance(value, int) and not isinstance(value, bool):
        return max(-(2**63), min(value, 2**63 - 1))
    if isinstance(value, bool | float | None):
        return value
    return str(value).encode("utf-8", "backslashreplace").decode()
