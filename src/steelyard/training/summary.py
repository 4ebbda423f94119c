"""Reporting: a fit's summary, and its table of test predictions."""

from dataclasses import replace

import numpy as np
import polars as pl

from steelyard.audit.checks import summarize_checks
from steelyard.audit.dependence.choice import Scheme
from steelyard.audit.dependence.findings import group_name, time_name
from steelyard.audit.label_forecast import forecast_labels
from steelyard.evaluation.scores import estimate_all
from steelyard.features.numbers import Excess
from steelyard.io.table import Table, free_names
from steelyard.language.encoders.bert import Bert
from steelyard.metrics.predictions import Predictions
from steelyard.model.model import Model
from steelyard.schema.inputs import pairs_among
from steelyard.schema.target import Target
from steelyard.search.results import CandidateScore
from steelyard.search.weak import against_people, trust_in
from steelyard.splits.fair import is_fair
from steelyard.tasks.catalog import behaviour_of
from steelyard.tasks.mistakes import worst_mistakes
from steelyard.tasks.output import ModelOutput
from steelyard.training.audited import Audited
from steelyard.training.evaluation import Evaluation
from steelyard.training.holdout import Holdout
from steelyard.training.interpretation.shapes import coefficients, column_shapes
from steelyard.training.result import (
    EncoderSummary,
    EstimatorScores,
    FitSummary,
    OtherSplit,
    RandomSplit,
    SavedModel,
    SplitSummary,
    WeakLabels,
    WordGroup,
)
from steelyard.training.review import Review
from steelyard.training.selection import Selection
from steelyard.training.setup.dataset import Dataset


def summarize(
    dataset: Dataset,
    audited: Audited,
    holdout: Holdout,
    selection: Selection,
    model: Model,
    saved: SavedModel,
    evaluation: Evaluation,
    checked: Review,
    words: list[WordGroup],
    estimators: list[EstimatorScores],
) -> FitSummary:
    target = dataset.target.by_people
    found = selection.found
    rows = evaluation.predictions
    task = target.task
    (table, test) = _tested_rows(dataset, holdout)
    sources = {column.name: column.sources for column in selection.training.columns}
    ranked = [column.name for column in checked.importance] or sources
    telling = [*dict.fromkeys(table.find(source) for name in ranked for source in sources[name])]
    return FitSummary(
        task=task.name,
        rows=len(dataset.table),
        scored_rows=len(rows),
        positive=task.positive_label,
        classes=list(task.classes) or None,
        threshold=found.decision.tuning.threshold,
        tag_thresholds=found.decision.tuning.tag_thresholds,
        target=target.summarize(len(dataset.table)),
        metric=found.problem.metric.name,
        metrics=evaluation.scores,
        guessing=evaluation.guessing,
        findings=checked.findings,
        source=dataset.table.source,
        mistakes=worst_mistakes(table, test, rows, telling),
        detail=behaviour_of(task).describe(evaluation.resampled if task.classes else rows),
        model=saved,
        columns=audited.describe_columns(dataset.inputs.summaries, selection.leaks),
        pairs=pairs_among(selection.training.columns),
        weak=_describe_weak(dataset.recipe.weak, holdout),
        split=_describe_split(audited, holdout, selection),
        candidates=list(found.scores.values()),
        importance=checked.importance,
        words=words,
        shapes=column_shapes(model, selection.training, checked.importance),
        coefficients=coefficients(model, selection.training),
        ranges=evaluation.ranges,
        acceptance=evaluation.acceptance,
        decision=evaluation.decision,
        weight=dataset.recipe.weight,
        grids=checked.grids,
        loss_curve=found.loss_curve,
        estimators=estimators,
        other_splits=evaluation.other_splits,
        random_split=_random_split(audited, evaluation.other_splits),
        with_leaks=evaluation.with_leaks,
        seen_in_training=evaluation.seen_in_training,
        learning_curve=checked.curve,
        label_forecast=forecast_labels(
            checked.curve,
            found.problem.metric,
            evaluation.scores,
            len(holdout.folds[-1].training),
            len(holdout.whole),
        ),
        new_classes=_share_of_new_classes(holdout.whole.target),
        suspect_labels=checked.suspects.height,
        checks=summarize_checks(checked.checks, "passed", "failed"),
        skipped_checks=summarize_checks(checked.checks, "skipped"),
    )


def _describe_weak(column: str | None, holdout: Holdout) -> WeakLabels | None:
    whole = holdout.whole
    if column is None or whole.weak is None:
        return None
    # A test file has no weak labels, so there they are scored on the training file.
    fair = whole.target.take(np.flatnonzero(is_fair(whole.target)))
    rows = against_people(fair if holdout.test_file else holdout.test, whole.seed)
    trust = trust_in(whole.target, whole.weak.rows)
    return WeakLabels(
        column,
        whole.weak_rows,
        float(trust.mean()) if len(trust) else 0.0,
        0 if rows is None else len(rows),
        None if rows is None else estimate_all(rows, whole.task.scope),
    )


def _share_of_new_classes(target: Target) -> float | None:
    """A new row is of a new class about as often as a known row is alone in its own (Good 1953)."""
    if not target.task.is_exclusive:
        return None
    return float((target.class_rows == 1).sum() / len(target.rows))


def _random_split(audited: Audited, others: list[OtherSplit]) -> RandomSplit | None:
    if not (audited.is_chosen or audited.oversampled_rows):
        return None
    random = (other for other in others if other.scheme == "random")
    return next(
        (
            RandomSplit(other_split.rows, other_split.metrics, other_split.comparison)
            for other_split in random
        ),
        None,
    )


def describe_saved(
    model: Model, file: bytes, winner: CandidateScore, rows: int, *, refit: bool
) -> SavedModel:
    return SavedModel(
        winner.learner,
        winner.title,
        winner.settings,
        refit,
        rows,
        features=max(
            pipeline.features.width
            for pipeline in model.pipelines
            if not isinstance(pipeline.features.steps[0], Excess)
        ),
        bytes=len(file),
        rows_a_second=max(int(float(f"{1e9 / model.work:.1g}")), 1),
        class_weights=model.decision.tuning.class_weights,
        encoders=_describe_encoders(model),
    )


def _describe_encoders(model: Model) -> list[EncoderSummary]:
    used = model.all_encoders
    named = ((e.name, len(e.weights.layers) if isinstance(e, Bert) else None) for e in used)
    return [EncoderSummary(*pair) for pair in dict.fromkeys(named)]


def _describe_split(audited: Audited, holdout: Holdout, selection: Selection) -> SplitSummary:
    split = audited.split
    folds = selection.found.folds
    chosen = audited.scheme if audited.is_chosen else Scheme()
    time = split.time or time_name(chosen)
    target = holdout.whole.target
    is_dealt = target.chosen is None and target.linked_groups is None
    searched = len(selection.found.problem)
    return SplitSummary(
        training_rows=len(selection.training),
        test_rows=len(holdout.test.rows),
        folds=len(folds),
        folds_run=selection.found.winner.folds,
        repeats=1 if time else split.repeats,
        stratified=split.stratify and not time and is_dealt,
        validation_rows=len(folds[0].validation) if split.validation_share else None,
        outer_folds=None if holdout.tests_the_winner else len(holdout.folds),
        group=split.group or group_name(chosen),
        time=time,
        blocks=split.scheme == "blocks" and not holdout.test_file,
        audited=bool(chosen),
        chosen_rows=0 if holdout.test_file else int((~is_fair(target)).sum()),
        oversampled_rows=audited.oversampled_rows,
        test_file=holdout.test_file.table.source.name if holdout.test_file else None,
        sampled_rows=searched if searched < len(selection.training) else None,
        pooled=selection.found.validation.pooled,
        seed=selection.training.seed,
    )


def _tested_rows(dataset: Dataset, holdout: Holdout) -> tuple[Table, Target]:
    """Return the table that holds the test rows, and their places in it."""
    test = holdout.test
    if holdout.test_file is None:
        return dataset.table, test
    return holdout.test_file.table, replace(test, rows=test.rows - len(dataset.table))


def predictions_table(dataset: Dataset, holdout: Holdout, rows: Predictions) -> pl.DataFrame:
    """Return the test rows with their row numbers, the target as scored, and the predictions."""
    table, test = _tested_rows(dataset, holdout)
    columns = {name: table.column(name).gather(test.rows) for name in table.cells.columns}
    columns[table.find(test.name)] = test.task.labels(test.values)
    [row] = free_names(["row"], list(columns))
    cells = pl.DataFrame({row: table.row_numbers[test.rows], **columns})
    return cells.hstack(ModelOutput(test.task, rows.answers, rows.proba).columns(cells.columns))
