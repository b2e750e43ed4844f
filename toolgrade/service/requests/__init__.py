"""The maintainer box: re-scans, corrected snapshots and takedowns."""
