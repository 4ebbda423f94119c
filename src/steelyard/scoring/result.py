"""The results of `score` and `compare`."""

from collections.abc import Collection

from steelyard.core.findings import Finding
from steelyard.core.values import AnyTask, Value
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
from steelyard.scoring.columns import ModelColumns


class ScoredColumns(Value, frozen=True, omit_defaults=True):
    """The columns that were scored, under the options that name them."""

    truth: str
    pred: list[str]
    score: list[str]
    proba: list[str]
    model: tuple[str, ...] = ()  # saved models, in place of columns

    @classmethod
    def of(cls, truth: str, models: Collection[ModelColumns]) -> "ScoredColumns":
        return cls(
            truth,
            [model.pred for model in models if model.pred],
            [name for model in models for name in model.score],
            [name for model in models for name in model.proba],
        )


class ModelScores(Value, frozen=True):
    name: str
    metrics: Scores


class CompareSummary(Value, frozen=True):
    task: AnyTask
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
    scored_columns: ScoredColumns
    trained_on: int = 0  # rows that were left out because a saved model had learned from them


class ScoreSummary(Evaluated, frozen=True):
    scored_columns: ScoredColumns
    beta: float | None
    weight: str | None
    group: str | None
    thresholds: list[ThresholdRow]
    gains: list[Gain]
    best_thresholds: list[BestThreshold]
    slices: list[Slice]
