"""What to label next, and laying new labels over a table."""
