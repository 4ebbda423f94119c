"""Gathering what a fit did into its summary and its table of test predictions."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite

import polars as pl

from steelyard.audit import cautions, copies, leaks, structure, weaknesses
from steelyard.audit.checks import checks_of
from steelyard.core.findings import Finding
from steelyard.core.values import Estimate
from steelyard.evaluation.baseline import compare_with_guessing
from steelyard.evaluation.classes import describe_classes
from steelyard.evaluation.comparison import compare_pairs
from steelyard.evaluation.mistakes import worst_mistakes
from steelyard.evaluation.residuals import describe_residuals
from steelyard.evaluation.results import Guessing, Scores
from steelyard.evaluation.scores import estimate_all
from steelyard.io.table import Table, free_names
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS, metrics_for
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import marked_as_leaks
from steelyard.schema.target import Target
from steelyard.search.grids import describe_grids
from steelyard.training.dataset import Plan
from steelyard.training.fit import Outcome
from steelyard.training.result import (
    EstimatorScores,
    FitSummary,
    SavedModel,
    SideScores,
    SplitSummary,
)


@dataclass(frozen=True)
class Run:
    reader: ColumnReader
    test_file: ColumnReader | None
    plan: Plan
    labelled: Target  # all of DATA's, with its copies
    outcome: Outcome

    @property
    def _tested(self) -> tuple[Table, Target]:
        """The table that holds the test rows, and their places in it."""
        test = self.outcome.test
        if self.test_file is None:
            return self.reader.table, test
        return self.test_file.table, replace(test, rows=test.rows - len(self.reader.table))

    def summary(self) -> FitSummary:
        plan, outcome, table, target = self.plan, self.outcome, self.reader.table, self.plan.target
        choice, rows, metric = outcome.choice, outcome.predictions, METRICS[plan.metric]
        scores, known = estimate_all(rows, target.task.scope), outcome.training.values
        guessing = compare_with_guessing(
            rows, known, metric, scores, metrics_for(target.task.scope)
        )
        grids, at_edges = describe_grids(choice.scores, metric)
        tested_table, test = self._tested
        telling = [
            tested_table.find(each.name)
            for each in outcome.importance or outcome.saved_model.columns
        ]
        nested = plan.recipe.split.outer_folds
        with_leaks, seen = (
            self._apart(each) for each in (outcome.with_leaks, outcome.seen_in_training)
        )
        findings = self._findings(scores, guessing, with_leaks, seen) + at_edges
        return FitSummary(
            task=target.task.name,
            rows=len(table),
            scored_rows=len(rows),
            positive=target.task.positive_label,
            classes=list(target.task.classes) or None,
            threshold=choice.decision.threshold,
            target=target.summarize(len(table)),
            metric=plan.metric,
            metrics=scores,
            guessing=guessing,
            findings=findings,
            source=table.source,
            mistakes=worst_mistakes(tested_table, test, rows, telling),
            detail=describe_classes(rows, target.task.classes)
            if target.task.classes
            else describe_residuals(rows),
            model=SavedModel(
                choice.winner.learner,
                choice.winner.title,
                choice.winner.settings,
                outcome.saved_rows > len(outcome.training.rows) or bool(nested),
                outcome.saved_rows,
                max(each.features.width for each in outcome.saved_model.pipelines),
            ),
            columns=marked_as_leaks(plan.inputs.summaries, outcome.leaks.left_out),
            split=self._split(),
            candidates=list(choice.scores.values()),
            importance=outcome.importance,
            words=outcome.words,
            grids=grids,
            loss_curve=choice.loss_curve,
            estimators=[self._rival(name, scores) for name in outcome.rivals],
            with_leaks=with_leaks,
            seen_in_training=seen,
            learning_curve=outcome.curve,
            suspect_labels=self.suspect_labels.height,
            checks=checks_of(findings, self._checks_not_run()),
        )

    def _apart(self, rows: Predictions | None) -> SideScores | None:
        return (
            None
            if rows is None
            else SideScores(len(rows), estimate_all(rows, self.plan.target.task.scope))
        )

    def _findings(
        self,
        scores: Scores,
        guessing: Guessing | None,
        with_leaks: SideScores | None,
        seen: SideScores | None,
    ) -> list[Finding]:
        outcome, metric, name = self.outcome, METRICS[self.plan.metric], self.plan.metric
        findings = cautions.against_guessing(metric, guessing)
        if with_leaks:
            values = with_leaks.metrics[name].value, scores[name].value
            findings.append(cautions.leak(outcome.leaks.left_out, metric, *values))
        if seen:
            findings.append(cautions.seen_in_training(seen.rows, metric, seen.metrics[name].value))
        readers = [self.reader, *filter(None, [self.test_file])]
        return [
            *findings,
            *outcome.leaks.findings(),
            *cautions.too_good(scores, outcome.test, len(outcome.saved_model.columns)),
            *cautions.too_few_rows(outcome.test),
            *copies.about_copies(self.labelled),
            *copies.conflicting_labels(
                outcome.training, self.plan.inputs.values, self.reader.table.row_numbers
            ),
            *outcome.findings,
            *cautions.suspect_labels(self.suspect_labels.height),
            *cautions.few_groups(outcome.predictions.group_count),
            *outcome.choice.findings,
            *cautions.screened(len(outcome.searched.rows), len(outcome.training.rows)),
            *cautions.pooled_folds(outcome.choice.pooled),
            *cautions.ordered_classes(outcome.test),
            *(each for reader in readers for each in (*reader.table.findings, *reader.findings)),
        ]

    def _checks_not_run(self) -> list[str]:
        split, rows, skipped = self.plan.recipe.split, len(self.outcome.training.rows), []
        if self.test_file is None:
            skipped += ["seen-in-training", "drift"]
        if not self.plan.target.task.classes:
            skipped += ["rare-class", "conflicting-labels"]
        if split.group or split.time or not self.outcome.diagnosed or rows < structure.FEWEST_ROWS:
            skipped += ["repeated-subject", "timeline"]
        if len(self.plan.inputs.columns) < 2 or rows < leaks.FEWEST_ROWS:
            skipped += ["leak", "possible-leak", "near-perfect"]
        return skipped

    @cached_property
    def suspect_labels(self) -> pl.DataFrame:
        """Training rows, with what a model that had not seen them says and how much it doubts."""
        choice, model, table = self.outcome.choice, self.outcome.saved_model, self.reader.table
        places, doubt = weaknesses.suspect_labels(choice)
        rows = self.outcome.searched.rows[choice.validated[places]]
        ours = [
            pl.Series(table.row_numbers[rows]),
            model.labels(choice.out_of_fold.answers[places]),
            pl.Series(doubt),
        ]
        names = free_names(["row", "suggested", "doubt"], table.cells.columns)
        return pl.DataFrame(dict(zip(names, ours, strict=True))).hstack(table.cells[rows])

    def _split(self) -> SplitSummary:
        split, outcome, folds = self.plan.recipe.split, self.outcome, self.outcome.choice.folds
        return SplitSummary(
            training_rows=len(outcome.training.rows),
            test_rows=len(outcome.test.rows),
            folds=len(folds),
            repeats=1 if split.time else split.repeats,
            stratified=split.stratify and not split.time,
            validation_rows=len(folds[0].validation) if split.validation_share else None,
            outer_folds=split.outer_folds,
            group=split.group,
            time=split.time,
            test_file=self.test_file.table.source.name if self.test_file else None,
            pooled=outcome.choice.pooled,
            seed=self.plan.seed,
        )

    def _rival(self, name: str, ours: Scores) -> EstimatorScores:
        (fold_scores, rows), metric = self.outcome.rivals[name], self.plan.metric
        scores, sentence = estimate_all(rows, self.plan.target.task.scope), None
        if isinstance(scores[metric], Estimate) and isinstance(ours[metric], Estimate):
            [own] = free_names(["Steelyard"], [name])
            sentence = compare_pairs(METRICS[metric], {own: self.outcome.predictions, name: rows})[
                0
            ].sentence
        return EstimatorScores(name, list(filter(isfinite, fold_scores)), scores, sentence)

    def test_predictions(self) -> pl.DataFrame:
        """The test rows with their row numbers, and with the target as it was scored."""
        (table, test), model, rows = (
            self._tested,
            self.outcome.saved_model,
            self.outcome.predictions,
        )
        columns = {name: table.column(name).gather(test.rows) for name in table.cells.columns}
        columns[table.find(test.name)] = model.labels(test.values)
        [row] = free_names(["row"], list(columns))
        cells = pl.DataFrame({row: table.row_numbers[test.rows], **columns})
        return cells.hstack(model.answer_columns(rows.answers, rows.proba, beside=cells.columns))
