"""Findings about the data and the result: what to distrust."""
