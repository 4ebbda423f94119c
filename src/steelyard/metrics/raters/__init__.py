"""The arithmetic of agreement among raters."""
