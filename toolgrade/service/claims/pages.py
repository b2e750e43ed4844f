"""Claims in a browser.

There is no cookie or session: each form carries the secret, so no other site's page can act for an owner.
The management link holds it after the `#`, which browsers send to no server, log or Referer.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from toolgrade.service.bodies import Form, read_form, refuse_cross_site
from toolgrade.service.claims import actions, ownership
from toolgrade.service.claims.monitor import Monitor
from toolgrade.service.claims.trust import trust_of
from toolgrade.service.claims.view import ClaimView
from toolgrade.service.context import Context
from toolgrade.service.errors import ServiceError, invalid
from toolgrade.service.feature import Feature
from toolgrade.service.lookup import listed_server
from toolgrade.service.requests.intake import Intake
from toolgrade.service.requests.routes import snapshot_in
from toolgrade.site.rendering import BUILT_IN_TEMPLATES
from toolgrade.store import Store
from toolgrade.store.claims import ClaimStatus
from toolgrade.store.outbox import Channel


class ClaimPages:
    def __init__(self, context: Context, intake: Intake, monitor: Monitor) -> None:
        self._context = context
        self._intake = intake
        self._monitor = monitor

    def feature(self) -> Feature:
        script = (BUILT_IN_TEMPLATES / "service" / "service.js").read_bytes()

        async def send_script(_: Request) -> Response:
            return Response(script, media_type="text/javascript")

        pages: dict[str, Callable[[Request], Awaitable[Response]]] = {
            "/claim": self._claim,
            "/manage": self._manage,
            "/alerts/confirm": self._follow_link,
            "/alerts/stop": self._follow_link,
        }
        routes = [Route(path, page, methods=["GET", "POST"]) for path, page in pages.items()]
        return Feature([*routes, Route("/service.js", send_script)])

    async def _claim(self, request: Request) -> Response:
        context = self._context
        if request.method == "POST":
            refuse_cross_site(request)
            name, client = (await read_form(request)).text("server"), context.client(request)
            _, secret = await context.write(lambda store: ownership.start(context, store, name, client))
            return await self._management_page(request, secret)
        name = request.query_params.get("server", "").strip()
        server = await context.read(lambda store: listed_server(store, name)) if name else None
        authority = server and ownership.authority_for(context, server)
        return context.page(request, "service/claim.html", server=server, authority=authority)

    async def _manage(self, request: Request) -> Response:
        if request.method != "POST":
            return self._context.page(request, "service/open.html", error=None)
        refuse_cross_site(request)
        with self._intake.room_for(request) as limit:
            form = await read_form(request, limit)
            secret = form.text("secret").rpartition("#")[2]  # The whole link may be pasted.
            try:
                return await self._act(request, form, secret)
            except ServiceError as error:
                if error.status == 401:
                    response: Response = self._context.page(request, "service/open.html", 401, error=error)
                else:
                    response = await self._management_page(request, secret, error=error, form=form)
                response.headers.update(error.headers)
                return response

    async def _act(self, request: Request, form: Form, secret: str) -> Response:
        context, client = self._context, self._context.client(request)
        notice = signing_secret = ""
        match form.text("action"):
            case "request":
                claim = await context.read(lambda store: ownership.with_secret(context, store, secret))
                accepted = await self._intake.submit(
                    claim.server, form.text("kind"), snapshot_in(form), client=client, secret=secret
                )
                return context.redirect(request, f"requests/{accepted.id}")
            case "verify":
                await actions.verify(context, secret, form.text("method"), form.text("repository"), client)
                notice = "The token was found. Leave it published: it is looked for again each day."
            case "webhook":
                signing_secret = await actions.set_webhook(context, secret, form.text("webhook"))
            case "email":
                await actions.set_email(context, secret, form.text("email"))
                notice = "The address is saved. Alerts go to it once the link in our e-mail is followed."
            case "stop-webhook" | "stop-email" as action:
                await actions.stop_alerts(context, secret, Channel(action.removeprefix("stop-")))
                notice = "Those alerts are stopped."
            case "test":
                await actions.send_test(context, secret)
                notice = "A test alert is on its way."
            case "release":
                await actions.release(context, secret)
            case action if action:
                raise invalid("That is not one of this page's forms.")
        self._monitor.job.wake()
        return await self._management_page(request, secret, notice=notice, signing_secret=signing_secret)

    async def _management_page(
        self,
        request: Request,
        secret: str,
        *,
        error: ServiceError | None = None,
        form: Form | None = None,
        notice: str = "",
        signing_secret: str = "",
    ) -> Response:
        context = self._context

        def read(store: Store) -> dict[str, Any]:
            view = ClaimView.of(store, ownership.with_secret(context, store, secret))
            server = (
                store.servers.get(view.claim.server) if view.claim.status is ClaimStatus.VERIFIED else None
            )
            return {"view": view, "trust": server and trust_of(context, store, server)}

        return context.page(
            request,
            "service/manage.html",
            error.status if error else 200,
            **await context.read(read),
            secret=secret,
            link=context.url(request, f"manage#{secret}"),
            error=error,
            # A refused URL may hold a credential, so it is never written back.
            typed={name: form.text(name) if form else "" for name in ("repository", "email")},
            notice=notice,
            signing_secret=signing_secret,
            sends_mail=bool(context.settings.service.smtp.host),
        )

    async def _follow_link(self, request: Request) -> Response:
        """Only a POST acts: mail scanners open links. A mail program's one-click stop is such a POST."""
        context, token = self._context, request.query_params.get("token", "")
        confirming, done = request.scope["path"].endswith("confirm"), request.method == "POST"
        if done and confirming:
            await context.write(lambda store: actions.confirm_email(context, store, token))
        elif done:
            await context.write(lambda store: actions.stop_email(store, token))
        return context.page(request, "service/link.html", confirming=confirming, done=done)
