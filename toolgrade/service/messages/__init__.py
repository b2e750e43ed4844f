"""Alerts to owners and notices to the operator, by webhook and by e-mail."""
