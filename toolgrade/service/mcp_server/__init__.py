"""The directory as an MCP server, at /mcp."""

from toolgrade.service.mcp_server.server import mcp_feature

__all__ = ["mcp_feature"]
