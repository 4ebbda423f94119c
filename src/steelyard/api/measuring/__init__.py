"""The functions that measure any predictions or ratings."""
