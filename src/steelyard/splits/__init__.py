"""Splits are row numbers."""
