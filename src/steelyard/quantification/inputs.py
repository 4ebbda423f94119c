"""What is known of each row: its prediction, from a model or a column, and any checked label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools, Floats
from steelyard.core.concurrency.parallel import local_threads
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, option, quoted
from steelyard.core.tasks import Task, task_of
from steelyard.core.values import Progress
from steelyard.io.cells import says_no_value, tidy
from steelyard.metrics.checks import default_positive
from steelyard.model.model import Model
from steelyard.model.request import Request
from steelyard.quantification.label_shift import Reference
from steelyard.schema.columns import ColumnReader
from steelyard.schema.labels import joined_spellings, numbered
from steelyard.tasks.catalog import behaviour_of
from steelyard.tasks.reading.labels import MOST_CLASSES, require_values, too_many_labels
from steelyard.tasks.reading.tags import read_tags, tag_separator

_STAGE = Phrase("Predicting", "预测")
_WORK_AT_ONCE = 2e9  # nanoseconds
_RARE = 0.01  # of the rows; a rarer answer that no checked row has is a slip, and no class
_NO_RECORD = Finding(
    "mistakes-unknown",
    Phrase(
        "This model has no record of its mistakes. One that is trained on labels now has.",
        "这个模型没有关于自身错误的记录；现在用标签重新训练的模型会有。",
    ),
)


@dataclass(frozen=True)
class Observed:
    """All but `is_checked` are (rows, classes)."""

    task: Task
    answers: Floats  # 1 for each class or tag that was predicted
    is_checked: Bools
    truth: Floats  # of any meaning only where a row is checked
    proba: Floats | None = None
    reference: Reference | None = None  # a model's own out-of-fold rows
    findings: Sequence[Finding] = ()


def from_column(
    reader: ColumnReader, pred: str, truth: str | None, separator: str | None
) -> Observed:
    names = [reader.table.find(name) for name in (pred, truth) if name is not None]
    if len({*names}) < len(names):
        raise InputError(
            Phrase(
                f"{quoted(pred)} cannot be both the predictions and the checked labels.",
                f"{quoted(pred)} 不能既是预测值，又是人工核对的标签。",
            )
        )
    task = _task_of(reader, names, separator)
    values, is_known = behaviour_of(task).read_answers(reader, names[0])
    answers = task.encode(values) * is_known[:, None]
    findings = _unanswered(task, names[0], is_known)
    unchecked = Observed(task, answers, np.zeros_like(is_known), answers * 0, findings=findings)
    return unchecked if truth is None else _with_truth(unchecked, reader, names[1])


def _task_of(reader: ColumnReader, names: Sequence[str], separator: str | None) -> Task:
    """The classes are those that people gave, and any other answer that is common."""
    columns = [tidy(reader.cells(name)) for name in names]
    for name, cells in zip(names, columns, strict=True):
        require_values(name, np.flatnonzero(~says_no_value(cells).to_numpy()))
    cells = pl.concat(columns)
    if found := tag_separator(cells, None, separator):
        return read_tags(cells, found).task
    _require_labels(names[0], columns[0])
    labels, codes = joined_spellings(*numbered(cells.drop_nulls()))
    predicted, checked = (
        np.bincount(own[own >= 0], minlength=len(labels))
        for own in np.split(codes, [columns[0].count()])
    )
    if checked.any() and not (predicted * checked).any():
        raise _other_labels(names, columns)
    is_class = (checked > 0) | (predicted >= _RARE * predicted.sum() * checked.any())
    if checked.any():  # which shows whether "none" is a class or no answer
        is_class &= (checked > 0) | ~says_no_value(pl.Series(labels, dtype=pl.String)).to_numpy()
    places = sorted(np.flatnonzero(is_class), key=labels.__getitem__)
    if len(places) > MOST_CLASSES:
        raise too_many_labels(len(places))
    classes = tuple(labels[at] for at in places)
    positive = default_positive(classes, predicted[places]) if len(classes) == 2 else None
    return task_of(classes, positive)


def _require_labels(name: str, cells: pl.Series) -> None:
    numbers = cells.cast(pl.Float64, strict=False)
    if (numbers % 1 != 0).any() and numbers.n_unique() > 20:
        raise InputError(
            Phrase(
                f"{quoted(name)} holds amounts or probabilities, and shares are those of labels.",
                f"{quoted(name)} 列是数量或概率，而占比针对的是类别。",
            ),
            Phrase("Name the column of predicted labels.", "请指定预测类别所在的列。"),
        )


def _other_labels(names: Sequence[str], columns: Sequence[pl.Series]) -> InputError:
    pred, truth = map(quoted, names)
    own, theirs = (listed(cells.drop_nulls().unique().sort().to_list()) for cells in columns)
    return InputError(
        Phrase(
            f"{pred} has {own} and {truth} has {theirs}, with no label in common.",
            f"{pred} 的取值是 {own}，{truth} 的取值是 {theirs}，两者没有相同的类别。",
        ),
        Phrase("Write the labels alike in both.", "请在两列中使用相同的写法。"),
    )


def _unanswered(task: Task, name: str, is_known: Bools) -> list[Finding]:
    rows = int((~is_known).sum())
    message = Phrase(
        f"{quoted(name)} names no class in {counted(rows, 'row')}. They stay among the rows.",
        f"{quoted(name)} 有 {rows:,} 行没有给出任何类别，这些行仍计入总数。",
    )
    return [Finding("unknown-answers", message, (name,))] if rows and task.is_exclusive else []


def _with_truth(observed: Observed, reader: ColumnReader, name: str) -> Observed:
    task = observed.task
    values, is_checked = behaviour_of(task).read_answers(reader, name)
    cells = tidy(reader.cells(name))
    is_other = ~says_no_value(cells).to_numpy() & ~is_checked
    if is_other.any():
        labels = cells.filter(is_other).unique(maintain_order=True).to_list()
        raise InputError(
            Phrase(
                f"{quoted(name)} has labels that the model lacks: {listed(labels)}.",
                f"{quoted(name)} 列有模型中没有的类别：{listed(labels)}。",
            ),
            Phrase(
                f"Its classes are {listed(task.classes)}.", f"模型的类别是 {listed(task.classes)}。"
            ),
        )
    require_values(name, np.flatnonzero(is_checked))
    return replace(observed, is_checked=is_checked, truth=task.encode(values))


def from_model(
    reader: ColumnReader, model: Model, truth: str | None, jobs: int | None, progress: Progress
) -> Observed:
    task = model.decision.task
    if not task.classes:
        raise InputError(
            Phrase(
                "Shares are those of classes or tags, and this model predicts an amount.",
                "占比针对的是类别或标签，而这个模型预测的是数值。",
            )
        )
    table = reader.table
    is_seen = _training_rows(reader, model)
    size = ceil(_WORK_AT_ONCE / model.work)
    parts = np.split(np.arange(len(table)), range(size, len(table), size))
    outputs = []
    with local_threads(jobs) as threads:
        stream = model.stream(Request(), threads)
        for _, found, _ in stream.of(reader.following(table.take(part)) for part in parts):
            outputs.append(found.output)
            progress(_STAGE, stream.rows, len(table))
    answers = task.encode(np.concatenate([output.predicted for output in outputs]))
    known = model.out_of_fold
    # A changed mix of classes also changes the columns' distributions, so that is no warning here.
    findings = [finding for finding in stream.drift.findings() if finding.code != "drift"]
    observed = Observed(
        task,
        answers,
        np.zeros(len(table), dtype=bool),
        answers * 0,
        np.concatenate([output.proba for output in outputs]),
        Reference(known.proba, known.truth, is_calibrated=True) if known else None,
        findings,
    )
    if truth is None:
        return observed if known else replace(observed, findings=[*findings, _NO_RECORD])
    return _without_training_rows(_with_truth(observed, reader, table.find(truth)), is_seen)


def _training_rows(reader: ColumnReader, model: Model) -> Bools:
    """A model seldom errs on a row that it has learned, so its known mistakes do not hold there."""
    found = model.trained_on(reader)
    if found is None:
        return np.zeros(len(reader.table), dtype=bool)
    if model.out_of_fold and found.is_seen.mean() > 1 / 2:
        pred, truth = option("pred"), option("truth")
        raise InputError(
            Phrase(
                "The model was trained on most of these rows, and so errs less on them.",
                "这些行大多是模型训练过的，模型在它们上面比在其他行上错得少。",
            ),
            Phrase(
                f"Give new rows, or take the shares from these rows' labels ({pred}, {truth}).",
                f"请提供新的行，或者用这些行已有的标签来计算占比（{pred}、{truth}）。",
            ),
        )
    return found.is_seen


def _without_training_rows(observed: Observed, is_seen: Bools) -> Observed:
    if not (rows := int((is_seen & observed.is_checked).sum())):
        return observed
    message = Phrase(
        f"The model was trained on {rows:,} of the checked rows, so their labels were not used.",
        f"人工核对的行中有 {rows:,} 行是模型训练过的，因此没有使用它们的标签。",
    )
    return replace(
        observed,
        is_checked=observed.is_checked & ~is_seen,
        findings=[*observed.findings, Finding("checked-in-training", message)],
    )
