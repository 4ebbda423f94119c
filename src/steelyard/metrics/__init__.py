"""Array arithmetic: the table of metrics, their formulas and their intervals.

Row weights have the shape (rows,) or (resamples, rows), and every formula keeps the leading
axis. One function therefore gives both the point estimate and its bootstrap.
"""
