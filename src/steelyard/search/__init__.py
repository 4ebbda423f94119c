"""Candidates by folds. The search sees only the rows of the `Problem` that it is given."""
