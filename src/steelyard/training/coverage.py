"""Testing a model's ranges, the answers that it may give unchecked, and its threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from steelyard.core.arrays import Bools, Floats, concatenated
from steelyard.core.recipe import Goal
from steelyard.core.values import Estimate
from steelyard.evaluation.goals import threshold_goals
from steelyard.evaluation.promises import accepting_threshold
from steelyard.metrics.intervals import percentile, wilson
from steelyard.metrics.predictions import Predictions
from steelyard.model.model import Model
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.search.validation import Validation
from steelyard.search.winner import SearchResult
from steelyard.tasks.output import ModelOutput
from steelyard.training.result import Acceptance, RangeCoverage, ThresholdOutcome

COVERAGES = (0.8, 0.9, 0.95)
ACCURACIES = (0.9, 0.95, 0.99)


@dataclass(frozen=True)
class RowOutcomes:
    """What came of each test row, with a column for each of the coverages or the accuracies."""

    is_held: Bools
    sizes: Floats  # NaN where too few rows were validated
    is_accepted: Bools
    usual: np.ndarray  # the answers, had the threshold no goal

    @classmethod
    def of(
        cls, model: Model, validation: Validation, rows: Problem, test: Target, answers: Predictions
    ) -> "RowOutcomes":
        output = ModelOutput(test.task, answers.answers, answers.proba)
        ranges = model.ranges
        assert ranges is not None
        shape = (len(answers), len(COVERAGES))
        is_held = np.zeros(shape, bool)
        sizes = np.full(shape, np.nan)
        is_accepted = np.zeros(shape, bool)
        for at in (at for at, coverage in enumerate(COVERAGES) if ranges.reaches(coverage)):
            if output.proba is None:
                low, high = ranges.ends(
                    output, model.with_encoders(rows.prepared), test.rows, COVERAGES[at]
                )
                is_held[:, at] = (low <= test.values) & (test.values <= high)
                sizes[:, at] = high - low
            else:
                possible = ranges.possible(output, COVERAGES[at])
                is_held[:, at] = (possible >= test.task.encode(test.values)).all(axis=1)
                sizes[:, at] = possible.sum(axis=1)
        for at, least in enumerate(_least_confidences(validation)):
            is_accepted[:, at] = least is not None and _confidence(answers) >= least
        usual = answers.answers
        if model.decision.has_goal:
            usual = test.task.decide(
                answers.probabilities, validation.usual_decision.tuning.threshold
            )
        return cls(is_held, sizes, is_accepted, usual)

    @classmethod
    def joined(cls, parts: Sequence["RowOutcomes"]) -> "RowOutcomes":
        return concatenated(parts, ("is_held", "sizes", "is_accepted", "usual"))


def _confidence(rows: Predictions) -> Floats:
    return rows.probabilities[np.arange(len(rows)), rows.answers]


def _least_confidences(validation: Validation) -> list[float | None]:
    rows = validation.predictions.take(validation.distinct)
    if not rows.task.is_exclusive:
        return []
    return [
        accepting_threshold(rows.truth == rows.answers, _confidence(rows), a) for a in ACCURACIES
    ]


def _share(is_so: Bools, rows: Predictions) -> Estimate:
    """Return a share of rows. Where they come in groups, its interval allows for that."""
    share = float(is_so.mean())
    interval = wilson(share, len(is_so))
    if rows.groups is not None and np.ptp(rows.groups):
        drawn = replace(rows, weights=None).resamples
        other = percentile(drawn.mean(is_so.astype(np.float64)), drawn.stretch)
        interval = max(interval, other, key=lambda interval: interval.high - interval.low)
    return interval.inside(share, (0, 1), rows.widening)


def range_coverages(outcomes: RowOutcomes, rows: Predictions) -> list[RangeCoverage]:
    return [
        RangeCoverage(
            wanted,
            _share(is_held, rows),
            float(sizes.mean()),
            float(np.median(sizes)),
            None if rows.proba is None else float((sizes == 1).mean()),
        )
        for wanted, is_held, sizes in zip(
            COVERAGES, outcomes.is_held.T, outcomes.sizes.T, strict=True
        )
        if not np.isnan(sizes).any()
    ]


def acceptances(outcomes: RowOutcomes, rows: Predictions, found: SearchResult) -> list[Acceptance]:
    is_right = rows.truth == rows.answers
    return [
        Acceptance(
            wanted,
            least,
            float(is_accepted.mean()),
            _share(is_right[is_accepted], rows.take(np.flatnonzero(is_accepted)))
            if is_accepted.any()
            else None,
        )
        for wanted, least, is_accepted in zip(
            ACCURACIES, _least_confidences(found.validation), outcomes.is_accepted.T, strict=False
        )
    ]


def threshold_outcome(
    goal: Goal, outcomes: RowOutcomes, rows: Predictions, found: SearchResult
) -> ThresholdOutcome:
    positive = rows.task.positive
    threshold = found.decision.tuning.threshold
    assert threshold is not None
    flagged = float(rows.weighting.mean((rows.answers == positive).astype(np.float64)))
    cost = usual = blanket = None
    if costs := goal.cost:
        table = np.array(
            [
                [costs.get(outcome, 0.0) for outcome in outcomes]
                for outcomes in (("tn", "fp"), ("fn", "tp"))
            ]
        )

        def row_costs(is_flagged: Bools | bool) -> Floats:
            return table[(rows.truth == positive) * 1, is_flagged * 1]

        own = row_costs(rows.answers == positive)
        mean = rows.weighting.mean
        interval = percentile(rows.resamples.mean(own), rows.resamples.stretch * rows.widening)
        cost = interval.around(float(mean(own)), (table.min(), table.max()))
        usual = float(mean(row_costs(outcomes.usual == positive)))
        blanket = min(float(mean(row_costs(is_flagged))) for is_flagged in (False, True))
    return ThresholdOutcome(
        threshold_goals(goal)[0].title, threshold, flagged, cost, usual, blanket
    )
