"""Rows that depend on each other, and the split that they call for.

Values and names propose subjects and clocks. A split matters if rows that it would keep together
share a quick model's errors, since a model that has seen one of them then knows about the rest.
"""
