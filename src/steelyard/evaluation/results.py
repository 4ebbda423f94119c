"""What is known about one set of predictions."""

from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.values import Estimate, TaskName, Undefined, Value
from steelyard.io.table import Source
from steelyard.schema.target import TargetSummary

# How an answer that names no class is shown.
NO_CLASS = "(?)"


class Guessing(Value, frozen=True):
    """The best that ignoring the inputs achieves, and the model's lead over it."""

    strategy: Phrase
    value: float
    lead: Estimate
    scores: dict[str, float]
    # The lead is not clear, but would be with 90% confidence.
    borderline: bool = False

    @property
    def beaten(self) -> bool:
        return self.lead.low > 0


class ClassScores(Value, frozen=True):
    label: str
    rows: int
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None
    f_beta: Estimate | None
    roc_auc: Estimate | None
    average_precision: Estimate | None


class ConfusionCell(Value, frozen=True):
    truth: str
    prediction: str
    rows: int | float  # their weight, if they have weights


class Curve(Value, frozen=True):
    """Points thinned for drawing. The area comes from all of them."""

    label: str | None  # None for the micro-average
    area: float
    x: list[float]
    y: list[float]


class Separation(Value, frozen=True):
    """The share of each class at or above each threshold, and their widest gap (KS)."""

    ks: float
    at: float
    thresholds: list[float]
    recall: list[float]
    false_alarm_rate: list[float]


class CalibrationBin(Value, frozen=True):
    claimed: float
    observed: Estimate
    rows: int


class ClassDetail(Value, frozen=True):
    per_class: list[ClassScores]
    confusion: list[ConfusionCell]
    roc: list[Curve]
    precision_recall: list[Curve]
    separation: Separation | None
    calibration: list[CalibrationBin]


class FewRows(Value, frozen=True):
    """The fewest rows that make most of the squared error, and their share of it."""

    rows: int
    share: float


class RegressionDetail(Value, frozen=True):
    """A sample of the rows to plot, and the residuals (actual minus predicted) of all."""

    actual: list[float]
    predicted: list[float]
    residual_edges: list[float]
    residual_counts: list[int]
    median_miss: float
    few_rows: FewRows | None


class ThresholdRow(Value, frozen=True):
    threshold: float
    flagged: float  # the share of rows at or above it
    precision: float | None
    recall: float
    false_alarm_rate: float
    f1: float


class BestThreshold(Value, frozen=True):
    goal: Phrase
    outcome: ThresholdRow | None  # None if no threshold reaches the goal
    cost: float | None = None  # per row
    optimistic: bool = True  # it is chosen and measured on the same rows


class Gain(Value, frozen=True):
    top: float
    gain: float
    lift: float


Scores = dict[str, Estimate | Undefined]


class Slice(Value, frozen=True):
    column: str
    value: str
    rows: int
    metrics: Scores


class Mistake(Value, frozen=True):
    row: int
    truth: str | float
    prediction: str | float
    probability: float | None
    cells: dict[str, str]


class Evaluated(Value, frozen=True):
    """What `fit` and `score` both say of a model's predictions."""

    task: TaskName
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


class Comparison(Value, frozen=True):
    """The difference is a's figure minus b's."""

    a: str
    b: str
    metric: str
    difference: float
    low: float
    high: float
    p: float
    p_adjusted: float
    method: str
    better: str | None
    rows_needed: int | None
    sentence: Phrase
