"""One part of the service, as the app mounts it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any

from starlette.routing import BaseRoute


@dataclass(frozen=True)
class Feature:
    routes: Sequence[BaseRoute]
    lifespan: Callable[[], AbstractAsyncContextManager[object]] | None = None  # Its background work.
    paths: Mapping[str, Any] = field(default_factory=dict)  # Its share of the OpenAPI description.
    schemas: Mapping[str, Any] = field(default_factory=dict)
