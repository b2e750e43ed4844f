"""Builders that keep the rules' examples short."""

from typing import Any


def tool(name: str, description: str | None, /, **parameters: dict[str, Any]) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": "object", "properties": parameters}
    if not parameters:
        schema["additionalProperties"] = False
    described = {} if description is None else {"description": description}
    return {"name": name, **described, "inputSchema": schema}


def writer(name: str, description: str, /, **parameters: dict[str, Any]) -> dict[str, Any]:
    """A tool that changes something, and says so."""
    hints = {"readOnlyHint": False, "destructiveHint": not name.startswith("create")}
    title = name.replace("_", " ").capitalize()
    return {**tool(name, description, **parameters), "title": title, "annotations": hints}


def string(description: str, **keywords: Any) -> dict[str, Any]:
    return {"type": "string", "description": description, **keywords}
