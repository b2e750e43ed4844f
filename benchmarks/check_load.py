"""Many checks of a hanging server at once, against a real `toolgrade serve`; then of a long tool list.

It takes about a minute, nearly all of it waiting. The exit status is 1 if a check is lost, one runs past
its limit, or pages slow down while they hang.
"""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable
from pathlib import Path
from typing import Any, TypeVar

import httpx

from benchmarks.support.command import Table, make_parser
from crawler.limits import Limits
from tests.support.projects import make_project, tool
from tests.support.raw_http import HOLD, mcp_script, raw_server

T = TypeVar("T")

PAGES = ("", "servers/com.example/weather/", "check")
IDLE_SECONDS = 8
HEAVY_CHECKS = 4
HEAVY_TOOLS = [
    tool(f"get_record_{number}", f"Gives record {number} of the set. " * 10) for number in range(1000)
]
SLOWER_AT_MOST = 2.0  # Times the idle median. Noise on a shared machine is not far below it.


async def check(http: httpx.AsyncClient, url: str) -> tuple[str, float]:
    """The outcome, and the seconds from asking to having it."""
    began = time.monotonic()
    answer = await http.post("v1/check?wait=25", json={"url": url})
    while answer.is_success and answer.json()["finished_at"] is None:
        answer = await http.get(f"v1/check/{answer.json()['id']}?wait=25")
    body: dict[str, Any] = answer.json()
    outcome = body["result"]["probe"]["outcome"] if "result" in body else f"lost: {body['error']}"
    return outcome, time.monotonic() - began


async def while_browsing(address: str, label: str, work: Awaitable[T]) -> tuple[T, float]:
    """The work's result, and the median milliseconds that a page took meanwhile."""
    task = asyncio.ensure_future(work)
    times: list[float] = []
    async with httpx.AsyncClient(base_url=address, trust_env=False, timeout=60) as http:
        while not task.done():
            began = time.perf_counter()
            (await http.get(PAGES[len(times) % len(PAGES)])).raise_for_status()
            times.append(1000 * (time.perf_counter() - began))
            await asyncio.sleep(0.02)
    median, p99 = statistics.median(times), statistics.quantiles(times, n=100, method="inclusive")[-1]
    print(
        f"{label}: {len(times):,} pages, median {median:.1f} ms, p99 {p99:.0f} ms, worst {max(times):.0f} ms"
    )
    return task.result(), median


def tell(ended: list[tuple[str, float]]) -> None:
    seconds = [each for _, each in ended]
    print(
        f"  {dict(Counter(outcome for outcome, _ in ended))}, in {min(seconds):.1f} to {max(seconds):.1f} s"
    )


async def measure(address: str, hanging: str, heavy: str, count: int) -> bool:
    unlimited = httpx.Limits(max_connections=None)
    async with httpx.AsyncClient(base_url=address, trust_env=False, timeout=90, limits=unlimited) as http:

        async def checks(url: str, times: int) -> list[tuple[str, float]]:
            return await asyncio.gather(*(check(http, f"{url}/{number}") for number in range(times)))

        await while_browsing(address, "warming up", asyncio.sleep(2))
        _, idle = await while_browsing(address, "idle", asyncio.sleep(IDLE_SECONDS))
        ended, busy = await while_browsing(
            address, f"{count} checks of a hanging server", checks(hanging, count)
        )
        tell(ended)
        label = f"{HEAVY_CHECKS} checks of {len(HEAVY_TOOLS):,} tools"
        judged, _ = await while_browsing(address, label, checks(heavy, HEAVY_CHECKS))
        tell(judged)
    in_time = all(outcome == "timeout" and seconds <= Limits.check_seconds for outcome, seconds in ended)
    return in_time and busy <= SLOWER_AT_MOST * idle and all(outcome == "ok" for outcome, _ in judged)


def main() -> int:
    parser = make_parser("check_load", __doc__)
    parser.add_argument("--checks", type=int, default=50, help="checks of the hanging server")
    count = parser.parse_args().checks
    table = Table()
    quotas = dict.fromkeys(("anonymous_per_hour", "host_per_hour"), count + HEAVY_CHECKS)
    with (
        tempfile.TemporaryDirectory() as folder,
        raw_server(lambda _: HOLD) as hanging,
        raw_server(mcp_script(HEAVY_TOOLS)) as heavy,
    ):
        make_project(Path(folder), {"com.example/weather": [tool()]}, check=quotas)
        command = [sys.executable, "-m", "toolgrade", "serve", "--project", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
            try:
                assert service.stdout
                address = service.stdout.readline().split()[-1]
                met = asyncio.run(measure(address, hanging.url, heavy.url, count))
            finally:
                service.terminate()
    table.judge(
        "checks and pages", "as above", f"none lost or late, pages within {SLOWER_AT_MOST:g} times idle", met
    )
    return table.exit_status


if __name__ == "__main__":
    sys.exit(main())
