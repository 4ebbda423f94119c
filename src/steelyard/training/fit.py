"""The path of a fit: split, audit, search, test once, refit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from time import monotonic
from typing import Any

import numpy as np
import polars as pl
from msgspec import structs

from steelyard.audit import weaknesses
from steelyard.audit.leaks import Leaks, find_leaks
from steelyard.audit.probe import probe, sampled, screening_sample, without
from steelyard.audit.structure import hidden_structure
from steelyard.audit.weaknesses import CurvePoint
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Grid
from steelyard.features.pipeline import FeatureSpec
from steelyard.metrics.predictions import Predictions
from steelyard.model.model import Model
from steelyard.model.profile import binned, drift, profiles_of
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.search.scheduler import Resources
from steelyard.search.selection import SearchResult, failed, search
from steelyard.training.dataset import Plan
from steelyard.training.holdout import Division
from steelyard.training.importance import column_importance, telling_words
from steelyard.training.result import ColumnImportance, WordGroup
from steelyard.training.user_estimators import UserEstimator

Test = tuple[Problem, Target]

# Below this design effect, copies are too few to be worth giving up the closed-form intervals.
_NEGLIGIBLE_COPIES = 1.02


def deadline_after(budget: float | None) -> float:
    return monotonic() + (budget or inf)


@dataclass(frozen=True)
class Outcome:
    training: Target
    searched: Target  # the training rows, or the sample of them that the folds divide
    test: Target
    choice: SearchResult
    grids: tuple[Grid, ...]
    predictions: Predictions
    leaks: Leaks
    with_leaks: Predictions | None  # a quick model's, that is given the columns left out
    seen_in_training: Predictions | None
    rivals: dict[str, tuple[list[float], Predictions]]  # fold scores, and answers on the test
    importance: list[ColumnImportance]
    words: list[WordGroup]
    curve: list[CurvePoint]
    findings: list[Finding]
    diagnosed: bool  # whether there was time for the checks that train more models
    saved_model: Model
    saved_rows: int


@dataclass(frozen=True)
class Experiment:
    plan: Plan
    estimators: Mapping[str, Any]
    raw_input: bool  # whether those estimators take the table, and not our features
    resources: Resources
    trains_two_at_once: bool

    def run(self, rows: Division) -> Outcome:
        # In nested cross-validation each outer fold has its own search, and a last one sees all.
        outer = rows.tests if self.plan.recipe.split.outer_folds else []
        answers = []
        for at, (problem, test) in enumerate(outer):
            clean, _, _, choice, _ = self._choose(problem, searches_left=len(outer) + 1 - at)
            answers.append(self._answers(choice.train(clean), clean, test))
        given = rows.whole if outer else rows.tests[0][0]
        training, searched, leaks, choice, grids = self._choose(given, searches_left=1)

        self.resources.progress(Phrase("Training the winner", "训练胜出的模型"), 0, 0)
        refit = self.plan.recipe.refit and given is not rows.whole
        final = without(rows.whole, leaks.left_out) if refit else training
        saved = self.resources.threads.submit(choice.train, final)
        if not self.trains_two_at_once:
            saved.result()
        tested = (
            self.resources.threads.submit(choice.train, training) if refit else saved
        ).result()
        tests = [(without(problem, leaks.left_out), test) for problem, test in rows.tests]
        answers = answers or [self._answers(tested, *tests[0])]
        profiles = profiles_of(final.columns, final.prepared, final.target.rows)

        self.resources.progress(Phrase("Checking the result", "检查结果"), 0, 0)
        findings = weaknesses.training_gap(training, choice, tested) + weaknesses.weak_slices(
            searched, choice
        )
        if rows.has_test_file:
            findings += drift(profiles, binned(profiles, training.prepared, tests[0][1].rows))
        importance, curve, diagnosed = [], list[CurvePoint](), monotonic() < self.resources.deadline
        if diagnosed:
            importance = column_importance(searched, choice, self.resources.threads)
            curve, trend = weaknesses.learning_curve(searched, choice, self.resources.threads)
            findings += hidden_structure(given, leaks.left_out, self.resources.threads) + trend
        rivals = {}
        for name, estimator in self.estimators.items():
            try:
                rivals[name] = self._rival(estimator, rows.values, searched, choice, tests)
            except Exception as error:  # the user's own code must not cost them the run
                findings.append(failed(Phrase(name, name), f"{type(error).__name__}: {error}"))
        return Outcome(
            training=training.target,
            searched=searched.target,
            test=_joined_targets(tests),
            choice=choice,
            grids=grids,
            predictions=_joined(answers, tests),
            leaks=leaks,
            with_leaks=self._with_leaks(rows.tests) if leaks.left_out else None,
            seen_in_training=self._answers(tested, training, rows.seen) if rows.seen else None,
            rivals=rivals,
            importance=importance,
            words=telling_words(searched, tested),
            curve=curve,
            findings=findings,
            diagnosed=diagnosed,
            saved_model=structs.replace(saved.result(), profiles=profiles),
            saved_rows=len(final),
        )

    def _choose(
        self, problem: Problem, searches_left: int
    ) -> tuple[Problem, Problem, Leaks, SearchResult, tuple[Grid, ...]]:
        recipe, now = self.plan.recipe, monotonic()
        deadline = now + (self.resources.deadline - now) / searches_left
        self.resources.progress(Phrase("Looking for leaks", "查找泄露"), 0, 0)
        leaks = find_leaks(problem, recipe.keep, self.resources.threads)
        clean = without(problem, leaks.left_out)
        searched = screening_sample(clean, recipe.split.search_rows)
        return (
            clean,
            searched,
            leaks,
            *search(searched, recipe, replace(self.resources, deadline=deadline)),
        )

    def _answers(self, model: Model, training: Problem, test: Target) -> Predictions:
        return Predictions.of(
            test.task, test.values, *model.apply(training.prepared, test.rows), self.plan.seed
        )

    def _with_leaks(self, tests: list[Test]) -> Predictions:
        some = [(sampled(problem), test) for problem, test in tests]
        answers = [
            self._answers(probe(p, self.resources.threads).train(p), p, test) for p, test in some
        ]
        return _joined(answers, tests)

    def _rival(
        self,
        estimator: Any,
        values: Mapping[str, pl.Series],
        training: Problem,
        choice: SearchResult,
        tests: list[Test],
    ) -> tuple[list[float], Predictions]:
        spec = FeatureSpec.of(training.columns, self.plan.recipe.steps, {})
        table = {column.name: values[column.name] for column in training.columns}
        own, scores = UserEstimator(estimator, spec, table if self.raw_input else None), []
        for fold in choice.folds:
            rows = own.answers(training.take(fold.training), training.target.take(fold.validation))
            if not training.metric.lacks(rows):
                scores.append(training.metric.measure(rows))
        return scores, _joined([own.answers(*each) for each in tests], tests)


def _joined_targets(tests: list[Test]) -> Target:
    parts = [test for _, test in tests]
    return replace(
        parts[0], **_concatenated(parts, ("rows", "values", "groups", "times", "copies"))
    )


def _joined(parts: list[Predictions], tests: list[Test]) -> Predictions:
    """The intervals resample whole groups, or whole families of copies, if there are several."""
    test = _joined_targets(tests)
    groups = test.groups
    if groups is None and test.copies is not None:
        sizes = np.unique(test.copies, return_counts=True)[1]
        groups = test.copies if (sizes**2).sum() > _NEGLIGIBLE_COPIES * sizes.sum() else None
    fields = _concatenated(parts, ("truth", "predicted", "proba", "scores"))
    return replace(
        parts[0], groups=groups if groups is not None and np.ptp(groups) else None, **fields
    )


def _concatenated(parts: list[Any], fields: tuple[str, ...]) -> dict[str, Any]:
    present = [name for name in fields if getattr(parts[0], name) is not None]
    return {name: np.concatenate([getattr(part, name) for part in parts]) for name in present}
