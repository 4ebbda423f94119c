"""Annotated documents, written out."""
