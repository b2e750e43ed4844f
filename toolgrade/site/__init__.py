"""Builds the static site from the database and the snapshots. build.py is the place to start reading."""

from toolgrade.site.build import build_pages, build_site
from toolgrade.site.output import BuildSummary

__all__ = ["BuildSummary", "build_pages", "build_site"]
