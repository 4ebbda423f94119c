"""Scores for the next period, from a test on the latest one.

Neighbours in time share their luck, so rows are resampled in blocks of time. And the next period
will differ from the tested one much as each earlier period differed from the one before it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from steelyard.core.arrays import Floats, Ints, concatenated
from steelyard.core.tasks import Task
from steelyard.core.values import Estimate
from steelyard.evaluation.baseline import Guesses, best_guess, compare_with_guessing, paired_lead
from steelyard.evaluation.naive import naive_forecasts
from steelyard.evaluation.results import Guessing, Scores
from steelyard.evaluation.scores import estimate_all
from steelyard.metrics.families import Metric
from steelyard.metrics.intervals import Interval
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.weighting import Z
from steelyard.schema.target import Target

_BLOCKS = 10  # longer blocks hold more of the dependence, but fewer leave too little to resample
_FEWEST_BLOCKS = 4  # Student's t would more than double an interval from fewer
_OF_THE_BEST = 0.5**0.5  # on the steady scale, this is half of the best period's typical miss
_FEWEST_STEPS = 2  # from one step between periods, Student's t would widen it sixfold


@dataclass(frozen=True)
class _Scale:
    """A power of the distance from an edge, on which an interval is widened evenly."""

    bounds: tuple[float, float] = (-np.inf, np.inf)
    edge: float = 0
    power: float = 1

    def of(self, values: Floats) -> Floats:
        distance = np.clip(values, *self.bounds) - self.edge
        return np.sign(distance) * np.abs(distance) ** self.power

    def back(self, scaled: Floats) -> Floats:
        return self.edge + np.sign(scaled) * np.abs(scaled) ** (1 / self.power)


@dataclass(frozen=True)
class Period:
    """Predictions of some rows from earlier ones."""

    rows: Predictions
    tested: Target
    known: Target  # the rows that the model learned from
    blind_guesses: Guesses  # which know nothing of the time
    # If it is several periods together: each one's tested and known rows.
    turns: Sequence[tuple[Target, Target]] = ()

    @cached_property
    def blocked(self) -> Predictions | None:
        """The rows in blocks of time, or None if they have too few moments."""
        blocks = time_blocks(_times(self.tested))
        return replace(self.rows, groups=blocks) if blocks.max() + 1 >= _FEWEST_BLOCKS else None

    @cached_property
    def guesses(self) -> Guesses:
        turns = self.turns or [(self.tested, self.known)]
        by_turn = [naive_forecasts(self.rows, *turn) for turn in turns]
        return self.blind_guesses | {
            rule: concatenated([forecasts[rule] for forecasts in by_turn], ("predicted", "proba"))
            for rule in by_turn[0]
            if all(rule in forecasts for forecasts in by_turn)
        }

    def lead(self, metric: Metric) -> float:
        return metric.sign * (metric.measure(self.rows) - best_guess(metric, self.guesses)[1])


def _times(target: Target) -> Floats:
    assert target.times is not None
    return target.times


def time_blocks(times: Floats) -> Ints:
    """Number stretches of time that hold about equally many rows. No moment is divided."""
    earlier = np.searchsorted(np.sort(times), times)
    return np.unique(earlier * _BLOCKS // len(times), return_inverse=True)[1]


def score_ahead(
    periods: Sequence[Period], metric: Metric, metrics: Mapping[str, Metric]
) -> tuple[Scores, Guessing | None]:
    """Score the last of the periods, with intervals for the one that will follow it."""
    test = periods[-1]
    sizes = np.array([len(period.rows) for period in periods])
    scores = estimate_all(test.rows, test.rows.task.scope, metrics)
    for name, own in scores.items():
        if isinstance(own, Estimate):
            measured = metrics[name]
            blocked = None if test.blocked is None else measured.interval(test.blocked, own.value)
            values = np.array([measured.measure(period.rows) for period in periods])
            scores[name] = _widened(
                own, blocked, values, sizes, _steadying(measured, test.rows.task)
            )

    def lead_ahead(guess: Predictions, value: float) -> Estimate | None:
        if (own := paired_lead(metric, test.rows, guess, value)) is None:
            return None
        rows = test.blocked
        blocked = None
        if rows is not None:
            blocked = paired_lead(metric, rows, replace(guess, groups=rows.groups), value)
        leads = np.array([period.lead(metric) for period in periods])
        guessed = metric.measure(test.rows) - metric.sign * value
        low, high = sorted(metric.sign * (end - guessed) for end in metric.bounds)
        return _widened(own, blocked, leads, sizes, _Scale((low, high)))

    return scores, compare_with_guessing(
        test.rows, test.guesses, metric, scores, metrics, lead_ahead
    )


def _steadying(metric: Metric, task: Task) -> _Scale:
    """Return the scale on which a metric moves about as much at any level.

    For a loss that is the square root of the typical miss. A logarithm would turn one easy period
    into an upper end many times too high.
    """
    low, high = metric.bounds
    if np.isinf(low):  # R², of which the unexplained part is a squared loss
        return _Scale(metric.bounds, high, 0.25)
    if metric.higher_is_better:
        return _Scale(metric.bounds)
    return _Scale(metric.bounds, low, 0.25 if metric.name == task.squared_loss else 0.5)


def _widened(
    estimate: Estimate,
    blocked: Estimate | Interval | None,
    values: Floats,
    sizes: Ints,
    scale: _Scale,
) -> Estimate:
    """Add to an interval the variance that its rows' sampling does not explain.

    `values` are those of successive periods, ending with the tested one.
    """
    sizes = sizes[np.isfinite(values)]
    values = values[np.isfinite(values)]
    centre = scale.of(np.array(estimate.value))

    def reach(ends: Estimate | Interval) -> Floats:
        return np.maximum((scale.of(np.array([ends.low, ends.high])) - centre) * [-1, 1], 0)

    sampling = reach(estimate)
    # The tested period and the next each have luck of their own, which doubles its variance.
    serial = 2 * (reach(blocked).mean() ** 2 - sampling.mean() ** 2) if blocked else 0
    between = 0.0
    if len(steps := np.diff(scale.of(values))) >= _FEWEST_STEPS:
        noise = (sampling.mean() / Z) ** 2 * sizes[-1] * (1 / sizes[1:] + 1 / sizes[:-1])
        # Later steps count for more: they are nearer, and their models had more to learn from.
        weights = np.arange(1, len(steps) + 1)
        freedom = weights.sum() ** 2 / (weights**2).sum()
        between = scipy.special.stdtrit(freedom, 0.975) ** 2 * np.average(
            steps**2 - noise, weights=weights
        )
    low, high = scale.back(centre + np.sqrt(sampling**2 + max(serial, between, 0)) * [-1, 1])
    if scale.power < 1 and estimate.value != scale.edge:
        # A wide interval would reach a loss of nothing, though no period has come near that.
        best = values[np.abs(values - scale.edge).argmin()]
        limit = scale.back(scale.of(best) * _OF_THE_BEST)
        low, high = (
            (max(low, limit), high) if estimate.value > scale.edge else (low, min(high, limit))
        )
    found = Interval(min(low, estimate.low), max(high, estimate.high), "next-period")
    return found.inside(estimate.value, scale.bounds)
