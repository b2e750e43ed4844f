"""Whether the official Python client would accept a tool list. Its own validators decide."""

import json
import re
from collections.abc import Iterator
from typing import Any

from crawler.probe.record import Era, Probe
from toolgrade.check.verdict import quoted

HALF_PAIR = re.compile("[\ud800-\udfff]")


def objections(probe: Probe) -> Iterator[str]:
    from mcp_types.version import KNOWN_PROTOCOL_VERSIONS

    if probe.protocol is None:
        return
    version = probe.protocol.version
    if version is None or version not in KNOWN_PROTOCOL_VERSIONS:
        yield f"the protocol version {quoted(version)} is unknown to it"
        return
    if probe.protocol.era is not Era.MODERN:
        yield from (
            f"serverInfo has no {key}" for key in ("name", "version") if probe.server_field(key) is None
        )
    for page in probe.pages:
        yield from _invalid_fields(page, version)
        for index, tool in enumerate(page["tools"]):
            if isinstance(tool, dict):
                yield from _unusable(tool, _tool_name(page, index), probe.protocol.era)


def _invalid_fields(page: dict[str, Any], version: str) -> Iterator[str]:
    from mcp_types.methods import validate_server_result
    from pydantic import ValidationError

    try:
        validate_server_result("tools/list", version, page)
    except ValidationError as error:
        for problem in error.errors(include_url=False, include_input=False):
            match problem["loc"]:
                case ("tools", int(index), *path):
                    field = f" field {quoted('.'.join(map(str, path)))}" if path else ""
                    yield f"{_tool_name(page, index)}{field} ({problem['msg']})"
                case path:
                    yield f"the result's {quoted('.'.join(map(str, path)))} ({problem['msg']})"
    except ValueError:
        yield "the result cannot be serialised"


def _unusable(tool: dict[str, Any], name: str, era: Era) -> Iterator[str]:
    for key, value in tool.items():
        text = json.dumps([key, value], ensure_ascii=False)
        if HALF_PAIR.search(text):
            yield f"{name} field {quoted(key)} (it holds half a surrogate pair)"
        if era is Era.MODERN and key == "inputSchema" and "x-mcp-header" in text:
            from mcp.shared.inbound import find_invalid_x_mcp_header  # It takes longer to load than a check.

            if reason := find_invalid_x_mcp_header(value):
                yield f'{name} field "inputSchema" (the tool is hidden: {quoted(reason, 160)})'


def _tool_name(page: dict[str, Any], index: int) -> str:
    tool = page["tools"][index]
    name = tool.get("name") if isinstance(tool, dict) else None
    return f"tool {quoted(name)}" if isinstance(name, str) else f"entry {index + 1}"
