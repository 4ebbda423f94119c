"""What `score` is asked, and what either way of scoring answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite

from steelyard.core.arrays import Floats, Ints
from steelyard.core.errors import InputError, require_one_of
from steelyard.core.messages import Phrase, quoted
from steelyard.core.values import TaskName
from steelyard.evaluation import thresholds
from steelyard.evaluation.results import (
    ClassDetail,
    Guessing,
    Mistake,
    RegressionDetail,
    Scores,
    Slice,
)
from steelyard.evaluation.thresholds import Purpose
from steelyard.io.table import Table, loosely
from steelyard.metrics.families import AreaUnderRoc, Metric
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.ranking import Ranking
from steelyard.metrics.table import f_metrics, metrics_for
from steelyard.schema.target import Target
from steelyard.scoring.columns import AnswerSheet, Columns, read_truth
from steelyard.scoring.inputs import (
    listed_labels,
)

_OUTCOMES = ("fp", "fn", "tp", "tn")


@dataclass(frozen=True)
class Question:
    truth: str
    model: Columns
    task: TaskName | None
    positive: str | None
    order: list[str]
    metric: str | None
    beta: float | None
    threshold: float | None
    purposes: list[Purpose]
    weight: str | None
    group: str | None
    by: list[str]
    auc_interval: str
    seed: int

    def columns_among(self, available: list[str], others: int = 0) -> list[str]:
        """Those that it needs and some others; all, if one is missing, for the error to list."""
        model, loose = self.model, [loosely(name) for name in available]
        given = [
            self.truth,
            model.pred,
            *model.score,
            *model.proba,
            self.weight,
            self.group,
            *self.by,
        ]
        wanted = {loosely(str(name)) for name in given if name is not None}
        if not wanted <= set(loose):
            return available
        if model.pred is None and not model.score and not model.proba:
            wanted |= {name for name in loose if name == "prediction" or name.startswith("proba_")}
        wanted |= set([name for name in loose if name not in wanted][:others])
        return [name for name, key in zip(available, loose, strict=True) if key in wanted]

    def model_in(self, table: Table) -> Columns:
        given = self.model
        # With none given, the columns that `fit` and `predict` write.
        if given.pred is None and not given.score and not given.proba:
            proba = [name for name in table.cells.columns if name.startswith("proba_")]
            given = replace(
                given,
                pred="prediction" if "prediction" in table.cells.columns else None,
                proba=proba,
            )
        if given.pred is None and not given.score and not given.proba:
            raise InputError(
                Phrase("No predictions were named.", "没有指定预测所在的列。"),
                hint=Phrase(
                    "Give --pred, --score or --proba.", "请给出 --pred、--score 或 --proba。"
                ),
            )
        pred = None if given.pred is None else table.find(given.pred)
        return replace(
            given,
            pred=pred,
            score=[*map(table.find, given.score)],
            proba=[*map(table.find, given.proba)],
        )

    def truth_in(self, sheet: AnswerSheet, model: Columns) -> Target:
        return read_truth(
            sheet, self.truth, [model], task=self.task, positive=self.positive, order=self.order
        )

    def metrics(self, target: Target) -> dict[str, Metric]:
        require_one_of("auc_interval", self.auc_interval, ("logit", "plain"))
        metrics = metrics_for(target.task.scope, averages=True)
        if isinstance(auc := metrics.get("roc_auc"), AreaUnderRoc):
            metrics["roc_auc"] = replace(auc, on_logit_scale=self.auc_interval == "logit")
        if self.beta is not None and target.task.classes:
            metrics |= f_metrics(self.beta)
        if self.metric is not None:
            require_one_of("metric", self.metric, list(metrics))
        return metrics

    def headline(self, metrics: Mapping[str, Metric], rows: Predictions) -> Metric:
        usual = "rmse" if not rows.classes else "roc_auc" if rows.predicted is None else "macro_f1"
        return metrics[self.metric or usual]


@dataclass(frozen=True)
class Measured:
    sheet: AnswerSheet
    model: Columns
    target: Target  # for its name, task and classes
    rows: int
    scored_rows: int
    class_rows: Ints
    groups: int | None
    headline: Metric
    scores: Scores
    guessing: Guessing | None
    mistakes: list[Mistake]
    detail: ClassDetail | RegressionDetail
    ranked: Ranking | None  # of the positive class
    cuts: Floats | None = None
    slices: Sequence[Slice] = ()


def purposes_of(
    cost: str | Mapping[str, float] | None, min_precision: float | None, min_recall: float | None
) -> list[Purpose]:
    purposes = [] if cost is None else [thresholds.cheapest(_costs(cost))]
    for purpose, least in (
        (thresholds.with_precision, min_precision),
        (thresholds.with_recall, min_recall),
    ):
        if least is not None and not 0 < least <= 1:
            raise InputError(
                Phrase(
                    f"{least:g} is not a share from 0 to 1.", f"{least:g} 不是 0 到 1 之间的比例。"
                )
            )
        purposes += [] if least is None else [purpose(least)]
    return purposes


def _costs(given: str | Mapping[str, float]) -> dict[str, float]:
    try:
        pairs = (
            given.items()
            if isinstance(given, Mapping)
            else (each.split("=") for each in listed_labels(given))
        )
        costs = {outcome.strip().lower(): float(cost) for outcome, cost in pairs}
    except ValueError:
        costs = {}
    if not costs or not costs.keys() <= set(_OUTCOMES) or not all(map(isfinite, costs.values())):
        raise InputError(
            Phrase(
                f"Cannot read the costs {quoted(str(given))}.",
                f"无法理解代价 {quoted(str(given))}。",
            ),
            hint=Phrase(
                "Write them as fp=1,fn=5; tp and tn may be added.",
                "请写成 fp=1,fn=5；还可加上 tp 和 tn。",
            ),
        )
    return costs
