"""Cells to kinds, inputs and targets."""
