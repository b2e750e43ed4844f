"""What a test needs from the machine."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED_DATA = ROOT.parent / "shared" / "data"


def missing(reason):
    """Skip the test; in CI, where everything is installed, fail it."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    """The path of a system program that the test cannot do without."""
    return shutil.which(name) or missing(f"{name} is not installed")


def shared_data(name):
    """A path in the optional folder of real data."""
    path = SHARED_DATA / name
    if not path.exists():
        pytest.skip(f"the real data set is absent: {path}")
    return path
