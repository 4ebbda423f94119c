"""`fit`, and the commands that show one of its steps: `inspect`, `split` and `features`."""
