"""AdamW (Loshchilov and Hutter 2019) on one flat array of weights, in place."""

from math import sqrt

import numpy as np

_MOMENTUM = 0.9
_MEMORY = 0.98  # of the squared gradients; short, since a small table has few steps


class AdamW:
    """`rates` and `decays` give each weight its own multiple of the learning rate and the decay."""

    def __init__(self, weights: np.ndarray, rates: np.ndarray, decays: np.ndarray) -> None:
        self._weights = weights
        self._rates = rates
        self._decays = decays
        self.gradient, self._mean, self._square = np.zeros((3, len(weights)), np.float32)
        self._steps = 0

    def step(self, rate: float, decay: float) -> None:
        """Follow `gradient`, and overwrite it."""
        self._steps = steps = self._steps + 1
        change = self.gradient
        change += 1e-12  # so that an unused weight's averages do not decay into denormal numbers
        self._mean *= _MOMENTUM
        self._mean += change
        self._square *= _MEMORY
        self._square += np.square(change, out=change)
        np.sqrt(self._square, out=change)
        change += 1e-7
        np.divide(self._mean, change, out=change)
        change *= self._rates
        unbiased = (
            (1 - _MOMENTUM) / (1 - _MOMENTUM**steps) * sqrt((1 - _MEMORY**steps) / (1 - _MEMORY))
        )
        change *= rate * unbiased
        self._weights -= change
        np.multiply(self._weights, self._decays, out=change)
        change *= min(rate * decay, 0.1)
        self._weights -= change
