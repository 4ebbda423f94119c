"""Training heads on the frozen encoder, with NumPy alone."""
