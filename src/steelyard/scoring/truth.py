"""The truth to score against: its task, its classes, and which of them is positive."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, listed, option, quoted, remedy
from steelyard.core.tasks import Binary, Multiclass
from steelyard.core.values import AnyTask, TaskName
from steelyard.io.cells import tidy, with_a_value
from steelyard.io.numbers import numbers_if_any
from steelyard.metrics.checks import Place, has_convention
from steelyard.metrics.inputs.arraylike import ordered_scale, refuse_unknown, scale_of
from steelyard.schema.codes import codes_among
from steelyard.schema.kinds import holds_numbers
from steelyard.schema.labels import labels_in_order, match_labels, new_labels, numbered
from steelyard.schema.missing import counts_in, settle_labels
from steelyard.schema.target import Target
from steelyard.scoring.columns import (
    ModelColumns,
    PredictionTable,
    as_classes,
    column_labels,
    named_classes,
)
from steelyard.scoring.config import TruthConfig
from steelyard.scoring.tags import read_tag_truth
from steelyard.tasks.reading.blank_tags import separator_of
from steelyard.tasks.reading.labels import (
    MOST_CLASSES,
    choose_positive,
    read_labels,
    refuse_positive,
    too_many_labels,
)
from steelyard.tasks.reading.whole_numbers import MOST_WHOLE_NUMBER_CLASSES

_NAME_THE_COLUMNS = Phrase(
    "Each class needs a column, all named alike, such as <class> or proba_<class>.",
    "每个类别都需要一列，列名格式一致，如 <类别> 或 proba_<类别>。",
) + Phrase(
    f"For a column of each model, use {option('command', 'compare')}.",
    f"如果每列是一个模型，请使用 {option('command', 'compare')}。",
)


def read_truth(
    table: PredictionTable,
    config: TruthConfig,
    models: Sequence[ModelColumns],
    known: Sequence[str] = (),
) -> Target:
    """Read the truth. Its classes include any that only the answers, or the `known` ones, show."""
    table.require_apart(config.column, models)
    name = table.truth.table.find(config.column)
    if separator := separator_of(table.truth, name, config.task, config.separator):
        return _answered(table, read_tag_truth(table, config, separator, models, known))
    cells = table.truth.table.column(name)
    task = config.task
    order = labels_in_order(config.order, [cells])
    if task is None:
        ranked = any(model.score or model.proba for model in models)
        task = "multiclass" if ranked or order else _task_of_answers(table, config.column, models)
    _settle_codes(table, config.column, [*order, *known], models, task)
    target = _answered(table, read_labels(table.truth, config.column, task))
    if not target.task.classes:
        refuse_positive(config.positive)
        return target
    if len(target.task.classes) > MOST_CLASSES:
        raise too_many_labels(len(target.task.classes))

    place = Place(table.truth.table.source.name, table.truth.table.row_numbers[target.rows])
    columns = next((names for m in models for names in (m.proba, m.score) if len(names) > 1), ())
    if order:
        stated = as_classes(order)
        target = _renumbered(target, stated, place)
        target = replace(target, task=Multiclass(target.task.classes, scale=ordered_scale(stated)))
    elif columns:
        stated = as_classes(column_labels(columns, target.task.classes))
        target = _sorted(_renumbered(target, stated, place, _NAME_THE_COLUMNS))
    elif known:
        own = target.task.classes
        new = new_labels(known, own)
        target = _sorted(replace(target, task=Multiclass((*own, *new))))
    else:
        target = _with_predicted_classes(table, target, models, config.positive)
    classes = target.task.classes
    if len(classes) <= 2:
        positive = _positive_class(target, models, config.positive)
        return replace(target, task=Binary(classes, positive))
    if task == "binary":
        problem = Phrase(
            f"{option('task', 'binary')} needs two classes, and there are {listed(classes)}.",
            f"{option('task', 'binary')} 要求恰好两个类别，现有 {listed(classes)}。",
        )
        raise InputError(problem)
    refuse_positive(config.positive)
    return target


def _answered(table: PredictionTable, target: Target) -> Target:
    target = target.take(np.flatnonzero(table.matched[target.rows] >= 0))
    if not len(target.rows):
        raise InputError(
            Phrase("No row has both a truth and an answer.", "没有任何行同时具有真实值和预测。")
        )
    return target


def _settle_codes(
    table: PredictionTable,
    truth: str,
    order: Sequence[str],
    models: Sequence[ModelColumns],
    task: AnyTask | None,
) -> None:
    """Find the truth's codes for missing values. One that the models answer with is a class."""
    reader = table.truth
    name = table.truth.table.find(truth)
    counts = counts_in(reader, name) if table.truth_counts is None else table.truth_counts
    found = codes_among(counts)
    classes = list(order)
    is_few = len(counts.values) - len(found) <= MOST_WHOLE_NUMBER_CLASSES
    for model in models if found and is_few and task != "regression" else ():
        used = numbered(reader.table.column(name))[0]
        classes += [*column_labels(model.proba, used), *column_labels(model.score, used)]
        if model.pred:
            classes += numbered(table.answers.table.column(table.answers.table.find(model.pred)))[0]
    settle_labels(reader, name, found, classes)


def _task_of_answers(
    table: PredictionTable, truth: str, models: Sequence[ModelColumns]
) -> TaskName | None:
    """Return "regression" if fractions are predicted for a few whole numbers, else None."""
    actual = with_a_value(tidy(table.truth.cells(truth)))
    for name in (table.answers.table.find(model.pred or "") for model in models):
        valued = with_a_value(tidy(table.answers.table.column(name)))
        if not holds_numbers(valued) or (numbers_if_any(valued) % 1 == 0).all():
            continue
        if actual.n_unique() > 2 and holds_numbers(actual):
            return "regression"
        if not holds_numbers(actual) or (numbers_if_any(actual) % 1 == 0).all():
            raise InputError(
                Phrase(
                    f"Column {quoted(name)} holds fractions, not classes.",
                    f"{quoted(name)} 列是小数而不是类别。",
                ),
                hint=Phrase(
                    f"Give it as {remedy('proba')} or {remedy('score')}, "
                    f"or add {remedy('task', 'regression')}.",
                    f"请改用 {remedy('proba')} 或 {remedy('score')}，"
                    f"或加上 {remedy('task', 'regression')}。",
                ),
            )
    return None


def _renumbered(
    target: Target, classes: list[str], place: Place, hint: Phrase | None = None
) -> Target:
    places = np.array(match_labels(target.task.classes, classes))
    codes = places[target.values]
    label = target.task.classes[target.values[codes.argmin()]]
    refuse_unknown(place, codes < 0, label, classes, hint)
    # The truth's own spelling is the one to show.
    spellings = dict(zip(places.tolist(), target.task.classes, strict=True))
    names = [spellings.get(at, name) for at, name in enumerate(classes)]
    return replace(target, task=Multiclass(tuple(names)), values=codes)


def _sorted(target: Target) -> Target:
    scale = scale_of(list(target.task.classes))
    order = np.argsort(target.task.classes if scale is None else scale, kind="stable")
    classes = tuple(target.task.classes[at] for at in order)
    task = Multiclass(classes, scale=None if scale is None else scale[order])
    return replace(target, task=task, values=np.argsort(order)[target.values])


def _with_predicted_classes(
    table: PredictionTable, target: Target, models: Sequence[ModelColumns], positive: str | None
) -> Target:
    classes = list(target.task.classes)
    for name in filter(None, (model.pred for model in models)):
        distinct, _ = table.labels(name, target)
        new = new_labels(distinct, classes)
        # The second of two classes is no surprise, nor is a step on or just beyond a scale.
        if len(classes + new) == 2:
            classes += new
        elif target.task.scale is not None and len(classes) > 2:
            low, high = target.task.scale[0] - (target.task.scale[0] > 0), target.task.scale[-1] + 1
            steps = {label: scale_of([label]) for label in new}
            classes += [
                label for label, at in steps.items() if at is not None and low <= at[0] <= high
            ]
    if len(classes) == 1:
        partner = {"0": "1", "1": "0", "true": "false", "false": "true", "是": "否", "否": "是"}
        other = partner.get(classes[0].lower(), f"not {classes[0]}")
        asked = as_classes([str(positive)]) if positive is not None else classes
        classes += asked if match_labels(asked, classes) == [-1] else [other]
    if len(classes) == len(target.task.classes):
        return target
    return _sorted(replace(target, task=Multiclass(tuple(classes))))


def _positive_class(target: Target, models: Sequence[ModelColumns], wanted: str | None) -> int:
    """Choose the positive class. By default it is the one that a lone column is named after."""
    lone = [names[0] for model in models for names in (model.score, model.proba) if len(names) == 1]
    named = {named_classes([column], target.task.classes)[0] for column in lone}
    if wanted is None and len(named) == 1 and min(named) >= 0:
        return named.pop()
    rows = np.bincount(target.values, minlength=2)
    if wanted is None and lone and not rows.all() and not has_convention(target.task.classes):
        raise InputError(
            Phrase(
                "With one class in the truth, the positive one is unknown.",
                "真实值只有一个类别，无法判断哪个是正类。",
            ),
            hint=Phrase(f"Name it with {remedy('positive')}.", f"请用 {remedy('positive')} 指明。"),
        )
    return choose_positive(target.task.classes, rows, wanted, target.name)
