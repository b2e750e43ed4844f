"""Waits for what another thread or process does."""

import time

PATIENCE = 300  # Seconds. Only a failing test waits this long.


def until(condition, seconds=PATIENCE):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"It did not happen within {seconds} s."
        time.sleep(0.04)
    return value
