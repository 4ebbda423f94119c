"""What a model answers for some rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools, Floats, Targets
from steelyard.core.messages import Phrase
from steelyard.core.tasks import Task
from steelyard.io.table import Table, free_names
from steelyard.metrics.checks import Place
from steelyard.metrics.predictions import Predictions
from steelyard.schema.target import Target


@dataclass(frozen=True)
class ModelOutput:
    """Each row's answer and, for classes, their probabilities."""

    task: Task
    predicted: Targets
    proba: Floats | None

    @property
    def overruled(self) -> Bools:
        """Mark the answers that are not the likeliest class."""
        if self.proba is None:
            return np.zeros(len(self.predicted), dtype=bool)
        return self.task.overruled(self.predicted, self.proba)

    def against(self, target: Target, seed: int) -> Predictions:
        """Return the answers beside the truth, for metrics to be measured on."""
        answers = target.task, target.values, self.predicted, self.proba
        return Predictions(*answers, weights=target.weights, seed=seed)

    def require_finite(self, table: Table) -> "ModelOutput":
        """Refuse the first of the table's rows whose answer is not a finite number."""
        Place(table.source.name, table.row_numbers).refuse(
            ~np.isfinite(self.predicted if self.proba is None else self.proba.sum(axis=1)),
            Phrase("overflows the model's arithmetic", "使模型的计算溢出"),
            Phrase(
                "Check its numbers, and that the model file is as training wrote it.",
                "请检查该行的数字，并确认模型文件未被改动。",
            ),
        )
        return self

    def columns(self, beside: Sequence[str]) -> list[pl.Series]:
        """Return `prediction` and each `proba_<class>`, under names that are not taken."""
        names = ["prediction", *(f"proba_{label}" for label in self.task.classes)]
        proba = () if self.proba is None else self.proba.T
        columns = [self.task.labels(self.predicted), *map(pl.Series, proba)]
        return list(map(pl.Series.alias, columns, free_names(names, beside)))
