"""What a search chose, and the models that are made of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf
from time import monotonic
from typing import NamedTuple, cast

import numpy as np
from msgspec import structs

from steelyard.core.arrays import Ints
from steelyard.core.concurrency.deadline import Deadline
from steelyard.core.concurrency.parallel import THIS_THREAD, Threads
from steelyard.core.findings import Finding
from steelyard.core.recipe import Grid
from steelyard.features.pipeline import Features, FeatureSpec
from steelyard.learners.predictors import Linear, Predictor
from steelyard.metrics.predictions import Predictions
from steelyard.model.model import Model
from steelyard.model.pipeline import Pipeline
from steelyard.search.problem import Problem
from steelyard.search.results import CandidateScore, LossCurve
from steelyard.search.running.folds import FoldRunner, Once
from steelyard.search.running.scheduler import LEAST_SECONDS, FoldModel
from steelyard.search.space.candidates import Candidate
from steelyard.search.space.encoders import Encoders
from steelyard.search.validation import Validation
from steelyard.splits.stratified import Fold
from steelyard.tasks.catalog import AnyDecision
from steelyard.tasks.decision import Decision

_FOLDS_AVERAGED = 5  # with fewer, each has seen too few rows; more add only size


class Member(NamedTuple):
    weight: float
    validation: Validation
    fold_models: Mapping[int, FoldModel]


class LateMember(NamedTuple):
    """One that ran only the first fold, and so has no part in the out-of-fold predictions."""

    candidate: Candidate
    member: Member
    share: float
    shift: float  # of the raw scores


class Blind(NamedTuple):
    """A model that was chosen and trained without some test rows."""

    model: Model
    validation: Validation


class _Part(NamedTuple):
    weight: float
    features: Features
    predictor: Predictor


@dataclass(frozen=True)
class SearchResult:
    """The chosen candidate or blend, with its out-of-fold predictions and its fold models."""

    problem: Problem  # the training rows, or the sample of them that the folds divide
    grids: tuple[Grid, ...]
    members: dict[Candidate, Member]  # the largest share first
    validation: Validation
    folds: list[Fold]
    scores: dict[Candidate | None, CandidateScore]  # None is the blend
    loss_curve: LossCurve | None
    findings: list[Finding]
    work: float  # that the effort allowed
    encoders: Encoders
    late: LateMember | None = None
    blind: Sequence[Blind] = ()  # for each fold, if the folds are also the test
    # Under a budget, that of each model that has been trained since.
    deadlines: list[Deadline] = field(default_factory=list)
    _fold_models: dict[int, Model] = field(default_factory=dict)
    _fold_features: dict[tuple[int, FeatureSpec], Features] = field(default_factory=dict)

    @property
    def decision(self) -> Decision:
        return self.validation.decision

    @property
    def out_of_fold(self) -> Predictions:
        return self.validation.predictions

    @property
    def validated(self) -> Ints:
        """The position of each out-of-fold prediction's row."""
        return np.concatenate([fold.validation for fold in self.folds[: self.winner.folds]])

    @property
    def winner(self) -> CandidateScore:
        return next(score for score in self.scores.values() if score.chosen)

    def alone(self, candidate: Candidate) -> "SearchResult":
        """Return the result as it would be with just one of its members."""
        member = self.members[candidate]._replace(weight=1.0)
        return replace(
            self,
            members={candidate: member},
            validation=member.validation,
            late=None,
            _fold_models={},
        )

    def fold_model(self, place: int) -> Model:
        """Return the winner as it was trained without one fold's validation rows."""
        if place not in self._fold_models:
            of_fold = partial(self._of_fold, FoldRunner(self.problem, self.folds), place)
            self._fold_models[place] = self._model(self.problem, map(of_fold, self.members))
        return self._fold_models[place]

    def train(
        self,
        problem: Problem,
        threads: Threads = THIS_THREAD,
        seconds: float = inf,
        *,
        averaging: bool = False,
    ) -> Model:
        """Train the winner on these rows, its members side by side.

        With `averaging`, the rows must be those that the folds divide, and a member whose fold
        models together are as good as a new one is not trained again.
        """
        problem = replace(problem, long_fit=self.problem.long_fit)
        started = monotonic()
        averaging &= problem.target.times is None and len(problem.learned_rows) == len(
            self.problem.learned_rows
        )
        enough = averaging and self.winner.folds >= _FOLDS_AVERAGED
        averaged = [c for c in self.members if enough and c.raced and c.learner.averages]
        others = [member for member in self.members if member not in averaged]
        # Members that must wait for a core share the time.
        each_has = seconds / max(-(-len(others) // threads.width), 1)
        parts = list(threads.map(partial(self._fitted, problem, Once(), each_has), others))
        for place in range(_FOLDS_AVERAGED if averaged else 0):
            of_fold = partial(self._of_fold, FoldRunner(self.problem, self.folds), place)
            parts += [
                part._replace(weight=part.weight / _FOLDS_AVERAGED)
                for part in threads.map(of_fold, averaged)
            ]
        if late := self.late:
            if averaging:  # a fifth more rows are not worth the minutes
                own = self._of_fold(FoldRunner(self.problem, self.folds), 0, late.candidate)
            else:
                own = self._fitted(problem, Once(), started + seconds - monotonic(), late.candidate)
            weights = np.zeros((own.features.width, problem.task.outputs))
            shift = Linear(weights, np.full(problem.task.outputs, late.shift))
            parts = [part._replace(weight=part.weight * (1 - late.share)) for part in parts]
            parts += [own, _Part(1.0, own.features, shift)]
        return self._model(problem, parts)

    def _member(self, candidate: Candidate) -> Member:
        if self.late and self.late.candidate is candidate:
            return self.late.member
        return self.members[candidate]

    def _fitted(self, problem: Problem, built: Once, seconds: float, candidate: Candidate) -> _Part:
        learner, settings = candidate.learner, candidate.settings
        self.deadlines.append(deadline := Deadline.after(max(seconds, LEAST_SECONDS)))
        features, rows = built.get(candidate.spec, partial(problem.training_set, candidate.spec))
        searched = len(self.problem.learned_rows)
        if candidate.raced and len(problem.learned_rows) > 2 * searched:
            # It was chosen on a sample, and may be too costly for all of a huge table.
            most = learner.rows_within(self.work, problem.size(candidate.spec), settings)
            rows = rows.sample(max(most, 2 * searched))
        [predictor] = learner.fit(replace(rows, deadline=deadline), [settings])
        return _Part(self._member(candidate).weight, features, predictor)

    def _of_fold(self, runner: FoldRunner, place: int, candidate: Candidate) -> _Part:
        member = self._member(candidate)
        task, variant, kept = member.fold_models[place]
        if kept is None:
            shortened = replace(task, variants=task.variants[: variant + 1])
            trained, _ = runner.train(shortened, Deadline())
            kept = trained.features, trained.predictors[variant]
        # Tasks on a cluster, and those that were repeated, each have a copy of the features.
        shared = self._fold_features.setdefault((place, candidate.spec), kept[0])
        return _Part(member.weight, shared, kept[1])

    def _model(self, problem: Problem, parts: Iterable[_Part]) -> Model:
        fitted: dict[Features, list[tuple[float, Predictor]]] = {}
        for weight, features, predictor in parts:
            fitted.setdefault(features, []).append((weight, predictor))
        pipelines = tuple(
            Pipeline(features, _merged(predictors)) for features, predictors in fitted.items()
        )
        columns = tuple(structs.replace(column, steps={}) for column in problem.columns)
        steps = (step for features in fitted for step in features.encoded)
        encoders = {step.encoder: problem.encoder(step.column, step.encoder) for step in steps}
        decision = cast("AnyDecision", self.decision)
        return Model(problem.target.name, columns, pipelines, decision, encoders=encoders)


def _merged(fitted: list[tuple[float, Predictor]]) -> tuple[tuple[float, Predictor], ...]:
    """Add any linear models up into one, which is a fraction of their size."""
    linear = [(weight, predictor) for weight, predictor in fitted if isinstance(predictor, Linear)]
    if len(linear) < 2:
        return tuple(fitted)
    weights = np.sum([weight * predictor.weights for weight, predictor in linear], axis=0)
    bias = np.sum([weight * predictor.bias for weight, predictor in linear], axis=0)
    return ((1.0, Linear(weights, bias)), *(m for m in fitted if not isinstance(m[1], Linear)))
