"""Frozen, JSON-ready values: what the workflows return and the reports show."""
