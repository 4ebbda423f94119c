"""Checking the result: the one place where a fit's checks are run and its findings gathered."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import polars as pl

from steelyard.audit import cautions, copies, weaknesses
from steelyard.audit.checks import DOMINANT_COLUMN, CheckResult, ran, skipped
from steelyard.audit.dominance import check_dominance
from steelyard.audit.learning_curve import learning_curve
from steelyard.core.concurrency.parallel import Threads
from steelyard.core.findings import Finding
from steelyard.features.prepared import with_masks
from steelyard.io.table import Table, free_names
from steelyard.metrics.families import Metric
from steelyard.metrics.predictions import Predictions
from steelyard.model.drift import DriftReport
from steelyard.model.model import Model
from steelyard.search.grids import describe_grids
from steelyard.search.results import CurvePoint, GridScores
from steelyard.search.selection import BUDGET_REACHED
from steelyard.search.space.effort import EFFORTS
from steelyard.search.winner import SearchResult
from steelyard.tasks.catalog import behaviour_of
from steelyard.training.audited import Audited
from steelyard.training.evaluation import Evaluation, quick_model
from steelyard.training.holdout import Holdout
from steelyard.training.interpretation.importance import column_importance
from steelyard.training.result import ColumnImportance, SideScores
from steelyard.training.selection import Selection
from steelyard.training.setup.dataset import Dataset
from steelyard.training.setup.pairs import still_compared


@dataclass(frozen=True)
class Review:
    checks: list[CheckResult]
    findings: list[Finding]
    importance: list[ColumnImportance]
    curve: list[CurvePoint]
    grids: list[GridScores]
    suspects: pl.DataFrame


def review(
    dataset: Dataset,
    audited: Audited,
    holdout: Holdout,
    selection: Selection,
    model: Model,
    evaluation: Evaluation,
    failures: list[Finding],
    threads: Threads | None,
) -> Review:
    """Run every check on the tested model. With no `threads`, skip those that train more models."""
    leaks, training, found = selection.leaks, selection.training, selection.found
    test = holdout.test
    metric = training.metric
    test_file = holdout.test_file
    importance = column_importance(found, threads) if threads else []
    is_thorough = threads and EFFORTS[dataset.recipe.effort].runs_every_fold
    curve, trend = learning_curve(found, threads) if threads and is_thorough else ([], [])
    grids, grid_edges = describe_grids(found.scores, metric)
    suspects = _suspect_rows(dataset.table, found)
    with_leaks = evaluation.with_leaks.metrics[metric.name].value if evaluation.with_leaks else None

    was_cut = any(deadline.was_reached for deadline in found.deadlines)

    # In the order that the user reads them: what bears on the score comes first.
    entries: list[CheckResult | Finding] = [
        cautions.check_guessing(metric, evaluation.guessing, len(test.rows)),
        leaks.check_leaks(metric, with_leaks, evaluation.scores[metric.name].value),
        *audited.checks,
        _check_seen(holdout, evaluation.seen_in_training, metric),
        leaks.check_suspects(),
        _check_dominance(dataset, holdout, selection, evaluation, importance, threads),
        cautions.check_near_perfect(evaluation.scores, len(test.rows), training.names),
        cautions.check_test_size(len(test.rows)),
        cautions.check_class_sizes(test),
        copies.check_copies(holdout.whole.target, holdout.whole.names),
        copies.check_conflicts(training.target, dataset.inputs.values, dataset.table.row_numbers),
        weaknesses.check_slices(found),
        _check_drift(dataset, holdout, model),
        *audited.notes,
        *trend,
        *failures,
        *cautions.suspect_labels(suspects.height),
        *cautions.few_groups(evaluation.predictions.group_count),
        *found.findings,
        *[BUDGET_REACHED] * (was_cut and BUDGET_REACHED not in found.findings),
        *cautions.ordered_classes(test),
        *still_compared(dataset.findings, leaks.left_out),
        *((*test_file.table.findings, *test_file.all_findings) if test_file else ()),
        *grid_edges,
    ]
    checks = [entry for entry in entries if isinstance(entry, CheckResult)]
    findings = [f for e in entries for f in (e.findings if isinstance(e, CheckResult) else [e])]
    return Review(checks, findings, importance, curve, grids, suspects)


def _check_dominance(
    dataset: Dataset,
    holdout: Holdout,
    selection: Selection,
    evaluation: Evaluation,
    importance: list[ColumnImportance],
    threads: Threads | None,
) -> CheckResult:
    guessing = evaluation.guessing
    if threads is None or guessing is None or not (guessing.beaten or guessing.borderline):
        return skipped(DOMINANT_COLUMN)
    training = selection.training

    def quick_without(names: Collection[str]) -> Predictions:
        return holdout.predictions(
            lambda part, test: quick_model(
                replace(training, target=part.target).without(names), test, threads
            )
        )

    losses = {column.name: column.loss for column in importance}
    leaks = selection.leaks
    settled = {*leaks.suspects, *dataset.recipe.keep}.union(*leaks.suspect_pairs)
    if timeline := training.target.timeline:  # which is known in advance
        settled.update(timeline.columns)
    tested = evaluation.predictions
    lead = guessing.lead.value
    return check_dominance(training, losses, tested, lead, quick_without, settled)


def _check_seen(holdout: Holdout, seen: SideScores | None, metric: Metric) -> CheckResult:
    if holdout.test_file is None:
        return skipped("seen-in-training")
    findings = []
    if seen:
        findings = [cautions.seen_in_training(seen.rows, metric, seen.metrics[metric.name].value)]
    return ran("seen-in-training", findings, len(holdout.test_file.table), holdout.whole.names)


def _check_drift(dataset: Dataset, holdout: Holdout, model: Model) -> CheckResult:
    """Only a test file can differ: other test rows are drawn from the same table."""
    profiles = model.profiles if holdout.test_file else ()
    rows = holdout.test.rows
    drift = DriftReport.of(profiles, with_masks(model.columns, holdout.whole.prepared), rows)
    if holdout.test_file:  # its rows come after the table's
        numbers = holdout.test_file.table.row_numbers
        drift = drift.numbered(numbers[rows - len(dataset.table)])
    columns = [profile.column for profile in drift.compared] or list(drift.outliers)
    return ran("drift", drift.findings(), len(rows), columns) if columns else skipped("drift")


def _suspect_rows(table: Table, found: SearchResult) -> pl.DataFrame:
    """Return training rows, with what a model that had not seen them says and its doubt."""
    places, answers, doubt = weaknesses.suspect_labels(found)
    rows = found.problem.target.rows[found.validated[places]]
    suggested = behaviour_of(found.problem.task).cells(answers)
    ours = [pl.Series(table.row_numbers[rows]), suggested, pl.Series(doubt)]
    titles = free_names(["row", "suggested", "doubt"], table.cells.columns)
    return pl.DataFrame(dict(zip(titles, ours, strict=True))).hstack(table.cells[rows])
