"""Training a network by AdamW, a pass over the rows at a time."""

from collections.abc import Iterator
from math import cos, pi, sqrt

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.core.tasks import Task
from steelyard.learners.neural.adam import AdamW
from steelyard.learners.neural.inputs import MiniBatch
from steelyard.learners.neural.layers import Layers

_WARM_UP = 30  # steps, while AdamW's averages settle
_DECAY_STEPS = 600  # the rate then falls as 1 / √steps
_AVERAGED_SHARE = 0.2  # about the last fifth of the steps count in the average
_MASK_ROWS = 2048  # dropout slides a window over these, since fresh draws would double the time
FEWEST_ROWS_TO_WATCH = 200  # a tenth of fewer is too noisy to stop on


def loss_and_slopes(
    scores: np.ndarray, targets: np.ndarray, task: Task, weights: Floats | None = None
) -> tuple[float, np.ndarray]:
    """Return the mean log loss, or half the mean squared error, and its slope at each score."""
    row_weights = 1 if weights is None else weights[:, None].astype(scores.dtype)
    if not task.classes:
        errors = scores - targets
        return float(np.vdot(row_weights * errors, errors)) / (
            2 * len(scores)
        ), row_weights * errors / len(scores)
    if scores.shape[1] == 1 or not task.is_exclusive:
        totals = np.logaddexp(scores, 0)
    else:
        top = scores.max(axis=1, keepdims=True)
        totals = top + np.log(np.exp(scores - top).sum(axis=1, keepdims=True))
    loss = float((row_weights * totals).sum() - np.vdot(row_weights * scores, targets)) / len(
        scores
    )
    # The floor keeps denormal numbers, which are very slow, out of the gradients.
    return loss, row_weights * (np.exp(np.maximum(scores - totals, -30)) - targets) / len(scores)


class Trainer:
    """With the schedule `average`, a longer run passes through every shorter one's result."""

    def __init__(
        self,
        layers: Layers,
        bias: Floats,
        rng: np.random.Generator,
        *,
        learning_rate: float,
        alpha: float,
        dropout: float,
        schedule: str,
    ) -> None:
        self._layers = layers
        self._rng = rng
        self._averages = schedule == "average"
        self._rate = learning_rate
        self._alpha = alpha
        self._dropout = dropout
        self._flat = layers.initial(bias, rng)
        self._optimizer = AdamW(self._flat, *layers.rates())
        self._gradient = self._optimizer.gradient
        self.result = self._flat.copy() if self._averages else self._flat
        self._steps = 0

    def steps(
        self,
        rows: MiniBatch,
        targets: np.ndarray,
        weights: Floats | None,
        task: Task,
        batches: int,
        epochs: int,
    ) -> Iterator[float]:
        """Yield the loss of each batch, after learning from it."""
        own, gradient = self._layers.parts(self._flat), self._layers.parts(self._gradient)
        ends = (np.arange(batches + 1) * len(targets) // batches).tolist()
        pools = [
            (self._rng.random((_MASK_ROWS + ends[1] + 1, len(bias))) >= self._dropout)
            / np.float32(1 - self._dropout)
            for bias in (own.biases[:-1] if self._dropout else ())
        ]
        for _ in range(epochs):
            order = self._rng.permutation(len(targets))
            shuffled = rows.take(order)
            wanted = targets[order]
            windows = self._rng.integers(_MASK_ROWS, size=batches).tolist()
            for start, end, at in zip(ends, ends[1:], windows, strict=False):
                masks = [pool[at : at + end - start] for pool in pools]
                scores, backward = self._layers.forward(
                    own, shuffled.take(slice(start, end)), masks
                )
                counts = None if weights is None else weights[order[start:end]]
                loss, slopes = loss_and_slopes(scores, wanted[start:end], task, counts)
                backward(slopes, gradient)
                self._update(batches * epochs)
                yield loss

    def _update(self, total: int) -> None:
        self._steps = steps = self._steps + 1
        fall = (
            1 / sqrt(1 + steps / _DECAY_STEPS)
            if self._averages
            else cos(pi / 2 * steps / total) ** 2
        )
        rate = self._rate * min(steps / _WARM_UP, 1) * fall
        self._optimizer.step(rate, self._alpha)
        if self._averages:
            change = self._gradient  # whose memory is reused
            np.subtract(self._flat, self.result, out=change)
            change *= min(1, 1 / (_AVERAGED_SHARE * steps))
            self.result += change
