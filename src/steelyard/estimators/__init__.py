"""Steelyard for scikit-learn users."""
