"""Runs other people's code with no network, none of the user's files, and bounded resources."""
