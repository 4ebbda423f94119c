"""Each class's true share of some rows, from predictions that are partly wrong."""
