"""Files to cells and back."""
