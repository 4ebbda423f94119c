"""Handing candidates by folds to the workers, and keeping what comes back."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from math import inf
from time import monotonic
from typing import NamedTuple

from steelyard.core.arrays import Floats
from steelyard.core.concurrency.parallel import Submit, Threads, Workers
from steelyard.core.concurrency.threads import first_finished
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.core.values import Progress, no_progress
from steelyard.features.pipeline import Features
from steelyard.features.prepared import TextPairs, Texts
from steelyard.features.text import tokenizer_of
from steelyard.learners.baseline import GUESS
from steelyard.learners.learner import Size
from steelyard.learners.predictors import Predictor
from steelyard.learners.training_set import LongFit
from steelyard.search.problem import Problem
from steelyard.search.running.checkpoints import Checkpoints
from steelyard.search.running.folds import FoldResult, FoldRunner, FoldTask
from steelyard.search.space.candidates import Candidate, Run

_STAGE = Phrase("Comparing candidates", "比较候选模型")
LEAST_SECONDS = 2  # for a fit that there must be, however small the budget
_FINAL_FITS = 3  # the tested and the saved model together take about as long as three folds


class FoldModel(NamedTuple):
    """A candidate as trained on one fold: kept, or else to be had by repeating its task."""

    task: FoldTask
    variant: int
    kept: tuple[Features, Predictor] | None


@dataclass(eq=False)
class Trial:
    """One candidate's raw scores on the validation rows of each fold that it ran."""

    raw: dict[int, Floats] = field(default_factory=dict)
    fold_models: dict[int, FoldModel] = field(default_factory=dict)
    losses: tuple[float, ...] = ()  # a network's, on the first fold
    failure: str | None = None
    seconds: float = 0  # of the last run that fitted it

    @property
    def folds(self) -> int:
        """The number of folds that it ran without a gap."""
        return next(at for at in range(len(self.raw) + 1) if at not in self.raw)

    def release_models(self) -> None:
        """Free the fold models' memory. Their tasks stay, since it may yet win if others fail."""
        self.fold_models = {at: model._replace(kept=None) for at, model in self.fold_models.items()}


@dataclass(frozen=True)
class Resources:
    """What a search runs with. None of it changes the result, unless the deadline is reached."""

    threads: Threads
    progress: Progress = no_progress
    deadline: float = inf
    cluster: Workers | None = None
    checkpoints: Checkpoints | None = None
    # The default encoders that could not be had. A fit's later searches do not wait for them again.
    failures: dict[str, InputError] = field(default_factory=dict)

    @property
    def workers(self) -> Workers:
        return self.cluster or self.threads

    @property
    def long_fit(self) -> LongFit:
        folder = self.checkpoints.folder if self.checkpoints else None
        return LongFit(self.progress, folder, self.threads.width)


class Scheduler:
    """Starts each run of candidates on each fold, in order of work and within the budget."""

    def __init__(
        self, fold_runner: FoldRunner, submit: Submit, resources: Resources, stage: Phrase = _STAGE
    ) -> None:
        self.problem = fold_runner.problem
        self.folds = fold_runner.folds
        self.resources = resources
        self.trials: dict[Candidate, Trial] = {}
        self.out_of_time = False
        self._fold_runner = fold_runner
        self._submit = submit
        self._stage = stage
        self._pending: dict[Future[FoldResult], tuple[Run, FoldTask]] = {}
        self._done = self._total = 0
        self._size = cache(self.problem.size)

    def run(self, runs: Sequence[Run], places: range) -> None:
        """Start the runs on the folds at these places, the earlier folds first."""
        # Started first, the longest runs leave no core idle at the end; but against the clock,
        # the quick ones must have their turn.
        timed = self.resources.deadline < inf
        runs = sorted(runs, key=lambda run: self.work(run[-1]), reverse=not timed)
        self.trials |= {
            candidate: Trial() for run in runs for candidate in run if candidate not in self.trials
        }
        self._total = self._done + len(runs) * (len(self.folds) - places.start)
        self.resources.progress(self._stage, self._done, self._total)
        for place, run in product(places, runs):
            if timed:  # whether a task is worth starting depends on the time when it can
                self._collect(leaving=self.resources.workers.width - 1)
            self._start(run, place)
        self._collect(leaving=0)

    def size(self, candidate: Candidate) -> Size:
        """Return the size of what a candidate trains on, in an average fold."""
        usual = sum(len(fold.training) for fold in self.folds) // len(self.folds)
        rows = candidate.rows or usual + self.problem.weak_rows
        return self._size(candidate.spec)._replace(rows=rows)

    def work(self, candidate: Candidate) -> float:
        return candidate.learner.cost(self.size(candidate), candidate.settings)

    def _start(self, run: Run, place: int) -> None:
        first = run[0]
        kept = self.resources.checkpoints
        task = FoldTask(
            first.learner.name,
            [candidate.settings for candidate in run],
            first.spec,
            place,
            watches=first.raced and place == 0,
            keeps=first.raced and first.rows is None,
            rows=first.rows,
        )
        deadline = self._time_to_stop() if first.learner is not GUESS else inf
        if kept and (result := kept.load(self._fold_runner, task)):
            self._record(run, task, result)
        elif monotonic() + self.trials[first].seconds > deadline:
            self.out_of_time = True
        else:
            self._pending[self._submit(FoldRunner.fit, task, deadline - monotonic())] = run, task

    def _collect(self, leaving: int) -> None:
        while len(self._pending) > leaving:
            for future in first_finished(self._pending):
                (run, task) = self._pending.pop(future)
                result = future.result()
                self.out_of_time |= result.was_cut
                if self.resources.checkpoints and not (result.failure or result.was_cut):
                    self.resources.checkpoints.save(self._fold_runner, task, result)
                # A fit that was cut short would only spoil the scores of the whole ones before it.
                if not (result.was_cut and task.place):
                    self._record(run, task, result)

    def _record(self, run: Run, task: FoldTask, result: FoldResult) -> None:
        trials = [self.trials[candidate] for candidate in run]
        trained = result.trained
        for at, raw in enumerate(result.raw):
            kept = (trained.features, trained.predictors[at]) if trained else None
            trials[at].raw[task.place] = raw
            trials[at].fold_models[task.place] = FoldModel(task, at, kept)
        for trial in trials:
            trial.seconds, trial.failure = result.seconds, trial.failure or result.failure
            trial.losses = trial.losses if task.place else result.losses
        self._done += 1
        self.resources.progress(self._stage, self._done, self._total)

    def _time_to_stop(self) -> float:
        """Return a time that leaves enough to train the best of each grid so far, twice over."""
        if (deadline := self.resources.deadline) == inf:
            return inf
        seconds: dict[int, float] = {}
        for candidate, trial in self.trials.items():
            if trial.raw and candidate.learner is not GUESS:
                seconds[candidate.grid] = max(seconds.get(candidate.grid, 0), trial.seconds)
        if not seconds:
            return monotonic() + max((deadline - monotonic()) / (1 + _FINAL_FITS), LEAST_SECONDS)
        side_by_side = sum(seconds.values()) / self.resources.threads.width
        return deadline - _FINAL_FITS * max(side_by_side, *seconds.values())


def prepare_texts(problem: Problem, candidates: Sequence[Candidate]) -> None:
    """Encode each text column, and count its widest n-grams, which serve every narrower choice."""
    wanted = {column for candidate in candidates for column in candidate.spec.columns}
    for name, texts in problem.prepared.items():
        variants = [steps for column, _, steps in wanted if column == name]
        if isinstance(texts, TextPairs):
            for key in {steps.encoder for steps in variants} - {"none"}:
                texts.alignments(key, problem.learned_rows)
        if not isinstance(texts, Texts):
            continue
        for unit in ("words", "characters"):
            ranges = [
                (tokenizer_of(s, unit), getattr(s, unit))
                for s in variants
                if getattr(s, unit) != "none"
            ]
            for tokenizer in {tokenizer for tokenizer, _ in ranges}:
                ends = [
                    end
                    for tokenizer_used, lengths in ranges
                    if tokenizer_used == tokenizer
                    for end in lengths
                ]
                texts.counts(unit, (min(ends), max(ends)), tokenizer)
        for key in {steps.encoder for steps in variants if steps.embedding != "tokens"} - {"none"}:
            texts.encode(key, problem.learned_rows)
