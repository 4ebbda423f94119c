"""Kernel methods: SVMs, and ridge regression on numbers or embeddings."""
