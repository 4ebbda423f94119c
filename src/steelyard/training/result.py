"""The result of each command, field for field its `--json` form."""

from typing import Any

from steelyard.core.messages import Phrase
from steelyard.core.values import Finding, Kind, Task, Value
from steelyard.evaluation.results import (
    BestThreshold,
    ClassDetail,
    Gain,
    Guessing,
    RegressionDetail,
    Scores,
    Slice,
    ThresholdRow,
)

Settings = dict[str, Any]


class Source(Value, frozen=True):
    """How a table was read."""

    name: str
    form: str
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None


class ColumnSummary(Value, frozen=True):
    name: str
    kind: Kind
    used: bool
    missing: int
    distinct: int
    summary: str
    reason: Phrase | None = None  # why it is not used


class TargetSummary(Value, frozen=True):
    name: str
    kind: Kind
    missing: int
    class_rows: dict[str, int] | None


class InspectSummary(Value, frozen=True):
    source: Source
    rows: int
    columns: list[ColumnSummary]
    findings: list[Finding]
    task: Task | None = None
    target: TargetSummary | None = None
    classes: list[str] | None = None
    positive: str | None = None


class SplitSummary(Value, frozen=True):
    training_rows: int
    test_rows: int
    folds: int
    repeats: int
    stratified: bool
    validation_rows: int | None  # of a single validation set, in place of folds
    outer_folds: int | None
    group: str | None
    time: str | None
    test_file: str | None
    pooled: bool
    seed: int


class CandidateScore(Value, frozen=True):
    learner: str
    title: Phrase
    settings: Settings
    score: float | None
    fold_scores: list[float]
    folds: int
    chosen: bool


class GridScores(Value, frozen=True):
    """An explicit grid over its two longest axes; each cell is the best over any others."""

    title: Phrase
    axes: list[str]
    values: list[list[Any]]
    scores: list[list[float | None]]


class LossCurve(Value, frozen=True):
    settings: Settings
    losses: list[float]


class Rival(Value, frozen=True):
    """A user's own estimator, put through the same folds and the same test."""

    name: str
    fold_scores: list[float]
    metrics: Scores
    comparison: Phrase | None


class CurvePoint(Value, frozen=True):
    rows: int
    score: float


class Check(Value, frozen=True):
    code: str
    passing: Phrase  # what it means when it passes
    passed: bool


class ScoredApart(Value, frozen=True):
    """Figures that are shown beside the result and are no part of it."""

    rows: int
    metrics: Scores


class SavedModel(Value, frozen=True):
    learner: str
    title: Phrase
    settings: Settings
    refit: bool
    rows: int
    features: int


class ColumnImportance(Value, frozen=True):
    """How much worse the chosen metric gets when the column is shuffled."""

    name: str
    loss: float


class Word(Value, frozen=True):
    text: str
    column: str
    weight: float


class WordGroup(Value, frozen=True):
    """The words that push towards a class, or a regression's "higher" or "lower"."""

    towards: str
    words: list[Word]


class Mistake(Value, frozen=True):
    row: int
    truth: str | float
    prediction: str | float
    probability: float | None
    cells: dict[str, str]


class Evaluated(Value, frozen=True):
    """What `fit` and `score` both say of a model's predictions."""

    task: Task
    rows: int
    scored_rows: int
    positive: str | None
    classes: list[str] | None
    threshold: float | None
    target: TargetSummary
    metric: str
    metrics: Scores
    guessing: Guessing | None
    findings: list[Finding]
    source: Source
    mistakes: list[Mistake]
    detail: ClassDetail | RegressionDetail


class FitSummary(Evaluated, frozen=True):
    model: SavedModel
    columns: list[ColumnSummary]
    split: SplitSummary
    candidates: list[CandidateScore]
    importance: list[ColumnImportance]
    words: list[WordGroup]
    grids: list[GridScores]
    loss_curve: LossCurve | None
    estimators: list[Rival]
    with_leaks: ScoredApart | None
    seen_in_training: ScoredApart | None
    learning_curve: list[CurvePoint]
    suspect_labels: int
    checks: list[Check]


class ScoreSummary(Evaluated, frozen=True):
    beta: float | None
    weight: str | None
    group: str | None
    thresholds: list[ThresholdRow]
    gains: list[Gain]
    best_thresholds: list[BestThreshold]
    slices: list[Slice]


class PredictSummary(Value, frozen=True):
    task: Task
    rows: int
    positive: str | None
    classes: list[str] | None
    threshold: float | None
    source: Source
    added_columns: list[str]
    out: str | None
    findings: list[Finding]


class SplitFileSummary(Value, frozen=True):
    rows: int
    training_rows: int
    test_rows: int
    folds: int
    added_columns: list[str]
    out: str | None
    findings: list[Finding]


class FeaturesSummary(Value, frozen=True):
    rows: int
    features: int
    nonzero: int
    columns: list[ColumnSummary]
    out: str | None
    findings: list[Finding]


class ExportSummary(Value, frozen=True):
    files: list[str]
