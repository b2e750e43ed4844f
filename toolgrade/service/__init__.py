"""The web service: the built site, maintainers' requests, claims and the one-off check."""
