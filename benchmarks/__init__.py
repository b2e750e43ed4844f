"""Each module with a `main` is one command, run from the repository's root: python -m benchmarks.NAME"""
