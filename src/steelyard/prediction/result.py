"""The result of `predict`."""

from steelyard.core.findings import Finding
from steelyard.core.values import TaskName, Value
from steelyard.io.table import Source


class PredictSummary(Value, frozen=True):
    task: TaskName
    rows: int
    positive: str | None
    classes: list[str] | None
    threshold: float | None
    source: Source
    added_columns: list[str]
    out: str | None
    findings: list[Finding]
