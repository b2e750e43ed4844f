"""What a visitor downloads, and what a rebuild costs, for a project that is already built.

    python benchmarks/site.py PROJECT             the home page and first searches, in Chromium
    python benchmarks/site.py PROJECT --builds    also builds: cold, idle, and with one server changed

The site is served uncompressed, and each visit starts with an empty cache. The baseline for a search is the
size of the whole index. --builds works on a copy of the project, so it needs as much free disk again.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Browser

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # For the browser helpers in tests/.

from scoring.surface import surface_hash
from tests.support.browser import chromium, static_host
from toolgrade.project import Project
from toolgrade.store.records import Cause
from toolgrade.update.measures import measure

QUERIES = ("create a Jira issue", "search", "get list of all files in the repository", "postgres", "weather")
VISITS = 3
NETWORK = {"offline": False, "latency": 40, "downloadThroughput": 20e6 / 8, "uploadThroughput": 5e6 / 8}
TRANSFERRED = """[...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")]
    .reduce((bytes, entry) => bytes + entry.transferSize, 0)"""
SEARCH = """query => new Promise((done) => {
    const start = performance.now(), form = document.querySelector("#finder");
    new MutationObserver(() => requestAnimationFrame(() => done(performance.now() - start)))
        .observe(document.querySelector("#status"), { childList: true });
    form.elements.q.value = query;
    form.requestSubmit();
})"""


def visit(browser: Browser, url: str, query: str) -> tuple[int, int, float, str]:
    """Bytes of the home page; then bytes, seconds and outcome of the first search."""
    with browser.new_context() as context:
        page = context.new_page()
        session = context.new_cdp_session(page)
        session.send("Network.enable")
        session.send("Network.emulateNetworkConditions", NETWORK)
        page.goto(url, wait_until="networkidle")
        home = page.evaluate(TRANSFERRED)
        seconds = page.evaluate(SEARCH, query) / 1000
        return home, page.evaluate(TRANSFERRED) - home, seconds, page.locator("#status").inner_text()


def measure_visits(project: Project) -> list[bool]:
    index = sum(file.stat().st_size for file in (project.output / "search").rglob("*.json"))
    print(f"At 20 Mbit/s with 40 ms of latency; median of {VISITS} visits. Index: {index / 1000:,.0f} KB.")
    met = []
    with chromium() as browser, static_host(project.output) as host:
        for query in QUERIES:
            visits = [visit(browser, host.url, query) for _ in range(VISITS)]
            home, size, _, outcome = visits[0]
            if not met:
                met.append(report("home page", f"{home / 1000:,.0f} KB", "150 KB", home < 150_000))
            seconds = median(one[2] for one in visits)
            answered = "could not be loaded" not in outcome
            figures = f"{size / 1000:,.0f} KB, {seconds:.2f} s, {outcome}"
            met.append(
                report(f"“{query}”", figures, "1 MB, 1 s", answered and size < 1_000_000 and seconds < 1)
            )
    return met


def timed_build(folder: Path) -> tuple[float, int, int]:
    """Seconds from start to exit, the peak memory of all its processes together, and the files written."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "toolgrade", "build", "--project", str(folder), "--json"]
    build = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    while build.poll() is None:
        try:
            peak = max(peak, sum(one.memory_info().rss for one in (build, *build.children(recursive=True))))
        except psutil.Error:
            continue  # One ended while it was being read.
        time.sleep(0.1)
    if build.returncode:
        sys.exit(f"The build failed. Run it to see why: {' '.join(command)}")
    return time.perf_counter() - start, peak, json.load(build.stdout)["build"]["written"]


def change_one_server(project: Project) -> None:
    with project.store() as store, store.write():
        name = next(server.name for server in store.servers.summaries() if server.measures)
        record = store.servers.get(name)
        snapshot = project.snapshots.load(record.result.snapshot)
        added = {"name": "benchmark_probe", "description": "Shows that a surface changed.", "inputSchema": {}}
        snapshot = replace(snapshot, tools=[*snapshot.tools, added])
        changed = {"snapshot": project.snapshots.save(snapshot), "surface_hash": surface_hash(snapshot.tools)}
        result = replace(record.result, measures=measure(snapshot), **changed)
        history = (*record.history, replace(record.history[-1], cause=Cause.SURFACE, **changed))
        store.servers.save(replace(record, result=result, history=history))


def measure_builds(project: Project) -> list[bool]:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "project"
        shutil.copytree(
            project.root, copy, ignore=shutil.ignore_patterns("output", ".toolgrade", "submitted")
        )
        cold, peak, files = timed_build(copy)
        met = [
            report(
                "cold build", f"{cold:.1f} s, {peak / 2**20:,.0f} MiB, {files:,} files", "1 GiB", peak < 2**30
            )
        ]
        for label, share, prepare in (
            ("nothing changed", 3, None),
            ("one server changed", 10, change_one_server),
        ):
            if prepare:
                prepare(Project.open(copy))
            seconds, _, files = timed_build(copy)
            figures = f"{seconds:.1f} s, {100 * seconds / cold:.1f}% of cold, {files:,} files"
            met.append(report(label, figures, f"{share}%", 100 * seconds / cold <= share))
        return met


def report(what: str, figures: str, target: str, met: bool) -> bool:
    print(f"{what:44} {figures:48} target {target}: {'met' if met else 'MISSED'}", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("project", type=Path, help="a project folder with a built output/")
    parser.add_argument("--builds", action="store_true", help="time the builds too")
    options = parser.parse_args()
    if not (options.project / "output/search/catalog.json").is_file():
        parser.error(
            f"{options.project} has no built site. Run `toolgrade build --project {options.project}`."
        )
    project = Project.open(options.project)
    rows = json.loads((project.output / "api/servers.json").read_bytes())["servers"]
    scored = sum(row["status"] == "scored" for row in rows)
    print(f"{len(rows):,} servers, {scored:,} of them scored. The targets are for 40,000.")
    met = measure_visits(project) + (measure_builds(project) if options.builds else [])
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
