"""Turning raw scores on validation rows into a candidate's score, alone or in a blend."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.learners.catalog import GUESS
from steelyard.metrics.paired import paired_error
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.model.decision import Decision
from steelyard.search.calibration import learn_decision, plain_decision
from steelyard.search.candidates import Candidate
from steelyard.search.ensemble import blend_shares
from steelyard.search.problem import Problem
from steelyard.search.results import CandidateScore
from steelyard.splits.stratified import Fold

_FEWEST_ROWS_IN_A_FOLD = 5


@dataclass(frozen=True)
class Validation:
    raw: Floats
    decision: Decision
    predictions: Predictions
    folds: int
    fold_scores: list[float]
    score: float
    merit: float  # the score, turned so that higher is better
    loss: float  # log loss or squared error, which is steadier than a count of hits

    def summary(self, learner: str, title: Phrase, settings: Settings) -> CandidateScore:
        score = self.score if np.isfinite(self.score) else None
        return CandidateScore(learner, title, settings, score, self.fold_scores, self.folds, False)


@dataclass(frozen=True)
class Ensemble:
    shares: dict[Candidate, float]
    weights: dict[Candidate, float]  # on the members' raw scores, which differ in scale
    judged: Validation


class Validator:
    def __init__(self, problem: Problem, folds: list[Fold]) -> None:
        self.problem, self.folds = problem, folds
        truths = [problem.target.values[fold.validation] for fold in folds]
        classes = len(np.unique(np.concatenate(truths))) if problem.target.task.classes else 0
        # A fold that lacks a class cannot be scored alone, nor can one of a few rows.
        self.pooled = len(folds) > 1 and any(
            len(each) < _FEWEST_ROWS_IN_A_FOLD or len(np.unique(each)) < classes for each in truths
        )

    def judge(self, raw: Floats, folds: int, *, guesses: bool = False) -> Validation:
        problem, parts = self.problem, [fold.validation for fold in self.folds[:folds]]
        truth, metric = problem.target.values[np.concatenate(parts)], problem.metric
        decision = plain_decision(problem) if guesses else learn_decision(problem, truth, raw)
        rows, scores = problem.judge(truth, decision, raw), []
        if not self.pooled:
            each_fold = np.split(np.arange(len(truth)), np.cumsum([len(p) for p in parts])[:-1])
            scores = [metric.measure(rows.take(part)) for part in each_fold]
            scores = scores if np.isfinite(scores).all() else []
        score = float(np.mean(scores)) if scores else metric.measure(rows)
        merit = metric.sign * score if np.isfinite(score) else -np.inf
        loss = METRICS["log_loss" if decision.classes else "mse"].measure(rows)
        return Validation(raw, decision, rows, folds, scores, score, merit, loss)

    def leads(self, ahead: Validation, behind: Validation, errors: float) -> bool:
        """By more than this many standard errors of their paired difference."""
        metric, pair = self.problem.metric, (ahead.predictions, behind.predictions)
        lead = metric.sign * (metric.measure(pair[0]) - metric.measure(pair[1]))
        return lead > 0 and lead > errors * paired_error(metric, *pair)

    def blend(self, judged: Mapping[Candidate, Validation]) -> Ensemble | None:
        """Of each grid's best candidate."""
        ranked = sorted(judged, key=lambda each: -judged[each].loss)
        best = list({each.grid: each for each in ranked if each.learner is not GUESS}.values())
        if len(best) < 2:
            return None
        scales = np.array([judged[each].decision.scale for each in best])
        raw, first = np.stack([judged[each].raw for each in best]), judged[best[0]]
        regression = not self.problem.target.task.classes
        shares = blend_shares(
            first.predictions.truth, raw * scales[:, None, None], regression=regression
        )
        kept = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        if len(kept) < 2:
            return None
        return Ensemble(
            {best[at]: float(shares[at]) for at in kept},
            {best[at]: float(shares[at] * scales[at]) for at in kept},
            self.judge(np.tensordot(shares * scales, raw, 1), first.folds),
        )
