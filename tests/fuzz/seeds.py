"""Valid inputs for each target to start from. This imports no product code: atheris must do that."""

import json
from pathlib import Path

FINDS = Path(__file__).parent / "finds"

TOOL = {
    "name": "get_forecast",
    "title": "Forecast",
    "description": "Returns the forecast. You must use list_cities first. See https://example.com/a.",
    "inputSchema": {
        "type": "object",
        "properties": {
            "city": {"$ref": "#/$defs/a"},
            "method": {"type": "string", "enum": ["GET", "DELETE"], "description": "One of: GET, DELETE."},
            "days": {"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}], "default": None},
            "tags": {"type": "array", "items": {"allOf": [{"$ref": "#"}], "pattern": "^a+$"}},
        },
        "required": ["city"],
        "$defs": {"a": {"type": "object", "properties": {"id": {"type": ["string", "null"]}}}},
    },
    "outputSchema": {"type": "object"},
    "annotations": {"readOnlyHint": True, "destructiveHint": False},
    "icons": [{"src": "https://example.com/a.png"}],
    "execution": {"taskSupport": "optional"},
}
PLAIN = {"name": "list_cities", "description": "Lists the cities.", "inputSchema": {"type": "object"}}
GREETING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "weather", "version": "1.0.0"},
    "instructions": "Ask about weather.",
}
CAPTURE = {"transport": "sse", "initialized": True, "pages": 2, "repeatedCursor": False, "notes": ["Odd."]}
REPLY = {"jsonrpc": "2.0", "id": 1, "result": {"tools": [PLAIN], "nextCursor": "2"}}
LAST_REPLY = {"jsonrpc": "2.0", "id": 2, "result": {"tools": [PLAIN]}}
INPUT = {"name": "X-Key", "value": "{k}", "isRequired": True, "variables": {"k": {"default": "1"}}}
SERVER = {
    "name": "com.example/weather",
    "version": "1.2.3-beta",
    "title": "Weather",
    "description": "Forecasts.",
    "websiteUrl": "https://example.com",
    "repository": {"url": "https://example.com/weather"},
    "remotes": [
        {
            "type": "sse",
            "url": "https://{region}.example.com/sse",
            "headers": [INPUT],
            "variables": {"region": {"default": "eu", "choices": ["eu"]}},
        }
    ],
    "packages": [
        {
            "registryType": kind,
            "identifier": "weather",
            "version": "1.2.3",
            "transport": {"type": "stdio"},
            "packageArguments": [{"type": "named", "name": "--port", "format": "number"}, "x"],
            "environmentVariables": [INPUT],
        }
        for kind in ("npm", "pypi", "oci")
    ],
}
OFFICIAL = {"status": "active", "isLatest": True, "publishedAt": "2026-01-01T00:00:00.5Z"}
ITEM = {"server": SERVER, "_meta": {"io.modelcontextprotocol.registry/official": OFFICIAL}}
PAGE = {"servers": [{"name": "a.b/c", "version": "1"}], "metadata": {"nextCursor": "a.b/c:1"}}
LOCAL = {"command": "npx", "args": ["-y", "${input:a}", "${HOME}"], "env": {"KEY": "${KEY:-x}"}, "cwd": "."}
REMOTE = {"type": "http", "url": "https://example.com/${env:HOME}", "headers": {"X-Key": "a"}}
FINDING = {"ruleId": "a/b", "severity": "warn", "toolName": "a", "path": "b", "relatedTools": ["c"]}
SETTINGS = {
    "registries": ["official", "a.json", {"url": "https://example.com", "auth_env": "KEY"}],
    "base_url": "https://example.com/mcp",
    "service_url": "https://example.com:8000",
    "servers": [
        {"name": "a.b/c", "url": "https://example.com/mcp"},
        {"name": "a.b/d", "package": "npm:@a/b@1.0.0", "args": ["x"], "env": {"A": "b"}},
        {"name": "a.b/e", "command": ["python", "a.py"], "trusted": True},
    ],
    "include": ["a.*"],
    "sources": ["http", "file"],
    "limits": {"tools": 5, "http_seconds": 1.5},
    "schedule": {"scan": "0 3 * * 1", "timezone": "Europe/Paris", "full_sync_days": 7},
    "site": {"templates": "templates"},
    "service": {"trusted_proxies": ["10.0.0.0/8"]},
}
YAML = """\
%YAML 1.2
---
tools:
  - &a {name: now, description: "\\ud83d\\ude00", inputSchema: {enum: [on, 1, -2.5e3, ~, !!str 1]}}
  - <<: *a
    name: later
    description: |
      Two
      lines.
"""


def _text(*values):
    return [(value if isinstance(value, str) else json.dumps(value)).encode() for value in values]


SEEDS = {
    "event_stream": _text(
        f"\x05event: message\r\nid: 1\r\nretry: 10\r\ndata: {json.dumps(REPLY)}\r\n\r\n: ping\n\n",
        '\x01event: endpoint\ndata: /messages?a=1\n\ndata: {"a":\ndata: [1]}\r\rdata: [2]',
    ),
    "json_rpc": _text(
        REPLY,
        [{"jsonrpc": "2.0", "id": "a", "method": "ping"}, {**REPLY, "result": GREETING}, LAST_REPLY],
        {"jsonrpc": "2.0", "id": 1, "error": {"code": -32022, "data": {"supported": ["2025-03-26"]}}},
    ),
    "snapshot_file": [
        *_text(
            {**GREETING, "capture": CAPTURE, "tools": [PLAIN]},
            [{"result": GREETING}, REPLY, LAST_REPLY],
            [{"name": "a", "input_schema": {}, "meta": None, "icons": [{"mime_type": None}]}],
            f"Here:\n```json\n// a note\n{json.dumps(LAST_REPLY)}\n```\n",
            f"HTTP/1.1 200 OK\r\n\r\nevent: message\r\ndata: {json.dumps(LAST_REPLY)}\r\n\r\n",
            YAML,
        ),
        json.dumps([PLAIN]).encode("utf-16"),
    ],
    "yaml_values": _text(YAML, "a: &x [1, {b: c}]\n? d\n: >\n  e\n---\n- 'f'\n- !!int 3\n"),
    "registry_entry": _text(ITEM, {"name": "a.b/c", "version_detail": {"version": "1", "is_latest": True}}),
    "registry_file": _text(
        PAGE,
        "\n".join(json.dumps({"name": f"a.b/{name}"}) for name in "cde"),
        "---\nname: a.b/c\nversion: 1.0\n---\n- name: a.b/d\n",
    ),
    "challenge": _text(
        'Basic realm="a\\"b", Bearer resource_metadata=https://a/b, scope="a b"\nNegotiate YQ=='
    ),
    "cron": _text("0 3 * * 1", "*/5 0-30/2 1,2 1-15 jan-mar mon-fri,0", "@weekly", "0 0 last * 5-7/2"),
    "client_config": _text(
        {"mcpServers": {"a": LOCAL, "b": {**REMOTE, "disabledTools": ["a"]}}},
        {"mcp": {"servers": {"a": {**LOCAL, "envFile": "a.env"}}, "inputs": [{"id": "a", "default": "b"}]}},
        '[mcp_servers.a]\ncommand = "a"\nargs = ["b"]\nenv_vars = ["A"]\nenabled_tools = ["a"]\n'
        '[mcp_servers.b]\nurl = "https://example.com"\nenv_http_headers = {A = "HOME"}\nn = 1\n',
    ),
    "baseline": _text(
        {"target": "a.json", "findings": [FINDING]},
        [{"findings": [{"rule": "a", "severity": "error", "variants": ["a"]}], "score": {"findings": []}}],
        {"tools": [PLAIN]},
    ),
    "lint_config": _text(
        {"rules": {"descriptions/too-long": {"severity": "info"}, "design/overlap-cluster": "off"}}
    ),
    "settings": _text(SETTINGS, "registries: [starter]\nlimits:\n  pages: 3\nschedule: {sync: '@daily'}\n"),
    "rules": _text({"tools": [TOOL, PLAIN, {**PLAIN, "name": "listCities"}]}),
    "review": _text({**GREETING, "capture": CAPTURE, "tools": [TOOL, PLAIN]}),
}
