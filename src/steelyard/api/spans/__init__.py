"""The public functions' work on spans, which they import only when they meet some."""
