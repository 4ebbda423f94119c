"""What the chosen model relies on: columns, their shapes, and words."""
