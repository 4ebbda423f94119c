"""Steps that learn a state from training rows and apply it to any rows.

Each column is first prepared, once and without learning: texts are segmented and counted,
labels numbered. A step's state is plain arrays and strings, and its `apply` is the one code
that cross-validation, the test and `predict` all run.
"""
