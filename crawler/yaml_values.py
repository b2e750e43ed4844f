"""Builds JSON values from YAML events, without recursion and within the limits.

`yaml.safe_load` follows YAML 1.1, which would turn the enum `[on, off]` into booleans and `2026-07-28`
into a date, and it puts no bound on what aliases expand to. Plain scalars here follow YAML 1.2.
"""

import math
import re
from dataclasses import dataclass
from typing import Any

import yaml

from crawler.errors import Reason, ScanError
from crawler.limits import Limits
from crawler.strict_json import check_depth, parse_json

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|(?:0|[1-9][0-9]*)(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_LAST_ZERO = re.compile(r"[0-9]+\.[0-9]*0")
_CORE_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")}
_ALIAS_GROWTH = 100  # Times its own length that a document may grow to. Honest reuse stays far below.


@dataclass
class _Node:
    value: Any
    size: int  # Roughly its length as JSON, with aliases written out.
    spelling: str | None = None  # A scalar as written, which is what it means as a key.


def parse_yaml(text: str, limits: Limits, *, keep_zeros: bool = False) -> Any:
    """`keep_zeros` leaves `1.10` as text, for files in which it is likelier a version than a number."""
    documents = parse_yaml_documents(text, limits, keep_zeros=keep_zeros)
    if len(documents) > 1:
        raise ValueError(f"it holds {len(documents)} YAML documents; keep one")
    return documents[0] if documents else None


def parse_yaml_documents(text: str, limits: Limits, *, keep_zeros: bool = False) -> list[Any]:
    try:
        documents = [value for value in _documents(text, limits, keep_zeros) if value is not None]
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # The scanner looks ahead, and has a bound of its own.
            raise _too_deep(limits) from None
        # Not str(error), which quotes the line: it may hold a secret.
        raise ValueError(f"{error.problem}{_place(error.problem_mark)}{_unseen_cause(text, error)}") from None
    except (yaml.YAMLError, UnicodeError):
        raise ValueError("it holds a control character that YAML does not allow") from None
    for document in documents:
        check_depth(document, limits)
    return documents


def _documents(text: str, limits: Limits, keep_zeros: bool) -> list[Any]:
    budget = min(2 * limits.list_bytes, max(_ALIAS_GROWTH * len(text), 1 << 16))
    anchors: dict[str | None, _Node] = {}
    open_nodes: list[tuple[str | None, list[_Node]]] = [(None, [])]
    for event in yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if (tag := getattr(event, "tag", None)) not in (None, "!", *_CORE_TAGS):
            raise ValueError(f"only plain data is read, not the tag {tag}{_place(event.start_mark)}")
        if isinstance(event, yaml.CollectionStartEvent):
            if len(open_nodes) > limits.json_depth:
                raise _too_deep(limits)
            open_nodes.append((event.anchor, []))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, children = open_nodes.pop()
            is_mapping = isinstance(event, yaml.MappingEndEvent)
            value: Any = (
                _mapping(children, event.start_mark) if is_mapping else [each.value for each in children]
            )
            node = anchors[anchor] = _Node(value, 2 + sum(child.size for child in children))
        elif isinstance(event, yaml.ScalarEvent):
            value = (
                event.value if keep_zeros and _LAST_ZERO.fullmatch(event.value) else _scalar(event, limits)
            )
            node = anchors[event.anchor] = _Node(value, len(event.value) + 1, event.value)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise ValueError(f"an alias names no anchor completed before it{_place(event.start_mark)}")
            node = anchors[event.anchor]
        else:
            continue
        budget -= node.size if isinstance(event, yaml.AliasEvent) else 0
        if budget < 0:
            detail = (
                f"The YAML's aliases expand to over {_ALIAS_GROWTH} times its size, or past the limit "
                "list_bytes. Write the values out."
            )
            raise ScanError(Reason.TOO_LARGE, detail)
        open_nodes[-1][1].append(node)
    return [node.value for node in open_nodes[0][1]]


def _mapping(children: list[_Node], mark: Any) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, child in zip(children[::2], children[1::2], strict=True):
        if key.spelling is None:
            raise ValueError(f"a key must be text, in the mapping that ends{_place(mark)}")
        bases = child.value if isinstance(child.value, list) else [child.value]
        if key.spelling == "<<" and all(isinstance(base, dict) for base in bases):
            for base in bases:
                mapping.update({name: value for name, value in base.items() if name not in mapping})
        else:
            mapping[key.spelling] = child.value
    return mapping


def _scalar(event: yaml.ScalarEvent, limits: Limits) -> Any:
    text = event.value
    if (event.tag in ("!", "tag:yaml.org,2002:str")) if event.tag else event.style:
        return text
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return parse_json(text.lstrip("+"), limits)
    if _FLOAT.fullmatch(text):
        return float(text) if math.isfinite(float(text)) else None
    return text


def _too_deep(limits: Limits) -> ScanError:
    detail = f"The YAML is nested more than {limits.json_depth} deep (the limit json_depth)."
    return ScanError(Reason.TOO_LARGE, detail)


def _unseen_cause(text: str, error: yaml.MarkedYAMLError) -> str:
    """An editor shows these as spaces. A no-break space often trips the parser only on the next line."""
    line = error.problem_mark.line if error.problem_mark else 0
    near = text.split("\n", line + 1)[max(line - 1, 0) : line + 1]
    if any(one.lstrip(" ").startswith("\t") for one in near):
        return "; indent with spaces, not tabs"
    return "; replace the no-break spaces near it with plain ones" if "\xa0" in "".join(near) else ""


def _place(mark: Any) -> str:
    return f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
