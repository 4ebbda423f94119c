"""Nested cross-validation at a fraction of its cost: what would have won without each fold.

The other folds' out-of-fold predictions cannot choose for a fold, since their models learned from
its rows: pure noise would beat guessing one time in six. So the finalists are fitted again without
each pair of folds, which serves both of them.
The model that then predicts a fold is the one that the search has already trained without it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import inf

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.core.messages import Phrase
from steelyard.learners.baseline import GUESS
from steelyard.search.problem import Problem
from steelyard.search.race import Race
from steelyard.search.running.folds import FoldRunner
from steelyard.search.running.scheduler import Resources, Scheduler
from steelyard.search.space.candidates import Candidate, Run
from steelyard.search.validation import Validation, Validator
from steelyard.search.winner import Blind, Member, SearchResult
from steelyard.splits.stratified import Fold

_STAGE = Phrase("Testing every row", "测试每一行")


def blind_choices(found: SearchResult, race: Race, *, blends: bool) -> list[Blind]:
    """Return a model for each fold, whose members, weights and decision owe nothing to its rows."""
    problem = found.problem
    folds = found.folds
    scheduler = race.scheduler
    fold_of = np.empty(len(problem), dtype=np.int64)
    for place, fold in enumerate(folds):
        fold_of[fold.validation] = place
    runs = race.finalists(found.validation.folds)
    scores = _scores_without_pairs(problem, fold_of, runs, scheduler.resources)

    def without(place: int) -> Blind:
        rows = folds[place].training
        training = problem.take(rows)
        others = fold_of[rows]
        validator = Validator(training, [Fold.of(others == at) for at in np.unique(others)])
        in_order = np.concatenate([rows[fold.validation] for fold in validator.folds])
        validated = {
            candidate: validator.validate(
                raw[place, in_order], len(folds) - 1, guesses=candidate.learner is GUESS
            )
            for candidate, raw in scores.items()
        }
        choice = validator.choose(_best_of_each(runs, validated), blends=blends)
        members = {
            candidate: Member(weight, validated[candidate], scheduler.trials[candidate].fold_models)
            for candidate, weight in choice.weights.items()
        }
        validation = replace(choice.validation, goal=found.validation.goal)
        chosen = replace(found, members=members, validation=validation, _fold_models={})
        has_run = place < found.validation.folds
        return Blind(chosen.fold_model(place) if has_run else chosen.train(training), validation)

    return list(scheduler.resources.threads.map(without, range(len(folds))))


def _scores_without_pairs(
    problem: Problem, fold_of: Ints, runs: Sequence[Run], resources: Resources
) -> dict[Candidate, Floats]:
    """Return each candidate's raw scores by fold and row, from a fit that saw neither."""
    count = int(fold_of.max()) + 1
    pairs = list(combinations(range(count), 2))
    runner = FoldRunner(problem, [Fold.of(np.isin(fold_of, pair)) for pair in pairs])
    # Unraced, a fit neither watches its validation rows nor is kept.
    unraced = {candidate: replace(candidate, raced=False) for run in runs for candidate in run}
    with resources.workers.holding(runner) as submit:
        scheduler = Scheduler(runner, submit, replace(resources, deadline=inf), _STAGE)
        scheduler.run(
            [[unraced[candidate] for candidate in run] for run in runs], range(len(pairs))
        )
    scores = {}
    for candidate, copy in unraced.items():
        if (trial := scheduler.trials[copy]).folds == len(pairs):
            scores[candidate] = np.zeros((count, len(problem), problem.task.outputs))
            for at, (pair, fold) in enumerate(zip(pairs, runner.folds, strict=True)):
                other = sum(pair) - fold_of[fold.validation]
                scores[candidate][other, fold.validation] = trial.raw[at]
    return scores


def _best_of_each(
    runs: Sequence[Run], validated: Mapping[Candidate, Validation]
) -> dict[Candidate, Validation]:
    """Keep the best of each of the portfolio's runs, and all of the user's, as the race does."""
    kept: list[Candidate] = []
    for run in runs:
        own = sorted(
            (candidate for candidate in run if candidate in validated),
            key=lambda c: validated[c].loss,
        )
        kept += own[:1] if run[0].can_be_dropped else own
    return {best: validated[best] for best in sorted(kept, key=lambda candidate: candidate.number)}
