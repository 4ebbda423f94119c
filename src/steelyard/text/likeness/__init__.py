"""`steelyard text similar`: comparing, searching, grouping and matching texts."""
