"""`compare`: read each model's column, and test the models in pairs."""

from collections.abc import Mapping
from dataclasses import replace

from steelyard.audit import cautions
from steelyard.core.errors import InputError, require_one_of
from steelyard.core.messages import Phrase, option
from steelyard.evaluation.comparison import best_of, compare_pairs
from steelyard.io.table import Table
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import metrics_for
from steelyard.scoring.batches import Batches
from steelyard.scoring.columns import ModelColumns, PredictionTable, named_classes
from steelyard.scoring.config import TruthConfig
from steelyard.scoring.misreadings import other_coding, require_forwards
from steelyard.scoring.result import CompareSummary, ModelScores, ScoredColumns
from steelyard.scoring.truth import read_truth

# The pairs grow with the square: this many models make 435 tests for each metric.
MOST_MODELS = 30


def model_columns(
    table: Table, pred: list[str], score: list[str], proba: list[str], allow_unknown: bool
) -> dict[str, ModelColumns]:
    """Return the models by name. Each has one column, and all are of one kind."""
    given = [table.find(name) for name in (*pred, *score, *proba)]
    if sum(map(bool, (pred, score, proba))) != 1 or not 2 <= len(set(given)) <= MOST_MODELS:
        raise InputError(
            Phrase(
                f"A comparison takes 2 to {MOST_MODELS} different columns of one kind.",
                f"比较需要 2 到 {MOST_MODELS} 个同一种类的不同列。",
            ),
            hint=Phrase(
                f"Repeat one of {option('pred')}, {option('score')} and "
                f"{option('proba')}, once for each model.",
                f"请重复使用 {option('pred')}、{option('score')}、{option('proba')} 中的一种，"
                "每个模型一次。",
            ),
        )
    if pred:
        return {name: ModelColumns(pred=name, allow_unknown=allow_unknown) for name in given}
    return {
        name: ModelColumns(score=[name]) if score else ModelColumns(proba=[name]) for name in given
    }


def compare_models(
    table: PredictionTable, truth: TruthConfig, columns: dict[str, ModelColumns], wanted: list[str]
) -> CompareSummary:
    """The first of the `wanted` metrics decides which model is best."""
    [batch] = Batches(table, read_truth(table, truth, list(columns.values())), truth)
    by_name = _are_named_after_classes([*columns], batch.target.task.classes)
    models = {
        n: batch.predictions(replace(column, by_name=by_name)) for n, column in columns.items()
    }
    summary = compared(table, models, wanted, ScoredColumns.of(batch.target.name, columns.values()))
    has_winner = any(comparison.better for comparison in summary.comparisons)
    require_forwards(models, is_told=truth.positive is not None, has_winner=has_winner)
    for name, rows in models.items():
        for finding in other_coding(rows, name):
            raise InputError(finding.message)
    return summary


def _are_named_after_classes(columns: list[str], classes: tuple[str, ...]) -> bool:
    """If nothing else tells proba_0 from proba_1, the digits number the models."""
    each_names_one = all(named_classes([name], classes) != [-1] for name in columns)
    return each_names_one and len({*named_classes(columns, classes)} - {-1}) < 2


def compared(
    table: PredictionTable,
    models: Mapping[str, Predictions],
    wanted: list[str],
    scored: ScoredColumns,
) -> CompareSummary:
    first = next(iter(models.values()))
    task = first.task
    # Saved models of several classes are judged by their answers, as their reports are.
    is_ranked = first.is_ranked and (not scored.model or task.positive is not None)
    metrics = metrics_for(task.scope, averages=True)
    wanted = list(dict.fromkeys(wanted)) or [task.default_metric(ranked=is_ranked, paired=True)]
    for name in wanted:
        require_one_of("metric", name, list(metrics))
    comparisons = [pair for name in wanted for pair in compare_pairs(metrics[name], models)]

    findings = []
    for name, rows in models.items():
        auc = metrics["roc_auc"].measure(rows) if rows.is_ranked else None
        findings += cautions.reversed_scores(auc, name, task.positive_label)
    findings += cautions.small_test(len(first)) + cautions.few_groups(first.group_count)
    return CompareSummary(
        task=task.name,
        rows=len(table.truth.table),
        scored_rows=len(first),
        positive=task.positive_label,
        classes=list(task.classes) or None,
        metric=wanted[0],
        best=best_of(models, comparisons, wanted[0]),
        models=[
            ModelScores(name, {metric: metrics[metric].estimate(rows) for metric in wanted})
            for name, rows in models.items()
        ],
        comparisons=comparisons,
        findings=findings + table.findings,
        source=table.truth.table.source,
        scored_columns=scored,
    )
