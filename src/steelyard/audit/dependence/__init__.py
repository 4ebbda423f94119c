"""Rows that depend on each other, and the split that they call for.

Cheap statistics propose groups and timelines, from the values alone and never from a name. A quick
model then decides: only a split under which it does materially worse is taken.
"""
