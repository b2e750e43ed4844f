"""A loopback stand-in for a registry's v0.1 API, with the real one's quirks."""

from contextlib import contextmanager
from datetime import datetime
from urllib.parse import parse_qsl, unquote, urlsplit

from crawler.registry.parse import OFFICIAL_META
from tests.support.projects import Clock, server_json
from tests.support.raw_http import json_answer, raw_server


def item(server, status="active", is_latest=True, at="2026-01-01T00:00:00.5Z", **meta):
    official = {"status": status, "isLatest": is_latest, "publishedAt": at, "updatedAt": at, **meta}
    return {"server": server, "_meta": {OFFICIAL_META: official}}


def meta(row):
    return row["_meta"][OFFICIAL_META]


class Registry:
    """`intercept` takes each request and its query, and may return an answer in place of the real one."""

    def __init__(self, items, clock, page_size, prefix):
        self.rows = {(row["server"]["name"], row["server"]["version"]): row for row in items}
        self.clock, self.page_size, self.prefix = clock, page_size, prefix
        self.queries = []
        self.intercept = lambda request, query: None
        self.url = None

    def publish(self, name, version="1.0.0", **fields):
        self.rows[name, version] = item(
            server_json(name, version=version, **fields), at=self.clock().isoformat()
        )
        self._flag_latest(name)

    def set_status(self, name, version, status, **more):
        meta(self.rows[name, version]).update(status=status, updatedAt=self.clock().isoformat(), **more)
        self._flag_latest(name)

    def _flag_latest(self, name):
        """As in the real one, the flag moves without a new updatedAt."""
        rows = [row for (other, _), row in self.rows.items() if other == name]
        latest = max(
            rows, key=lambda row: (meta(row)["status"] != "deleted", _number(row["server"]["version"]))
        )
        for row in rows:
            meta(row)["isLatest"] = row is latest

    def answer(self, request):
        url = urlsplit(request.path)
        query = dict(parse_qsl(url.query))
        self.queries.append(query)
        if (intercepted := self.intercept(request, query)) is not None:
            return intercepted
        with_deleted = query.get("include_deleted") == "true" or "updated_since" in query
        rows = [
            row for _, row in sorted(self.rows.items()) if with_deleted or meta(row)["status"] != "deleted"
        ]
        base = f"{self.prefix}/v0.1/servers"
        if url.path == base:
            return self._list(rows, query)
        name = unquote(url.path.removeprefix(f"{base}/").removesuffix("/versions"))
        versions = [row for row in rows if row["server"]["name"] == name]
        return json_answer({"servers": versions}) if versions else json_answer({"title": "Not Found"}, 404)

    def _list(self, rows, query):
        if not 1 <= int(query.get("limit", 30)) <= 100:
            return json_answer({"title": "Unprocessable Entity"}, 422)
        if since := query.get("updated_since"):
            since = datetime.fromisoformat(since)
            rows = [row for row in rows if datetime.fromisoformat(meta(row)["updatedAt"]) > since]
        if cursor := query.get("cursor"):
            rows = [row for row in rows if _key(row) > tuple(cursor.split(":", 1))]
        size = min(int(query.get("limit", 30)), self.page_size)
        page = rows[:size]
        cursor = (
            {"nextCursor": ":".join(_key(page[-1]))} if len(page) == size else {}
        )  # So the last can be empty.
        date = self.clock().strftime("%a, %d %b %Y %H:%M:%S GMT")
        return json_answer(
            {"servers": page, "metadata": {"count": len(page), **cursor}}, headers={"Date": date}
        )


def _key(row):
    return row["server"]["name"], row["server"]["version"]


def _number(version):
    return tuple(int(part) for part in version.split("+")[0].split("."))


@contextmanager
def registry_api(items=(), *, clock=None, page_size=100, prefix=""):
    registry = Registry(items, clock or Clock(), page_size, prefix)
    with raw_server(registry.answer) as server:
        registry.url, registry.requests = server.origin + prefix, server.requests
        yield registry
