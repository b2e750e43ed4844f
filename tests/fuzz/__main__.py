"""Fuzzes our parsers with atheris: `python -m tests.fuzz [TARGET...] [--seconds N]`.

It needs the `fuzz` extra. An input that breaks a target is saved under finds/, where the tests replay it.
"""

import argparse
import hashlib
import os
import subprocess
import sys
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path

from tests.fuzz.mutation import mutate_json
from tests.fuzz.seeds import FINDS, SEEDS

SLOW_SECONDS = 3  # Of CPU, for a few kilobytes under instrumentation.


def fuzz(name, seconds, seed, corpus):
    """Never returns. It goes on after a find, so that one fault hides no other."""
    import atheris

    with atheris.instrument_imports(include=["crawler", "scoring", "toolgrade"]):
        target = getattr(import_module("tests.fuzz.targets"), name)
        for number, data in enumerate(SEEDS[name]):
            target(data)  # Also brings in what is imported lazily.
            (corpus / f"seed-{number}").write_bytes(data)
    deadline, kinds, runs = time.process_time() + seconds, set(), 0

    def keep(kind, data):
        if kind not in kinds:
            kinds.add(kind)
            path = FINDS / name / hashlib.sha256(data).hexdigest()[:10]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            print(f"{path}: {kind}", flush=True)

    def run(data):
        nonlocal runs
        runs, started = runs + 1, time.process_time()
        if started > deadline:
            print(f"{name}: {runs:,} inputs, {len(kinds)} finds", flush=True)
            os._exit(bool(kinds))
        try:
            target(data)
        except BaseException as error:  # A panic in a Rust library is no Exception.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            keep(f"{type(error).__name__} at {frame.filename}:{frame.lineno}", data)
        if time.process_time() - started > SLOW_SECONDS:
            keep("slow", data)

    def mutate(data, most, seed):
        return (mutate_json(data, seed) or atheris.Mutate(data, most))[:most]

    flags = [f"-seed={seed}", "-max_len=6000", "-len_control=0", "-verbosity=0", "-timeout=120"]
    flags.append(f"-artifact_prefix={FINDS.parent}/hang-{name}-")
    atheris.Setup([sys.argv[0], *flags, str(corpus)], run, custom_mutator=mutate)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"Any of {', '.join(SEEDS)}.")
    parser.add_argument("--seconds", type=float, default=60, help="CPU time for each target.")
    parser.add_argument("--seed", type=int, default=1, help="Another seed tries other inputs.")
    parser.add_argument("--corpus", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.targets) - set(SEEDS):
        parser.error(f"no target is named {min(unknown)}; choose from {', '.join(SEEDS)}")
    if options.corpus:
        fuzz(options.targets[0], options.seconds, options.seed, options.corpus)
    failed = False
    for name in options.targets or SEEDS:  # libFuzzer runs once in a process.
        with tempfile.TemporaryDirectory() as corpus:
            flags = [f"--seconds={options.seconds}", f"--seed={options.seed}", f"--corpus={corpus}"]
            command = [sys.executable, "-m", "tests.fuzz", name, *flags]
            environment = {**os.environ, "TMPDIR": corpus}
            child = subprocess.run(command, env=environment, stderr=subprocess.PIPE, check=False)
        if child.returncode:
            failed = True
            sys.stderr.write(child.stderr[-2000:].decode(errors="replace"))
    sys.exit(failed)


if __name__ == "__main__":
    main()
