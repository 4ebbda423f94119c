"""The results of `fit`, `inspect`, `split` and `features`, field for field their JSON form."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

from steelyard.audit.checks import CheckSummary
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.core.values import AnyTask, Estimate, Kind, Value
from steelyard.evaluation.results import (
    Evaluated,
    Scores,
)
from steelyard.io.table import Source
from steelyard.labelling.sheet import Why
from steelyard.schema.inputs import ColumnSummary, PairSummary
from steelyard.schema.target import TargetSummary
from steelyard.search.results import (
    CandidateScore,
    CurvePoint,
    GridScores,
    LabelForecast,
    LossCurve,
)

SplitKind = Literal["random", "group", "time", "blocks"]


class InspectSummary(Value, frozen=True):
    source: Source
    rows: int
    columns: list[ColumnSummary]
    findings: list[Finding]
    task: AnyTask | None = None
    target: TargetSummary | None = None
    classes: list[str] | None = None
    positive: str | None = None
    pairs: Sequence[PairSummary] = ()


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
    blocks: bool  # whether the test has blocks of neighbouring rows
    audited: bool  # whether the audit chose the group, the time or the blocks
    chosen_rows: int  # that were labelled for being hard, and so were not tested on
    oversampled_rows: int  # that were left out
    test_file: str | None
    sampled_rows: int | None  # on which the candidates were compared, if not on all
    pooled: bool
    seed: int


class EstimatorScores(Value, frozen=True):
    """A user's own estimator, put through the same folds and the same test."""

    name: str
    fold_scores: list[float]
    metrics: Scores
    comparison: Phrase | None


class WeakLabels(Value, frozen=True):
    """A machine's labels, and their own score on the rows that people labelled too."""

    column: str
    rows: int  # that have no other label
    trust: float  # the mean weight of one, beside 1 for a person's
    scored_rows: int
    metrics: Scores | None


class SideScores(Value, frozen=True):
    """Figures that are shown beside the result and are no part of it."""

    rows: int
    metrics: Scores


class RandomSplit(SideScores, frozen=True):
    """What a model scores under the random split that the audit turned down."""

    comparison: Phrase


class OtherSplit(RandomSplit, frozen=True):
    """What the winner scores under a split that matters, but was not the test's."""

    scheme: SplitKind
    by: str | None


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


class ShapeLine(Value, frozen=True):
    label: str | None  # the class that the answers are probabilities of
    answers: list[float]


class ColumnShape(Value, frozen=True):
    """The mean answer with a column at each of some values: its partial dependence."""

    column: str
    kind: Kind
    values: list[Any]  # numbers, labels, or dates as text
    lines: list[ShapeLine]


class Coefficient(Value, frozen=True):
    column: str | None  # None for the intercept
    feature: str | None
    values: list[float]  # one for each of several classes; otherwise just one


class RangeCoverage(Value, frozen=True):
    """How the ranges did on the test rows. A size is a width, or a count of classes."""

    coverage: float
    held: Estimate
    mean_size: float
    median_size: float
    alone: float | None  # the share of rows with only one possible class


class Acceptance(Value, frozen=True):
    """The test rows whose answers are sure enough to be accepted unchecked."""

    accuracy: float
    least: float | None  # probability of the answer; None if none can promise that accuracy
    share: float
    right: Estimate | None


class ThresholdOutcome(Value, frozen=True):
    """What a threshold with a goal did on the test rows. Costs are per row."""

    goal: Phrase
    threshold: float
    flagged: float
    cost: Estimate | None
    usual_cost: float | None
    blanket_cost: float | None  # of the cheaper answer, given to every row


class FitSummary(Evaluated, frozen=True):
    model: SavedModel
    columns: list[ColumnSummary]
    pairs: list[PairSummary]
    weak: WeakLabels | None
    split: SplitSummary
    candidates: list[CandidateScore]
    importance: list[ColumnImportance]
    words: list[WordGroup]
    shapes: list[ColumnShape]
    coefficients: list[Coefficient]
    ranges: list[RangeCoverage]
    acceptance: list[Acceptance]
    decision: ThresholdOutcome | None
    weight: str | None
    tag_thresholds: list[float] | None
    grids: list[GridScores]
    loss_curve: LossCurve | None
    estimators: list[EstimatorScores]
    other_splits: list[OtherSplit]
    random_split: RandomSplit | None
    with_leaks: SideScores | None
    seen_in_training: SideScores | None
    learning_curve: list[CurvePoint]
    label_forecast: list[LabelForecast]
    new_classes: float | None  # the share of new rows whose class the model will not know
    suspect_labels: int
    checks: list[CheckSummary]  # those that ran, so that `passed` is always true or false
    skipped_checks: list[CheckSummary]

    @property
    def is_leaky(self) -> bool:
        """Whether the model reads a column that may give the answer away."""
        # A leak that was left out comes with the advice to keep it.
        return any(
            finding.code == "possible-leak" or (finding.code == "leak" and not finding.advice)
            for finding in self.findings
            if finding.severity == "warning"
        )

    @property
    def is_flattered(self) -> bool:
        """Whether the score is likely too good for new rows."""
        warnings = {finding.code for finding in self.findings if finding.severity == "warning"}
        return self.is_leaky or not warnings.isdisjoint(_FLATTERING)


class SplitFileSummary(Value, frozen=True):
    rows: int
    training_rows: int
    test_rows: int
    folds: int
    outer_folds: int | None  # if nested; the counts above are then the last outer fold's
    added_columns: list[str]
    out: str | None
    findings: list[Finding]


class SuggestSummary(Value, frozen=True):
    task: AnyTask | None  # None while there are no labels
    target: str
    classes: list[str] | None
    separator: str | None
    multiple: str | None
    rows: int
    labelled: int
    suggested: dict[Why, int]
    source: Source
    out: str | None
    findings: list[Finding]


class FeaturesSummary(Value, frozen=True):
    rows: int
    features: int
    nonzero: int
    columns: list[ColumnSummary]
    out: str | None
    findings: list[Finding]


# As warnings, these say that the score is likely too good for new rows.
_FLATTERING = ("near-perfect", "repeated-subject", "timeline", "row-order", "oversampled")

RunFile = Literal[
    "model.steelyard",
    "report.html",
    "report.json",
    "test-predictions.csv",
    "suspect-labels.csv",
    "recipe.toml",
]
RUN_FILES = get_args(RunFile)
