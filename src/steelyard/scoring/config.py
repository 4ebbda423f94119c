"""What `score` and `compare` are asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from steelyard.core.errors import require_one_of
from steelyard.core.recipe import BlankMeaning
from steelyard.core.tasks import Task
from steelyard.core.values import AnyTask
from steelyard.evaluation.thresholds import ThresholdGoal
from steelyard.io.table import loosely
from steelyard.metrics.families import AreaUnderRoc, Metric
from steelyard.metrics.table import f_metrics, metrics_for
from steelyard.schema.labels import Order
from steelyard.scoring.columns import ModelColumns, default_columns


@dataclass(frozen=True)
class TruthConfig:
    """How to read the truth, and how to weight and resample its rows."""

    column: str
    order: Order
    group: str | None
    seed: int
    task: AnyTask | None = None
    positive: str | None = None
    weight: str | None = None
    separator: str | None = None
    blank: BlankMeaning | None = None


@dataclass(frozen=True, kw_only=True)
class ScoreConfig:
    truth: TruthConfig
    model: ModelColumns
    metric: str | None
    beta: float | None
    threshold: float | None
    goals: Sequence[ThresholdGoal]
    by: Sequence[str]
    auc_interval: str

    def needed_columns(self, available: list[str], others: int = 0) -> list[str]:
        """Return the columns to read, and some others. If one is missing, its error lists all."""
        truth = self.truth
        loose = [loosely(name) for name in available]
        given = [truth.column, *self.model.names, truth.weight, truth.group, *self.by]
        wanted = {loosely(str(name)) for name in given if name is not None}
        if not wanted <= set(loose):
            return available
        if not self.model.names:
            pred, proba = default_columns(available)
            wanted |= {loosely(name) for name in (pred, *proba) if name}
        wanted |= set([name for name in loose if name not in wanted][:others])
        return [name for name, key in zip(available, loose, strict=True) if key in wanted]

    def metrics(self, task: Task) -> dict[str, Metric]:
        require_one_of("auc_interval", self.auc_interval, ("logit", "plain"))
        metrics = metrics_for(task.scope, averages=True)
        if isinstance(auc := metrics.get("roc_auc"), AreaUnderRoc):
            metrics["roc_auc"] = replace(auc, on_logit_scale=self.auc_interval == "logit")
        if self.beta is not None and task.classes:
            metrics |= f_metrics(self.beta)
        if self.metric is not None:
            require_one_of("metric", self.metric, list(metrics))
        return metrics
