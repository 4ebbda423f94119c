"""Cross-validating the candidates and choosing one."""

from collections.abc import Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, field

import numpy as np

from steelyard.arrays import Floats, Matrix
from steelyard.learners.catalog import GUESS
from steelyard.learners.training import TrainingSet
from steelyard.metrics.families import lead_replicates
from steelyard.metrics.predictions import Predictions
from steelyard.model.decision import Decision
from steelyard.model.model import Model
from steelyard.phrase import Phrase
from steelyard.results.commands import CandidateScore
from steelyard.results.values import Progress
from steelyard.search.candidates import Candidate, sharing_a_run
from steelyard.search.deciding import learn_decision, plain_decision
from steelyard.search.problem import Problem
from steelyard.splits.stratified import Fold, k_fold

_STAGE = Phrase("Comparing candidates", "比较候选模型")
_FEWEST_ROWS_TO_DROP = 1000
_CLEAR_LOSS_IN_ERRORS = 3
_LEAD_RESAMPLES = 100


@dataclass(eq=False)
class Trial:
    """One candidate, with its raw scores on the validation rows of each fold that it ran."""

    candidate: Candidate
    raw: list[Floats] = field(default_factory=list)


@dataclass(frozen=True)
class Judged:
    decision: Decision
    predictions: Predictions
    fold_scores: list[float]
    score: float


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    decision: Decision
    folds: list[Fold]
    pooled: bool
    scores: list[CandidateScore]

    def train(self, problem: Problem) -> Model:
        features, rows = problem.training_set()
        [predictor] = self.candidate.learner.fit(rows, [self.candidate.settings])
        return Model(problem.target.name, problem.columns, features, predictor, self.decision)


class Search:
    """Every candidate runs the first fold, and all but the clear losers run the others."""

    def __init__(
        self, problem: Problem, folds: int, executor: Executor, progress: Progress
    ) -> None:
        self.problem, self.executor, self.progress = problem, executor, progress
        self.folds = k_fold(problem.strata, min(folds, len(problem)), problem.seed)
        # A fold that lacks a class cannot be scored alone, nor can one of a few rows.
        sizes = np.bincount(problem.strata)
        self.pooled = bool(sizes.min() < len(self.folds) or len(problem) < 5 * len(self.folds))
        self.done = self.total = 0

    def choose(self, candidates: Sequence[Candidate]) -> Choice:
        trials = {candidate: Trial(candidate) for candidate in candidates}
        runs = [[trials[each] for each in group] for group in sharing_a_run(candidates)]
        self.total = len(runs) * len(self.folds)
        self._run(runs, self.folds[0])
        runs = self._without_clear_losers(runs)
        self.total = self.done + len(runs) * (len(self.folds) - 1)
        for fold in self.folds[1:]:
            self._run(runs, fold)

        judged = dict(zip(trials, self.executor.map(self._judge, trials.values()), strict=True))
        finished = [each for each in candidates if len(trials[each].raw) == len(self.folds)]
        best = max(finished, key=lambda each: self._merit(judged[each]))
        scores = [
            CandidateScore(
                each.learner.name,
                each.learner.title,
                each.settings,
                judged[each].score if np.isfinite(judged[each].score) else None,
                judged[each].fold_scores,
                len(trials[each].raw),
                each is best,
            )
            for each in candidates
        ]
        return Choice(best, judged[best].decision, self.folds, self.pooled, scores)

    def _run(self, runs: list[list[Trial]], fold: Fold) -> None:
        self.progress(_STAGE, self.done, self.total)
        features, rows = self.problem.training_set(fold.training)
        unseen = features.apply(self.problem.prepared, self.problem.target.rows[fold.validation])
        # The slowest learners are listed last; started first, they leave no core idle at the end.
        tasks = {
            self.executor.submit(_score, [trial.candidate for trial in run], rows, unseen): run
            for run in reversed(runs)
        }
        for task in as_completed(tasks):
            for trial, raw in zip(tasks[task], task.result(), strict=True):
                trial.raw.append(raw)
            self.done += 1
            self.progress(_STAGE, self.done, self.total)

    def _judge(self, trial: Trial) -> Judged:
        problem, raw = self.problem, np.concatenate(trial.raw)
        parts = [fold.validation for fold in self.folds[: len(trial.raw)]]
        truth = problem.target.values[np.concatenate(parts)]
        if trial.candidate.learner is GUESS:
            decision = plain_decision(problem)
        else:
            decision = learn_decision(problem, truth, raw)
        predictions = problem.judge(truth, decision, raw)
        if not self.pooled:
            each_fold = np.split(np.arange(len(truth)), np.cumsum([len(p) for p in parts])[:-1])
            scores = [float(problem.metric.measure(predictions.take(p))) for p in each_fold]
            if np.isfinite(scores).all():
                return Judged(decision, predictions, scores, float(np.mean(scores)))
        return Judged(decision, predictions, [], float(problem.metric.measure(predictions)))

    def _merit(self, judged: Judged) -> float:
        return self.problem.metric.sign * judged.score if np.isfinite(judged.score) else -np.inf

    def _without_clear_losers(self, runs: list[list[Trial]]) -> list[list[Trial]]:
        """A run goes on unless all its candidates trail the leader by three standard errors."""
        if len(self.folds[0].validation) < _FEWEST_ROWS_TO_DROP:
            return runs
        best = [max(self.executor.map(self._judge, run), key=self._merit) for run in runs]
        leader = max(best, key=self._merit)
        metric, seed = self.problem.metric, self.problem.seed

        def trails(judged: Judged) -> bool:
            lead = lead_replicates(
                metric, leader.predictions, judged.predictions, seed, _LEAD_RESAMPLES
            )
            return len(lead) > 1 and bool(lead.mean() > _CLEAR_LOSS_IN_ERRORS * lead.std())

        return [
            run
            for run, lost in zip(runs, self.executor.map(trails, best), strict=True)
            if not lost or run[0].candidate.learner is GUESS
        ]


def _score(candidates: list[Candidate], rows: TrainingSet, unseen: Matrix) -> list[Floats]:
    predictors = candidates[0].learner.fit(rows, [each.settings for each in candidates])
    return [predictor.apply(unseen) for predictor in predictors]
