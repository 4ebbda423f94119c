"""The result of `agree`."""

from steelyard.core.findings import Finding
from steelyard.core.values import Estimate, Value
from steelyard.evaluation.results import Scores
from steelyard.io.table import Source


class RatingColumns(Value, frozen=True):
    """The columns that were scored, under the options that name them."""

    item: str | None
    rater: str | None  # of a long table, as is the next
    label: str | None
    column: list[str]  # of a wide table


class RaterPair(Value, frozen=True):
    a: str
    b: str
    items: int
    value: float


class CategoryAgreement(Value, frozen=True):
    label: str
    ratings: int
    repeated: float | None  # how often another rater of the item gives it too
    kappa: float | None


class RaterScores(Value, frozen=True):
    name: str
    ratings: int
    agreement: float | None
    offset: float | None  # above the other raters of the same items
    stands_apart: bool


class DisputedItem(Value, frozen=True):
    item: str
    votes: dict[str, int]
    context: str | None


class AgreeSummary(Value, frozen=True):
    rows: int
    items: int
    ratings: int
    level: str
    classes: list[str] | None
    metric: str
    metrics: Scores
    fleiss_z: float | None
    offset: Estimate | None
    findings: list[Finding]
    source: Source
    scored_columns: RatingColumns
    raters: list[RaterScores]
    pair_metric: str
    pairs: list[RaterPair]
    categories: list[CategoryAgreement]
    disputed: list[DisputedItem]
