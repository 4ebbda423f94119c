"""Spending the effort: which runs are tried, on how many rows, and on how many folds.

Every choice here follows from counted work and from scores, and never from the clock.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted
from steelyard.learners.baseline import GUESS
from steelyard.search.running.scheduler import Scheduler
from steelyard.search.space.candidates import Candidate, Run
from steelyard.search.space.effort import Effort
from steelyard.search.validation import Validation, Validator

_USUAL_FOLDS = 5  # for which an effort's work is stated
# As shares of the effort's work:
_ONE_TRIAL = 0.12  # a costlier first fold is tried on a sample
_ALL_TRIALS = 0.5
_LONGEST_PATH = 0.25  # more rounds or epochs than this pays for are not tried
_SAMPLE_STEP = 3  # each sample has a third of the next one's rows
_FEWEST_SAMPLED = 400  # rows; a smaller sample favours simple learners whatever the table
_FEWEST_A_CLASS = 6
_CLOSE = 1.05  # times the leader's loss; more rows may well close such a gap
_NEEDED_SHARE = 0.2  # of the blend; for such a member, folds are given up instead
_CLEAR_LOSS_IN_ERRORS = 2  # about 95% sure

Validated = Mapping[Candidate, Validation]


class Race:
    def __init__(self, scheduler: Scheduler, effort: Effort, work: float, *, blend: bool) -> None:
        self.scheduler = scheduler
        self._effort = effort
        self._work = work
        self._blend = blend
        self.validator = Validator(scheduler.problem, scheduler.folds)
        self.too_costly: list[Run] = []
        self._validated: dict[Candidate, Validation] = {}
        self._fixed: list[Run] = []
        self._raced: list[Run] = []

    def run(self, runs: Sequence[Run], core: Collection[int]) -> None:
        """Search the user's grids in full, and race the portfolio's. `core` has places of grids."""
        scheduler, folds = self.scheduler, self.scheduler.folds
        raced = [run for run in runs if run[0].can_be_dropped]
        fixed = [run for run in runs if not run[0].can_be_dropped]
        raced = [self._shortened(run) for run in self._sampled(self._entered(raced, core))]
        scheduler.run([*fixed, *raced], range(1))
        # Rounds and epochs that were never reached are no candidates.
        fixed, raced = self._reached(fixed), self._reached(raced)
        seen = np.cumsum([len(fold.validation) for fold in folds])
        fewest = min(int(np.searchsorted(seen, self._effort.rows_to_race)) + 1, len(folds))
        count = len(folds)
        if raced:
            # The later folds of a timeline are the ones that resemble the future.
            is_free = scheduler.problem.target.times is None and all(run[0].raced for run in fixed)
            raced, count = self._admitted(raced, fewest if is_free else count)
        if raced and fewest < count:
            scheduler.run([*fixed, *raced], range(1, fewest))
            raced = self._survivors(self._reached(raced))
            scheduler.run([*fixed, *raced], range(fewest, count))
        else:
            scheduler.run([*fixed, *raced], range(1, count))
        self._fixed = fixed
        self._raced = raced

    def finalists(self, folds: int) -> list[Run]:
        """Return the runs that ran so many folds, and that other rows might have let win."""
        trials = self.scheduler.trials

        def finished(runs: Sequence[Run]) -> list[Run]:
            return self._reached([[c for c in run if trials[c].folds >= folds] for run in runs])

        return finished(self._fixed) + self._survivors(finished(self._raced))

    def _typical_work(self, run: Run, rows: int | None) -> float:
        """Return the work of a run that stops halfway along its path, as most do."""
        return self.scheduler.work(replace(run[len(run) // 2], rows=rows))

    def _sample_sizes(self) -> list[int | None]:
        """Return the rows of each trial, rising to None, which is a whole fold."""
        rows = len(self.scheduler.folds[0].training) + self.scheduler.problem.weak_rows
        sizes = list[int | None]([None])
        fewest = max(_FEWEST_SAMPLED, _FEWEST_A_CLASS * self.scheduler.problem.task.outputs)
        while (rows := rows // _SAMPLE_STEP) >= fewest:
            sizes.insert(0, rows)
        return sizes

    def _entered(self, runs: Sequence[Run], core: Collection[int]) -> list[tuple[Run, int]]:
        """Take runs in order while their trials fit, each with its largest affordable sample."""
        sizes = self._sample_sizes()
        entered = []
        spent = 0.0
        for run in runs:
            works = [self._typical_work(run, rows) for rows in sizes]
            step = max(sum(work <= _ONE_TRIAL * self._work for work in works) - 1, 0)
            if run[0].grid in core or spent + works[step] <= _ALL_TRIALS * self._work:
                entered.append((run, step))
                spent += works[step]
            else:
                self.too_costly.append(run)
        return entered

    def _sampled(self, entered: list[tuple[Run, int]]) -> list[Run]:
        """Try the costly runs beside the others on ever larger samples, and keep the good ones."""
        sizes = self._sample_sizes()
        for step, rows in enumerate(sizes[:-1]):
            if len(entered) < 2 or all(limit > step for _, limit in entered):
                continue
            trials = [self._shortened([replace(c, rows=rows) for c in run]) for run, _ in entered]
            self.scheduler.run(trials, range(1))
            best = {candidate.grid: found for candidate, found in self.best_of(trials).items()}
            shares = {candidate.grid: share for candidate, share in self._shares(trials).items()}
            least = min((found.loss for found in best.values()), default=0)
            going_on = []
            for run, limit in entered:
                loss = best[run[0].grid].loss if run[0].grid in best else np.inf
                promises = loss <= _CLOSE * least or shares.get(run[0].grid, 0) >= _NEEDED_SHARE
                fits = self._typical_work(run, sizes[step + 1]) <= _LONGEST_PATH * self._work
                if limit > step or loss == least or (promises and fits):
                    going_on.append((run, max(limit, step + 1)))
                elif promises:
                    self.too_costly.append(run)
            entered = going_on
        return [run for run, _ in entered]

    def _shortened(self, run: Run) -> Run:
        most = max(_LONGEST_PATH * self._work, self._typical_work(run, run[0].rows))
        return [candidate for candidate in run if self.scheduler.work(candidate) <= most]

    def _admitted(self, runs: list[Run], fewest: int) -> tuple[list[Run], int]:
        """After one fold, return the runs that the work pays for, and on how many folds."""
        best = self.best_of(runs)
        shares = self._shares(runs)
        folds = len(self.scheduler.folds)
        leader = min(best, key=lambda candidate: best[candidate].loss)
        if len(self.scheduler.folds[0].validation) >= self._effort.rows_to_race:
            runs = self._survivors(runs)
        works = [self.scheduler.work(run[-1]) for run in runs]
        worth = [
            1 if leader in run else max(shares.get(candidate, 0) for candidate in run)
            for run in runs
        ]
        needed = sum(
            w for w, is_worth in zip(works, worth, strict=True) if is_worth >= _NEEDED_SHARE
        )
        work = self._work * folds / _USUAL_FOLDS
        count = int(np.clip(work // max(needed, 1), fewest, folds))
        count = count if self._effort.runs_every_fold else fewest
        admitted = []
        for at in np.argsort(np.negative(worth), kind="stable"):
            if (
                worth[at] == 1
                or count == 1
                or works[at] * count <= max(work, _ONE_TRIAL * self._work)
            ):
                admitted.append(runs[at])
                work -= works[at] * count
            elif worth[at]:
                self.too_costly.append(runs[at])
        return admitted, count

    def _survivors(self, runs: list[Run]) -> list[Run]:
        """Drop the runs that clearly trail and add nothing to a blend, and shorten the others."""
        best = self.best_of(runs)
        shares = self._shares(runs)
        kept = list[Run]()
        if not best:  # every one has failed
            return []
        leader = min(best.values(), key=lambda found: found.loss)
        for run in runs:
            for at in (at for at, candidate in enumerate(run) if candidate in best):
                if run[at] in shares or not leader.leads(best[run[at]], _CLEAR_LOSS_IN_ERRORS):
                    kept.append(run[max(at - 1, 0) : at + 2])
                    continue
                for variant in run:
                    self.scheduler.trials[variant].release_models()
        return kept

    def _shares(self, runs: Sequence[Run]) -> dict[Candidate, float]:
        blend = self.validator.blend(self.furthest(self.best_of(runs))) if self._blend else None
        return blend.shares if blend else {}

    def _reached(self, runs: Sequence[Run]) -> list[Run]:
        trials = self.scheduler.trials
        reached = ([c for c in run if trials[c].folds and not trials[c].failure] for run in runs)
        return [run for run in reached if run]

    def best_of(self, runs: Sequence[Run]) -> dict[Candidate, Validation]:
        """Return each run's candidate of least loss, among those that ran most of the folds."""
        trials = self.scheduler.trials
        furthest = list[Run]()
        for run in self._reached(runs):
            most = max(trials[candidate].folds for candidate in run)
            furthest.append([candidate for candidate in run if trials[candidate].folds == most])
        found = self.validate([candidate for run in furthest for candidate in run])
        return {c: found[c] for c in (min(run, key=lambda c: found[c].loss) for run in furthest)}

    def validate(self, candidates: Sequence[Candidate]) -> dict[Candidate, Validation]:
        def validate(candidate: Candidate) -> Validation:
            trial = self.scheduler.trials[candidate]
            known = self._validated.get(candidate)
            if known and known.folds == trial.folds:
                return known
            raw = np.concatenate([trial.raw[at] for at in range(trial.folds)])
            return self.validator.validate(raw, trial.folds, guesses=candidate.learner is GUESS)

        found = self.scheduler.resources.threads.map(validate, candidates)
        self._validated.update(zip(candidates, found, strict=True))
        return {candidate: self._validated[candidate] for candidate in candidates}

    def results(self, runs: Sequence[Run]) -> dict[Candidate, Validation]:
        """Return each of the user's candidates, and the best of each of the portfolio's runs."""
        trials = self.scheduler.trials
        tried: dict[int, dict[int | None, list[Candidate]]] = {}
        for candidate in (trial for trial in trials if trial.can_be_dropped):
            tried.setdefault(candidate.grid, {}).setdefault(candidate.rows, []).append(candidate)
        # Of a run's samples, the last is the largest.
        found = self.best_of(
            [r for runs in tried.values() for r in self._reached([*runs.values()])[-1:]]
        )
        fixed = self._reached([r for r in runs if not r[0].can_be_dropped])
        found |= self.validate([variant for run in fixed for variant in run])
        if not found:
            cause = quoted(next(filter(None, (trial.failure for trial in trials.values()))), 200)
            raise InputError(
                Phrase(f"Every candidate failed: {cause}.", f"所有候选都失败了：{cause}。")
            )
        return dict(sorted(found.items(), key=lambda run: run[0].number))

    def furthest(self, validated: Validated) -> dict[Candidate, Validation]:
        """Keep those that ran the most folds or, if time ran out, as many as the leader."""
        learners = {
            candidate: found
            for candidate, found in validated.items()
            if candidate.learner is not GUESS
        }
        most = max((found.folds for found in (learners or validated).values()), default=0)
        if self.scheduler.out_of_time and learners:
            most = min(learners.values(), key=lambda found: found.loss).folds
        rows = sum(len(fold.validation) for fold in self.scheduler.folds[:most])
        return {
            candidate: found
            if found.folds == most
            else self.validator.validate(found.raw[:rows], most, guesses=candidate.learner is GUESS)
            for candidate, found in validated.items()
            if found.folds >= most
        }
