"""`agree`: how far raters agree, and their consensus."""
