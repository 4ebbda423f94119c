"""The results of `fit`, `inspect`, `split` and `features`, field for field their JSON form."""

from typing import Literal, get_args

from steelyard.audit.checks import CheckSummary
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.core.values import TaskName, Value
from steelyard.evaluation.results import (
    Evaluated,
    Scores,
)
from steelyard.io.table import Source
from steelyard.schema.inputs import ColumnSummary
from steelyard.schema.target import TargetSummary
from steelyard.search.results import CandidateScore, CurvePoint, GridScores, LossCurve


class InspectSummary(Value, frozen=True):
    source: Source
    rows: int
    columns: list[ColumnSummary]
    findings: list[Finding]
    task: TaskName | None = None
    target: TargetSummary | None = None
    classes: list[str] | None = None
    positive: str | None = None


class SplitSummary(Value, frozen=True):
    training_rows: int
    test_rows: int
    folds: int
    folds_run: int  # fewer, if the effort or the budget did not reach to all
    repeats: int
    stratified: bool
    validation_rows: int | None  # of a single validation set, in place of folds
    outer_folds: int | None
    group: str | None
    time: str | None
    audited: bool  # whether the audit chose the group or the time
    oversampled_rows: int  # that were left out
    test_file: str | None
    pooled: bool
    seed: int


class EstimatorScores(Value, frozen=True):
    """A user's own estimator, put through the same folds and the same test."""

    name: str
    fold_scores: list[float]
    metrics: Scores
    comparison: Phrase | None


class SideScores(Value, frozen=True):
    """Figures that are shown beside the result and are no part of it."""

    rows: int
    metrics: Scores


class RandomSplit(SideScores, frozen=True):
    """What a model scores under the random split that the audit turned down."""

    comparison: Phrase


class EncoderSummary(Value, frozen=True):
    name: str
    layers: int | None  # unless a library runs it


class SavedModel(Value, frozen=True):
    learner: str
    title: Phrase
    settings: Settings
    refit: bool
    rows: int
    features: int
    bytes: int  # of its file
    rows_a_second: int  # estimated from its counted work, so that a rerun gives the same report
    class_weights: list[float] | None  # if the answer is not always the likeliest class
    encoders: list[EncoderSummary]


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


class FitSummary(Evaluated, frozen=True):
    model: SavedModel
    columns: list[ColumnSummary]
    split: SplitSummary
    candidates: list[CandidateScore]
    importance: list[ColumnImportance]
    words: list[WordGroup]
    grids: list[GridScores]
    loss_curve: LossCurve | None
    estimators: list[EstimatorScores]
    random_split: RandomSplit | None
    with_leaks: SideScores | None
    seen_in_training: SideScores | None
    learning_curve: list[CurvePoint]
    suspect_labels: int
    checks: list[CheckSummary]  # those that ran, so that `passed` is always true or false
    skipped_checks: list[CheckSummary]


class SplitFileSummary(Value, frozen=True):
    rows: int
    training_rows: int
    test_rows: int
    folds: int
    outer_folds: int | None  # if nested; the counts above are then the last outer fold's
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


RunFile = Literal[
    "model.steelyard",
    "report.html",
    "report.json",
    "test-predictions.csv",
    "suspect-labels.csv",
    "recipe.toml",
]
RUN_FILES = get_args(RunFile)
