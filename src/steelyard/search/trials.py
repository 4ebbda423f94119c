"""Cross-validating the candidates and choosing one."""

from collections.abc import Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from steelyard.arrays import Floats, Matrix
from steelyard.errors import SteelyardError
from steelyard.learners.catalog import GUESS
from steelyard.learners.predictors import Blend, Predictor
from steelyard.learners.training import TrainingSet
from steelyard.metrics.paired import paired_error
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.model.decision import Decision
from steelyard.model.model import Model
from steelyard.phrase import Phrase, quoted
from steelyard.results.commands import CandidateScore, Settings
from steelyard.results.values import Finding, Progress
from steelyard.search.blending import blend_shares
from steelyard.search.candidates import Candidate, sharing_a_run
from steelyard.search.deciding import learn_decision, plain_decision
from steelyard.search.problem import Problem
from steelyard.splits.stratified import Fold, k_fold

_STAGE = Phrase("Comparing candidates", "比较候选模型")
_FEWEST_ROWS_TO_DROP = 1000
_CLEAR_LOSS_IN_ERRORS = 3


@dataclass(eq=False)
class Trial:
    """One candidate, with its raw scores on the validation rows of each fold that it ran."""

    candidate: Candidate
    raw: list[Floats] = field(default_factory=list)
    failure: str | None = None


@dataclass(frozen=True)
class Judged:
    decision: Decision
    predictions: Predictions
    folds: int
    fold_scores: list[float]
    score: float

    @property
    def loss(self) -> float:
        return float(
            METRICS["log_loss" if self.decision.classes else "mse"].measure(self.predictions)
        )

    def summary(self, learner: str, title: Phrase, settings: Settings) -> CandidateScore:
        score = self.score if np.isfinite(self.score) else None
        return CandidateScore(learner, title, settings, score, self.fold_scores, self.folds, False)


@dataclass(frozen=True)
class Blended:
    shares: dict[Candidate, float]
    weights: dict[Candidate, float]  # on the members' raw scores, which differ in scale
    judged: Judged


@dataclass(frozen=True)
class Choice:
    members: dict[Candidate, float]  # with their weights; one, unless a blend won
    decision: Decision
    folds: list[Fold]
    pooled: bool
    scores: list[CandidateScore]
    findings: list[Finding]

    @property
    def winner(self) -> CandidateScore:
        return next(each for each in self.scores if each.chosen)

    def fit(self, rows: TrainingSet) -> Predictor:
        fitted = [
            (w, each.learner.fit(rows, [each.settings])[0]) for each, w in self.members.items()
        ]
        return Blend(tuple(fitted)) if len(fitted) > 1 else fitted[0][1]

    def train(self, problem: Problem) -> Model:
        features, rows = problem.training_set()
        return Model(problem.target.name, problem.columns, features, self.fit(rows), self.decision)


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
        runs = self._without_clear_losers(self._run(runs, self.folds[0]))
        self.total = self.done + len(runs) * (len(self.folds) - 1)
        for fold in self.folds[1:]:
            runs = self._run(runs, fold)

        failures = {each.learner.title: t.failure for each, t in trials.items() if t.failure}
        findings = [_failed(title, cause) for title, cause in failures.items()]
        if not runs:
            raise SteelyardError(findings[0].message)
        candidates = [each for each in candidates if not trials[each].failure]
        trials = {each: trials[each] for each in candidates}
        judged = dict(zip(trials, self.executor.map(self._judge, trials.values()), strict=True))
        finished = [each for each in candidates if len(trials[each].raw) == len(self.folds)]
        best = max(finished, key=lambda each: self._merit(judged[each]))
        members, winner = {best: 1.0}, judged[best]
        scores = [
            judged[each].summary(each.learner.name, each.learner.title, each.settings)
            for each in candidates
        ]
        chosen = candidates.index(best)
        if blend := self._blend({each: (trials[each], judged[each]) for each in finished}):
            shares = {each.learner.name: round(share, 2) for each, share in blend.shares.items()}
            scores.append(blend.judged.summary("blend", Phrase("Blend", "加权融合"), dict(shares)))
            if self._helps(blend.judged, winner):
                members, winner, chosen = blend.weights, blend.judged, -1
        scores[chosen] = replace(scores[chosen], chosen=True)
        return Choice(members, winner.decision, self.folds, self.pooled, scores, findings)

    def _blend(self, finished: dict[Candidate, tuple[Trial, Judged]]) -> Blended | None:
        """Of each learner's best candidate, by a loss that is steadier than a count of hits."""
        ranked = sorted(finished, key=lambda each: -finished[each][1].loss)
        best = list(
            {each.learner.name: each for each in ranked if each.learner is not GUESS}.values()
        )
        if len(best) < 2:
            return None
        scales = np.array([finished[each][1].decision.scale for each in best])
        raw = np.stack([np.concatenate(finished[each][0].raw) for each in best])
        truth, regression = finished[best[0]][1].predictions.truth, not self.problem.target.classes
        shares = blend_shares(truth, raw * scales[:, None, None], regression=regression)
        if np.count_nonzero(shares) < 2:
            return None
        kept = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        return Blended(
            {best[at]: float(shares[at]) for at in kept},
            {best[at]: float(shares[at] * scales[at]) for at in kept},
            self._judge_scores(np.tensordot(shares * scales, raw, 1), len(self.folds)),
        )

    def _helps(self, blend: Judged, single: Judged) -> bool:
        """Its loss is lower, and the metric does not speak against it by a standard error."""
        return blend.loss < single.loss and not self._leads(single, blend, errors=1)

    def _leads(self, ahead: Judged, behind: Judged, errors: float) -> bool:
        metric, pair = self.problem.metric, (ahead.predictions, behind.predictions)
        lead = metric.sign * (metric.measure(pair[0]) - metric.measure(pair[1]))
        return lead > errors * paired_error(metric, *pair)

    def _run(self, runs: list[list[Trial]], fold: Fold) -> list[list[Trial]]:
        """Returns the runs that did not fail."""
        self.progress(_STAGE, self.done, self.total)
        features, rows = self.problem.training_set(fold.training)
        unseen = features.apply(self.problem.prepared, self.problem.target.rows[fold.validation])
        # The slowest learners are listed last; started first, they leave no core idle at the end.
        tasks = {
            self.executor.submit(_score, [trial.candidate for trial in run], rows, unseen): run
            for run in reversed(runs)
        }
        for task in as_completed(tasks):
            for place, trial in enumerate(tasks[task]):
                if error := task.exception():
                    trial.failure = f"{type(error).__name__}: {error}"
                else:
                    trial.raw.append(task.result()[place])
            self.done += 1
            self.progress(_STAGE, self.done, self.total)
        return [run for run in runs if not run[0].failure]

    def _judge(self, trial: Trial) -> Judged:
        guesses = trial.candidate.learner is GUESS
        return self._judge_scores(np.concatenate(trial.raw), len(trial.raw), guesses)

    def _judge_scores(self, raw: Floats, folds: int, guesses: bool = False) -> Judged:
        problem, parts = self.problem, [fold.validation for fold in self.folds[:folds]]
        truth = problem.target.values[np.concatenate(parts)]
        decision = plain_decision(problem) if guesses else learn_decision(problem, truth, raw)
        predictions = problem.judge(truth, decision, raw)
        if not self.pooled:
            each_fold = np.split(np.arange(len(truth)), np.cumsum([len(p) for p in parts])[:-1])
            scores = [float(problem.metric.measure(predictions.take(p))) for p in each_fold]
            if np.isfinite(scores).all():
                return Judged(decision, predictions, folds, scores, float(np.mean(scores)))
        return Judged(decision, predictions, folds, [], float(problem.metric.measure(predictions)))

    def _merit(self, judged: Judged) -> float:
        return self.problem.metric.sign * judged.score if np.isfinite(judged.score) else -np.inf

    def _without_clear_losers(self, runs: list[list[Trial]]) -> list[list[Trial]]:
        """A run goes on unless all its candidates trail the leader by three standard errors."""
        if not runs or len(self.folds[0].validation) < _FEWEST_ROWS_TO_DROP:
            return runs
        best = [max(self.executor.map(self._judge, run), key=self._merit) for run in runs]
        leader = max(best, key=self._merit)
        trailing = self.executor.map(
            lambda each: self._leads(leader, each, _CLEAR_LOSS_IN_ERRORS), best
        )
        return [
            run
            for run, lost in zip(runs, trailing, strict=True)
            if not lost or run[0].candidate.learner is GUESS
        ]


def _failed(title: Phrase, cause: str) -> Finding:
    cause = quoted(cause, 200)
    message = Phrase(
        f"{title.en} failed and was left out: {cause}.", f"{title.zh} 运行失败，已略去：{cause}。"
    )
    return Finding("candidate-failed", message, severity="warning")


def _score(candidates: list[Candidate], rows: TrainingSet, unseen: Matrix) -> list[Floats]:
    predictors = candidates[0].learner.fit(rows, [each.settings for each in candidates])
    return [predictor.apply(unseen) for predictor in predictors]
