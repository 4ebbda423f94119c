"""What the data folder keeps: uploads, data sets and labels."""
