"""From a column to a target: which task it sets, and its classes or tags."""
