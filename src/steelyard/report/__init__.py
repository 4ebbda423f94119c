"""Results to HTML, charts and the terminal."""
