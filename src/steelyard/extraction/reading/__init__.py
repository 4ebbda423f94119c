"""Marked examples, as people have them: offsets, or values copied out of the text."""
