"""A module for each task, with all that differs between them. `catalog` finds a task's own."""
