"""One clean server, as a probe record, and a service with an invented internet round it."""

import asyncio
from contextlib import contextmanager
from dataclasses import dataclass, replace

import httpx

from crawler.limits import Limits
from crawler.probe.record import Addresses, DomainToken, Era, Outcome, Probe, Protocol
from crawler.snapshot import Snapshot
from tests.support.loopback import listening_socket, serve_asgi
from tests.support.projects import Clock, tool
from toolgrade.check import judge, run_check
from toolgrade.service.app import make_app
from toolgrade.service.context import Context

URL = "https://mcp.example/mcp"
HANDSHAKE = {"serverInfo": {"name": "Weather", "version": "2.1.0"}, "instructions": "Ask for a forecast."}


def clean_probe(tools=None, *, instructions=HANDSHAKE["instructions"], **changes):
    tools = [tool()] if tools is None else tools
    handshake = {**HANDSHAKE, "instructions": instructions}
    probe = Probe(
        url=URL,
        outcome=Outcome.OK,
        http_status=200,
        latency_ms=1,
        addresses=Addresses(ipv4=True, ipv6=True),
        protocol=Protocol(Era.MODERN, "2026-07-28", ("2026-07-28",), stateless=True, discovered=True),
        handshake=handshake,
        snapshot=Snapshot(tools, handshake),
        pages=({"tools": tools, "resultType": "complete", "ttlMs": 60_000, "cacheScope": "public"},),
        domain_token=DomainToken.PLAIN,
    )
    return replace(probe, **changes)


def judged(probe):
    return judge(probe, "2026-03-02T09:00:00Z")


def checked(url, network, **limits):
    return asyncio.run(run_check(url, limits=Limits(**limits), guard=network.guard()))


def entries(result):
    """Every item and mark, by id."""
    items = [item for directory in result["readiness"] for item in directory["items"]]
    return {entry["id"]: entry for entry in [*items, *result["quality"]["checks"]]}


def statuses(result):
    return {id: entry["status"] for id, entry in entries(result).items()}


def differences(result, baseline):
    before = statuses(baseline)
    return {id: status for id, status in statuses(result).items() if status != before[id]}


@dataclass
class Service:
    url: str
    http: httpx.Client
    clock: Clock

    def check(self, url, *, wait=25, key=None, client=None, **fields):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        headers |= {"X-Forwarded-For": client} if client else {}
        return self.http.post(f"/v1/check?wait={wait}", json={"url": url, **fields}, headers=headers)


@contextmanager
def serving(project, network, clock=None):
    clock, listener = clock or Clock(), listening_socket()
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    app = make_app(Context(project, network.guard(), clock, address=url))
    with (
        serve_asgi(app, listener, proxy_headers=False),
        httpx.Client(base_url=url, timeout=90, trust_env=False, verify=False) as http,
    ):
        yield Service(url, http, clock)
