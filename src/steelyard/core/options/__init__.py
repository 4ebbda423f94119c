"""Options: each declared once, for the command line, Python and HTTP, and checked."""
