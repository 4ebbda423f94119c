"""95% intervals: closed forms, and the resampling behind the others."""

from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from steelyard.arrays import Floats
from steelyard.metrics.labels import Confusion, confusion_cells
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.weighted import mean, ratio

Z = NormalDist().inv_cdf(0.975)
RESAMPLES = 1000
_WEIGHTS_AT_ONCE = 2_000_000


class Interval(NamedTuple):
    low: float
    high: float
    method: str


def wilson(share: float, rows: float) -> Interval:
    centre = (share * rows + Z**2 / 2) / (rows + Z**2)
    half = Z * np.sqrt(rows * share * (1 - share) + Z**2 / 4) / (rows + Z**2)
    return Interval(float(max(centre - half, 0)), float(min(centre + half, 1)), "wilson")


def on_logit_scale(value: float, error: float, method: str) -> Interval:
    """A normal interval that leans away from 0 and 1, as the estimate's distribution does."""
    half = Z * error / (value * (1 - value))
    return Interval(float(expit(logit(value) - half)), float(expit(logit(value) + half)), method)


def newcombe(area: float, positives: float, negatives: float) -> Interval:
    """The score interval for an AUC (Newcombe 2006), which keeps its width at 0 and 1."""

    def excess(true: float) -> float:
        overlap = (1 - true) / (2 - true) + true / (1 + true)
        variance = true * (1 - true) * (1 + ((positives + negatives) / 2 - 1) * overlap)
        return (area - true) ** 2 - Z**2 * variance / (positives * negatives)

    inside = min(max(area, 1e-12), 1 - 1e-12)
    low = brentq(excess, 0, inside) if area > 0 else 0.0
    high = brentq(excess, inside, 1) if area < 1 else 1.0
    return Interval(low, high, "newcombe")


def percentile(replicates: Floats, method: str = "bootstrap") -> Interval:
    if not len(replicates):
        return Interval(-np.inf, np.inf, method)
    low, high = np.quantile(replicates, [0.025, 0.975])
    return Interval(float(low), float(high), method)


def resample_rows(
    statistic: Callable[[Floats], Floats], rows: int, seed: int, resamples: int = RESAMPLES
) -> Floats:
    """The statistic under bootstrap weights, wherever it is defined.

    The same seed draws the same weights, which is what pairs two models' resamples.
    """
    rng = np.random.default_rng(seed)
    batch = max(1, _WEIGHTS_AT_ONCE // rows)
    found = []
    for start in range(0, resamples, batch):
        weights = np.empty((min(batch, resamples - start), rows), order="F")
        for resample in weights:
            resample[:] = np.bincount(rng.integers(rows, size=rows), minlength=rows)
        found.append(statistic(weights))
    replicates = np.concatenate(found)
    return replicates[np.isfinite(replicates)]


def resample_cells(rows: Predictions, seed: int) -> Confusion:
    """A Bayesian bootstrap of the confusion matrix's cells.

    Two rows' worth of prior, half right and half wrong (Jeffreys' prior for two classes), keeps
    the interval of a perfect score from collapsing.
    """
    truth, guess, counts = confusion_cells(rows.truth, rows.predicted, rows.classes)
    present = np.unique(truth) if rows.positive is None else np.arange(2)
    shapes = np.r_[counts, np.full(2 * len(present), 1 / len(present))]
    weights = np.random.default_rng(seed).gamma(shapes, size=(RESAMPLES, len(shapes)))
    truth, guess = np.r_[truth, present, present], np.r_[guess, present, np.roll(present, 1)]
    return Confusion.count(truth, guess, rows.classes, rows.positive, weights)


def bootstrap_t(losses: Floats, seed: int) -> Interval:
    """For a mean of skewed losses, where the percentile interval falls short on the right."""
    centre, spread = float(losses.mean()), float(losses.std())
    standard = ratio(losses - centre, np.asarray(spread), otherwise=0)

    def pivot(weights: Floats) -> Floats:
        shift = mean(standard, weights)
        # A resample of equal losses has no spread, and would stretch the interval without end.
        variance = np.maximum(mean(standard**2, weights) - shift**2, 1 / len(losses))
        return shift / np.sqrt(variance)

    low, high, _ = percentile(resample_rows(pivot, len(losses), seed))
    return Interval(centre - high * spread, centre - low * spread, "bootstrap-t")
