"""One short function a command, reading like the list of its steps."""
