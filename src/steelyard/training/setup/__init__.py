"""From options and a table to a recipe and a data set that fits in memory."""
