"""A quick look at whether `score`, `compare` or `agree` was given spans."""

from collections.abc import Iterable, Sequence

import polars as pl

from steelyard.io.cells import as_text
from steelyard.io.table import Table

_ROWS_LOOKED_AT = 5000
_NESTED = r"^\s*(?:```\w*\s*)?(?:\[\s*[\[({]|\{)"


def scores_spans(
    table: Table, truth: Sequence[str], answers: Table, pred: Sequence[str], task: str | None
) -> bool:
    """Without `pred`, the answers are those that `predict` wrote."""
    if task:
        return task == "extraction"
    if len(truth) > 1:
        from steelyard.extraction.reading.columns import is_extraction

        return is_extraction(table, [*map(table.find, truth)], pred)
    return holds_spans(table, truth) or holds_spans(answers, pred or ["prediction"])


def holds_spans(table: Table, columns: Iterable[str]) -> bool:
    """Return whether any of these columns lists spans, or each field's values in a text."""
    top = Table(
        table.cells.head(_ROWS_LOOKED_AT), table.source, table.row_numbers[:_ROWS_LOOKED_AT]
    )
    present = map(top.locate, filter(top.has, columns))
    nested = [name for name in present if _is_nested(top.column(name))]
    if not nested:
        return False
    # Most tables have no such column, and need not wait for this import.
    from steelyard.extraction.reading.columns import is_extraction

    return any(is_extraction(top, [name]) for name in nested)


def _is_nested(cells: pl.Series) -> bool:
    may_be = cells.dtype == pl.String or cells.dtype.is_nested()
    return may_be and bool(as_text(cells).str.contains(_NESTED).any())
