"""A model's labels, scores and probabilities, read from its columns and checked."""

from collections.abc import Sequence

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, option, quoted, remedy
from steelyard.core.tasks import Multilabel
from steelyard.metrics.inputs.arraylike import both_classes, refuse_unknown
from steelyard.metrics.predictions import Predictions
from steelyard.schema.labels import match_labels
from steelyard.schema.target import (
    Target,
)
from steelyard.scoring.columns import ModelColumns, PredictionTable, named_classes
from steelyard.scoring.misreadings import require_same_unit
from steelyard.scoring.tags import read_tag_answers

_ALLOW_UNKNOWN = Phrase(
    f"To count such answers as wrong, add {remedy('allow_unknown')}.",
    f"如要把这类回答算作错误，请加上 {remedy('allow_unknown')}。",
)


def read_answers(
    table: PredictionTable, target: Target, model: ModelColumns, threshold: float | None = None
) -> Predictions:
    """With no predicted labels, the likeliest class is the answer. One raw score gives none."""
    task = target.task
    if isinstance(task, Multilabel):
        return read_tag_answers(table, target, model, threshold)
    if not task.classes:
        if model.score or model.proba or not model.pred:
            raise InputError(
                Phrase(
                    f"A regression takes only {option('pred')}.", f"回归只接受 {option('pred')}。"
                )
            )
        amounts = table.numbers(model.pred, target)
        require_same_unit(target.values, amounts, model.pred)
        return Predictions(task, target.values, amounts)
    scores = _by_class(table, target, model.score, model.by_name, probabilities=False)
    proba = _by_class(table, target, model.proba, model.by_name, probabilities=True)
    ranked = proba if scores is None else scores
    predicted = None
    if threshold is not None:
        if model.pred or ranked is None or task.positive is None:
            raise InputError(
                Phrase(
                    f"{option('threshold')} needs two classes, {option('score')} or "
                    f"{option('proba')}, and no {option('pred')}.",
                    f"{option('threshold')} 需要两个类别和 {option('score')} 或 {option('proba')}，"
                    f"且不能与 {option('pred')} 同用。",
                )
            )
        if not (0 <= threshold <= 1 if scores is None else np.isfinite(threshold)):
            raise InputError(
                Phrase(
                    f"{option('threshold')} cannot be {threshold:g}.",
                    f"{option('threshold')} 不能是 {threshold:g}。",
                ),
                hint=Phrase(
                    "For probabilities it is from 0 to 1.", "对于概率，它应在 0 到 1 之间。"
                ),
            )
        predicted = task.decide(ranked, threshold)
    elif model.pred:
        predicted = _predicted_labels(table, target, model.pred, model.allow_unknown)
    elif proba is not None and task.positive is not None:
        predicted = task.decide(proba, 0.5)
    elif ranked is not None and len(model.score) != 1:
        predicted = task.decide(ranked)
    return Predictions(task, target.values, predicted, proba, scores)


def names_a_class(table: PredictionTable, target: Target, model: ModelColumns) -> Bools:
    """Mark the rows whose predicted label, if there is a column of them, is a known class."""
    if not (model.pred and model.allow_unknown):
        return np.ones(len(target.rows), dtype=bool)
    distinct, codes = table.labels(model.pred, target)
    return np.array([*match_labels(distinct, target.task.classes), -1])[codes] >= 0


def _predicted_labels(
    table: PredictionTable, target: Target, name: str, allow_unknown: bool
) -> Ints:
    distinct, codes = table.labels(name, target)
    predicted = np.array([*match_labels(distinct, target.task.classes), -1])[codes]
    unknown = predicted < 0
    place = table.place(name, target)
    if not unknown.any():
        return predicted
    if not allow_unknown:
        place.refuse(codes < 0, Phrase("is blank", "为空"), _ALLOW_UNKNOWN)
        label = distinct[codes[unknown.argmax()]]
        refuse_unknown(place, unknown, label, list(target.task.classes), _ALLOW_UNKNOWN)
    own = [[*distinct, ""][at] for at in np.unique(codes[unknown])]
    count, some = table.answers.count_unknown(name, int(unknown.sum()), own)
    labels = listed(some)
    message = Phrase(
        f"{quoted(name)} names no class in {counted(count, 'row')}, counted as wrong: {labels}.",
        f"{quoted(name)} 有 {count:,} 行没有给出任何已知类别，已算作错误：{labels}。",
    )
    table.answers.note(Finding("unknown-answers", message, (name,)))
    if (scale := target.task.scale) is None:
        return np.where(unknown, len(target.task.classes), predicted)
    # On a scale a miss needs a size, and it is given the largest possible.
    farthest = np.abs(scale[:, None] - scale).argmax(axis=1)
    return np.where(unknown, farthest[target.values], predicted)


def _by_class(
    table: PredictionTable,
    target: Target,
    names: Sequence[str],
    by_name: bool,
    *,
    probabilities: bool,
) -> Floats | None:
    if not names:
        return None
    owners = named_classes(names, target.task.classes)
    lone = len(names) == 1 and target.task.positive is not None
    if not lone and sorted(owners) != list(range(len(target.task.classes))):
        classes = listed(target.task.classes)
        raise InputError(
            Phrase(
                f"The columns {listed(names)} do not match the classes {classes}.",
                f"{listed(names)} 这些列与类别 {classes} 不匹配。",
            ),
            hint=Phrase(
                "Give one column a class, named alike, such as <class> or proba_<class>.",
                "请为每个类别给出一列，列名格式一致，如 <类别> 或 proba_<类别>。",
            ),
        )
    values = np.column_stack([table.numbers(names[at], target) for at in np.argsort(owners)])
    if probabilities:
        values = table.place(", ".join(names), target).probabilities(values)
    if not lone:
        return values
    own = owners[0] if probabilities and by_name and owners[0] >= 0 else target.task.positive or 0
    return both_classes(values[:, 0], own, probabilities=probabilities)
