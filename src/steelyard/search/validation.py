"""Turning raw scores on validation rows into a candidate's score, alone or in a blend."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.learners.baseline import GUESS
from steelyard.metrics.paired import paired_error
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.model.decision import Decision
from steelyard.search.calibration import learn_decision
from steelyard.search.candidates import Candidate
from steelyard.search.ensemble import blend_shares
from steelyard.search.problem import Problem
from steelyard.search.results import CandidateScore
from steelyard.splits.stratified import Fold

_FEWEST_ROWS_IN_A_FOLD = 5  # on fewer, R² and F1 are often undefined


@dataclass(frozen=True)
class Validation:
    """How a candidate or a blend did on the validation rows of its first `folds` folds."""

    raw: Floats
    decision: Decision
    predictions: Predictions
    folds: int
    fold_scores: list[float]
    score: float
    signed_score: float  # higher is better
    loss: float  # log loss or squared error, which is steadier than a count of hits

    def summary(self, learner: str, title: Phrase, settings: Settings) -> CandidateScore:
        score = self.score if np.isfinite(self.score) else None
        return CandidateScore(learner, title, settings, score, self.fold_scores, self.folds, False)


@dataclass(frozen=True)
class Ensemble:
    """A weighted sum of candidates' scores."""

    shares: dict[Candidate, float]
    weights: dict[Candidate, float]  # on the members' raw scores, which differ in scale
    validation: Validation


class Validator:
    def __init__(self, problem: Problem, folds: list[Fold]) -> None:
        self.problem, self.folds = problem, folds
        truths = [problem.target.values[fold.validation] for fold in folds]
        classes = problem.task.class_rows(np.concatenate(truths)) > 0
        # A fold that lacks a class cannot be scored alone, nor can one of a few rows.
        self.pooled = len(folds) > 1 and any(
            len(each) < _FEWEST_ROWS_IN_A_FOLD or not problem.task.class_rows(each)[classes].all()
            for each in truths
        )

    def validate(self, raw: Floats, folds: int, *, guesses: bool = False) -> Validation:
        problem, parts = self.problem, [fold.validation for fold in self.folds[:folds]]
        target, metric = problem.target.take(np.concatenate(parts)), problem.metric
        decision = (
            Decision.plain(target.task) if guesses else learn_decision(problem, target.values, raw)
        )
        rows, scores = decision.apply(raw).against(target, problem.seed), []
        if not self.pooled:
            each_fold = np.split(np.arange(len(rows)), np.cumsum([len(p) for p in parts])[:-1])
            scores = [metric.measure(rows.take(part)) for part in each_fold]
            scores = scores if np.isfinite(scores).all() else []
        score = float(np.mean(scores)) if scores else metric.measure(rows)
        signed_score = metric.sign * score if np.isfinite(score) else -np.inf
        loss = METRICS[target.task.loss].measure(rows)
        return Validation(raw, decision, rows, folds, scores, score, signed_score, loss)

    def leads(self, ahead: Validation, behind: Validation, errors: float) -> bool:
        """Return whether one leads by more than this many standard errors of the difference."""
        metric, pair = self.problem.metric, (ahead.predictions, behind.predictions)
        lead = metric.sign * (metric.measure(pair[0]) - metric.measure(pair[1]))
        return lead > 0 and lead > errors * paired_error(metric, *pair)

    def blend(self, validated: Mapping[Candidate, Validation]) -> Ensemble | None:
        """Blend the best candidate of each grid, unless one alone gets all the weight."""
        ranked = sorted(validated, key=lambda each: -validated[each].loss)
        best = list({each.grid: each for each in ranked if each.learner is not GUESS}.values())
        if len(best) < 2:
            return None
        scales = np.array([validated[each].decision.scale for each in best])
        raw, first = np.stack([validated[each].raw for each in best]), validated[best[0]]
        shares = blend_shares(
            self.problem.task, first.predictions.truth, raw * scales[:, None, None]
        )
        kept = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        if len(kept) < 2:
            return None
        return Ensemble(
            {best[at]: float(shares[at]) for at in kept},
            {best[at]: float(shares[at] * scales[at]) for at in kept},
            self.validate(np.tensordot(shares * scales, raw, 1), first.folds),
        )
