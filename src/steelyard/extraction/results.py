"""The results of `fit`, `score` and `agree` on spans, field for field their JSON form."""

from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.values import AnyTask, Value
from steelyard.evaluation.results import Guessing, Scores, Slice
from steelyard.io.table import Source
from steelyard.metrics.spans.tally import Mark
from steelyard.search.results import CurvePoint


class FieldScores(Value, frozen=True):
    field: str
    marked: int
    predicted: int
    metrics: Scores


class SpanErrors(Value, frozen=True):
    """Each mistake under one heading."""

    missed: int = 0
    extra: int = 0
    other_field: int = 0
    other_ends: int = 0


class SpanMistake(Value, frozen=True):
    """A text, or the part of a long one from `start`, and its spans with offsets into that part."""

    row: int
    text: str
    start: int
    is_cut_short: bool
    truth: list[Mark]
    prediction: list[Mark]
    not_in_text: list[tuple[str, str]]  # predicted fields and values
    probability: float | None  # of the surest wrong span
    raters: tuple[str, str] | None = None  # in `agree`, of `truth` and of `prediction`


class SpanEvaluation(Value, frozen=True):
    task: AnyTask
    rows: int
    scored_rows: int
    text: str | None
    targets: list[str]
    classes: list[str]  # the fields
    metric: str
    metrics: Scores
    fields: list[FieldScores]
    errors: SpanErrors
    mistakes: list[SpanMistake]
    findings: list[Finding]
    source: Source


class SpanScoreSummary(SpanEvaluation, frozen=True):
    pred: list[str]
    slices: list[Slice]


class MarkerPair(Value, frozen=True):
    a: str
    b: str
    items: int
    metrics: Scores


class SpanAgreeSummary(SpanEvaluation, frozen=True):
    raters: list[str]
    pairs: list[MarkerPair]


class UnseenScores(Value, frozen=True):
    """On the marked and the found values that no training text has marked."""

    values: int
    share: float  # of the marked ones
    metrics: Scores


class HeadScore(Value, frozen=True):
    title: Phrase
    score: float  # out of fold, at its own best threshold
    chosen: bool


class ExtractionSplit(Value, frozen=True):
    training_rows: int
    test_rows: int
    folds: int
    every_row: bool
    group: str | None
    time: str | None
    test_file: str | None
    chosen_rows: int
    seed: int


class SavedExtractor(Value, frozen=True):
    title: Phrase
    encoders: list[str]
    threshold: float
    rows: int
    bytes: int


class ExtractionSummary(SpanEvaluation, frozen=True):
    guessing: Guessing
    unseen: UnseenScores
    model: SavedExtractor
    split: ExtractionSplit
    candidates: list[HeadScore]
    learning_curve: list[CurvePoint]
    suspect_labels: int
    slips: list[SpanMistake]
