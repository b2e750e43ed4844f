"""Reads MCP registries: their API, saved copies of it, and the entries in both."""
