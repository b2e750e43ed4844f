"""Gets snapshots: the registry client, MCP transports, packages and their sandboxes."""
