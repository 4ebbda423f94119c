"""Candidates by folds. Nothing here is ever shown a test row's target."""
