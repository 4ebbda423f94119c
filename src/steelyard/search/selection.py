"""The search: race the candidates, drop the clear losers, and choose one or a blend."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, quoted
from steelyard.core.recipe import Grid, Recipe
from steelyard.learners.catalog import GUESS
from steelyard.learners.predictors import Linear, Predictor
from steelyard.metrics.predictions import Predictions
from steelyard.model.decision import Decision
from steelyard.model.model import Model, Pipeline
from steelyard.search.candidates import Candidate, spell_out
from steelyard.search.portfolio import default_grids
from steelyard.search.problem import Problem
from steelyard.search.results import CandidateScore, LossCurve
from steelyard.search.scheduler import Resources, Scheduler, count_once, running
from steelyard.search.validation import Validation, Validator
from steelyard.splits.schemes import validation_folds
from steelyard.splits.stratified import Fold

_ROWS_TO_RACE = 900
_CLEAR_LOSS_IN_ERRORS = 2
_MOST_SURVIVORS_A_GRID = 3


@dataclass(frozen=True)
class SearchResult:
    members: dict[Candidate, float]  # with their weights; one, unless a blend won
    decision: Decision
    folds: list[Fold]
    pooled: bool
    scores: dict[Candidate | None, CandidateScore]  # None is the blend
    loss_curve: LossCurve | None
    findings: list[Finding]
    out_of_fold: Predictions  # the winner's
    member_predictions: list[Predictions]  # each member's own, out of fold

    @property
    def validated(self) -> Ints:
        """The position of each out-of-fold prediction's row."""
        return np.concatenate([fold.validation for fold in self.folds[: self.winner.folds]])

    @property
    def winner(self) -> CandidateScore:
        return next(each for each in self.scores.values() if each.chosen)

    def train(self, problem: Problem) -> Model:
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
    """A sum of linear models is one linear model, at a fraction of the size."""
    linear = [(weight, each) for weight, each in fitted if isinstance(each, Linear)]
    if len(linear) < 2:
        return tuple(fitted)
    weights = np.sum([weight * each.weights for weight, each in linear], axis=0)
    bias = np.sum([weight * each.bias for weight, each in linear], axis=0)
    return ((1.0, Linear(weights, bias)), *(m for m in fitted if not isinstance(m[1], Linear)))


def search(
    problem: Problem, recipe: Recipe, resources: Resources
) -> tuple[SearchResult, tuple[Grid, ...]]:
    """The best of the recipe's candidates on these rows, and the grids that were searched."""
    defaults = default_grids(problem)
    grids = recipe.candidates or defaults
    candidates = spell_out(grids, problem.target.task.name, problem.columns, recipe.steps, defaults)
    count_once(problem, candidates, resources.progress)
    folds = validation_folds(problem.target, recipe.split, problem.seed)
    with running(problem, folds, resources) as runner:
        return Search(runner, blend=bool(recipe.blend)).choose(candidates), grids


class Search:
    def __init__(self, runner: Scheduler, *, blend: bool) -> None:
        self.runner, self.blend = runner, blend
        self.judge = Validator(runner.problem, runner.folds)

    def choose(self, candidates: Sequence[Candidate]) -> SearchResult:
        runner, folds = self.runner, self.runner.folds
        runner.run(candidates, range(1))
        # Rounds of boosting that were never reached are no candidates.
        alive = candidates = self._that_ran(candidates)
        seen = np.cumsum([len(fold.validation) for fold in folds])
        raced = max(int(np.searchsorted(seen, _ROWS_TO_RACE)) + 1, 1)
        if raced < len(folds) and any(each.raced for each in alive):
            runner.run(alive, range(1, raced))
            alive = self._survivors(self._furthest(self._judged(self._that_ran(alive))))
        else:
            raced = 1
        runner.run(alive, range(raced, len(folds)))

        judged = self._judged(self._that_ran(candidates))
        finished = self._furthest(judged)
        best = max(finished, key=lambda each: finished[each].merit)
        scores: dict[Candidate | None, CandidateScore] = {
            each: found.summary(each.learner.name, each.learner.title, each.point)
            for each, found in judged.items()
        }
        members, winner = {best: 1.0}, finished[best]
        chosen: Candidate | None = best
        if self.blend and (blend := self.judge.blend(finished)):
            names = [each.learner.name for each in blend.shares]
            shares = {
                name if names.count(name) == 1 else f"{name} {each.grid + 1}": round(share, 2)
                for name, (each, share) in zip(names, blend.shares.items(), strict=True)
            }
            scores[None] = blend.judged.summary("blend", Phrase("Blend", "加权融合"), shares)
            # The winner's score is flattered by winning, so the blend need not quite match it.
            if blend.judged.loss < winner.loss and not self.judge.leads(winner, blend.judged, 1):
                members, winner, chosen = blend.weights, blend.judged, None
        if chosen is not None:
            scores[chosen] = winner.summary(best.learner.name, best.learner.title, best.point)
        scores[chosen] = replace(scores[chosen], chosen=True)
        curve = self._loss_curve(judged)
        return SearchResult(
            members,
            winner.decision,
            folds,
            self.judge.pooled,
            scores,
            curve,
            self._findings(),
            winner.predictions,
            [finished[each].predictions for each in members],
        )

    def _that_ran(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        trials = self.runner.trials
        ran = [each for each in candidates if trials[each].folds and not trials[each].failure]
        if not ran:
            cause = quoted(next(filter(None, (trials[each].failure for each in candidates))), 200)
            raise InputError(
                Phrase(f"Every candidate failed: {cause}.", f"所有候选都失败了：{cause}。")
            )
        return ran

    def _judged(self, candidates: Sequence[Candidate]) -> dict[Candidate, Validation]:
        def judge(candidate: Candidate) -> Validation:
            trial = self.runner.trials[candidate]
            raw = np.concatenate([trial.raw[at] for at in range(trial.folds)])
            return self.judge.judge(raw, trial.folds, guesses=candidate.learner is GUESS)

        return dict(
            zip(candidates, self.runner.resources.threads.map(judge, candidates), strict=True)
        )

    def _furthest(self, judged: dict[Candidate, Validation]) -> dict[Candidate, Validation]:
        """Those that ran the most folds. If time ran out, all that ran, on the folds they share."""
        learners = [found.folds for each, found in judged.items() if each.learner is not GUESS]
        most = max(learners or [len(self.runner.folds)])
        if self.runner.out_of_time and learners:
            leader = max(
                (c for c in judged if c.learner is not GUESS), key=lambda c: judged[c].merit
            )
            most = judged[leader].folds
        rows = sum(len(fold.validation) for fold in self.runner.folds[:most])
        return {
            each: found
            if found.folds == most
            else self.judge.judge(found.raw[:rows], most, guesses=each.learner is GUESS)
            for each, found in judged.items()
            if found.folds >= most
        }

    def _survivors(self, judged: dict[Candidate, Validation]) -> list[Candidate]:
        """A grid's best few go on, unless it clearly trails and is of no use to a blend."""
        leader = max(judged.values(), key=lambda each: each.merit)
        blend = self.judge.blend(judged) if self.blend else None
        useful = {each.grid for each in blend.shares} if blend else set()
        grids: dict[int, list[Candidate]] = {}
        for each in sorted(judged, key=lambda each: judged[each].loss):
            grids.setdefault(each.grid, []).append(each)
        kept = set()
        for grid, ranked in grids.items():
            best = max(ranked, key=lambda each: judged[each].merit)
            if not best.raced or best.learner is GUESS:
                kept.update(ranked)
            elif grid in useful or not self.judge.leads(
                leader, judged[best], _CLEAR_LOSS_IN_ERRORS
            ):
                # Along the best one's path, its neighbours cost next to nothing more.
                path = ranked[0].learner.path
                fixed = {key: value for key, value in ranked[0].point.items() if key != path}
                along = [each for each in ranked if fixed.items() <= each.point.items()]
                kept.update(along[:_MOST_SURVIVORS_A_GRID] if path else ranked[:2])
                if judged[best] is leader:
                    kept.add(best)
        return [each for each in judged if each in kept]

    def _loss_curve(self, judged: dict[Candidate, Validation]) -> LossCurve | None:
        networks = [each for each in judged if self.runner.trials[each].losses]
        best = max(networks, key=lambda each: judged[each].merit, default=None)
        return LossCurve(best.settings, list(self.runner.trials[best].losses)) if best else None

    def _findings(self) -> list[Finding]:
        trials = self.runner.trials
        failures = {each.learner.title: t.failure for each, t in trials.items() if t.failure}
        findings = [failed(title, cause) for title, cause in failures.items()]
        if self.runner.out_of_time:
            message = Phrase(
                "The time budget ended the search early, and the best so far was kept. Another "
                "run may get further or less far.",
                "搜索因时间预算而提前结束，保留了当时最好的结果。再次运行的进度可能不同。",
            )
            findings.append(Finding("budget-reached", message))
        return findings


def failed(title: Phrase, cause: str) -> Finding:
    cause = quoted(cause, 200)
    message = Phrase(
        f"{title.en} failed and was left out: {cause}.", f"{title.zh} 运行失败，已略去：{cause}。"
    )
    return Finding("candidate-failed", message, severity="warning")
