"""MCP over HTTP. `fetch_snapshot` is the whole scan; `Wire` and `HttpScan` let a caller see more of it."""

from crawler.http.scan import HttpScan, fetch_snapshot
from crawler.http.wire import Wire

__all__ = ["HttpScan", "Wire", "fetch_snapshot"]
