"""A model is a schema, feature steps, a predictor and a decision; and the file that holds them."""
