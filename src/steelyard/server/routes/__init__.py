"""The endpoints, by what they work on."""
