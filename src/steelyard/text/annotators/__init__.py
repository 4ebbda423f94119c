"""Each adds one kind of annotation to documents."""
