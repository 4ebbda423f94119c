"""The result of `compare`."""

from steelyard.core.messages import Phrase
from steelyard.core.values import Finding, Task, Value
from steelyard.evaluation.results import Scores
from steelyard.training.result import Source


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


class ModelScores(Value, frozen=True):
    name: str
    metrics: Scores


class CompareSummary(Value, frozen=True):
    task: Task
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
