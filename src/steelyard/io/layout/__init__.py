"""Finding the table among titles, totals and blanks."""
