"""Builds the static site from the database and the snapshots."""
