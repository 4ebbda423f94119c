"""Handing candidates by folds to the workers, and keeping what comes back."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import product
from math import inf
from time import monotonic

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.core.parallel import Submit, Threads, Workers
from steelyard.core.threads import first_finished
from steelyard.core.values import Progress, no_progress
from steelyard.features.prepared import Texts
from steelyard.features.text import tokenizer_of
from steelyard.learners.baseline import GUESS
from steelyard.search.candidates import Candidate, group_into_runs
from steelyard.search.checkpoints import Checkpoints
from steelyard.search.folds import FoldResult, FoldRunner, FoldTask
from steelyard.search.problem import Problem

_STAGE = Phrase("Comparing candidates", "比较候选模型")


def deadline_after(budget: float | None) -> float:
    return monotonic() + (budget or inf)


@dataclass(eq=False)
class Trial:
    """One candidate's raw scores on the validation rows of each fold that it ran."""

    raw: dict[int, Floats] = field(default_factory=dict)
    losses: tuple[float, ...] = ()  # a network's, on the first fold
    failure: str | None = None
    seconds: float = 0  # of the last run that fitted it

    @property
    def folds(self) -> int:
        """The number of folds that it ran without a gap."""
        return next(at for at in range(len(self.raw) + 1) if at not in self.raw)


@dataclass(frozen=True)
class Resources:
    """What a search runs with. None of it changes the result, unless the deadline is reached."""

    threads: Threads
    progress: Progress = no_progress
    deadline: float = inf
    cluster: Workers | None = None
    checkpoints: Checkpoints | None = None

    @property
    def workers(self) -> Workers:
        return self.cluster or self.threads


class Scheduler:
    """Starts each run of candidates on each fold, in order of work and within the budget."""

    def __init__(self, fold_runner: FoldRunner, submit: Submit, resources: Resources) -> None:
        self.problem, self.folds, self.resources = fold_runner.problem, fold_runner.folds, resources
        self.trials: dict[Candidate, Trial] = {}
        self.out_of_time = False
        self._fold_runner, self._submit = fold_runner, submit
        self._pending: dict[Future[FoldResult], tuple[list[Candidate], FoldTask, float]] = {}
        self._done = self._total = 0
        self._size = cache(self.problem.size)

    def run(self, candidates: Sequence[Candidate], places: range) -> None:
        """Run the candidates on the folds at these places, the earlier folds first."""
        # Started first, the longest runs leave no core idle at the end; but against the clock,
        # the quick ones must have their turn.
        timed = self.resources.deadline < inf
        runs = sorted(group_into_runs(candidates), key=self._work, reverse=not timed)
        for each in candidates:
            self.trials.setdefault(each, Trial())
        self._total = self._done + len(runs) * (len(self.folds) - places.start)
        self.resources.progress(_STAGE, self._done, self._total)
        for place, run in product(places, runs):
            if timed:  # whether a task is worth starting depends on the time when it can
                self._collect(leaving=self.resources.workers.width - 1)
            self._start(run, place)
        self._collect(leaving=0)

    def _work(self, run: list[Candidate]) -> float:
        last = run[-1]
        return last.learner.work(self._size(last.spec), last.settings)

    def _start(self, run: list[Candidate], place: int) -> None:
        first, kept = run[0], self.resources.checkpoints
        variants, watches = [each.settings for each in run], first.raced and place == 0
        task = FoldTask(first.learner.name, variants, first.spec, place, watches)
        deadline = self._time_to_stop() if first.learner is not GUESS else inf
        if kept and (result := kept.load(self._fold_runner, task)):
            self._record(run, place, result)
        elif monotonic() + self.trials[first].seconds > deadline:
            self.out_of_time = True
        else:
            future = self._submit(FoldRunner.fit, task, deadline - monotonic())
            self._pending[future] = run, task, deadline

    def _collect(self, leaving: int) -> None:
        while len(self._pending) > leaving:
            for future in first_finished(self._pending):
                (run, task, deadline), result = self._pending.pop(future), future.result()
                if monotonic() > deadline:
                    self.out_of_time = True
                elif self.resources.checkpoints and not result.failure:
                    self.resources.checkpoints.save(self._fold_runner, task, result)
                self._record(run, task.place, result)

    def _record(self, run: list[Candidate], place: int, result: FoldResult) -> None:
        trials = [self.trials[each] for each in run]
        for trial, raw in zip(trials, result.raw, strict=False):
            trial.raw[place] = raw
        for trial in trials:
            trial.seconds, trial.failure = result.seconds, trial.failure or result.failure
            trial.losses = result.losses if place == 0 else trial.losses
        self._done += 1
        self.resources.progress(_STAGE, self._done, self._total)

    def _time_to_stop(self) -> float:
        """Return a time that leaves enough for three more fits, once something has run."""
        if self.resources.deadline == inf:
            return inf
        ran = [t for each, t in self.trials.items() if t.raw and each.learner is not GUESS]
        return self.resources.deadline - 3 * max(trial.seconds for trial in ran) if ran else inf


def prepare_texts(problem: Problem, candidates: Sequence[Candidate], progress: Progress) -> None:
    """Count each text column's widest n-grams, which then serve every narrower choice."""
    wanted = {column for each in candidates for column in each.spec.columns}
    for name, texts in problem.prepared.items():
        if not isinstance(texts, Texts):
            continue
        variants = [steps for column, _, steps in wanted if column == name]
        for unit in ("words", "characters"):
            ranges = [
                (tokenizer_of(s, unit), getattr(s, unit))
                for s in variants
                if getattr(s, unit) != "none"
            ]
            for tokenizer in {each for each, _ in ranges}:
                ends = [end for each, lengths in ranges if each == tokenizer for end in lengths]
                texts.counts(unit, (min(ends), max(ends)), tokenizer)
        for encoder in {steps.encoder for steps in variants} - {"none"}:
            from steelyard.language.encoder import revision_of

            stage = Phrase("Encoding the texts", "对文本编码")
            texts.embeddings(encoder, revision_of(encoder), partial(progress, stage))
