"""Writing outputs safely."""
