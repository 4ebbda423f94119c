"""Fitting candidates on folds. A fold's features are built once for all that share them."""

import threading
from collections.abc import Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf
from time import monotonic

from steelyard.arrays import Floats, Matrix
from steelyard.errors import InputError
from steelyard.features.pipeline import Layout
from steelyard.features.prepared import Texts
from steelyard.features.text import tokenizer_of
from steelyard.learners.catalog import GUESS
from steelyard.learners.predictors import Network
from steelyard.learners.training import TrainingSet
from steelyard.phrase import Phrase
from steelyard.results.values import Progress
from steelyard.search.candidates import Candidate, sharing_a_run
from steelyard.search.problem import Problem
from steelyard.splits.stratified import Fold

_STAGE = Phrase("Comparing candidates", "比较候选模型")


@dataclass(eq=False)
class Trial:
    """One candidate's raw scores on the validation rows of each fold that it ran."""

    raw: dict[int, Floats] = field(default_factory=dict)
    losses: tuple[float, ...] = ()  # a network's, on the first fold
    failure: str | None = None
    seconds: float = 0  # of the last run that fitted it

    @property
    def folds(self) -> int:
        """Those that it ran without a gap."""
        return next(at for at in range(len(self.raw) + 1) if at not in self.raw)


class _FoldData:
    """Built by the first task that needs it, and freed with the last."""

    def __init__(self, problem: Problem, fold: Fold, layout: Layout) -> None:
        self._parts, self._lock = (problem, fold, layout), threading.Lock()
        self._built: tuple[TrainingSet, Matrix] | None = None

    def get(self) -> tuple[TrainingSet, Matrix]:
        problem, fold, layout = self._parts
        with self._lock:
            if self._built is None:
                features, rows = problem.take(fold.training).training_set(layout)
                unseen = features.apply(problem.prepared, problem.target.rows[fold.validation])
                self._built = rows, unseen
            return self._built


class Runner:
    def __init__(
        self,
        problem: Problem,
        folds: list[Fold],
        executor: Executor,
        progress: Progress,
        deadline: float = inf,
    ) -> None:
        self.problem, self.folds, self.executor = problem, folds, executor
        self.progress, self.deadline = progress, deadline
        self.trials: dict[Candidate, Trial] = {}
        self.out_of_time = False
        self._done = 0

    def run(self, candidates: Sequence[Candidate], places: range) -> None:
        """On the folds at these places, the earlier first."""
        runs, tasks = sharing_a_run(candidates), []
        for each in candidates:
            self.trials.setdefault(each, Trial())
        # The slowest are listed last. Started first, they leave no core idle at the end; but
        # against the clock, the quick ones must have their turn.
        runs = runs[::-1] if self.deadline == inf else runs
        layouts = {run[0].layout for run in runs}
        for place in places:
            shared = {
                layout: _FoldData(self.problem, self.folds[place], layout) for layout in layouts
            }
            tasks += [
                self.executor.submit(self._fit, run, shared[run[0].layout], place) for run in runs
            ]
        total = self._done + len(runs) * (len(self.folds) - places.start)
        self.progress(_STAGE, self._done, total)
        for task in as_completed(tasks):
            task.result()
            self._done += 1
            self.progress(_STAGE, self._done, total)

    def _fit(self, run: list[Candidate], data: _FoldData, place: int) -> None:
        first, trials = run[0], [self.trials[each] for each in run]
        deadline = self._time_to_stop() if first.learner is not GUESS else inf
        started = monotonic()
        if started + trials[0].seconds > deadline:
            self.out_of_time = True
            return
        try:
            rows, unseen = data.get()
            if first.raced and place == 0:
                truth = self.problem.target.values[self.folds[0].validation]
                rows = replace(rows, watched=(unseen, truth))
            settings = [each.settings for each in run]
            predictors = first.learner.fit(replace(rows, deadline=deadline), settings)
            for trial, predictor in zip(trials, predictors, strict=False):
                trial.raw[place] = predictor.apply(unseen)
                if isinstance(predictor, Network) and place == 0:
                    trial.losses = predictor.losses
        except InputError:
            raise
        except Exception as error:  # any one learner's trouble must not end the run
            for trial in trials:
                trial.failure = f"{type(error).__name__}: {error}"
        self.out_of_time |= monotonic() > deadline
        for trial in trials:
            trial.seconds = monotonic() - started

    def _time_to_stop(self) -> float:
        """Early enough to leave time for the final fits, but not before something has run."""
        if self.deadline == inf:
            return inf
        ran = [t for each, t in self.trials.items() if t.raw and each.learner is not GUESS]
        return self.deadline - 3 * max(trial.seconds for trial in ran) if ran else inf


def count_once(problem: Problem, candidates: Sequence[Candidate], progress: Progress) -> None:
    """Counts each text column's widest n-grams, which then serve every narrower choice."""
    wanted = {column for each in candidates for column in each.layout.columns}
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
