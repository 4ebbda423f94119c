"""The neural network, trained with NumPy."""
