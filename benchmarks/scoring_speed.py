"""Times the scoring engine against its baselines, in CPU seconds.

    python -m benchmarks.scoring_speed CORPUS_FOLDER [--hostile]

The folder holds saved tool lists, each `{"tools": [...]}`.
"""

import argparse
import json
import random
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

from scoring import tokenizer
from scoring.breakdown import token_breakdown
from scoring.engine import lint
from scoring.tokens import serialise_tool
from tests.scoring import hostile

Tools = list[Any]


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def best_of(rounds: int, *works: Callable[[], object]) -> list[float]:
    """Interleaved, so that a busy moment does not fall on one side only."""
    timings = [[seconds(work) for work in works] for _ in range(rounds)]
    return [min(column) for column in zip(*timings, strict=True)]


def distinct_tools(corpus: list[Tools], count: int) -> Tools:
    """Real tools, with new names and with half their words replaced, so that few of them overlap."""
    generator = random.Random(count)
    pool = [tool for tools in corpus for tool in tools]
    vocabulary = [word for tool in pool for word in (tool.get("description") or "").split()]
    tools = []
    for number, tool in enumerate(generator.choices(pool, k=count)):
        words = (tool.get("description") or "").split()
        mixed = [generator.choice(vocabulary) if generator.random() < 0.5 else word for word in words]
        tools.append({**tool, "name": f"{tool['name']}_{number}", "description": " ".join(mixed)})
    return tools


def compare(corpus: list[Tools], rounds: int) -> None:
    payloads = [f"[{','.join(map(serialise_tool, tools))}]" for tools in corpus]
    encoding = tokenizer.load_encoding()
    baseline, scoring = best_of(
        rounds,
        lambda: [len(encoding.encode_ordinary(payload)) for payload in payloads],
        lambda: [lint(tools) for tools in corpus],
    )
    print(
        f"  corpus: {scoring:.3f} s, tiktoken alone {baseline:.3f} s: {scoring / baseline:.2f}x (target 2.5x)"
    )
    small, large = best_of(rounds, *(partial(lint, distinct_tools(corpus, count)) for count in (500, 5_000)))
    print(f"  5,000 tools: {large:.3f} s, 500 tools {small:.3f} s: {large / small:.1f}x (target 20x)")


def time_hostile_lists() -> None:
    cases = {
        **{f"megabytes of {unit!a}": partial(hostile.long_run, unit) for unit in hostile.RUN_UNITS},
        **hostile.SHAPES,
        **{f"10,000 {name}": partial(build, 10_000) for name, build in hostile.CROWDS.items()},
    }
    for name, build in cases.items():
        tools = build()
        linting, breaking_down = seconds(partial(lint, tools)), seconds(partial(token_breakdown, tools))
        print(f"  {name}: lint {linting:.2f} s, breakdown {breaking_down:.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a folder of saved tool lists")
    parser.add_argument("--rounds", type=int, default=5, help="report the best of this many")
    parser.add_argument(
        "--hostile", action="store_true", help="time lists built to exhaust the rules instead"
    )
    arguments = parser.parse_args()
    corpus = [json.loads(path.read_bytes())["tools"] for path in sorted(arguments.corpus.glob("*.json"))]
    if not corpus:
        parser.error(f"{arguments.corpus} holds no .json file")

    counters = {"tiktoken": tokenizer.count_with_tiktoken}
    if find_spec("toktok"):
        counters["toktok-rs"] = tokenizer.count_with_toktok
    for name, counter in counters.items():
        print(f"Counting with {name}")
        counter(["Load the vocabulary."])
        with patch("scoring.tokens.count_each", counter):
            if arguments.hostile:
                time_hostile_lists()
            else:
                compare(corpus, arguments.rounds)


if __name__ == "__main__":
    main()
