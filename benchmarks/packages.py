"""Scans the servers of toolgrade/data/packages.json from their entries alone.

Needs npm, a sandbox and the package indexes. Exits 1 if a full run scores fewer than 25.
"""

import asyncio
import hashlib
import json
import shlex
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.support.command import Table, make_parser
from crawler.attempt import Attempt
from crawler.entry import Package
from crawler.limits import Limits
from crawler.packages import PackageScanner
from crawler.registry.parse import parse_entry

ENTRIES = Path(__file__).parents[1] / "toolgrade" / "data" / "packages.json"
TARGET = 25


def describe(attempt: Attempt, seconds: float) -> str:
    if attempt.snapshot:
        digest = hashlib.sha256(json.dumps(attempt.snapshot.tools).encode()).hexdigest()
        outcome = f"{len(attempt.snapshot.tools)} tools, SHA-256 {digest[:12]}"
        last = f"toolgrade lint {shlex.join(attempt.reproduce)}"
    else:
        outcome, last = str(attempt.reason), attempt.detail
    return "\n    ".join([f"{attempt.target}: {outcome} ({seconds:.0f} s)", *attempt.used, last])


async def scan_all(packages: list[Package], limits: Limits, sandbox: str, cache: Path) -> int:
    scanner = PackageScanner(limits, sandbox=sandbox, cache_dir=cache, notify=print)
    turns = asyncio.Semaphore(limits.packages_at_once)  # So that waiting is not timed.

    async def scan(package: Package) -> bool:
        async with turns:
            started = time.monotonic()
            attempt = await scanner.scan(package)
        print(describe(attempt, time.monotonic() - started), flush=True)
        return attempt.snapshot is not None

    return sum(await asyncio.gather(*map(scan, packages)))


def main() -> int:
    parser = make_parser("packages", __doc__)
    parser.add_argument("words", nargs="*", help="scan only packages whose name holds one of these")
    parser.add_argument("--sandbox", default="auto")
    parser.add_argument("--start-seconds", type=float, default=Limits().start_seconds)
    parser.add_argument("--cache", type=Path, help="keep downloads here; by default they are cold")
    options = parser.parse_args()
    packages = [parse_entry(entry).packages[0] for entry in json.loads(ENTRIES.read_bytes())]
    chosen = [each for each in packages if any(word in each.identifier for word in options.words or [""])]
    limits = Limits(start_seconds=options.start_seconds)
    table, started = Table(), time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        scored = asyncio.run(scan_all(chosen, limits, options.sandbox, options.cache or Path(folder)))
    figures = f"{scored} of {len(chosen)}, in {time.monotonic() - started:.0f} s"
    if options.words:
        table.row("listed their tools", figures)
    else:
        table.judge("listed their tools", figures, str(TARGET), scored >= TARGET)
    return table.exit_status


if __name__ == "__main__":
    sys.exit(main())
