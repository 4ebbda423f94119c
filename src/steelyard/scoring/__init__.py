"""`score` and `compare`: any model's predictions against the truth."""
