"""`toolgrade lint FILE`, start to exit, against a script that only loads the tokenizer, tiktoken.

    python benchmarks/lint_start.py [FILE] [--runs N]

The target is a ratio of at most 1.3. The two are run in turn, so that a busy spell slows both.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LOAD = "from scoring.tokenizer import load_encoding; load_encoding()"
# As it is installed by default, without the optional accelerator.
LINT = "import sys; sys.modules['toktok'] = None; from toolgrade.cli import main; main()"


def typical_listing() -> str:
    """Ten tools, the mean of real servers."""
    verbs = ("get", "list", "create", "update", "delete")
    tools = [
        {
            "name": f"{verb}_{noun}",
            "description": f"{verb.title()} one {noun} of the current workspace, and give back its fields.",
            "inputSchema": {
                "type": "object",
                "properties": {
                    f"{noun}_{field}": {"type": "string", "description": f"The {field} of the {noun}."}
                    for field in ("id", "title", "owner", "state", "label")
                },
            },
        }
        for noun in ("issue", "project")
        for verb in verbs
    ]
    return json.dumps({"tools": tools})


def run(code: str, *arguments: str) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    started, before = time.perf_counter(), os.times()
    subprocess.run([sys.executable, "-c", code, *arguments], stdout=subprocess.DEVNULL, check=True)
    after = os.times()
    return time.perf_counter() - started, sum(after[2:4]) - sum(before[2:4])


def compare(path: Path, options: list[str], runs: int) -> None:
    pairs = [(run(LOAD), run(LINT, "lint", str(path), *options)) for _ in range(runs + 1)][1:]
    name = " ".join(["lint FILE", *options])
    for column, measure in enumerate(("clock", "CPU")):
        load, lint = (statistics.median(pair[side][column] for pair in pairs) for side in (0, 1))
        if load:  # Windows does not report a child's CPU time.
            print(f"{name:30} {measure:6} load {load:.3f} s   lint {lint:.3f} s   ratio {lint / load:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, help="a snapshot (default: ten generated tools)")
    parser.add_argument("--runs", type=int, default=21, help="of each side; the median is shown")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode; the first, uncounted run of each side writes it here.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = folder
        path = options.file or Path(folder, "tools.json")
        if options.file is None:
            path.write_text(typical_listing(), encoding="utf-8")
        compare(path, [], options.runs)
        compare(path, ["--max-tokens", "1000000"], options.runs)  # An option that needs the full parser.


if __name__ == "__main__":
    main()
