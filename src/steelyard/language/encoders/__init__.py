"""Pretrained encoders: from a name to its weights, and from texts to embeddings."""
