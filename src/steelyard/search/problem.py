"""The rows that a model may learn from, and how its answers are judged."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from steelyard.core.arrays import Floats, Ints, Targets
from steelyard.core.recipe import Column
from steelyard.features.categories import OneHot
from steelyard.features.pipeline import Features, FeatureSpec
from steelyard.features.prepared import Prepared
from steelyard.features.text import Terms
from steelyard.learners.training_set import TrainingSet
from steelyard.metrics.families import Metric
from steelyard.metrics.predictions import Predictions
from steelyard.model.decision import Decision
from steelyard.schema.target import Target


@dataclass(frozen=True)
class Problem:
    """Folds and parts are positions in `target.rows`."""

    columns: tuple[Column, ...]
    prepared: Mapping[str, Prepared]
    target: Target
    metric: Metric
    seed: int

    def __len__(self) -> int:
        return len(self.target.rows)

    def take(self, part: Ints) -> "Problem":
        return replace(self, target=self.target.take(part))

    def training_set(self, spec: FeatureSpec) -> tuple[Features, TrainingSet]:
        target = self.target
        features, matrix = Features.learn(spec, self.prepared, target, self.seed)
        origins, steps = features.origins, list(enumerate(features.steps))
        is_text = np.isin(origins, [at for at, step in steps if isinstance(step, Terms)])
        categories = {
            step.column: np.flatnonzero(origins == at)
            for at, step in steps
            if isinstance(step, OneHot)
        }
        return features, TrainingSet(
            matrix, target.values, len(target.task.classes), is_text, self.seed, categories
        )

    def judge(self, truth: Targets, decision: Decision, scores: Floats) -> Predictions:
        return Predictions.of(self.target.task, truth, *decision.apply(scores), self.seed)
