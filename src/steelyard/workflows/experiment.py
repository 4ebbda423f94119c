"""The path of a fit: split, search, test once, refit."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from math import inf
from time import monotonic
from typing import Any

import numpy as np
import polars as pl

from steelyard.errors import InputError
from steelyard.features.pipeline import Layout
from steelyard.features.prepared import prepare
from steelyard.metrics.arraylike import refuse_unknown
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.model.model import Model
from steelyard.phrase import Phrase
from steelyard.recipe import Grid, Recipe
from steelyard.results.commands import ColumnImportance, WordGroup
from steelyard.results.values import Progress
from steelyard.search.candidates import spell_out
from steelyard.search.choosing import Choice, Search
from steelyard.search.defaults import default_grids
from steelyard.search.explaining import column_importance, telling_words
from steelyard.search.problem import Problem
from steelyard.search.rivals import OwnEstimator
from steelyard.search.running import Runner, count_once
from steelyard.splits.schemes import held_out, validation_folds
from steelyard.tables.inputs import read_by_schema
from steelyard.tables.spelling import match_labels
from steelyard.tables.target import Target, groups_in, read_labels
from steelyard.tables.typed import ColumnReader
from steelyard.workflows.planning import Plan


def deadline_after(budget: float | None) -> float:
    return monotonic() + (budget or inf)


def search(
    problem: Problem, recipe: Recipe, executor: Executor, progress: Progress, deadline: float = inf
) -> tuple[Choice, tuple[Grid, ...]]:
    """The best of the recipe's candidates on these rows, and the grids that were searched."""
    defaults = default_grids(problem)
    grids = recipe.candidates or defaults
    candidates = spell_out(grids, problem.target.task, problem.columns, recipe.steps, defaults)
    count_once(problem, candidates, progress)
    folds = validation_folds(problem.target, recipe.split, problem.seed)
    runner = Runner(problem, folds, executor, progress, deadline)
    return Search(runner, blend=bool(recipe.blend)).choose(candidates), grids


@dataclass(frozen=True)
class Outcome:
    values: Mapping[str, pl.Series]  # DATA's rows, then those of any test file
    training: Target
    test: Target
    choice: Choice
    grids: tuple[Grid, ...]
    predictions: Predictions
    rivals: dict[str, tuple[list[float], Predictions]]  # fold scores, and answers on the test
    importance: list[ColumnImportance]
    words: list[WordGroup]
    saved_model: Model
    saved_rows: int


@dataclass(frozen=True)
class Experiment:
    plan: Plan
    test_file: ColumnReader | None
    estimators: Mapping[str, Any]
    raw_input: bool  # whether those estimators take the table, and not our features
    executor: Executor
    threads: int
    progress: Progress
    deadline: float

    def run(self) -> Outcome:
        plan, recipe = self.plan, self.plan.recipe
        self.progress(Phrase("Preparing the columns", "准备各列"), 0, 0)
        values, given_test = self._with_test_file()
        prepared = prepare(plan.inputs.columns, values, self.threads)
        whole = Problem(plan.inputs.columns, prepared, plan.target, METRICS[plan.metric], plan.seed)
        if given_test is not None:
            tests = [(whole, given_test)]
        else:
            folds = held_out(plan.target, recipe.split, plan.seed)
            tests = [(whole.take(f.training), plan.target.take(f.validation)) for f in folds]

        # In nested cross-validation each outer fold has its own search, and a last one sees all.
        outer = tests if recipe.split.outer_folds else []
        answers = []
        for at, (training, test) in enumerate(outer):
            choice, _ = self._search(training, searches_left=len(outer) + 1 - at)
            answers.append(self._answers(choice.train(training), training, test))
        training = whole if outer else tests[0][0]
        choice, grids = self._search(training, searches_left=1)

        self.progress(Phrase("Training the winner", "训练胜出的模型"), 0, 0)
        refit = recipe.refit and training is not whole
        refitted = self.executor.submit(choice.train, whole) if refit else None
        trained = self.executor.submit(choice.train, training)
        importance = column_importance(training, choice, self.executor)
        if not outer:
            answers.append(self._answers(trained.result(), *tests[0]))
        return Outcome(
            values=values,
            training=training.target,
            test=_joined_targets([test for _, test in tests]),
            choice=choice,
            grids=grids,
            predictions=_joined(answers, tests),
            rivals={
                name: self._rival(each, values, training, choice, tests)
                for name, each in self.estimators.items()
            },
            importance=importance,
            words=telling_words(training, trained.result()),
            saved_model=(refitted or trained).result(),
            saved_rows=len(whole if refit else training),
        )

    def _search(self, problem: Problem, searches_left: int) -> tuple[Choice, tuple[Grid, ...]]:
        now = monotonic()
        deadline = now + (self.deadline - now) / searches_left
        return search(problem, self.plan.recipe, self.executor, self.progress, deadline)

    def _answers(self, model: Model, training: Problem, test: Target) -> Predictions:
        return test.beside(test.values, *model.apply(training.prepared, test.rows), self.plan.seed)

    def _with_test_file(self) -> tuple[Mapping[str, pl.Series], Target | None]:
        """Its rows go after DATA's, so that both are segmented and counted together."""
        target, values, reader = self.plan.target, self.plan.inputs.values, self.test_file
        if reader is None:
            return values, None
        if self.plan.recipe.split.outer_folds:
            raise InputError(
                Phrase(
                    "--test and outer_folds are two ways to test; choose one.",
                    "--test 和 outer_folds 是两种测试方式，请任选其一。",
                )
            )
        more = read_by_schema(reader, self.plan.inputs.columns)
        test = read_labels(reader, target.name, target.task)
        truth = test.values
        if target.classes:
            truth = np.array(match_labels(test.classes, target.classes))[test.values]
            place = reader.table.place(test.name, test.rows)
            refuse_unknown(
                place, truth < 0, test.classes[test.values[truth.argmin()]], list(target.classes)
            )
        groups = None
        if group := self.plan.recipe.split.group:
            groups = (
                groups_in(reader, group, test.rows) if group in reader.table.cells.columns else None
            )
        offset = len(next(iter(values.values())))
        test = replace(target, rows=test.rows + offset, values=truth, groups=groups, times=None)
        return {name: pl.concat([values[name], more[name]]) for name in values}, test

    def _rival(
        self,
        estimator: Any,
        values: Mapping[str, pl.Series],
        training: Problem,
        choice: Choice,
        tests: list[tuple[Problem, Target]],
    ) -> tuple[list[float], Predictions]:
        layout = Layout.of(training.columns, self.plan.recipe.steps, {})
        own = OwnEstimator(estimator, layout, values if self.raw_input else None)
        scores = []
        for fold in choice.folds:
            rows = own.answers(training.take(fold.training), training.target.take(fold.validation))
            if not training.metric.lacks(rows):
                scores.append(training.metric.measure(rows))
        return scores, _joined([own.answers(*each) for each in tests], tests)


def _joined_targets(parts: list[Target]) -> Target:
    fields = ("rows", "values", "groups", "times")
    return replace(parts[0], **_concatenated(parts, fields))


def _joined(parts: list[Predictions], tests: list[tuple[Problem, Target]]) -> Predictions:
    """The intervals resample whole groups, unless the test has only one."""
    groups = _joined_targets([test for _, test in tests]).groups
    groups = groups if groups is not None and np.ptp(groups) else None
    fields = ("truth", "predicted", "proba", "scores")
    return replace(parts[0], groups=groups, **_concatenated(parts, fields))


def _concatenated(parts: list[Any], fields: tuple[str, ...]) -> dict[str, Any]:
    present = [name for name in fields if getattr(parts[0], name) is not None]
    return {name: np.concatenate([getattr(part, name) for part in parts]) for name in present}
