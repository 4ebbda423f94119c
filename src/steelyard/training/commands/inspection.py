"""`inspect` and `read`: how a table is read, and what a fit would make of it."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl

from steelyard.audit.copies import check_copies, find_copies, with_copies
from steelyard.core.findings import Finding
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inference import Inference
from steelyard.schema.inputs import pairs_among
from steelyard.schema.missing import Typed, without_codes
from steelyard.training.result import InspectSummary
from steelyard.training.setup.dataset import Dataset
from steelyard.training.setup.pairs import still_compared

_FEWEST_ROWS_TO_AUDIT = 25  # four fifths of them are the least that leaks are looked for in


def inspect_dataset(dataset: Dataset) -> InspectSummary:
    """Describe the columns, with what the audit of a default fit would find."""
    inputs = dataset.inputs
    target = dataset.target
    rows = len(dataset.table)
    findings = list[Finding]()
    columns = inputs.summaries
    left_out = set[str]()
    is_supervised = target.task.is_supervised
    if inputs.columns:
        copies = find_copies(inputs.columns, inputs.values)
        findings += check_copies(with_copies(target, copies), inputs.values).findings
        if is_supervised and len(target.rows) >= _FEWEST_ROWS_TO_AUDIT:
            from steelyard.training.audited import preview_audit

            audited, leaks = preview_audit(dataset, copies)
            findings += [*audited.findings, *leaks.forecast()]
            left_out = {*leaks.left_out}
            columns = audited.describe_columns(columns, leaks)
    return InspectSummary(
        source=dataset.table.source,
        rows=rows,
        columns=columns,
        findings=findings + still_compared(dataset.findings, left_out),
        task=target.task.name if is_supervised else None,
        target=target.by_people.summarize(rows) if is_supervised else None,
        classes=list(target.task.classes) or None,
        positive=target.task.positive_label,
        pairs=[pair for pair in pairs_among(inputs.columns) if left_out.isdisjoint(pair.columns)],
    )


def typed_table(reader: ColumnReader) -> pl.DataFrame:
    inferred = Inference(reader, None)

    def typed(name: str) -> tuple[str, Typed]:
        column = reader.describe(name, inferred.kind(name, ()))
        return name, (column, reader.read(column))

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        columns = without_codes(reader, dict(pool.map(typed, reader.table.cells.columns)))
    return pl.DataFrame([values.alias(name) for name, (_, values) in columns.items()])
