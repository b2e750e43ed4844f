"""Worker processes for CPU-bound work."""

import gc
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor

MOST_WORKERS = 8  # Each holds its own tokenizer.


def core_count() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, MOST_WORKERS)


def process_pool(workers: int | None = None) -> ProcessPoolExecutor:
    """Spawned, not forked: the parent has threads and an open database."""
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(workers or core_count(), context, _start_worker, (gc.get_threshold(),))


def _start_worker(gc_threshold: tuple[int, ...]) -> None:
    gc.set_threshold(*gc_threshold)
    _follow_parent()


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
