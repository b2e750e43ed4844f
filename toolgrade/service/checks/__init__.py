"""Check your server, as pages and as /v1/check."""

from toolgrade.service.checks import openapi
from toolgrade.service.checks.api import api_routes
from toolgrade.service.checks.pages import page_routes
from toolgrade.service.checks.queue import CheckQueue
from toolgrade.service.context import Context
from toolgrade.service.feature import Feature

__all__ = ["CheckQueue", "check_feature"]


def check_feature(context: Context, queue: CheckQueue) -> Feature:
    routes = [*api_routes(context, queue), *page_routes(context, queue)]
    return Feature(routes, queue.running, openapi.PATHS, openapi.SCHEMAS)
