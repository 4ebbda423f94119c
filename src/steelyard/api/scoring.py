"""`steelyard score`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from pathlib import Path
from typing import Literal, Unpack

import numpy as np

from steelyard.api.reported import Reported
from steelyard.audit import cautions
from steelyard.core.errors import InputError
from steelyard.core.keywords import ReadOptions, public
from steelyard.core.messages import Lang, Phrase
from steelyard.core.options import Names, PathLike, names, require_seed
from steelyard.core.values import Progress, TaskName, no_progress
from steelyard.evaluation import thresholds
from steelyard.evaluation.baseline import compare_with_guessing
from steelyard.evaluation.classes import describe_classes
from steelyard.evaluation.mistakes import CELLS_SHOWN, worst_mistakes
from steelyard.evaluation.residuals import describe_residuals
from steelyard.evaluation.results import Slice
from steelyard.evaluation.scores import estimate_all
from steelyard.io.folders import joined_parts
from steelyard.io.reader import Data, path_of, read_batches
from steelyard.io.table import Table
from steelyard.metrics.families import Metric
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import metrics_for
from steelyard.report.charts.drawing import Chart
from steelyard.report.charts.score import score_charts
from steelyard.report.page import evaluation_page
from steelyard.report.terminal import score_text
from steelyard.schema.columns import ColumnReader
from steelyard.scoring.batches import measure_in_parts
from steelyard.scoring.columns import AnswerSheet, Columns
from steelyard.scoring.config import Measured, Question, purposes_of
from steelyard.scoring.inputs import (
    Scored,
    listed_labels,
    open_sheet,
    sheet_findings,
    sheet_paths,
)
from steelyard.scoring.result import ScoreSummary
from steelyard.scoring.slices import slices_of

MOST_ROWS_HELD = 1_000_000
_BATCH_ROWS = 250_000


@dataclass(frozen=True, repr=False)
class ScoreResult(Reported[ScoreSummary]):
    def draw(self) -> dict[str, Chart]:
        return score_charts(self.summary, self.lang)

    def to_text(self) -> str:
        return score_text(self.summary, self.lang)

    def to_html(self) -> str:
        return evaluation_page("score.html", self.summary, self.charts, self.lang)


@public
def score(
    data: Data,
    truth: str,
    *,
    pred: str | None = None,
    score: Names = None,
    proba: Names = None,
    pred_file: Data = None,
    id: str | None = None,
    task: TaskName | None = None,
    positive: str | None = None,
    order: str | Sequence[object] | None = None,
    allow_unknown: bool = False,
    metric: str | None = None,
    beta: float | None = None,
    threshold: float | None = None,
    cost: str | Mapping[str, float] | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    weight: str | None = None,
    group: str | None = None,
    by: Names = None,
    auc_interval: Literal["logit", "plain"] = "logit",
    seed: int | None = None,
    out: PathLike | None = None,
    force: bool = False,
    lang: Lang = "en",
    progress: Progress = no_progress,
    **reading: Unpack[ReadOptions],
) -> ScoreResult:
    """Evaluates any model's labels, scores or probabilities against the truth."""
    question = Question(
        truth,
        Columns(pred, names(score), names(proba), allow_unknown),
        task,
        positive,
        listed_labels(order),
        metric,
        beta,
        threshold,
        purposes_of(cost, min_precision, min_recall),
        weight,
        group,
        names(by),
        auc_interval,
        require_seed(seed),
    )
    if pred_file is not None or id is not None or path_of(data) is None:
        answers = open_sheet(data, pred_file, id, reading)
        measured = _measure(answers, question)
    else:
        batches = partial(
            read_batches,
            data,
            reading,
            expected=[truth],
            rows=_BATCH_ROWS,
        )
        table, is_whole = _start_of(batches, question, path_of(data))
        reader = ColumnReader(table, reading)
        if is_whole:
            measured = _measure(AnswerSheet.of(reader), question)
        else:
            needed = partial(batches, only=question.columns_among)
            measured = measure_in_parts(needed, reader, question, progress)
    result = ScoreResult(_summary(measured, question), lang, sheet_paths(measured.sheet))
    if out is not None:
        result.save(out, force=force)
    return result


def _start_of(
    batches: Callable[..., Iterator[Table]], question: Question, path: Path | None
) -> tuple[Table, bool]:
    """The whole table, with some more columns to show mistakes by; or a long one's first row."""
    # Slices need all rows at once, and a pipe cannot be read again.
    most = MOST_ROWS_HELD if not question.by and path and (path.is_file() or path.is_dir()) else inf
    held, rows = [], 0
    for table in batches(only=partial(question.columns_among, others=CELLS_SHOWN)):
        held.append(table)
        if (rows := rows + len(table)) > most:
            return replace(
                table, cells=table.cells.clear(1), row_numbers=np.ones(1, np.int64), findings=()
            ), False
    return joined_parts(held), True


def _measure(sheet: AnswerSheet, question: Question) -> Measured:
    model, table = question.model_in(sheet.answers.table), sheet.truth.table
    target = question.truth_in(sheet, model)
    scored = Scored.of(sheet, target, question.weight, question.group, question.seed)
    target, rows = scored.target, scored.answers(model, question.threshold)
    metrics = question.metrics(target)
    headline, scores = (
        question.headline(metrics, rows),
        estimate_all(rows, target.task.scope, metrics),
    )
    ranked = rows.ranking(rows.positive) if rows.is_ranked and rows.positive is not None else None
    used = {target.name, model.pred, *model.score, *model.proba}
    return Measured(
        sheet=sheet,
        model=model,
        target=target,
        rows=len(table),
        scored_rows=len(rows),
        class_rows=target.class_rows,
        groups=rows.group_count,
        headline=headline,
        scores=scores,
        guessing=compare_with_guessing(rows, None, headline, scores, metrics),
        mistakes=worst_mistakes(
            table, target, rows, [n for n in table.cells.columns if n not in used]
        ),
        detail=describe_classes(
            rows, target.task.classes, beta=question.beta, mirrored=len(model.score) == 1
        )
        if target.task.classes
        else describe_residuals(rows),
        ranked=ranked if ranked and ranked.rarer_class_rows else None,
        slices=[each for name in question.by for each in _slices(scored, rows, name, headline)],
    )


def _summary(found: Measured, question: Question) -> ScoreSummary:
    target, model, ranked = found.target, found.model, found.ranked
    if question.purposes and ranked is None:
        raise InputError(
            Phrase(
                "Choosing a threshold needs rows of two classes, and --score or --proba.",
                "选择阈值需要两个类别的行，以及 --score 或 --proba。",
            )
        )
    auc = found.scores["roc_auc"].value if target.task.classes else None
    at_a_half = target.task.positive is not None and model.proba and not model.pred
    return ScoreSummary(
        task=target.task.name,
        rows=found.rows,
        scored_rows=found.scored_rows,
        positive=target.task.positive_label,
        classes=list(target.task.classes) or None,
        threshold=0.5 if question.threshold is None and at_a_half else question.threshold,
        target=target.summarize_counts(found.rows - found.scored_rows, found.class_rows),
        metric=found.headline.name,
        metrics=found.scores,
        guessing=found.guessing,
        findings=[
            *cautions.against_guessing(found.headline, found.guessing),
            *cautions.reversed_scores(
                auc, [*model.score, *model.proba, ""][0], target.task.positive_label
            ),
            *cautions.small_test(found.scored_rows),
            *cautions.rare_classes(target, found.class_rows),
            *cautions.few_groups(found.groups),
            *cautions.ordered_classes(target) * (not question.order),
            *sheet_findings(found.sheet),
        ],
        source=found.sheet.truth.table.source,
        mistakes=found.mistakes,
        detail=found.detail,
        beta=question.beta,
        weight=question.weight,
        group=question.group,
        thresholds=thresholds.threshold_table(
            ranked, probabilities=not model.score, cuts=found.cuts
        )
        if ranked
        else [],
        gains=thresholds.gains_table(ranked) if ranked else [],
        best_thresholds=[each.best(ranked) for each in question.purposes] if ranked else [],
        slices=list(found.slices),
    )


def _slices(scored: Scored, rows: Predictions, name: str, headline: Metric) -> list[Slice]:
    metrics = metrics_for(scored.target.task.scope) | {headline.name: headline}
    reader = scored.sheet.truth
    return [
        Slice(
            reader.table.find(name),
            value,
            len(part),
            estimate_all(rows.take(part), scored.target.task.scope, metrics),
        )
        for value, part in slices_of(reader, name, scored.target.rows).items()
    ]
