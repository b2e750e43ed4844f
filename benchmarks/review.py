"""CPU time of review() with every rule on: python -m benchmarks.review [FOLDER_OF_SNAPSHOTS]"""

import json
import sys
import time
from pathlib import Path

from crawler.snapshot import Snapshot
from scoring.review import Directory, Harness, Listing, review
from scoring.review.examples import clean_tool, inputs

MANY = 200_000
SHAPES = {
    "10,000 bare tools": lambda: [{"name": f"t{number}"} for number in range(10_000)],
    "200,000 parameters": lambda: one_tool({"type": "string", "description": "A value."}),
    "200,000 invalid parameters": lambda: one_tool({"type": "int", "description": "a\u200bb"}),
    "200,000 references": lambda: one_tool({"$ref": "#"}),
    "8 million invisible characters": lambda: [clean_tool(description="\u00ad" * 8_000_000)],
}


def one_tool(parameter):
    return [clean_tool(inputSchema=inputs(**{f"p{number}": dict(parameter) for number in range(MANY)}))]


def seconds(listings):
    start = time.process_time()
    for listing in listings:
        review(listing, Directory, Harness)
    return time.process_time() - start


def main():
    seconds([Listing([clean_tool()])])  # Loads the validator.
    for folder in sys.argv[1:]:
        snapshots = [
            Snapshot.from_dict(json.loads(path.read_bytes())) for path in Path(folder).glob("*.json")
        ]
        spent = seconds([Listing(snapshot.tools, snapshot.handshake) for snapshot in snapshots])
        print(f"{len(snapshots):,} snapshots: {spent / len(snapshots) * 1000:.1f} ms each")
    for name, make in SHAPES.items():
        print(f"{name}: {seconds([Listing(make())]):.2f} s")


if __name__ == "__main__":
    main()
