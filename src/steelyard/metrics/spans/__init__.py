"""The metrics of marked spans."""
