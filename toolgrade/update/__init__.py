"""The weekly job: mirror the registries, scan, record, re-score, publish. `run.py` has the order."""
