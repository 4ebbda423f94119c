"""`steelyard score` on a file that is too long to hold."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError, OutputError
from steelyard.core.messages import Phrase
from steelyard.core.values import Estimate, Progress
from steelyard.evaluation.baseline import lead_over
from steelyard.evaluation.mistakes import MISTAKES, worst_mistakes
from steelyard.evaluation.residuals import miss_sizes, worst_rows
from steelyard.evaluation.results import ClassDetail, Mistake, RegressionDetail
from steelyard.evaluation.scores import scores_by
from steelyard.io.table import Table
from steelyard.metrics.blocks import BLOCKS
from steelyard.schema.columns import ColumnReader
from steelyard.schema.labels import as_labels, places_in
from steelyard.scoring.columns import AnswerSheet, Columns, read_answers
from steelyard.scoring.config import Measured, Question
from steelyard.scoring.inputs import one_group
from steelyard.scoring.long_sheet import LongSheet
from steelyard.scoring.merged_classes import MergedClasses
from steelyard.scoring.merged_scores import MergedNumbers
from steelyard.scoring.merging import Merged


def measure_in_parts(
    batches: Callable[[], Iterator[Table]],
    reader: ColumnReader,
    question: Question,
    progress: Progress,
) -> Measured:
    progress(Phrase("Counting the labels", "统计类别"), 0, 0)
    model = question.model_in(reader.table)
    sheet = LongSheet.open(
        batches, reader, question.truth, model, partial(question.truth_in, model=model)
    )
    target, metrics = sheet.target, question.metrics(sheet.target)
    with _scratch() as folder:
        merged, read, mistakes = _merge(sheet, model, question, folder, progress)
        groups = None if question.group is None else merged.bootstrap().resamples.units
        if question.group is not None and groups == 1:
            raise one_group(question.group)
        progress(Phrase("Sorting", "排序"), 0, 0)
        found: MergedClasses | MergedNumbers
        if target.task.classes:
            found = MergedClasses(
                merged, target.task.classes, [each.merit for each in question.purposes]
            )
            detail: ClassDetail | RegressionDetail = found.detail(
                question.beta, mirrored=len(model.score) == 1
            )
            positive, varies = found.positive, np.count_nonzero(merged.class_rows) > 1
        else:
            found = MergedNumbers(merged)
            detail, positive, varies = found.detail(), None, found.varies
        scores, headline = (
            scores_by(found.estimate, target.task.scope, metrics),
            question.headline(metrics, merged.form),
        )
        own = scores[headline.name]
        guessing = (
            lead_over(found.guesses(), headline, own)
            if varies and isinstance(own, Estimate)
            else None
        )
    return Measured(
        sheet=AnswerSheet.of(reader),
        model=model,
        target=target,
        rows=read,
        scored_rows=merged.rows,
        class_rows=merged.class_rows,
        groups=groups,
        headline=headline,
        scores=scores,
        guessing=guessing,
        mistakes=mistakes,
        detail=detail,
        ranked=positive.sketch if positive else None,
        cuts=positive.cuts if positive else None,
    )


def _merge(
    sheet: LongSheet, model: Columns, question: Question, folder: Path, progress: Progress
) -> tuple[Merged, int, list[Mistake]]:
    """Also the rows that were read, whether or not they were scored, and the worst mistakes."""
    merged, read, worst = None, 0, list[tuple[float, Mistake]]()
    weight, group, rng = question.weight, question.group, np.random.default_rng([question.seed, 1])
    blocks: dict[str, int] = {}
    for part, target in sheet.parts():
        table, weights = part.truth.table, None
        read += len(table)
        progress(Phrase("Scoring", "评估"), read, 0)
        if weight is not None:
            weights = part.truth.numbers(weight).to_numpy()[target.rows]
            if weights.any():
                table.place(weight, target.rows).weights(weights)
            target, weights = target.take(np.flatnonzero(weights)), weights[weights > 0]
        if not len(target.rows):
            continue
        groups = None if group is None else _blocks_of(table, group, target.rows, blocks)
        rows = read_answers(part, target, model, question.threshold)
        rows = replace(rows, weights=weights, groups=groups, seed=question.seed)
        merged = merged or Merged(question.metrics(target), rows, folder)
        merged.add(rows, rng.integers(BLOCKS, size=len(rows)) if groups is None else groups)
        sizes = miss_sizes(rows, worst_rows(rows, MISTAKES))
        worst += zip(sizes, worst_mistakes(table, target, rows, []), strict=True)
        worst = sorted(worst, key=lambda each: -each[0])[:MISTAKES]
    if merged is None:
        raise InputError(Phrase("No row has any weight.", "所有行的权重都是 0。"))
    return merged, read, [mistake for _, mistake in worst]


def _blocks_of(table: Table, name: str, rows: Ints, known: dict[str, int]) -> Ints:
    """The first groups each get a block, which joins the `known`. Any more share them at random."""
    name = table.find(name)
    labels = as_labels(table.column(name).gather(rows))
    table.place(name, rows).refuse(
        labels.is_null().to_numpy(), Phrase("names no group", "没有指明所属的组")
    )
    for label in labels.unique(maintain_order=True).head(2 * BLOCKS if len(known) < BLOCKS else 0):
        if len(known) < BLOCKS:
            known.setdefault(label, len(known))
    own = places_in(pl.Series(list(known)), labels)
    return np.where(own >= 0, own, (labels.hash() % BLOCKS).cast(pl.Int64).to_numpy())


@contextmanager
def _scratch() -> Iterator[Path]:
    try:
        with TemporaryDirectory(prefix="steelyard-") as folder:
            yield Path(folder)
    except OSError as error:
        raise OutputError(
            Phrase(f"Cannot write temporary files: {error}.", f"无法写入临时文件：{error}。"),
            hint=Phrase(
                "Set TMPDIR to a folder with more room.", "请把 TMPDIR 设为空间更大的文件夹。"
            ),
        ) from error
