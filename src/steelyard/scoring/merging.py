"""Predictions taken a part at a time: counts are merged, and what must be sorted is spilled."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.metrics.blocks import BlockBootstrap, ByBlock
from steelyard.metrics.families import LossMetric, Metric
from steelyard.metrics.labels import Confusion
from steelyard.metrics.long_ranking import Ordered
from steelyard.metrics.predictions import Predictions

CALIBRATION_BINS = 10


class Merged:
    def __init__(self, metrics: Mapping[str, Metric], first: Predictions, folder: Path) -> None:
        self.metrics, self._folder = metrics, folder
        # One row stands for the form of all: its classes, and which kinds of answer it has.
        self.form = first.take(np.arange(1))
        self.rows, self._parts = 0, 0
        self.class_rows = np.zeros(first.classes, dtype=np.int64)
        self.sums: dict[str, Any] = {}

    def add(self, rows: Predictions, blocks: Ints) -> None:
        by, classes = ByBlock(rows.weights, blocks=blocks), rows.classes
        sums: dict[str, Floats | Confusion] = {"weights": by.sums(np.ones(len(rows)))[:, 0]}
        for name, metric in self.metrics.items():
            if isinstance(metric, LossMetric) and not metric.lacks(rows):
                sums[name] = by.sums(metric.loss(rows))[:, 0]
        spilled = {"truth": rows.truth, "blocks": blocks.astype(np.int16), "weights": rows.weights}
        if classes:
            self.class_rows += np.bincount(rows.truth, minlength=classes)
            spilled["truth"] = rows.truth.astype(np.int16)
            answers = rows.truth if rows.predicted is None else rows.predicted
            sums["cells"] = rows.weighting.sum_by(
                rows.truth * (classes + 1) + answers, classes * (classes + 1)
            )
            if rows.predicted is not None:
                sums["confusion"] = rows.confusion_under(by)
            if rows.is_ranked:
                spilled |= {f"scores-{at}": rows.class_scores[:, at] for at in range(classes)}
            if rows.proba is not None:
                sums["calibration"] = _calibration_sums(rows, by)
        else:
            spilled["predicted"] = rows.predicted
        self.sums = (
            {name: self.sums[name] + each for name, each in sums.items()} if self.rows else sums
        )
        for name, values in spilled.items():
            if values is not None:
                np.save(self._folder / f"{name}-{self._parts}.npy", values)
        self.rows, self._parts = self.rows + len(rows), self._parts + 1

    def bootstrap(self) -> BlockBootstrap:
        return BlockBootstrap(self.sums["weights"], self.form.seed)

    def parts(self, *names: str) -> Iterator[tuple[Any, ...]]:
        """Each part's blocks and weights, and then its spilled arrays of these names."""
        for part in range(self._parts):

            def load(name: str, part: int = part) -> Any:
                return np.load(self._folder / f"{name}-{part}.npy")

            weights = None if self.form.weights is None else load("weights")
            yield ByBlock(weights, blocks=load("blocks").astype(np.int64)), *map(load, names)

    def ordered(self, name: str, of_classes: np.ndarray | None = None) -> Ordered:
        """An array's values, from all rows or from those of the classes that are marked."""

        def values() -> Iterator[tuple[Floats, Floats | None]]:
            for by, truth, own in self.parts("truth", name):
                kept = slice(None) if of_classes is None else of_classes[truth]
                yield own[kept], None if by.weights is None else by.weights[kept]

        count = self.rows if of_classes is None else int(self.class_rows[of_classes].sum())
        return Ordered(values(), count, weighted=self.form.weights is not None)


def _calibration_sums(rows: Predictions, by: ByBlock) -> Floats:
    """By block and bin: the weight, the claimed probability, the hits and the rows."""
    proba = rows.probabilities
    judged = proba.argmax(axis=1) if rows.positive is None else np.full(len(rows), rows.positive)
    claimed = proba[np.arange(len(rows)), judged]
    bins = np.minimum(claimed * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.int64)
    sums = [
        by.sum_by(bins, CALIBRATION_BINS, each)
        for each in (None, claimed, 1.0 * (rows.truth == judged))
    ]
    return np.stack([*sums, ByBlock(blocks=by.blocks).sum_by(bins, CALIBRATION_BINS)])
