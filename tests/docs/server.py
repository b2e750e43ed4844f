"""The `server.py` of the manual's examples. It skips the SDK, which takes a second to import."""

import json
import sys

TOOL = {
    "name": "count_notes",
    "title": "Count notes",
    "description": "Gives the number of notes in the notebook.",
    "inputSchema": {"type": "object", "additionalProperties": False},
    "annotations": {"readOnlyHint": True, "destructiveHint": False, "openWorldHint": False},
}
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "notes", "version": "1.0.0"},
    },
    "tools/list": {"tools": [TOOL]},
}

for message in map(json.loads, sys.stdin):
    if "id" in message:
        print(
            json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": RESULTS[message["method"]]}),
            flush=True,
        )
