"""Short ways to build a tool list and to read its findings."""

import json
from functools import cache

from hypothesis import strategies as st

from scoring.config import parse_config
from scoring.engine import lint
from tests.support.needs import shared_data

DESCRIPTION = "Looks at one thing and reports on it."
TEXT = {"type": "string", "description": "Some text."}
NULL = {"type": "null"}


def obj(**properties):
    return {"type": "object", "description": "An object.", "properties": properties}


def tool(name="probe", description=DESCRIPTION, schema=None, **fields):
    return {"name": name, "description": description, "inputSchema": schema or obj(a=TEXT), **fields}


def taking(parameter, **definitions):
    """One tool whose parameter `p` has this schema."""
    return [tool(schema={**obj(p=parameter), "$defs": definitions})]


def named(*names):
    return [tool(name) for name in names]


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def found(tools, rule=None, *, compat=False, rules=None):
    """(rule id, severity, tool, path) of every finding, or the last three for one rule."""
    report = lint(tools, compat, parse_config({"rules": rules or {}}))
    rows = [(each.rule_id, each.severity.value, each.tool_name, each.path) for each in report.findings]
    return rows if rule is None else [row[1:] for row in rows if row[0] == rule]


def counts(tools, rule):
    """How many findings of the rule count: by default, and with compat."""
    return tuple(sum(row[0] != "info" for row in found(tools, rule, compat=mode)) for mode in (False, True))


@cache
def corpus():
    paths = sorted(shared_data("corpus").glob("*.json"))
    return {path.name: json.loads(path.read_bytes())["tools"] for path in paths}


_KEYWORDS = [
    *("name", "title", "description", "inputSchema", "outputSchema", "annotations", "icons", "src", "type"),
    *("properties", "items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not"),
    *("$ref", "$defs", "$schema", "enum", "const", "readOnlyHint", "0", "10"),
]
_WORDS = [
    "object",
    "array",
    "null",
    "#",
    "#/properties",
    "#/anyOf/0",
    "#/$defs/0",
    "delete_x",
    "list",
    "one of",
]
any_text = st.text(st.characters(), max_size=12)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(_WORDS) | any_text,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(_KEYWORDS) | any_text, inner, max_size=5)
    ),
    max_leaves=15,
)
