"""Reading a truth that lists tags, and the answers to it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, listed, option, quoted
from steelyard.core.options.checks import require_share
from steelyard.core.options.shared import ReadOptions
from steelyard.core.tasks import YES_OR_NO, Multilabel
from steelyard.core.values import Estimate
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.schema.columns import ColumnReader
from steelyard.schema.labels import match_labels, new_labels
from steelyard.schema.target import Target
from steelyard.scoring.columns import ModelColumns, PredictionTable, column_labels, named_classes
from steelyard.scoring.config import TruthConfig
from steelyard.tasks.reading.blank_tags import (
    ALIKE_AUC,
    meaning_of_blanks,
    separator_of,
    tagged_rows,
    with_empty_rows,
)
from steelyard.tasks.reading.labels import refuse_positive
from steelyard.tasks.reading.tags import TagLists, other_width, read_tags


def has_tags(reader: ColumnReader, truth: TruthConfig) -> bool:
    return bool(separator_of(reader, reader.table.find(truth.column), truth.task, truth.separator))


def with_untagged_rows(
    table: PredictionTable, truth: TruthConfig, reading: ReadOptions
) -> PredictionTable:
    if table.truth is not table.answers or not has_tags(table.truth, truth):
        return table
    return PredictionTable.of(with_empty_rows(table.truth, reading))


def read_tag_truth(
    table: PredictionTable,
    config: TruthConfig,
    separator: str,
    models: Sequence[ModelColumns],
    known: Sequence[str],
) -> Target:
    """Read the truth. Its tags include any that only the answers, or the `known` ones, show."""
    refuse_positive(config.positive)
    if config.order:
        flag = option("order")
        raise InputError(Phrase(f"Tags have no {flag}.", f"{flag} 不适用于多标签。"))
    reader = table.truth
    name = table.truth.table.find(config.column)
    lists = read_tags(reader.cells(name), separator, known)
    tags = lists.task.classes
    others = list(known)
    for model in models:
        others += [*column_labels(model.proba, tags), *column_labels(model.score, tags)]
    given = [_given(table, model.pred, lists.task) for model in models if model.pred]
    for model, tag_lists in zip((model for model in models if model.pred), given, strict=True):
        if tag_lists.width and lists.width and tag_lists.width != lists.width:
            raise other_width(quoted(model.pred or ""), tag_lists.width, lists.width)
        if tags and tag_lists.task.classes and max(match_labels(tag_lists.task.classes, tags)) < 0:
            raise _nothing_in_common(model.pred or "", tag_lists.task.classes, tags)
        if new := new_labels(tag_lists.task.classes, [*tags, *others]):
            reader.findings.append(_never_true(model.pred or "", new))
        others += new
    for tag in others:
        tags += tuple(new_labels([tag], tags))
    lists = lists.among(sorted(tags))

    def are_unlike() -> bool:
        """Unless most are blank, blanks are the lists that a program writes for no tag."""
        if 2 * lists.is_blank.sum() <= len(lists.is_blank) or not models:
            return True
        every = Target(name, lists.task, np.flatnonzero(table.matched >= 0), lists.tags)
        every = replace(every, values=lists.tags[every.rows])
        rows = read_tag_answers(table, every, models[0], None)
        fewer = -(rows.class_scores.max(axis=1) if rows.is_ranked else rows.answers.sum(axis=1))
        is_blank = lists.is_blank[every.rows] * 1
        told = Predictions(YES_OR_NO, is_blank, None, None, np.c_[-fewer, fewer] * 1.0)
        area = METRICS["roc_auc"].estimate(told)
        return isinstance(area, Estimate) and area.low > ALIKE_AUC

    return tagged_rows(reader, name, lists, config.blank or meaning_of_blanks(lists, are_unlike))


def _given(table: PredictionTable, name: str, task: Multilabel) -> TagLists:
    cells = table.answers.table.column(table.answers.table.find(name))
    return read_tags(cells, task.separator, task.classes)


def _nothing_in_common(name: str, given: Sequence[str], tags: Sequence[str]) -> InputError:
    return InputError(
        Phrase(
            f"{quoted(name)} has none of the truth's tags: it gives {listed(given)}, and the truth "
            f"has {listed(tags)}.",
            f"{quoted(name)} 与真实值没有任何共同的标签：它给出的是 {listed(given)}，"
            f"而真实值是 {listed(tags)}。",
        ),
        hint=Phrase("Name the tags alike in both columns.", "两列中的标签应使用相同的名称。"),
    )


def _never_true(name: str, tags: list[str]) -> Finding:
    message = Phrase(
        f"{quoted(name)} gives tags that the truth never has, counted as wrong: {listed(tags)}.",
        f"{quoted(name)} 给出了真实值中从未出现的标签，已算作错误：{listed(tags)}。",
    )
    return Finding("unknown-answers", message, (name,), "warning")


def read_tag_answers(
    table: PredictionTable, target: Target, model: ModelColumns, threshold: float | None
) -> Predictions:
    """With no predicted tags, a tag is given from a probability of a half up."""
    task = target.task
    assert isinstance(task, Multilabel)
    scores = _by_tag(table, target, model.score, probabilities=False)
    proba = _by_tag(table, target, model.proba, probabilities=True)
    ranked = proba if scores is None else scores
    predicted = None
    if threshold is not None and (model.pred or ranked is None):
        flag, pred = option("threshold"), option("pred")
        raise InputError(
            Phrase(f"{flag} cannot be used with {pred}.", f"{flag} 不能与 {pred} 同用。")
        )
    if model.pred:
        predicted = _given(table, model.pred, task).among(task.classes).tags
        predicted = predicted[table.matched[target.rows], : task.outputs]
    elif threshold is not None and ranked is not None:
        require_share("threshold", threshold if scores is None else None, ends="[]")
        predicted = task.decide(ranked, threshold)
    elif proba is not None:
        predicted = task.decide(proba)
    return Predictions(task, target.values, predicted, proba, scores)


def _by_tag(
    table: PredictionTable, target: Target, names: Sequence[str], *, probabilities: bool
) -> Floats | None:
    """A tag that has no column of probabilities is one that the model never gives."""
    if not names:
        return None
    tags = target.task.classes
    owners = named_classes(names, target.task.classes)
    if min(owners) < 0 or len(set(owners)) < (len(names) if probabilities else len(tags)):
        raise InputError(
            Phrase(
                f"The columns {listed(names)} do not match the tags {listed(tags)}.",
                f"{listed(names)} 这些列与标签 {listed(tags)} 不匹配。",
            ),
            hint=Phrase(
                "Give one column a tag, named alike, such as <tag> or proba_<tag>.",
                "请为每个标签给出一列，列名格式一致，如 <标签> 或 proba_<标签>。",
            ),
        )
    values = np.zeros(target.values.shape)
    for name, owner in zip(names, owners, strict=True):
        own = table.numbers(name, target)
        values[:, owner] = table.place(name, target).probabilities(own) if probabilities else own
    return values
