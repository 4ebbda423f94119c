"""`compare` for saved models: run each on the labelled rows that none of them was trained on."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl
from msgspec import structs

from steelyard.core.arrays import Bools
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, option, quoted, remedy
from steelyard.core.options.checks import PathLike
from steelyard.core.tasks import Multilabel, Task
from steelyard.core.values import TaskName
from steelyard.io.reader import path_of
from steelyard.io.table import free_names, loosely
from steelyard.metrics.predictions import Predictions
from steelyard.model.file import AnyModel, as_any_model, name_of
from steelyard.model.model import Model
from steelyard.schema.columns import ColumnReader
from steelyard.schema.labels import match_labels, new_labels
from steelyard.schema.target import Target
from steelyard.scoring.batches import Batch, Batches
from steelyard.scoring.columns import PredictionTable
from steelyard.scoring.compare import MOST_MODELS, compared
from steelyard.scoring.config import TruthConfig
from steelyard.scoring.result import CompareSummary, ScoredColumns
from steelyard.scoring.truth import read_truth
from steelyard.tasks.reading.tag_columns import with_one_column

Models: TypeAlias = Mapping[str, AnyModel | PathLike] | Sequence[AnyModel | PathLike] | None


def named_models(given: Models) -> tuple[dict[str, AnyModel], list[Path | None]]:
    """Load the models, and name each after its file or its run's folder. Also return the paths."""
    if not isinstance(given, Mapping):
        several = [given] if isinstance(given, str | os.PathLike | AnyModel) else [*(given or ())]
        names = [
            name_of(path) if (path := path_of(m)) else f"model {at}"
            for at, m in enumerate(several, 1)
        ]
        given = dict(zip(free_names(names, []), several, strict=True))
    if not 2 <= len(given) <= MOST_MODELS:
        flag = option("model")
        raise InputError(
            Phrase(
                f"A comparison takes 2 to {MOST_MODELS} models.",
                f"比较需要 2 到 {MOST_MODELS} 个模型。",
            ),
            hint=Phrase(f"Give {flag} once for each.", f"请为每个模型各给出一次 {flag}。"),
        )
    return {str(name): as_any_model(model) for name, model in given.items()}, [
        *map(path_of, given.values())
    ]


def compare_saved(
    table: PredictionTable, config: TruthConfig, models: Mapping[str, Model], wanted: list[str]
) -> CompareSummary:
    first = next(iter(models.values()))
    held = table.truth.table
    present = {*map(loosely, held.cells.columns)}
    if first.decision.task.separator and not config.column and loosely(first.target) not in present:
        # It was trained on a yes/no column for each tag.
        held = (
            with_one_column(held, first.classes)[0]
            if present >= {*map(loosely, first.classes)}
            else held
        )
        table = PredictionTable.of(ColumnReader(held, table.truth.options))
    reader = table.truth
    target = _truth(table, config, models)
    values = {name: model.read(reader) for name, model in models.items()}
    is_seen = np.zeros(len(reader.table), dtype=bool)
    for name, model in models.items():
        is_seen |= _trained_on(reader, name, model)
    fresh = target.take(np.flatnonzero(~is_seen[target.rows]))
    if not len(fresh.rows):
        name = reader.table.source.name
        raise InputError(
            Phrase(
                f"One of the models was trained on every labelled row of {name}.",
                f"{name} 中每个有标签的行都参与过其中某个模型的训练。",
            ),
            hint=Phrase(
                "Compare them on newer rows, or on a file that was kept from both.",
                "请用更新的行，或用两个模型都没见过的文件来比较。",
            ),
        )
    [batch] = Batches(table, fresh, config)
    rows = {name: _predictions(model, values[name], batch) for name, model in models.items()}
    summary = compared(table, rows, wanted, ScoredColumns(target.name, [], [], [], (*models,)))
    return structs.replace(summary, trained_on=len(target.rows) - len(fresh.rows))


def _truth(table: PredictionTable, config: TruthConfig, models: Mapping[str, Model]) -> Target:
    """Read the truth. Its classes include any that only a model has."""
    first = next(iter(models.values()))
    if len({_sort_of(model.decision.task) for model in models.values()}) > 1:
        raise InputError(
            Phrase(
                "The models do not all predict the same sort of answer: classes, tags or amounts.",
                "这些模型预测的不是同一种答案：有类别、标签和数值之别。",
            )
        )
    if (
        not config.column
        and len(targets := {loosely(m.target): m.target for m in models.values()}) > 1
    ):
        names = listed([*targets.values()])
        flag = remedy("truth")
        raise InputError(
            Phrase(
                f"The models predict different columns: {names}.",
                f"这些模型预测的列不同：{names}。",
            ),
            hint=Phrase(
                f"Name the right answers with {flag}.", f"请用 {flag} 指定正确答案所在的列。"
            ),
        )
    labels = list[str]()
    for classes in (model.classes for model in models.values()):
        labels += new_labels(classes, labels)
    positive = config.positive
    if positive is None and len(labels) == 2:
        positive = first.decision.task.positive_label
    task = config.task or _sort_of(first.decision.task)
    config = replace(config, column=config.column or first.target, task=task, positive=positive)
    target = read_truth(table, config, [], labels)
    if _sort_of(target.task) != _sort_of(first.decision.task):
        flag = option("task", task)
        raise InputError(Phrase(f"{flag} does not suit the models.", f"{flag} 与这些模型不符。"))
    return target


def _trained_on(reader: ColumnReader, name: str, model: Model) -> Bools:
    if (found := model.trained_on(reader)) is None:
        message = Phrase(
            f"{quoted(name)} was saved without a record of its training rows, so they could not be "
            "left out. If this file holds any, its score is too good.",
            f"{quoted(name)} 没有保存训练行的记录，因此无法把它们略去。"
            "如果本文件包含这些行，它的得分会虚高。",
        )
        reader.findings.append(Finding("training-rows-unknown", message, severity="warning"))
        return np.zeros(len(reader.table), dtype=bool)
    if not found.is_certain:
        rows = int(found.is_seen.sum())
        message = Phrase(
            f"Different rows often have the same inputs for {quoted(name)}, and no column of ids "
            f"tells them apart. By their inputs and their order, {counted(rows, 'row')} were taken "
            "for its training rows. If the file holds more of them, its score is too good.",
            f"对 {quoted(name)} 而言，不同的行常有相同的输入，又没有标识列可以区分。"
            f"根据输入和先后顺序，有 {rows:,} 行被当作它的训练行。如果文件中还有更多训练行，"
            "它的得分会虚高。",
        )
        reader.findings.append(Finding("training-rows-unknown", message, severity="warning"))
    return found.is_seen


def _sort_of(task: Task) -> TaskName:
    """Models of two classes and of several can be compared, since their classes are joined."""
    return "multiclass" if task.is_exclusive else task.name


def _predictions(model: Model, values: Mapping[str, pl.Series], batch: Batch) -> Predictions:
    target, table = batch.target, batch.table.truth.table
    own = {name: column.gather(target.rows) for name, column in values.items()}
    output = model.run(own, jobs=None).require_finite(
        replace(table, row_numbers=table.row_numbers[target.rows])
    )
    predicted = output.predicted
    proba = None
    if output.proba is not None:
        places = np.array(match_labels(model.classes, target.task.classes))
        if places.min() < 0:
            label = quoted(model.classes[places.argmin()])
            flag = option("order")
            raise InputError(
                Phrase(f"{flag} lacks the class {label}.", f"{flag} 中缺少类别 {label}。")
            )
        proba = np.zeros((len(predicted), len(target.task.classes)))
        proba[:, places] = output.proba
        if isinstance(target.task, Multilabel):
            predicted = np.zeros(proba.shape, dtype=bool)
            predicted[:, places] = output.predicted
        else:
            predicted = places[predicted]
    return Predictions(
        target.task, target.values, predicted, proba, None, batch.weights, batch.groups, batch.seed
    )
