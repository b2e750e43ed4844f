"""Fuzzes our parsers with atheris: `python -m tests.fuzz [TARGET...] [--seconds N]`.

It needs the `fuzz` extra. An input that breaks a target is saved under finds/, where the tests replay it.
"""

import argparse
import hashlib
import multiprocessing
import os
import sys
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path

import atheris

from tests.fuzz.mutation import mutate_json
from tests.fuzz.seeds import FINDS, SEEDS

SLOW_SECONDS = 3  # Of CPU, for a few kilobytes under instrumentation.


def instrumented(names):
    with atheris.instrument_imports(include=["crawler", "scoring", "toolgrade"]):
        targets = {name: getattr(import_module("tests.fuzz.targets"), name) for name in names}
        for name, target in targets.items():
            target(SEEDS[name][0])  # Brings in what is imported lazily.
    return targets


def fuzz(name, target, seconds, seed, scratch):
    """Never returns. It goes on after a find, so that one fault hides no other."""
    (corpus := scratch / "corpus").mkdir()
    for number, data in enumerate(SEEDS[name]):
        (corpus / f"seed-{number}").write_bytes(data)
    tempfile.tempdir = str(scratch)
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
    options = parser.parse_args()
    if unknown := set(options.targets) - set(SEEDS):
        parser.error(f"no target is named {min(unknown)}; choose from {', '.join(SEEDS)}")
    failed = False
    for name, target in instrumented(options.targets or SEEDS).items():
        with tempfile.TemporaryDirectory() as scratch:
            arguments = (name, target, options.seconds, options.seed, Path(scratch))
            child = multiprocessing.get_context("fork").Process(target=fuzz, args=arguments)
            child.start()  # libFuzzer runs once in a process.
            child.join()
        failed |= child.exitcode != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
