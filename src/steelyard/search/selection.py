"""The search: race the candidates, drop the clear losers, and choose one or a blend."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, quoted
from steelyard.core.recipe import Grid, Recipe
from steelyard.learners.baseline import GUESS
from steelyard.learners.predictors import Linear, Predictor
from steelyard.metrics.predictions import Predictions
from steelyard.model.decision import Decision
from steelyard.model.model import Model, Pipeline
from steelyard.search.candidates import Candidate, expand_grids
from steelyard.search.folds import FoldRunner
from steelyard.search.portfolio import default_grids
from steelyard.search.problem import Problem
from steelyard.search.results import CandidateScore, LossCurve
from steelyard.search.scheduler import Resources, Scheduler, prepare_texts
from steelyard.search.validation import Validation, Validator
from steelyard.splits.schemes import validation_folds
from steelyard.splits.stratified import Fold

_ROWS_TO_RACE = 900  # on these, accuracy's standard error is about a point
_CLEAR_LOSS_IN_ERRORS = 2  # about 95% sure
_MOST_SURVIVORS_A_GRID = 3  # the best value along a path, and one on each side


@dataclass(frozen=True)
class SearchResult:
    """The chosen candidate or blend, with its out-of-fold predictions and its fold models."""

    problem: Problem  # the training rows, or the sample of them that the folds divide
    grids: tuple[Grid, ...]
    members: dict[Candidate, float]  # with their weights; one, unless a blend won
    decision: Decision
    folds: list[Fold]
    pooled: bool
    scores: dict[Candidate | None, CandidateScore]  # None is the blend
    loss_curve: LossCurve | None
    findings: list[Finding]
    out_of_fold: Predictions
    member_predictions: list[Predictions]  # each member's own, out of fold
    _fold_models: dict[int, Model] = field(default_factory=dict)

    @property
    def validated(self) -> Ints:
        """The position of each out-of-fold prediction's row."""
        return np.concatenate([fold.validation for fold in self.folds[: self.winner.folds]])

    @property
    def winner(self) -> CandidateScore:
        return next(each for each in self.scores.values() if each.chosen)

    def fold_model(self, place: int) -> Model:
        """Return the winner as trained without one fold's validation rows, training it only once.

        The search keeps no candidate's predictors: on much text they would take gigabytes.
        """
        if place not in self._fold_models:
            self._fold_models[place] = self.train(self.problem.take(self.folds[place].training))
        return self._fold_models[place]

    def train(self, problem: Problem) -> Model:
        """Train the winner on these rows."""
        pipelines = []
        for spec in dict.fromkeys(each.spec for each in self.members):
            features, rows = problem.training_set(spec)
            fitted = [
                (weight, each.learner.fit(rows, [each.settings])[0])
                for each, weight in self.members.items()
                if each.spec == spec
            ]
            pipelines.append(Pipeline(features, _merged(fitted)))
        columns = tuple(replace(column, steps={}) for column in problem.columns)
        return Model(problem.target.name, columns, tuple(pipelines), self.decision)


def _merged(fitted: list[tuple[float, Predictor]]) -> tuple[tuple[float, Predictor], ...]:
    """Add any linear models up into one, which is a fraction of their size."""
    linear = [(weight, each) for weight, each in fitted if isinstance(each, Linear)]
    if len(linear) < 2:
        return tuple(fitted)
    weights = np.sum([weight * each.weights for weight, each in linear], axis=0)
    bias = np.sum([weight * each.bias for weight, each in linear], axis=0)
    return ((1.0, Linear(weights, bias)), *(m for m in fitted if not isinstance(m[1], Linear)))


def search(problem: Problem, recipe: Recipe, resources: Resources) -> SearchResult:
    """Choose among the recipe's candidates, on these rows or on a sample of very many."""
    problem = problem.sample(recipe.split.search_rows, every_class=True)
    defaults = default_grids(problem)
    grids = recipe.candidates or defaults
    candidates = expand_grids(grids, problem.task, problem.columns, recipe.steps, defaults)
    prepare_texts(problem, candidates, resources.progress)
    fold_runner = FoldRunner(problem, validation_folds(problem.target, recipe.split, problem.seed))
    with resources.workers.holding(fold_runner) as submit:
        race = _Race(Scheduler(fold_runner, submit, resources), blend=bool(recipe.blend))
        return race.choose(grids, candidates)


class _Race:
    def __init__(self, scheduler: Scheduler, *, blend: bool) -> None:
        self.scheduler, self.blend = scheduler, blend
        self.validator = Validator(scheduler.problem, scheduler.folds)

    def choose(self, grids: tuple[Grid, ...], candidates: Sequence[Candidate]) -> SearchResult:
        scheduler, folds = self.scheduler, self.scheduler.folds
        scheduler.run(candidates, range(1))
        # Rounds of boosting that were never reached are no candidates.
        alive = candidates = self._that_ran(candidates)
        seen = np.cumsum([len(fold.validation) for fold in folds])
        raced = max(int(np.searchsorted(seen, _ROWS_TO_RACE)) + 1, 1)
        if raced < len(folds) and any(each.raced for each in alive):
            scheduler.run(alive, range(1, raced))
            alive = self._survivors(self._furthest(self._validate(self._that_ran(alive))))
        else:
            raced = 1
        scheduler.run(alive, range(raced, len(folds)))

        validated = self._validate(self._that_ran(candidates))
        finished = self._furthest(validated)
        best = max(finished, key=lambda each: finished[each].signed_score)
        scores: dict[Candidate | None, CandidateScore] = {
            each: found.summary(each.learner.name, each.learner.title, each.point)
            for each, found in validated.items()
        }
        members, winner = {best: 1.0}, finished[best]
        chosen: Candidate | None = best
        if self.blend and (blend := self.validator.blend(finished)):
            names = [each.learner.name for each in blend.shares]
            shares = {
                name if names.count(name) == 1 else f"{name} {each.grid + 1}": round(share, 2)
                for name, (each, share) in zip(names, blend.shares.items(), strict=True)
            }
            scores[None] = blend.validation.summary("blend", Phrase("Blend", "加权融合"), shares)
            # The winner's score is flattered by winning, so the blend need not quite match it.
            if blend.validation.loss < winner.loss and not self.validator.leads(
                winner, blend.validation, 1
            ):
                members, winner, chosen = blend.weights, blend.validation, None
        if chosen is not None:
            scores[chosen] = winner.summary(best.learner.name, best.learner.title, best.point)
        scores[chosen] = replace(scores[chosen], chosen=True)
        return SearchResult(
            problem=scheduler.problem,
            grids=grids,
            members=members,
            decision=winner.decision,
            folds=folds,
            pooled=self.validator.pooled,
            scores=scores,
            loss_curve=self._loss_curve(validated),
            findings=self._findings(),
            out_of_fold=winner.predictions,
            member_predictions=[finished[each].predictions for each in members],
        )

    def _that_ran(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        trials = self.scheduler.trials
        ran = [each for each in candidates if trials[each].folds and not trials[each].failure]
        if not ran:
            cause = quoted(next(filter(None, (trials[each].failure for each in candidates))), 200)
            raise InputError(
                Phrase(f"Every candidate failed: {cause}.", f"所有候选都失败了：{cause}。")
            )
        return ran

    def _validate(self, candidates: Sequence[Candidate]) -> dict[Candidate, Validation]:
        def validate(candidate: Candidate) -> Validation:
            trial = self.scheduler.trials[candidate]
            raw = np.concatenate([trial.raw[at] for at in range(trial.folds)])
            return self.validator.validate(raw, trial.folds, guesses=candidate.learner is GUESS)

        return dict(
            zip(candidates, self.scheduler.resources.threads.map(validate, candidates), strict=True)
        )

    def _furthest(self, validated: dict[Candidate, Validation]) -> dict[Candidate, Validation]:
        """Keep those that ran the most folds or, if time ran out, as many as the leader."""
        learners = [found.folds for each, found in validated.items() if each.learner is not GUESS]
        most = max(learners or [found.folds for found in validated.values()])
        if self.scheduler.out_of_time and learners:
            leader = max(
                (c for c in validated if c.learner is not GUESS),
                key=lambda c: validated[c].signed_score,
            )
            most = validated[leader].folds
        rows = sum(len(fold.validation) for fold in self.scheduler.folds[:most])
        return {
            each: found
            if found.folds == most
            else self.validator.validate(found.raw[:rows], most, guesses=each.learner is GUESS)
            for each, found in validated.items()
            if found.folds >= most
        }

    def _survivors(self, validated: dict[Candidate, Validation]) -> list[Candidate]:
        """Keep each grid's best few, unless it clearly trails and is of no use to a blend."""
        leader = max(validated.values(), key=lambda each: each.signed_score)
        blend = self.validator.blend(validated) if self.blend else None
        useful = {each.grid for each in blend.shares} if blend else set()
        grids: dict[int, list[Candidate]] = {}
        for each in sorted(validated, key=lambda each: validated[each].loss):
            grids.setdefault(each.grid, []).append(each)
        kept = set()
        for grid, ranked in grids.items():
            best = max(ranked, key=lambda each: validated[each].signed_score)
            if not best.raced or best.learner is GUESS:
                kept.update(ranked)
            elif grid in useful or not self.validator.leads(
                leader, validated[best], _CLEAR_LOSS_IN_ERRORS
            ):
                # Along the best one's path, its neighbours cost next to nothing more.
                path = ranked[0].learner.path
                fixed = {key: value for key, value in ranked[0].point.items() if key != path}
                along = [each for each in ranked if fixed.items() <= each.point.items()]
                kept.update(along[:_MOST_SURVIVORS_A_GRID] if path else ranked[:2])
                if validated[best] is leader:
                    kept.add(best)
        return [each for each in validated if each in kept]

    def _loss_curve(self, validated: dict[Candidate, Validation]) -> LossCurve | None:
        networks = [each for each in validated if self.scheduler.trials[each].losses]
        best = max(networks, key=lambda each: validated[each].signed_score, default=None)
        return LossCurve(best.settings, list(self.scheduler.trials[best].losses)) if best else None

    def _findings(self) -> list[Finding]:
        trials = self.scheduler.trials
        failures = {each.learner.title: t.failure for each, t in trials.items() if t.failure}
        findings = [candidate_failed(title, cause) for title, cause in failures.items()]
        if self.scheduler.out_of_time:
            message = Phrase(
                "The time budget ended the search early, and the best so far was kept. Another "
                "run may get further or less far.",
                "搜索因时间预算而提前结束，保留了当时最好的结果。再次运行的进度可能不同。",
            )
            findings.append(Finding("budget-reached", message))
        return findings


def candidate_failed(title: Phrase, cause: str) -> Finding:
    cause = quoted(cause, 200)
    message = Phrase(
        f"{title.en} failed and was left out: {cause}.", f"{title.zh} 运行失败，已略去：{cause}。"
    )
    return Finding("candidate-failed", message, severity="warning")
