"""A real browser, a static host for it, and the checks that every page must pass."""

import functools
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import axe_playwright_python
from playwright.sync_api import sync_playwright

from tests.support.needs import program

AXE = Path(axe_playwright_python.__file__).with_name("axe.min.js")
DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 360, "height": 740}
_WAIT_MS = 60_000
_LOOPBACK = ("127.0.0.1", "localhost")
_ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"


@contextmanager
def chromium():
    """Keep it to one module's fixture: while it is open, this thread cannot run an event loop."""
    path = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", _ONLY_LOOPBACK])
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def new_page(browser, **options):
    """Its `faults` list has script errors, breaches of the content policy, and requests to other hosts."""
    context = browser.new_context(**{"viewport": DESKTOP, **options})
    context.set_default_timeout(_WAIT_MS)
    page = context.new_page()
    page.faults = faults = []

    def watch(request):
        if request.url.startswith("http") and urlsplit(request.url).hostname not in _LOOPBACK:
            faults.append(f"request to {request.url}")

    context.on("request", watch)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on(
        "console", lambda message: "Content Security Policy" in message.text and faults.append(message.text)
    )
    try:
        yield page
    finally:
        context.close()


def accessibility_violations(page):
    """What axe-core finds with all its default rules, in the light scheme and of contrast in the dark one."""
    page.evaluate(AXE.read_text(encoding="utf-8") + ";0")
    found = []
    for scheme, options in (("light", {}), ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]})):
        page.emulate_media(color_scheme=scheme)
        options = {**options, "resultTypes": ["violations"], "preload": False}
        violations = page.evaluate("async options => (await axe.run(options)).violations", options)
        found += [
            f"{scheme}: {one['id']}: {node['html'][:200]}" for one in violations for node in one["nodes"]
        ]
    page.emulate_media(color_scheme="light")
    return found


def sideways_scroll(page):
    """By how many pixels the page is too wide for a phone."""
    before = page.viewport_size
    page.set_viewport_size(PHONE)
    excess = page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")
    page.set_viewport_size(before)
    return excess


class _Handler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        prefix = self.server.prefix
        inside = path.startswith(prefix)
        return super().translate_path(path[len(prefix) - 1 :] if inside else "/outside-the-site")

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append((self.path, self.headers["Content-Type"], body))
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(b"Received")

    def log_message(self, *args):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def static_host(folder, prefix="/"):
    """Serves `folder` under `prefix`, uncompressed. It has the site's `url`, and the `posts` that it got."""
    with _Server(("127.0.0.1", 0), functools.partial(_Handler, directory=folder)) as server:
        server.prefix, server.posts = prefix, []
        server.url = f"http://127.0.0.1:{server.server_port}{prefix}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
