"""What the search reports of its candidates."""

from typing import Any

from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.core.values import Value


class CandidateScore(Value, frozen=True):
    learner: str
    title: Phrase
    settings: Settings
    score: float | None
    fold_scores: list[float]
    folds: int
    chosen: bool
    share: float | None = None  # of the chosen blend
    sample_rows: int | None = None  # if it was only tried on a sample


class GridScores(Value, frozen=True):
    """An explicit grid over its two longest axes; each cell is the best over any others."""

    title: Phrase
    axes: list[str]
    values: list[list[Any]]
    scores: list[list[float | None]]


class LossCurve(Value, frozen=True):
    settings: Settings
    losses: list[float]


class CurvePoint(Value, frozen=True):
    rows: int
    score: float


class LabelForecast(Value, frozen=True):
    """About how many more labels, drawn at random, would reach a score."""

    score: float
    more_labels: int
