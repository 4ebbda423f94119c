"""Predictions to estimates, curves and comparisons."""
