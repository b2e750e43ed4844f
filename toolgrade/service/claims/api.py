"""Claims in the JSON API."""

from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from toolgrade.service import openapi as api
from toolgrade.service.bodies import read_json, refuse_unknown_fields, text_field
from toolgrade.service.claims import actions, ownership
from toolgrade.service.claims.monitor import Monitor
from toolgrade.service.claims.view import ClaimView
from toolgrade.service.context import Context
from toolgrade.service.errors import ServiceError
from toolgrade.service.feature import Feature
from toolgrade.store import Store
from toolgrade.store.claims import ClaimStatus, Method
from toolgrade.store.outbox import Channel


def claims_api(context: Context, monitor: Monitor) -> Feature:
    async def view(secret: str | None) -> dict[str, Any]:
        def read(store: Store) -> ClaimView:
            return ClaimView.of(store, ownership.with_secret(context, store, secret))

        return (await context.read(read)).to_dict()

    async def signed_in(request: Request) -> str | None:
        secret = ownership.bearer(request)
        if (await view(secret))["id"] != request.path_params["id"]:
            raise ServiceError(404, "unknown_claim", "That secret is not of the claim with this id.")
        return secret

    async def create(request: Request) -> Response:
        body = await read_json(request)
        refuse_unknown_fields(body, "server")
        name, client = text_field(body, "server"), context.client(request)
        _, secret = await context.write(lambda store: ownership.start(context, store, name, client))
        once = {"secret": secret, "manage": context.url(request, f"manage#{secret}")}
        return JSONResponse(await view(secret) | once, 201)

    async def claim(request: Request) -> Response:
        secret = await signed_in(request)
        if request.method == "DELETE":
            await actions.release(context, secret)
            monitor.job.wake()
        return JSONResponse(await view(secret))

    async def verify(request: Request) -> Response:
        secret, body = await signed_in(request), await read_json(request)
        refuse_unknown_fields(body, "method", "repository")
        method, repository = (text_field(body, name, required=False) for name in ("method", "repository"))
        await actions.verify(context, secret, method, repository, context.client(request))
        monitor.job.wake()
        return JSONResponse(await view(secret))

    async def alerts(request: Request) -> Response:
        secret, once = await signed_in(request), {}
        if request.path_params["channel"] not in tuple(Channel):
            raise ServiceError(404, "unknown_channel", f"The channels are: {', '.join(Channel)}.")
        channel = Channel(request.path_params["channel"])
        if request.method == "DELETE":
            await actions.stop_alerts(context, secret, channel)
            return JSONResponse(await view(secret))
        body = await read_json(request)
        refuse_unknown_fields(body, "address")
        if channel is Channel.WEBHOOK:
            once["signingSecret"] = await actions.set_webhook(context, secret, text_field(body, "address"))
        else:
            await actions.set_email(context, secret, text_field(body, "address"))
        return JSONResponse(await view(secret) | once)

    async def test(request: Request) -> Response:
        secret = await signed_in(request)
        await actions.send_test(context, secret)
        return JSONResponse(await view(secret), 202)

    routes = [
        Route("/v1/claims", create, methods=["POST"]),
        Route("/v1/claims/{id}", claim, methods=["GET", "DELETE"]),
        Route("/v1/claims/{id}/verify", verify, methods=["POST"]),
        Route("/v1/claims/{id}/alerts/{channel}", alerts, methods=["PUT", "DELETE"]),
        Route("/v1/claims/{id}/test-alert", test, methods=["POST"]),
    ]
    return Feature(routes, monitor.job.running, _PATHS, {"Claim": _CLAIM})


_CLAIM = api.record(
    id=api.TEXT,
    server=api.TEXT,
    status=api.one_of(ClaimStatus),
    token={**api.TEXT, "description": "The line to publish."},
    proofs={"type": "array", "items": api.record(method=api.one_of(Method), place=api.TEXT)},
    method=api.nullable(api.one_of(Method)),
    createdAt=api.TIME,
    verifiedAt=api.nullable(api.TIME),
    note=api.nullable(api.TEXT),
    alerts={
        "type": "array",
        "items": api.record(channel=api.one_of(Channel), address=api.TEXT, confirmed=api.BOOLEAN),
    },
)
_CLAIM["properties"] |= {
    "secret": {**api.TEXT, "description": "The bearer token. Given once, when the claim is started."},
    "manage": {**api.TEXT, "description": "The management link, which holds the secret. Likewise."},
    "signingSecret": {**api.TEXT, "description": "Given once, when a webhook is set."},
}
_ID = api.in_path("id", "The claim's id.")
_CHANNEL = {**api.in_path("channel", "How alerts are sent."), "schema": api.one_of(Channel)}


def _holders(name: str, summary: str, *errors: int, status: str = "200", **more: Any) -> dict[str, Any]:
    responses = {status: api.content("The claim as it now stands.", api.ref("Claim"))}
    return {
        "operationId": name,
        "summary": summary,
        "security": [{"claimSecret": []}],
        "responses": responses | api.errors(*sorted({401, 404, *errors})),
        **more,
    }


_ALL = (400, 403, 409, 410, 413, 429)
_PATHS = {
    "/v1/claims": {
        "post": {
            "operationId": "startClaim",
            "summary": "Start a claim on a server",
            "requestBody": api.body({"server": api.SERVER_NAME}),
            "responses": {
                "201": api.content("Its token and its secret.", api.ref("Claim")),
                **api.errors(400, 404, 409, 410, 413, 429),
            },
        }
    },
    "/v1/claims/{id}": {
        "parameters": [_ID],
        "get": _holders("getClaim", "Read a claim"),
        "delete": _holders("endClaim", "Give a claim up"),
    },
    "/v1/claims/{id}/verify": {
        "parameters": [_ID],
        "post": _holders(
            "verifyClaim",
            "Have the token looked for",
            *_ALL,
            requestBody=api.body({}, {"method": api.one_of(Method), "repository": api.TEXT}),
        ),
    },
    "/v1/claims/{id}/alerts/{channel}": {
        "parameters": [_ID, _CHANNEL],
        "put": _holders(
            "setAlerts",
            "Send alerts to a URL or e-mail address",
            *_ALL,
            requestBody=api.body({"address": api.TEXT}),
        ),
        "delete": _holders("stopAlerts", "Stop one channel's alerts"),
    },
    "/v1/claims/{id}/test-alert": {
        "parameters": [_ID],
        "post": _holders("sendTestAlert", "Send a test alert", 403, 409, 410, 429, status="202"),
    },
}
