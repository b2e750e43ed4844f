"""Runs the command line as a user does."""

import os
import subprocess
import sys


def toolgrade(*args, cwd=None, input=None, env=None, timeout=300):
    return subprocess.run(
        [sys.executable, "-m", "toolgrade", *map(str, args)],
        cwd=cwd,
        input=input,
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        check=False,
    )
