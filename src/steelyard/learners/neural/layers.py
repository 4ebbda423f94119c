"""A network's parameters, its forward and backward pass, and its form as a predictor."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.learners.bases import Waves
from steelyard.learners.neural.inputs import MiniBatch, NetworkInputs
from steelyard.learners.predictors import Expansion, Linear, gate

_FREQUENCY_SPREAD = 2.0  # radians for each spread of a number, at the start
# Times the learning rate, as in RealMLP (Holzmüller and others 2024).
_WAVE_RATE = 3
_SCALE_RATE = 6


class Parts(NamedTuple):
    """Views of one flat array, which the optimizer updates in a few passes."""

    frequencies: np.ndarray
    phases: np.ndarray
    scales: np.ndarray  # of each input, with which the network learns to ignore some
    labels: np.ndarray  # an embedding for each
    terms: np.ndarray  # their weights in the first layer
    weights: Sequence[np.ndarray]
    biases: Sequence[np.ndarray]


class Layers:
    """The shape of a network. Its first layer reads plain inputs, waves and embedded labels."""

    def __init__(
        self,
        inputs: NetworkInputs,
        hidden: Sequence[int],
        outputs: int,
        *,
        waves: int,
        dimensions: int,
        activation: str,
    ) -> None:
        self.inputs = inputs
        self.activation = activation
        self._sources = np.repeat(inputs.embedded, waves)
        self._waved = inputs.plain_width - inputs.squashed.width + self._sources
        self._waves = slice(inputs.plain_width, inputs.plain_width + len(self._sources))
        widths = [self._waves.stop + dimensions * len(inputs.categories), *hidden, outputs]
        self._shapes: list[tuple[int, ...]] = [
            *[self._sources.shape] * 2,
            (widths[0],),
            (sum(map(len, inputs.categories)), dimensions),
            (len(inputs.terms), hidden[0]),
            *pairwise(widths),
            *((width,) for width in widths[1:]),
        ]
        self.size = sum(map(prod, self._shapes))

    def parts(self, flat: np.ndarray) -> Parts:
        pieces = np.split(flat, np.cumsum([*map(prod, self._shapes)]))
        views = [piece.reshape(shape) for piece, shape in zip(pieces, self._shapes, strict=False)]
        a, b, c, d, e, *layers = views
        return Parts(a, b, c, d, e, layers[: len(layers) // 2], layers[len(layers) // 2 :])

    def initial(self, bias: Floats, rng: np.random.Generator) -> np.ndarray:
        own = self.parts(flat := np.zeros(self.size, np.float32))
        own.frequencies[:] = rng.normal(0, _FREQUENCY_SPREAD, own.frequencies.shape)
        own.phases[:] = rng.uniform(-np.pi, np.pi, own.phases.shape)
        own.scales[:] = 1
        for table in (own.labels, own.terms):
            table[:] = rng.normal(0, 0.05, table.shape)
        for weights in own.weights:
            weights[:] = rng.uniform(-1, 1, weights.shape) / np.sqrt(max(len(weights), 1))
        own.biases[-1][:] = bias
        return flat

    def rates(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each parameter's multiple of the learning rate, and of the weight decay."""
        rates, decays = np.ones((2, self.size), np.float32)
        of_rate, of_decay = self.parts(rates), self.parts(decays)
        of_rate.frequencies[:] = of_rate.phases[:] = _WAVE_RATE
        of_decay.frequencies[:] = of_decay.phases[:] = 0
        of_rate.scales[:] = of_decay.scales[:] = _SCALE_RATE
        return rates, decays

    def forward(
        self, parts: Parts, batch: MiniBatch, masks: Sequence[np.ndarray] = ()
    ) -> tuple[np.ndarray, Callable[[np.ndarray, Parts], None]]:
        """Return the scores, and a function that turns the loss's slopes there into gradients.

        Each of the `masks` multiplies a hidden layer, for dropout.
        """
        numbers = batch.plain[:, self._waved]
        count = len(batch.plain)
        angles = numbers * parts.frequencies + parts.phases
        embedded = (parts.labels[batch.labels] * batch.values[:, :, None]).reshape(count, -1)
        unscaled = np.concatenate([batch.plain, np.cos(angles), embedded], axis=1)
        layers, slopes = [unscaled * parts.scales], []
        sums = layers[0] @ parts.weights[0] + parts.biases[0]
        if batch.terms is not None:
            sums += batch.terms @ parts.terms
        for at in range(1, len(parts.weights)):
            share = gate(sums, self.activation)
            units = sums * share
            slope = share + units * (1 - share)  # for both activations
            if masks:
                units *= masks[at - 1]
                slope *= masks[at - 1]
            layers.append(units)
            slopes.append(slope)
            sums = units @ parts.weights[at] + parts.biases[at]

        def backward(errors: np.ndarray, gradient: Parts) -> None:
            for at in reversed(range(len(parts.weights))):
                np.matmul(layers[at].T, errors, out=gradient.weights[at])
                errors.sum(axis=0, out=gradient.biases[at])
                if not at and batch.terms is not None:
                    gradient.terms[:] = batch.terms.T @ errors
                errors = errors @ parts.weights[at].T
                errors *= slopes[at - 1] if at else 1
            np.einsum("ij,ij->j", errors, unscaled, out=gradient.scales)
            errors *= parts.scales
            of_angles = errors[:, self._waves] * -np.sin(angles)
            of_angles.sum(axis=0, out=gradient.phases)
            np.einsum("ij,ij->j", of_angles, numbers, out=gradient.frequencies)
            if size := parts.labels.shape[1] * bool(len(parts.labels)):
                of_labels = errors[:, self._waves.stop :].reshape(count, -1, size)
                places = batch.labels[:, :, None] * size + np.arange(size)
                added = (of_labels * batch.values[:, :, None]).ravel()
                gradient.labels.ravel()[:] = np.bincount(places.ravel(), added, parts.labels.size)

        return sums, backward

    def plain(self, flat: np.ndarray) -> tuple[Expansion, list[Linear]]:
        """Return the same function as an expansion and plain layers, embeddings included."""
        own = self.parts(flat.astype(np.float64))
        inputs = self.inputs
        first = own.weights[0] * own.scales[:, None]
        size = own.labels.shape[1]
        tables = np.split(own.labels, np.cumsum([*map(len, inputs.categories)], dtype=int))[:-1]
        starts = range(self._waves.stop, len(first), size)
        of_labels = [
            table @ first[at : at + size] for table, at in zip(tables, starts, strict=True)
        ]
        first = np.vstack([*of_labels, own.terms, first[: self._waves.stop]])
        squashed = inputs.squashed
        sources = self._sources
        scaling = squashed.centres[sources], squashed.spreads[sources]
        bases = inputs.ramps, squashed, Waves(sources, *scaling, own.frequencies, own.phases)
        passed = np.concatenate([*inputs.categories, inputs.terms, inputs.flags])
        layers = map(Linear, (first, *own.weights[1:]), own.biases)
        return Expansion(passed, inputs.numbers, bases), list(layers)
