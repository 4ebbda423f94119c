"""A quick look at whether `score`, `compare` or `agree` was given spans."""

from collections.abc import Iterable, Sequence

from steelyard.io.cells import is_nested
from steelyard.io.table import Table


def scores_spans(
    table: Table, truth: Sequence[str], answers: Table, pred: Sequence[str], task: str | None
) -> bool:
    """Without `pred`, the answers are those that `predict` wrote."""
    if task:
        return task == "extraction"
    if len(truth) > 1:
        return True
    return holds_spans(table, truth) or holds_spans(answers, pred or ["prediction"])


def holds_spans(table: Table, columns: Iterable[str]) -> bool:
    """Return whether any of these columns lists spans, or each field's values in a text."""
    present = map(table.locate, filter(table.has, columns))
    nested = [name for name in present if is_nested(table.column(name))]
    if not nested:
        return False
    # Most tables have no such column, and need not wait for this import.
    from steelyard.extraction.reading.columns import is_extraction

    return any(is_extraction(table, [name]) for name in nested)
