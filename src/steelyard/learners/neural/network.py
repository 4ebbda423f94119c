"""A neural network for tables, with embeddings for its numbers and categories."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from steelyard.core.arrays import Floats, Targets
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.learners.learner import (
    Learner,
    Setting,
    Share,
    Size,
    text_if_wanted,
    whole_number,
)
from steelyard.learners.neural.inputs import FEWEST_LABELS, MOST_EMBEDDED, MiniBatch, NetworkInputs
from steelyard.learners.neural.layers import Layers
from steelyard.learners.neural.training import FEWEST_ROWS_TO_WATCH, Trainer, loss_and_slopes
from steelyard.learners.predictors import Derived, Linear, Network
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.views import FASTER

_MOST_TERMS = 5000  # each one adds a weight for every unit of the first layer
_LEAST_GAIN = 1e-4  # of the loss, for `patience`
_EARLY_EPOCHS = 16
_BATCHES = 24  # in a pass over the rows, unless they would then be too small or too large
_BATCH_ROWS = (16, 256)  # fewer are mostly overhead, and more are no quicker for each row


def fit_network(rows: TrainingSet, *, epochs: Sequence[int], **settings: Any) -> list[Derived]:
    """Return a predictor for each number of epochs, until the watched rows show no more gain."""
    found = []
    losses = list[float]()
    # A cosine is laid out for its whole length, so each length is a run of its own.
    runs = [epochs] if settings["schedule"] == "average" else [[epoch] for epoch in epochs]
    stages = (stage for run in runs for stage in _train(rows, run, **settings))
    for count, (predictor, loss) in zip(epochs, stages, strict=False):
        found.append(predictor)
        losses.append(loss)
        if rows.deadline.was_reached or rows.has_stopped_gaining(
            losses, is_early=count < _EARLY_EPOCHS
        ):
            break
    return found


def _train(
    rows: TrainingSet,
    epochs: Sequence[int],
    *,
    layers: Sequence[int],
    activation: Literal["relu", "silu"],
    waves: int,
    pieces: int,
    dimensions: int,
    batch_rows: int,
    patience: int,
    **optimizing: Any,
) -> Iterator[tuple[Derived, float]]:
    """Yield the network after each number of epochs, with its loss on any watched rows."""
    rng = np.random.default_rng(rows.seed)
    inputs = NetworkInputs.learn(rows, pieces)
    rows = rows.for_dense(inputs.plain_width)
    _, mean, unit = (None, 0.0, 1.0) if rows.classifies else rows.standardized

    def encoded(targets: Targets) -> np.ndarray:
        wanted = rows.marks(targets) if rows.classifies else (targets[:, None] - mean) / unit
        return wanted.astype(np.float32)

    taught = inputs.batch(rows.matrix)
    targets = encoded(rows.targets)
    judged = (taught, targets)
    weights = rows.weights
    if patience and len(targets) >= FEWEST_ROWS_TO_WATCH:
        aside, rest = np.split(rng.permutation(len(targets)), [len(targets) // 10])
        judged = (taught.take(aside), targets[aside])
        taught = taught.take(rest)
        targets = targets[rest]
        weights = None if weights is None else weights[rest]
    watched = rows.watched and (inputs.batch(rows.watched[0]), encoded(rows.watched[1]))
    shape = Layers(
        inputs, layers, targets.shape[1], waves=waves, dimensions=dimensions, activation=activation
    )

    def loss_on(flat: np.ndarray, batch: MiniBatch, wanted: np.ndarray) -> float:
        return loss_and_slopes(shape.forward(shape.parts(flat), batch)[0], wanted, rows.task)[0]

    def finished(flat: np.ndarray) -> tuple[Derived, float]:
        if not np.isfinite(flat).all():
            raise ValueError("the network diverged; try a lower learning_rate")
        expansion, (*hidden, last) = shape.plain(flat)
        last = Linear(*rows.to_outputs(last.weights * unit, last.bias * unit + mean))
        network = Network((*hidden, last), tuple(curve), activation)
        return Derived(rows.width, expansion, network), loss_on(flat, *watched) if watched else 0

    batches = -(-len(targets) // _batch_size(len(targets), batch_rows))
    trainer = Trainer(shape, _prior(rows), rng, **optimizing)
    steps = trainer.steps(taught, targets, weights, rows.task, batches, epochs[-1])
    curve = list[float]()
    best = trainer.result
    least = np.inf
    stale = 0
    for count in epochs:
        while len(curve) < count and not (patience and stale == patience):
            losses = []
            for loss in islice(steps, batches):
                losses.append(loss)
                if rows.deadline.stops():
                    yield finished(best)
                    return
            curve.append(float(np.mean(losses)))
            stale += 1
            if patience and (loss := loss_on(trainer.result, *judged)) < least - _LEAST_GAIN:
                best = trainer.result.copy()
                least = loss
                stale = 0
        yield finished(best)


def _prior(rows: TrainingSet) -> Floats:
    """Return the scores of guessing, from which the network starts."""
    if not rows.classifies:
        return np.zeros(1)
    if rows.has_tags:
        return rows.tag_logits
    logits = np.log(np.bincount(rows.targets, rows.weights)[rows.present])
    return np.diff(logits) if len(logits) == 2 else logits - logits.mean()


def _batch_size(rows: int, given: int) -> int:
    return given or int(np.clip(rows // _BATCHES, *_BATCH_ROWS))


def _work(size: Size, settings: Settings) -> float:
    """Each row goes through the layers and back, and each step updates every parameter."""
    embedded = min(size.numbers, MOST_EMBEDDED) * (settings["waves"] + settings["pieces"])
    labels = min(size.labels, FEWEST_LABELS * size.categories)
    widths = (size.numbers + embedded + labels, *settings["layers"], size.outputs)
    weights = sum(a * b for a, b in pairwise(widths))
    row = 0.1 * weights + 5 * sum(widths) + size.row_terms * widths[1]
    parameters = weights + size.terms * widths[1] + size.labels * settings["dimensions"]
    step = 1.2e5 + 2.5 * parameters + 1.5e5 * bool(size.terms)
    return (
        settings["epochs"]
        * size.rows
        * (row + step / _batch_size(size.rows, settings["batch_rows"]))
    )


_Layers = Annotated[tuple[Annotated[int, Meta(ge=1, le=4096)], ...], Meta(min_length=1)]

NETWORK = Learner(
    name="network",
    title=Phrase("Neural network", "神经网络"),
    function=fit_network,
    settings={
        "layers": Setting(_Layers, (64, 64)),
        "activation": Setting(Literal["silu", "relu"], "silu"),
        "waves": whole_number(0, 64, 3),
        "pieces": whole_number(0, 64, 6),
        "dimensions": whole_number(1, 256, 8),
        "dropout": Setting(Annotated[float, Meta(ge=0, le=0.9)], 0.1),
        "learning_rate": Setting(Share, 0.01),
        "alpha": Setting(Annotated[float, Meta(ge=0, le=1e9)], 0.1),
        "schedule": Setting(Literal["average", "cosine"], "average"),
        "batch_rows": whole_number(0, 10**5, 0),
        "epochs": whole_number(1, 10_000, 200),
        "patience": whole_number(0, 1000, 15),
        "text": Setting(bool, True),
    },
    work=_work,
    reads=text_if_wanted,
    view=replace(FASTER, most_terms=_MOST_TERMS),
    path="epochs",
    stops=True,
    averages=True,
)
