"""What a caller passes, as checked arrays."""
