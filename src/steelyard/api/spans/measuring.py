"""`score`, `compare` and `agree` on spans."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl

from steelyard.api.reported import Reported
from steelyard.core.messages import Lang
from steelyard.extraction.agreement import measure_markers, read_markers
from steelyard.extraction.judging import Judgement
from steelyard.extraction.results import SpanAgreeSummary, SpanEvaluation, SpanScoreSummary
from steelyard.extraction.scoring import SpanTruth, compared_spans, predicted_columns, score_summary
from steelyard.io.table import Table
from steelyard.io.writer import table_bytes
from steelyard.model.extractor import Extractor, not_for_extraction
from steelyard.report.charts.drawing import Chart
from steelyard.report.spans import span_charts, span_page, span_text
from steelyard.scoring.columns import PredictionTable
from steelyard.scoring.config import TruthConfig
from steelyard.scoring.result import CompareSummary, ModelScores, ScoredColumns

Evaluation = TypeVar("Evaluation", bound=SpanEvaluation)


@dataclass(frozen=True, repr=False)
class SpanResult(Reported[Evaluation]):
    def draw(self) -> dict[str, Chart]:
        return span_charts(self.summary, self.lang)

    def to_text(self) -> str:
        return span_text(self.summary, self.lang)

    def to_html(self) -> str:
        return span_page(self.summary, self.charts, self.lang)


@dataclass(frozen=True, repr=False)
class SpanAgreeResult(SpanResult[SpanAgreeSummary]):
    consensus: dict[str, pl.DataFrame]

    def files(self) -> dict[str, bytes]:
        name = "consensus-majority.csv"
        return super().files() | {name: table_bytes(self.consensus["majority"], Path(name))}


def refuse_given(**options: Any) -> None:
    """Refuse the options that are for other tasks."""
    for name, value in options.items():
        if value is not None and value != []:
            raise not_for_extraction(name)


def _truth(
    table: PredictionTable,
    config: TruthConfig,
    columns: Sequence[str],
    predicted: Sequence[str],
    text: str | None = None,
) -> SpanTruth:
    refuse_given(order=config.order, positive=config.positive, weight=config.weight)
    ours, theirs = table.truth.table, table.answers.table
    if ours is not theirs:
        matched = np.flatnonzero(table.matched >= 0)
        ours, theirs = ours.take(matched), theirs.take(table.matched[matched])
    truth = SpanTruth.read(
        ours,
        theirs,
        columns,
        predicted,
        text=text,
        separator=config.separator,
        blank=config.blank,
        group=config.group,
        seed=config.seed,
    )
    truth.findings += [finding for finding in table.findings if finding not in truth.findings]
    return truth


def score_spans(
    table: PredictionTable,
    config: TruthConfig,
    columns: Sequence[str],
    pred: Sequence[str],
    metric: str | None,
    by: Sequence[str],
    lang: Lang,
) -> SpanResult[SpanScoreSummary]:
    predicted = predicted_columns(table.answers.table, pred)
    truth = _truth(table, config, columns, predicted)
    judgement = truth.judge(predicted, config.separator)
    return SpanResult(score_summary(truth, predicted, judgement, metric, by), lang, table.paths)


def compare_columns(
    table: PredictionTable,
    config: TruthConfig,
    columns: Sequence[str],
    pred: Sequence[str],
    metrics: Sequence[str],
) -> CompareSummary:
    truth = _truth(table, config, columns, pred)
    judgements = {name: truth.judge([name], config.separator) for name in pred}
    return _compared(truth, judgements, metrics, ScoredColumns(", ".join(columns), [*pred], [], []))


def compare_extractors(
    table: PredictionTable,
    config: TruthConfig,
    columns: Sequence[str],
    models: Mapping[str, Extractor],
    metrics: Sequence[str],
) -> CompareSummary:
    first = next(iter(models.values()))
    columns = columns or first.targets
    truth = _truth(table, config, columns, (), table.truth.table.find(first.text))
    scored = ScoredColumns(", ".join(columns), [], [], [], (*models,))
    return _compared(truth, truth.run(models), metrics, scored)


def _compared(
    truth: SpanTruth,
    judgements: Mapping[str, Judgement],
    metrics: Sequence[str],
    scored: ScoredColumns,
) -> CompareSummary:
    metrics = list(dict.fromkeys(metrics)) or ["span_f1"]
    comparisons, best = compared_spans(judgements, metrics)
    table, tested = truth.examples.table, len(truth.trial.truth)
    return CompareSummary(
        task="extraction",
        rows=len(table),
        scored_rows=tested,
        positive=None,
        classes=[*truth.trial.fields],
        metric=metrics[0],
        best=best,
        models=[
            ModelScores(name, {metric: own.metrics[metric] for metric in metrics})
            for name, own in judgements.items()
        ],
        comparisons=comparisons,
        findings=truth.trial.cautions() + truth.findings,
        source=table.source,
        scored_columns=scored,
        trained_on=len(truth.rows) - tested,
    )


def agree_on_spans(table: Table, seed: int, lang: Lang, **layout: Any) -> SpanAgreeResult:
    summary, consensus = measure_markers(read_markers(table, **layout), seed)
    return SpanAgreeResult(summary, lang, [table.path], {"majority": consensus})
