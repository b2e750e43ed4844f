"""The OpenAPI description, joined from each feature's share, and the shorthand that they write it in."""

from collections.abc import Iterable
from typing import Any

from crawler.entry import NAME_PATTERN
from toolgrade.service.feature import Feature
from toolgrade.version import __version__

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
TIME: Schema = {"type": "string", "format": "date-time"}
INTEGER: Schema = {"type": "integer"}
BOOLEAN: Schema = {"type": "boolean"}
SERVER_NAME: Schema = {**TEXT, "pattern": NAME_PATTERN, "maxLength": 200, "examples": ["com.example/weather"]}

_MEANINGS = {
    400: "The request is malformed.",
    401: "The secret is missing, or is not a claim's.",
    403: "The claim is not verified, has ended, or is on another server.",
    404: "There is no such thing.",
    409: "It cannot be done as things stand.",
    410: "The server was removed from the directory.",
    413: "The body is over the limit.",
    429: "A quota is used up. Retry-After gives the wait in seconds.",
}


def ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def nullable(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def one_of(values: Iterable[str]) -> Schema:
    return {"type": "string", "enum": [str(value) for value in values]}


def record(**properties: Schema) -> Schema:
    """An object that always has every one of its properties."""
    return {"type": "object", "required": list(properties), "properties": properties}


def content(description: str, schema: Schema) -> Schema:
    """A JSON response, or request body."""
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def body(required: dict[str, Schema], optional: dict[str, Schema] | None = None) -> Schema:
    properties = {**required, **(optional or {})}
    schema = {**record(**required), "properties": properties, "additionalProperties": False}
    return {"required": True, "content": {"application/json": {"schema": schema}}}


def error(description: str) -> Schema:
    return content(description, ref("Error"))


def errors(*statuses: int) -> Schema:
    return {str(status): error(_MEANINGS[status]) for status in statuses}


def in_path(name: str, description: str) -> Schema:
    return {"name": name, "in": "path", "required": True, "description": description, "schema": TEXT}


def describe(features: Iterable[Feature], service_url: str) -> Schema:
    paths: Schema = {}
    schemas: Schema = {"Error": record(error=TEXT, message=TEXT)}
    for feature in features:
        paths.update(feature.paths)
        schemas.update(feature.schemas)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "toolgrade",
            "version": __version__,
            "description": "Requests about listed MCP servers, claims, and the one-off check.",
        },
        "servers": [{"url": service_url.rstrip("/")}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {
                "apiKey": {"type": "http", "scheme": "bearer", "description": "A key from the operator."},
                "claimSecret": {"type": "http", "scheme": "bearer", "description": "A claim's secret."},
            },
        },
    }
