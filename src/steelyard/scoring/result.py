"""The results of `score` and `compare`."""

from steelyard.core.findings import Finding
from steelyard.core.values import TaskName, Value
from steelyard.evaluation.results import (
    BestThreshold,
    Comparison,
    Evaluated,
    Gain,
    Scores,
    Slice,
    ThresholdRow,
)
from steelyard.io.table import Source


class ModelScores(Value, frozen=True):
    name: str
    metrics: Scores


class CompareSummary(Value, frozen=True):
    task: TaskName
    rows: int
    scored_rows: int
    positive: str | None
    classes: list[str] | None
    metric: str
    best: str | None  # the model that beats every other on `metric`
    models: list[ModelScores]
    comparisons: list[Comparison]
    findings: list[Finding]
    source: Source


class ScoreSummary(Evaluated, frozen=True):
    beta: float | None
    weight: str | None
    group: str | None
    thresholds: list[ThresholdRow]
    gains: list[Gain]
    best_thresholds: list[BestThreshold]
    slices: list[Slice]
