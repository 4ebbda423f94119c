"""A model's answers, read from columns beside the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from steelyard.core.arrays import Floats, Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, quoted
from steelyard.core.tasks import Binary, Multiclass
from steelyard.core.values import TaskName
from steelyard.io.cells import tidy, with_a_value
from steelyard.io.numbers import numbers_if_any
from steelyard.metrics.arraylike import both_classes, ordered_scale, refuse_unknown, scale_of
from steelyard.metrics.checks import Place, has_convention
from steelyard.metrics.predictions import Predictions
from steelyard.schema.columns import ColumnReader
from steelyard.schema.kinds import holds_numbers
from steelyard.schema.labels import match_labels, numbered
from steelyard.schema.target import (
    MOST_CLASSES,
    Target,
    choose_positive,
    read_labels,
    refuse_positive,
    too_many_labels,
)

_ALLOW_UNKNOWN = Phrase(
    "To count such answers as wrong, add --allow-unknown.",
    "如要把这类回答算作错误，请加上 --allow-unknown。",
)


@dataclass(frozen=True)
class Columns:
    """The columns that hold one model's answers."""

    pred: str | None = None
    score: Sequence[str] = ()
    proba: Sequence[str] = ()
    allow_unknown: bool = False
    # Whether a lone column that is named after a class is that class's.
    by_name: bool = True


@dataclass(frozen=True)
class AnswerSheet:
    """The rows to score: their places in the truth's table, and in the one with the answers."""

    truth: ColumnReader
    answers: ColumnReader
    matched: Ints  # per row of the truth's table; -1 where there is no answer

    @classmethod
    def of(cls, reader: ColumnReader) -> "AnswerSheet":
        """For one table that has both."""
        return cls(reader, reader, np.arange(len(reader.table)))

    def place(self, name: str, target: Target) -> Place:
        return self.answers.table.place(name, self.matched[target.rows])

    def numbers(self, name: str, target: Target) -> Floats:
        name = self.answers.table.find(name)
        values = self.answers.numbers(name).to_numpy()[self.matched[target.rows]]
        return self.place(name, target).finite(values)

    def labels(self, name: str, target: Target) -> tuple[list[str], Ints]:
        name = self.answers.table.find(name)
        cells = self.answers.table.column(name).gather(self.matched[target.rows])
        return numbered(cells)


def read_truth(
    sheet: AnswerSheet,
    name: str,
    models: Sequence[Columns],
    *,
    task: TaskName | None,
    positive: str | None,
    order: Sequence[str],
) -> Target:
    """The truth's classes, together with those that the answers show to exist."""
    if task is None:
        ranked = any(model.score or model.proba for model in models)
        task = "multiclass" if ranked or order else _task_of_answers(sheet, name, models)
    target = read_labels(sheet.truth, name, task)
    target = target.take(np.flatnonzero(sheet.matched[target.rows] >= 0))
    if not len(target.rows):
        problem = Phrase(
            "No row has both a truth and an answer.", "没有任何行同时具有真实值和预测。"
        )
        raise InputError(problem)
    if not target.task.classes:
        refuse_positive(positive)
        return target

    if len(target.task.classes) > MOST_CLASSES:
        raise too_many_labels(len(target.task.classes))

    own_place = Place(sheet.truth.table.source.name, sheet.truth.table.row_numbers[target.rows])
    columns = next((each for m in models for each in (m.proba, m.score) if len(each) > 1), ())
    stated = _as_classes(order) or _as_classes([each.removeprefix("proba_") for each in columns])
    if stated:
        target = _renumbered(target, stated, own_place, by_columns=not order)
        target = (
            replace(target, task=replace(target.task, scale=ordered_scale(stated)))
            if order
            else target
        )
    else:
        target = _with_predicted_classes(sheet, target, models, positive)
    if task == "binary" and len(target.task.classes) > 2:
        problem = Phrase(
            f"--task binary needs two classes, and there are {listed(target.task.classes)}.",
            f"--task binary 要求恰好两个类别，现有 {listed(target.task.classes)}。",
        )
        raise InputError(problem)
    if len(target.task.classes) > 2:
        refuse_positive(positive)
        return target
    chosen = _positive_class(target, models, positive)
    return replace(target, task=Binary(target.task.classes, chosen))


def _as_classes(names: Sequence[str]) -> list[str]:
    labels, codes = numbered(pl.Series(names, dtype=pl.String))
    if len(labels) < len(names):
        raise InputError(
            Phrase(
                f"A class is blank or repeated in {listed(names, 12)}.",
                f"{listed(names, 12)} 中有空白或重复的类别。",
            )
        )
    return [labels[at] for at in codes]


def _task_of_answers(sheet: AnswerSheet, truth: str, models: Sequence[Columns]) -> TaskName | None:
    """Fractions predicted for a few whole numbers are a regression's answers."""
    actual = with_a_value(tidy(sheet.truth.table.column(sheet.truth.table.find(truth))))
    for name in (sheet.answers.table.find(model.pred or "") for model in models):
        valued = with_a_value(tidy(sheet.answers.table.column(name)))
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
                    "Give it as --proba or --score, or add --task regression.",
                    "请改用 --proba 或 --score，或加上 --task regression。",
                ),
            )
    return None


def _renumbered(target: Target, classes: list[str], place: Place, *, by_columns: bool) -> Target:
    places = np.array(match_labels(target.task.classes, classes))
    codes = places[target.values]
    hint = Phrase(
        "Each class needs a column named <class> or proba_<class>.",
        "每个类别都需要一列，列名为 <类别> 或 proba_<类别>。",
    )
    label = target.task.classes[target.values[codes.argmin()]]
    refuse_unknown(place, codes < 0, label, classes, hint if by_columns else None)
    # The truth's own spelling is the one to show.
    spellings = dict(zip(places.tolist(), target.task.classes, strict=True))
    names = [spellings.get(at, name) for at, name in enumerate(classes)]
    target = replace(target, task=Multiclass(tuple(names)), values=codes)
    return _sorted(target) if by_columns else target


def _sorted(target: Target) -> Target:
    scale = scale_of(list(target.task.classes))
    order = np.argsort(target.task.classes if scale is None else scale, kind="stable")
    classes = tuple(target.task.classes[at] for at in order)
    task = Multiclass(classes, scale=None if scale is None else scale[order])
    return replace(target, task=task, values=np.argsort(order)[target.values])


def _with_predicted_classes(
    sheet: AnswerSheet,
    target: Target,
    models: Sequence[Columns],
    positive: str | None,
) -> Target:
    classes = list(target.task.classes)
    for name in filter(None, (model.pred for model in models)):
        distinct, _ = sheet.labels(name, target)
        new = [d for d, at in zip(distinct, match_labels(distinct, classes), strict=True) if at < 0]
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
        asked = _as_classes([str(positive)]) if positive is not None else classes
        classes += asked if match_labels(asked, classes) == [-1] else [other]
    if len(classes) == len(target.task.classes):
        return target
    return _sorted(replace(target, task=Multiclass(tuple(classes))))


def _named_class(column: str, classes: Sequence[str]) -> int:
    [place] = match_labels(_as_classes([column.removeprefix("proba_") or column]), classes)
    return place


def _positive_class(target: Target, models: Sequence[Columns], wanted: str | None) -> int:
    """A lone column of scores that is named after a class is that class's."""
    lone = [each[0] for model in models for each in (model.score, model.proba) if len(each) == 1]
    named = {_named_class(column, target.task.classes) for column in lone}
    if wanted is None and len(named) == 1 and min(named) >= 0:
        return named.pop()
    rows = np.bincount(target.values, minlength=2)
    if wanted is None and lone and not rows.all() and not has_convention(target.task.classes):
        raise InputError(
            Phrase(
                "With one class in the truth, the positive one is unknown.",
                "真实值只有一个类别，无法判断哪个是正类。",
            ),
            hint=Phrase("Name it with --positive.", "请用 --positive 指明。"),
        )
    return choose_positive(target.task.classes, rows, wanted, target.name)


def read_answers(
    sheet: AnswerSheet, target: Target, model: Columns, threshold: float | None = None
) -> Predictions:
    """With no predicted labels, the likeliest class is the answer. One raw score gives none."""
    if not target.task.classes:
        if model.score or model.proba or not model.pred:
            problem = Phrase("A regression takes only --pred.", "回归只接受 --pred。")
            raise InputError(problem)
        return Predictions(target.values, sheet.numbers(model.pred, target))
    scores = _by_class(sheet, target, model.score, model.by_name, probabilities=False)
    proba = _by_class(sheet, target, model.proba, model.by_name, probabilities=True)
    ranked = proba if scores is None else scores
    predicted = None
    if threshold is not None:
        if model.pred or ranked is None or target.task.positive is None:
            raise InputError(
                Phrase(
                    "--threshold needs two classes, --score or --proba, and no --pred.",
                    "--threshold 需要两个类别和 --score 或 --proba，且不能与 --pred 同用。",
                )
            )
        if not (0 <= threshold <= 1 if scores is None else np.isfinite(threshold)):
            raise InputError(
                Phrase(
                    f"--threshold cannot be {threshold:g}.", f"--threshold 不能是 {threshold:g}。"
                ),
                hint=Phrase(
                    "For probabilities it is from 0 to 1.", "对于概率，它应在 0 到 1 之间。"
                ),
            )
        predicted = _at_threshold(ranked, target.task.positive, threshold)
    elif model.pred:
        predicted = _predicted_labels(sheet, target, model.pred, model.allow_unknown)
    elif proba is not None and target.task.positive is not None:
        predicted = _at_threshold(proba, target.task.positive, 0.5)
    elif ranked is not None and len(model.score) != 1:
        predicted = ranked.argmax(axis=1)
    return replace(Predictions.of(target.task, target.values, predicted, proba, 0), scores=scores)


def _at_threshold(scores: Floats, positive: int, threshold: float) -> Ints:
    return np.where(scores[:, positive] >= threshold, positive, 1 - positive)


def _predicted_labels(sheet: AnswerSheet, target: Target, name: str, allow_unknown: bool) -> Ints:
    distinct, codes = sheet.labels(name, target)
    predicted = np.array([*match_labels(distinct, target.task.classes), -1])[codes]
    unknown, place = predicted < 0, sheet.place(name, target)
    if not unknown.any():
        return predicted
    if not allow_unknown:
        place.refuse(codes < 0, Phrase("is blank", "为空"), _ALLOW_UNKNOWN)
        label = distinct[codes[unknown.argmax()]]
        refuse_unknown(place, unknown, label, list(target.task.classes), _ALLOW_UNKNOWN)
    own = [[*distinct, ""][at] for at in np.unique(codes[unknown])]
    count, some = sheet.answers.count_unknown(name, int(unknown.sum()), own)
    labels = listed(some)
    message = Phrase(
        f"{quoted(name)} names no class in {counted(count, 'row')}, counted as wrong: {labels}.",
        f"{quoted(name)} 有 {count:,} 行没有给出任何已知类别，已算作错误：{labels}。",
    )
    sheet.answers.note(Finding("unknown-answers", message, (name,)))
    if (scale := target.task.scale) is None:
        return np.where(unknown, len(target.task.classes), predicted)
    # On a scale a miss needs a size, and it is given the largest possible.
    farthest = np.abs(scale[:, None] - scale).argmax(axis=1)
    return np.where(unknown, farthest[target.values], predicted)


def _by_class(
    sheet: AnswerSheet, target: Target, names: Sequence[str], by_name: bool, *, probabilities: bool
) -> Floats | None:
    if not names:
        return None
    owners = [_named_class(name, target.task.classes) for name in names]
    lone = len(names) == 1 and target.task.positive is not None
    if not lone and sorted(owners) != list(range(len(target.task.classes))):
        classes = listed(target.task.classes)
        raise InputError(
            Phrase(
                f"The columns {listed(names)} do not match the classes {classes}.",
                f"{listed(names)} 这些列与类别 {classes} 不匹配。",
            ),
            hint=Phrase(
                "Give one column a class, named <class> or proba_<class>.",
                "请为每个类别给出一列，列名为 <类别> 或 proba_<类别>。",
            ),
        )
    values = np.column_stack([sheet.numbers(names[at], target) for at in np.argsort(owners)])
    if probabilities:
        values = sheet.place(", ".join(names), target).probabilities(values)
    if not lone:
        return values
    own = owners[0] if probabilities and by_name and owners[0] >= 0 else target.task.positive or 0
    return both_classes(values[:, 0], own, probabilities=probabilities)
