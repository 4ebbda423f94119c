"""Themes: grouping a column of texts by subject, with no labels."""
