"""Extraction: learning to mark values in texts, and judging anyone's marks."""
