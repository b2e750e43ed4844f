"""The route that a load balancer or a monitor asks."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from scoring.version import ENGINE_VERSION
from toolgrade.service import openapi as api
from toolgrade.service.context import Context
from toolgrade.service.feature import Feature
from toolgrade.version import __version__

_HEALTH = api.record(status=api.one_of(["ok"]), version=api.TEXT, engineVersion=api.TEXT)
_PATHS = {
    "/health": {
        "get": {
            "operationId": "getHealth",
            "summary": "Whether the service can answer",
            "responses": {
                "200": api.content("It can.", _HEALTH),
                "503": api.error("The database cannot be read."),
            },
        }
    }
}


def health(context: Context) -> Feature:
    async def answer(_: Request) -> Response:
        await context.read(lambda store: store.row("SELECT 1 FROM servers LIMIT 1"))
        return JSONResponse({"status": "ok", "version": __version__, "engineVersion": ENGINE_VERSION})

    return Feature([Route("/health", answer)], paths=_PATHS)
