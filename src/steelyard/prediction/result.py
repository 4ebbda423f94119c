"""The results of `predict` and `explain`."""

from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.values import AnyTask, Value
from steelyard.io.table import Source


class PredictSummary(Value, frozen=True):
    task: AnyTask
    rows: int
    positive: str | None
    classes: list[str] | None
    threshold: float | None
    source: Source
    added_columns: list[str]
    out: str | None
    findings: list[Finding]
    coverage: float | None = None
    top: int | None = None  # the rows that were kept
    overruled: int = 0  # the answers that are not the likeliest class
    note: Phrase | None = None  # which says why
    counts: dict[str, int] | None = None  # the rows that were given each class or tag


class Effect(Value, frozen=True):
    column: str
    value: str | None  # as the user wrote it
    effect: float


class Segment(Value, frozen=True):
    text: str
    effect: float | None  # None between the words


class ExplainedText(Value, frozen=True):
    column: str
    segments: list[Segment]
    raising: dict[str, float]
    lowering: dict[str, float]


class RowExplanation(Value, frozen=True):
    row: int
    target: str
    prediction: str | float
    explained: str | None  # the class whose probability the effects add up to
    baseline: float
    answer: float
    effects: list[Effect]  # the strongest first
    texts: list[ExplainedText]
    reasons: list[Phrase]


class ExplainSummary(PredictSummary, frozen=True, kw_only=True):
    exact: bool  # whether every coalition of the columns was tried
    effect_columns: dict[str, str]  # by input; a name that the table has gets a suffix
    mean_effects: dict[str, float]  # of each column, whichever way; the strongest first
    explanation: RowExplanation | None
