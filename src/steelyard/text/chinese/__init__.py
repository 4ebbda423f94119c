"""Chinese words, tags, parses and names, from one head on the Chinese encoder."""
