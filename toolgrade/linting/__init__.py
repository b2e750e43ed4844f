"""The maintainer's side: targets, gates and reports for `lint`, `diff` and `stack`."""
