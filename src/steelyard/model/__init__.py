"""A model is a schema, pipelines and a decision; and the file that holds them."""
