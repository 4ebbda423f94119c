"""Turning raw scores on validation rows into a candidate's score, alone or in a blend."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from steelyard.core.arrays import Floats, Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Goal, Settings
from steelyard.learners.baseline import GUESS
from steelyard.learners.history import HISTORY
from steelyard.metrics.predictions import Predictions
from steelyard.search.ensemble import blend_weights, blend_weights_ahead, row_losses
from steelyard.search.problem import Problem
from steelyard.search.results import CandidateScore
from steelyard.search.space.candidates import Candidate
from steelyard.splits.stratified import Fold
from steelyard.tasks.binary import BinaryDecision
from steelyard.tasks.catalog import behaviour_of
from steelyard.tasks.decision import Decision

_FEWEST_ROWS_IN_A_FOLD = 5  # on fewer, R² and F1 are often undefined
_WEAK = 0.2  # of the best one's lead over guessing; shares that tend to be equal would favour these
_CLEAR_GAIN = 0.75  # standard errors; a useless member gains so much about one time in fifteen
_MATERIAL = 0.99  # times the loss without it; less is not worth, say, an encoder of 100 MB


@dataclass(frozen=True)
class Validation:
    """How a candidate or a blend did on the validation rows of its first folds.

    Most are judged by their loss alone, so the rest is worked out only when it is asked for.
    """

    problem: Problem  # of those rows
    fold_sizes: list[int]
    pooled: bool
    raw: Floats
    calibration: Decision
    losses: Floats  # each row's log loss or squared error, which is steadier than a count of hits
    guesses: bool
    goal: Goal | None = None

    @property
    def folds(self) -> int:
        return len(self.fold_sizes)

    @property
    def loss(self) -> float:
        return float(np.nan_to_num(self.losses.mean(), nan=np.inf))

    @property
    def distinct(self) -> Ints:
        """The places of different rows. Repeated folds have each row again."""
        return np.sort(np.unique(self.problem.target.rows, return_index=True)[1])

    @property
    def errors(self) -> Floats:
        """The truth less what is expected, in the columns of `Task.encode`."""
        task = self.problem.task
        scores = self.calibration.calibrate(self.raw)
        return task.encode(self.problem.target.values) - task.link(scores)

    @cached_property
    def decision(self) -> Decision:
        return self.for_goal[0] if self.goal else self.usual_decision

    @cached_property
    def for_goal(self) -> tuple[Decision, list[Finding]]:
        assert self.goal is not None
        assert isinstance(self.calibration, BinaryDecision)
        once = self.distinct
        return self.calibration.tuned_for_goal(
            self.problem.target.take(once), self.raw[once], self.goal
        )

    @cached_property
    def usual_decision(self) -> Decision:
        """The decision with no goal but the metric."""
        if self.guesses:
            return self.calibration
        rows = self.problem
        return self.calibration.tuned(rows.target, self.raw, rows.metric, rows.seed)

    @cached_property
    def predictions(self) -> Predictions:
        return self.decision.apply(self.raw).against(self.problem.target, self.problem.seed)

    @cached_property
    def fold_scores(self) -> list[float]:
        parts = (
            [] if self.pooled else np.split(np.arange(len(self.raw)), np.cumsum(self.fold_sizes))
        )
        scores = [self.problem.metric.measure(self.predictions.take(part)) for part in parts[:-1]]
        return scores if np.isfinite(scores).all() else []

    @cached_property
    def score(self) -> float:
        scores = self.fold_scores
        return float(np.mean(scores)) if scores else self.problem.metric.measure(self.predictions)

    @property
    def signed_score(self) -> float:
        """The score, with a sign that makes higher better."""
        return self.problem.metric.sign * self.score if np.isfinite(self.score) else -np.inf

    def leads(self, other: "Validation", errors: float) -> bool:
        """Return whether its loss is lower by over so many standard errors of the difference."""
        rows = min(len(self.raw), len(other.raw))
        gains = other.losses[:rows] - self.losses[:rows]
        return bool(gains.mean() > errors * gains.std() / rows**0.5)

    def summary(self, learner: str, title: Phrase, settings: Settings) -> CandidateScore:
        score = self.score if np.isfinite(self.score) else None
        return CandidateScore(learner, title, settings, score, self.fold_scores, self.folds, False)


@dataclass(frozen=True)
class Ensemble:
    """A weighted sum of candidates' scores."""

    shares: dict[Candidate, float]
    weights: dict[Candidate, float]  # on the members' raw scores, which differ in scale
    raw: Floats


class Choice(NamedTuple):
    weights: dict[Candidate, float]
    shares: dict[Candidate, float]  # of a blend; empty if one candidate won alone
    validation: Validation


def blend_summary(validation: Validation, shares: Mapping[Candidate, float]) -> CandidateScore:
    """Return the chosen blend's score, with each learner's share as its settings."""
    totals: dict[str, float] = {}
    for candidate, share in shares.items():
        totals[candidate.learner.name] = totals.get(candidate.learner.name, 0) + share
    settings = {name: round(totals[name], 2) for name in sorted(totals, key=lambda n: -totals[n])}
    return replace(validation.summary("blend", Phrase("Blend", "加权融合"), settings), chosen=True)


class Validator:
    def __init__(self, problem: Problem, folds: list[Fold]) -> None:
        self.problem = problem
        self.folds = folds
        self._plain = behaviour_of(problem.task).plain_decision(problem.target)
        truths = [problem.target.values[fold.validation] for fold in folds]
        classes = problem.task.class_rows(np.concatenate(truths)) > 0
        # A fold that lacks a class cannot be scored alone, nor can one of a few rows.
        self.pooled = len(folds) > 1 and any(
            len(truth) < _FEWEST_ROWS_IN_A_FOLD or not problem.task.class_rows(truth)[classes].all()
            for truth in truths
        )

    def validate(self, raw: Floats, folds: int, *, guesses: bool = False) -> Validation:
        parts = [fold.validation for fold in self.folds[:folds]]
        rows = self.problem.take(np.concatenate(parts))
        decision = self._plain
        if not guesses:
            decision = behaviour_of(rows.task).calibrated(decision, rows.target, raw, rows.seed)
        losses = row_losses(rows.target, decision.calibrate(raw))
        return Validation(rows, [*map(len, parts)], self.pooled, raw, decision, losses, guesses)

    def choose(self, validated: Mapping[Candidate, Validation], *, blends: bool) -> Choice:
        """Blend by the loss as a rule. Without blending, the metric picks one candidate."""

        def best_of(candidates: Iterable[Candidate]) -> Choice:
            best = max(candidates, key=lambda candidate: validated[candidate].signed_score)
            return Choice({best: 1.0}, {}, validated[best])

        if not (blend := blends and self._lean_blend(validated)):
            return best_of(validated)
        if len(blend.shares) > 1:
            folds = next(iter(validated.values())).folds
            choice = Choice(blend.weights, blend.shares, self.validate(blend.raw, folds))
        else:
            choice = best_of(blend.shares)
        guesses = [candidate for candidate in validated if candidate.learner is GUESS]
        is_useless = any(validated[guess].loss <= choice.validation.loss for guess in guesses)
        return best_of(guesses) if is_useless else choice

    def _lean_blend(self, validated: Mapping[Candidate, Validation]) -> Ensemble | None:
        """Blend them, but without the weak or the encoders' readers unless those clearly help."""
        losses = {candidate: found.loss for candidate, found in validated.items()}
        guessing = min((losses[loss] for loss in losses if loss.learner is GUESS), default=np.inf)
        enough = _WEAK * min(losses.values()) + (1 - _WEAK) * guessing
        blend = self.blend(validated)
        folds = next(iter(validated.values())).folds
        for doubtful in (
            {
                candidate
                for candidate in validated
                if candidate.raced and losses[candidate] > enough
            },
            {candidate for candidate in validated if candidate.raced and candidate.spec.encoders},
        ):
            others = {
                candidate: found
                for candidate, found in validated.items()
                if candidate not in doubtful
            }
            if blend and doubtful & blend.shares.keys() and (lean := self.blend(others)):
                whole, without = (self.validate(ensemble.raw, folds) for ensemble in (blend, lean))
                if not whole.leads(without, _CLEAR_GAIN) or whole.loss > _MATERIAL * without.loss:
                    blend = lean
                    validated = others
        return blend

    def blend(self, validated: Mapping[Candidate, Validation]) -> Ensemble | None:
        """Blend the best candidate of each grid. One of them may get all the weight."""
        ranked = sorted(validated, key=lambda candidate: -validated[candidate].loss)
        best = {candidate.grid: candidate for candidate in ranked if candidate.learner is not GUESS}
        members = [best[grid] for grid in sorted(best) if np.isfinite(validated[best[grid]].loss)]
        if not members:
            return None
        own = [validated[member].calibration for member in members]
        scales, shifts = np.array([(decision.scale, decision.shift) for decision in own]).T
        scores = np.stack([validated[member].raw for member in members]) * scales[:, None, None]
        first = validated[members[0]]
        shifted = scores + shifts[:, None, None]
        if first.problem.target.times is None:
            shares = blend_weights(first.problem, shifted)
        else:
            naive = [at for at, member in enumerate(members) if member.learner is HISTORY]
            shares = blend_weights_ahead(first.problem, shifted, first.fold_sizes, naive)
        kept = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        return Ensemble(
            {members[at]: float(shares[at]) for at in kept},
            {members[at]: float(shares[at] * scales[at]) for at in kept},
            np.tensordot(shares, scores, 1),
        )
