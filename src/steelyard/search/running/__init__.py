"""Running candidates on folds, and keeping what they give."""
