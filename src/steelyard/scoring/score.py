"""`score`: add each batch to one accumulator, and measure the sample that it gives."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import polars as pl

from steelyard.audit import cautions
from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option, quoted
from steelyard.evaluation.baseline import compare_with_guessing
from steelyard.evaluation.results import Slice
from steelyard.evaluation.scores import estimate_all
from steelyard.evaluation.thresholds import gains_table, threshold_table
from steelyard.io.cells import as_text
from steelyard.metrics.families import Metric
from steelyard.metrics.inputs.arraylike import scale_of
from steelyard.metrics.predictions import Predictions, Sample
from steelyard.metrics.ranking import Ranking
from steelyard.metrics.table import metrics_for
from steelyard.schema.columns import ColumnReader
from steelyard.schema.kinds import infer_kind
from steelyard.schema.labels import joined_spellings, numbered
from steelyard.scoring.accumulator import Accumulator, scratch_file
from steelyard.scoring.answers import names_a_class
from steelyard.scoring.batches import Batch, Batches
from steelyard.scoring.config import ScoreConfig
from steelyard.scoring.contradictions import OneModelCheck
from steelyard.scoring.misreadings import is_backwards, other_coding, which_way
from steelyard.scoring.result import ScoredColumns, ScoreSummary
from steelyard.tasks.catalog import behaviour_of
from steelyard.tasks.mistakes import sized_mistakes

# Each slice is bootstrapped on its own, and takes a row of the report.
_MOST_SLICES = 200
# Up to this many numbers or dates, such as grades or months, are each worth a slice.
_MOST_EXACT_VALUES = 20
# Fifths show a trend, and still leave many rows in each band.
_BANDS = 5


def score_batches(batches: Batches, config: ScoreConfig) -> ScoreSummary:
    config = replace(config, model=config.model.found_in(batches.table.answers.table))
    metrics = config.metrics(batches.target.task)
    slices = list[Slice]()
    # Of a long file no other columns are read, so its mistakes are shown without their cells.
    columns = [] if batches.is_long else batches.table.truth.table.cells.columns
    shown = [name for name in columns if name not in (batches.target.name, *config.model.names)]

    with scratch_file() if batches.is_long else nullcontext() as scratch:
        gathered = Accumulator(scratch, config.truth.seed)
        one_model = OneModelCheck(config.model)
        for batch in batches:
            rows = batch.predictions(config.model, config.threshold)
            if one_model.is_needed and rows.task.is_exclusive:
                one_model.add(rows, names_a_class(batch.table, batch.target, config.model))
            gathered.add(rows, sized_mistakes(batch.table.truth.table, batch.target, rows, shown))
            for name in config.by:  # with slices, there is only one batch
                slices += score_slices(batch, rows, name, _headline(rows, metrics, config))
        one_model.require()
        del batch, rows  # so that the last batch takes no room beside the sorted scores
        return _summarize(batches, gathered, metrics, slices, config)


def _headline(rows: Predictions, metrics: Mapping[str, Metric], config: ScoreConfig) -> Metric:
    return metrics[config.metric or rows.task.default_metric(ranked=rows.predicted is None)]


def _summarize(
    batches: Batches,
    gathered: Accumulator,
    metrics: Mapping[str, Metric],
    slices: list[Slice],
    config: ScoreConfig,
) -> ScoreSummary:
    target = batches.target
    task = batches.target.task
    model = config.model
    rows = gathered.sample([goal.objective for goal in config.goals])
    behaviour = behaviour_of(task)
    ranked = _positive_ranking(rows, config)
    headline = _headline(rows.form, metrics, config)
    scores = estimate_all(rows, task.scope, metrics)
    guessing = compare_with_guessing(rows, behaviour.guesses(rows), headline, scores, metrics)
    auc = scores["roc_auc"].value if rows.form.is_ranked else None
    ranked_by = model.score or model.proba or [""]
    if rows.form.is_ranked and is_backwards(scores["roc_auc"]) and config.truth.positive is None:
        raise which_way(ranked_by, task)
    at_a_half = task.takes_threshold and model.proba and not model.pred
    return ScoreSummary(
        task=task.name,
        rows=batches.rows_read,
        scored_rows=len(rows),
        positive=task.positive_label,
        classes=list(task.classes) or None,
        threshold=0.5 if config.threshold is None and at_a_half else config.threshold,
        target=target.summarize_counts(batches.rows_read - len(rows), rows.class_rows),
        metric=headline.name,
        metrics=scores,
        guessing=guessing,
        findings=[
            *cautions.against_guessing(headline, guessing),
            *cautions.reversed_scores(auc, ranked_by[0], task.positive_label),
            *other_coding(rows, model.names[0]),
            *cautions.small_test(len(rows)),
            *cautions.rare_classes(target, rows.class_rows),
            *cautions.few_groups(rows.group_count),
            *([] if config.truth.order else cautions.ordered_classes(target)),
            *batches.table.findings,
        ],
        source=batches.table.truth.table.source,
        mistakes=gathered.mistakes,
        detail=behaviour.describe(rows, beta=config.beta, mirrored=len(model.score) == 1),
        scored_columns=ScoredColumns.of(target.name, [model]),
        beta=config.beta,
        weight=config.truth.weight,
        group=config.truth.group,
        thresholds=threshold_table(ranked, probabilities=not model.score) if ranked else [],
        gains=gains_table(ranked) if ranked else [],
        best_thresholds=[goal.best(ranked) for goal in config.goals] if ranked else [],
        slices=slices,
    )


def _positive_ranking(rows: Sample, config: ScoreConfig) -> Ranking | None:
    positive = rows.form.task.positive
    if positive is not None and positive in rows.ranked_classes:
        return rows.ranking(positive)
    if config.goals:
        raise InputError(
            Phrase(
                "Choosing a threshold needs rows of two classes, and "
                f"{option('score')} or {option('proba')}.",
                f"选择阈值需要两个类别的行，以及 {option('score')} 或 {option('proba')}。",
            )
        )
    return None


def score_slices(batch: Batch, rows: Predictions, name: str, headline: Metric) -> list[Slice]:
    reader = batch.table.truth
    scope = rows.task.scope
    name = reader.table.find(name)
    metrics = metrics_for(scope) | {headline.name: headline}
    return [
        Slice(name, value, len(part), estimate_all(rows.take(part), scope, metrics))
        for value, part in _slices(reader, name, batch.target.rows).items()
    ]


def _slices(reader: ColumnReader, name: str, rows: Ints) -> dict[str, Ints]:
    """Return each value's places within `rows`. Many numbers or dates are cut into bands."""
    cells = reader.table.column(name)
    labels, codes = numbered(cells.gather(rows))
    if len(labels) > _MOST_EXACT_VALUES and (kind := infer_kind(name, cells)) in ("number", "date"):
        return _bands(reader.read(reader.describe(name, kind)).gather(rows))
    if len(labels) > _MOST_SLICES:
        raise InputError(
            Phrase(
                f"{quoted(name)} has {len(labels):,} values; "
                f"{option('by')} takes {_MOST_SLICES} at most.",
                f"{quoted(name)} 有 {len(labels):,} 个不同的值；"
                f"{option('by')} 最多接受 {_MOST_SLICES} 个。",
            )
        )
    labels, codes = joined_spellings(labels, codes)
    scale = scale_of(labels)
    order = range(len(labels)) if scale is None else np.argsort(scale)
    found = {labels[at]: np.flatnonzero(codes == at) for at in order}
    found[""] = np.flatnonzero(codes < 0)
    return {label: part for label, part in found.items() if len(part)}


def _bands(values: pl.Series) -> dict[str, Ints]:
    band = ((values.rank("min") - 1) * _BANDS // values.count()).cast(pl.Int64).fill_null(_BANDS)
    found = {}
    for value in band.unique().sort():
        ends = as_text(values.filter(band == value).sort().gather([0, -1])).drop_nulls()
        found[" – ".join(ends.unique(maintain_order=True))] = np.flatnonzero(
            (band == value).to_numpy()
        )
    return found
