"""Finds the JSON values in text that was saved or pasted: a document, a stream, a transcript, a message."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from crawler.limits import Limits
from crawler.strict_json import parse_json
from crawler.text import json_problem, load_jsonc, load_yaml, strip_comments

_OPENING = r'(?:\{\s*+["}]|\[\s*+[{\]])'
_VALUE_START = re.compile(rf'^[ \t]*+(?={_OPENING})|(?=\{{\s*+"(?:jsonrpc|result|tools)")', re.MULTILINE)
_ADJOINING = re.compile(rf"\s*+(?={_OPENING})")
_CONTINUES = re.compile(r"\s*+[,\]}]")
_DATA_LINE = re.compile(r"^[ \t]*+data: ?(.*)$", re.MULTILINE)
_EVENT_STREAM = re.compile(r"^[ \t]*+data: ?[{\[]", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*+(`{3,}+|~{3,}+)[^`\n]*+$", re.MULTILINE)
_YAML_START = re.compile(
    r"""(?:\s*+(?:\#|%YAML|---).*+)*+\s*+(?:-\s++)?(?:&\S++\s++)?["']?[\w$.-]++["']?:\s"""
)
_YAML_TOOLS = re.compile(r"""^[ \t-]*+["']?(?:tools|name)["']?:\s""", re.MULTILINE)
_MOST_VALUES = 50_000  # Far more than the pages of a listing, or its tools one to a line.


def find_values(text: str, limits: Limits, *, keep_zeros: bool = False) -> list[Any]:
    """Every value, in order. Raises ValueError if one is begun but broken: a part is never taken for all."""
    unfenced = partial(_unfenced_values, limits=limits, keep_zeros=keep_zeros)
    try:
        value = load_jsonc(text, limits)
    except ValueError:
        pass
    else:
        # Some inspectors copy a reply as one JSON string.
        return unfenced(value) if isinstance(value, str) else [value]
    if _YAML_START.match(text) and _YAML_TOOLS.search(text) and not re.search(r"(?m)^(```|~~~)", text):
        return unfenced(text)  # Any fence is indented, so it is part of a description.
    blocks = [block for block in _fenced_blocks(text) if _VALUE_START.search(block) or _is_yaml(block)]
    if not blocks:
        return unfenced(text)
    return [value for block in blocks for value in unfenced(block)]


def _fenced_blocks(text: str) -> Iterator[str]:
    opening = None
    for count, fence in enumerate(_FENCE.finditer(text)):
        if count > 1000:
            raise ValueError("it has over 1,000 code fences; keep only the tool list")
        if opening is None:
            opening = fence
        elif fence[0].strip().startswith(opening[1]) and fence[0].strip() == fence[1]:
            yield text[opening.end() + 1 : fence.start()]
            opening = None
    if opening:
        yield text[opening.end() + 1 :]


def _is_yaml(text: str) -> bool:
    return bool(_YAML_START.match(text) and _YAML_TOOLS.search(text))


def _unfenced_values(text: str, limits: Limits, keep_zeros: bool) -> list[Any]:
    if _is_yaml(text):
        try:
            return [load_yaml(text, limits, keep_zeros=keep_zeros)]
        except ValueError as error:
            raise ValueError(f"it is not valid YAML: {error}") from None
    if _EVENT_STREAM.search(text):
        # Only the field name goes, so an event's data lines join up and positions do not move.
        text = _DATA_LINE.sub(lambda line: line[1].rjust(len(line[0])), text)
    try:
        return list(_embedded_json(text, limits))
    except ValueError:
        return list(_embedded_json(strip_comments(text), limits, original=text))


def _embedded_json(text: str, limits: Limits, original: str = "") -> Iterator[Any]:
    """The JSON among other lines: a prompt, HTTP headers, a server's log."""
    decoder = json.JSONDecoder(parse_int=str)
    end = 0
    for _ in range(_MOST_VALUES):
        found = _ADJOINING.match(text, end) or _VALUE_START.search(text, end)
        if not found:
            if original and not end:  # What looked like a comment hid the broken value.
                yield from _embedded_json(original, limits)
            return
        try:
            end = decoder.raw_decode(text, found.end())[1]
        except RecursionError:
            end = len(text)  # parse_json refuses it by name.
        except json.JSONDecodeError as error:
            raise ValueError(_broken(error)) from None
        if _CONTINUES.match(text, end):
            line = text.count("\n", 0, found.end()) + 1
            raise ValueError(f"the JSON before line {line} is missing or broken; copy it from its start")
        yield parse_json(text[found.end() : end], limits)
    raise ValueError(f"it holds over {_MOST_VALUES:,} JSON values; keep only the tool list")


def _broken(error: json.JSONDecodeError) -> str:
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return f"the JSON stops short at line {error.lineno}; copy it to its end"
    return f"it is not valid JSON: {json_problem(error)}"
