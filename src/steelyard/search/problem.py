"""The rows that a model may learn from, and how its answers are judged."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from steelyard.arrays import Floats, Ints, Targets
from steelyard.features.pipeline import Features
from steelyard.features.prepared import Prepared
from steelyard.learners.training import TrainingSet
from steelyard.metrics.families import Metric
from steelyard.metrics.predictions import Predictions
from steelyard.model.decision import Decision
from steelyard.recipe import Column
from steelyard.splits.stratified import bands
from steelyard.tables.target import Target


@dataclass(frozen=True)
class Problem:
    """Folds and `part`s are positions in `target.rows`."""

    columns: tuple[Column, ...]
    prepared: Mapping[str, Prepared]
    target: Target
    metric: Metric
    seed: int

    def __len__(self) -> int:
        return len(self.target.rows)

    @property
    def strata(self) -> Ints:
        return self.target.values if self.target.classes else bands(self.target.values)

    def training_set(self, part: Ints | None = None) -> tuple[Features, TrainingSet]:
        part = np.arange(len(self)) if part is None else part
        target = self.target.take(part)
        features, matrix = Features.learn(self.columns, self.prepared, target.rows)
        rows = TrainingSet(matrix, target.values, len(target.classes), features.is_text, self.seed)
        return features, rows

    def judge(self, truth: Targets, decision: Decision, scores: Floats) -> Predictions:
        return self.target.beside(truth, *decision.apply(scores), self.seed)
