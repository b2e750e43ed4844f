"""The cost of a function, or of a command with all its processes."""

import compileall
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_REPOSITORY = Path(__file__).resolve().parents[2]
_PACKAGES = ("toolgrade", "crawler", "scoring", "site_templates")
_SAMPLE_SECONDS = 0.5


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def stolen_seconds() -> float:
    """CPU time that a virtual machine's host gave to others, since it started."""
    return float(getattr(psutil.cpu_times(), "steal", 0))


def median_round(
    rounds: int, baseline: Callable[[], object], work: Callable[[], object]
) -> tuple[float, float]:
    """CPU seconds of each, in the round with the median ratio. The machine's speed drifts between rounds."""
    timings = [(cpu_seconds(baseline), cpu_seconds(work)) for _ in range(rounds)]
    return sorted(timings, key=lambda pair: pair[1] / pair[0])[rounds // 2]


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float  # 0 on Windows, which does not report a child's.
    peak_bytes: int  # Resident, of all its processes together; shared pages count in each.
    output: bytes

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, CPU {self.cpu_seconds:.1f} s, {self.peak_bytes / 2**20:,.0f} MiB"


class Installation:
    """A copy of the code with its bytecode, as an installer leaves it. Later edits cannot disturb a run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        for package in _PACKAGES:
            shutil.copytree(_REPOSITORY / package, folder / package)
        compileall.compile_dir(folder, quiet=1)

    def toolgrade(self, *arguments: str) -> Run:
        return self.python("-m", "toolgrade", *arguments)

    def python(self, *arguments: str) -> Run:
        """Ends the benchmark if the command fails. Paths must be absolute."""
        peaks, over = [0], threading.Event()
        started, before = time.perf_counter(), os.times()
        with subprocess.Popen(
            [sys.executable, *arguments], cwd=self._folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as child:

            def watch_memory() -> None:
                while not over.wait(_SAMPLE_SECONDS):
                    with suppress(psutil.Error):  # One ended while it was being read.
                        root = psutil.Process(child.pid)
                        peaks.append(sum(one.memory_info().rss for one in (root, *root.children(True))))

            threading.Thread(target=watch_memory, daemon=True).start()
            output, messages = child.communicate()
            over.set()
        seconds, after = time.perf_counter() - started, os.times()
        if child.returncode:
            sys.exit(f"python {' '.join(arguments)} failed:\n{messages.decode(errors='replace')[-3000:]}")
        return Run(seconds, sum(after[2:4]) - sum(before[2:4]), max(peaks), output)
