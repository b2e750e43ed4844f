"""Reproducible grades for the tool lists of MCP servers."""

from toolgrade.version import __version__

__all__ = ["__version__"]
