"""Gathering what a fit did into its summary and its table of test predictions."""

from dataclasses import dataclass

import polars as pl

from steelyard.audit import cautions
from steelyard.evaluation.classes import describe_classes
from steelyard.evaluation.misses import describe_residuals
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.model.model import Model
from steelyard.results.commands import (
    ColumnImportance,
    FitSummary,
    SavedModel,
    SplitSummary,
    WordGroup,
)
from steelyard.results.evaluation import Guessing, Scores
from steelyard.results.values import Finding
from steelyard.search.trials import Choice
from steelyard.tables.table import free_names
from steelyard.tables.target import Target
from steelyard.tables.typed import ColumnReader
from steelyard.workflows.mistakes import worst_mistakes
from steelyard.workflows.planning import Plan


@dataclass(frozen=True)
class Run:
    reader: ColumnReader
    plan: Plan
    training: Target
    test: Target
    choice: Choice
    predictions: Predictions
    scores: Scores
    guessing: Guessing | None
    importance: list[ColumnImportance]
    words: list[WordGroup]
    saved_model: Model

    def summary(self) -> FitSummary:
        plan, table, choice, target = self.plan, self.reader.table, self.choice, self.plan.target
        winner, refit = choice.winner, bool(plan.recipe.refit)
        training_rows, test_rows = len(self.training.rows), len(self.test.rows)
        telling = [each.name for each in self.importance or plan.inputs.columns]
        return FitSummary(
            task=target.task,
            rows=len(table),
            scored_rows=test_rows,
            positive=target.positive_label,
            classes=list(target.classes) or None,
            threshold=choice.decision.threshold,
            target=target.summarize(len(table)),
            metric=plan.metric,
            metrics=self.scores,
            guessing=self.guessing,
            findings=self._findings(),
            model=SavedModel(
                winner.learner,
                winner.title,
                winner.settings,
                refit,
                training_rows + refit * test_rows,
                self.saved_model.features.width,
            ),
            source=table.source,
            columns=plan.inputs.summaries,
            split=SplitSummary(
                training_rows, test_rows, len(choice.folds), choice.pooled, plan.seed
            ),
            candidates=choice.scores,
            importance=self.importance,
            words=self.words,
            mistakes=worst_mistakes(table, self.test, self.predictions, telling),
            detail=describe_classes(self.predictions, target.classes)
            if target.classes
            else describe_residuals(self.predictions),
        )

    def test_predictions(self) -> pl.DataFrame:
        """The test rows with their row numbers, and with the target as it was scored."""
        table, model, rows = self.reader.table, self.saved_model, self.test.rows
        columns = {name: table.column(name).gather(rows) for name in table.cells.columns}
        columns[self.test.name] = model.labels(self.test.values)
        [row] = free_names(["row"], list(columns))
        cells = pl.DataFrame({row: table.row_numbers[rows], **columns})
        answers = self.predictions.answers, self.predictions.proba
        return cells.hstack(model.answer_columns(*answers, beside=cells.columns))

    def _findings(self) -> list[Finding]:
        inputs = self.plan.inputs
        return [
            *cautions.against_guessing(METRICS[self.plan.metric], self.guessing),
            *cautions.too_good(self.scores, self.test, len(inputs.columns)),
            *cautions.copies(inputs.values, self.training, self.test),
            *cautions.too_few_rows(self.test),
            *self.choice.findings,
            *cautions.pooled_folds(self.choice.pooled),
            *cautions.ordered_classes(self.test),
            *self.reader.table.findings,
            *self.reader.findings,
        ]
