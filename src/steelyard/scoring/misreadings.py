"""Answers too absurd to be the model's fault: of another class, in another unit or coding."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy

from steelyard.core.arrays import Floats
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, brief, listed, quoted, remedy
from steelyard.core.tasks import Task
from steelyard.core.values import Estimate, Undefined
from steelyard.metrics.predictions import Predictions, Sample
from steelyard.metrics.table import METRICS

_FEWEST_ROWS = 30  # fewer can be absurd by luck
_OTHER_UNIT = 5  # times the truth's size, or as many times less
_RELATED = 0.5  # a correlation
_CLEAR_GAIN = 0.3  # of the rows, which other names for the labels would put right
_CLEARLY_BACKWARDS = 0.45  # the top of an AUC's interval; a useless model hardly ever gets there


def is_backwards(auc: Estimate | Undefined) -> bool:
    return isinstance(auc, Estimate) and auc.high < _CLEARLY_BACKWARDS


def require_forwards(models: Mapping[str, Predictions], *, is_told: bool, has_winner: bool) -> None:
    """Of scores that all rank backwards, the worst would win. `is_told` which class they are of."""
    ranked = {name: rows for name, rows in models.items() if rows.is_ranked}
    names = [n for n, rows in ranked.items() if (METRICS["roc_auc"].measure(rows) or 0) < 0.5]
    is_clear = any(is_backwards(METRICS["roc_auc"].estimate(models[name])) for name in names)
    if (is_clear and not is_told) or (len(names) == len(models) and (is_clear or has_winner)):
        raise which_way(names, models[names[0]].task)


def require_same_unit(truth: Floats, predicted: Floats, name: str) -> None:
    """Refuse amounts that follow the truth at another size, as logarithms and thousands do."""
    ours, theirs = (float(np.abs(amounts).mean()) for amounts in (truth, predicted))
    if len(truth) < _FEWEST_ROWS or 1 / _OTHER_UNIT * ours <= theirs <= _OTHER_UNIT * ours:
        return
    with np.errstate(all="ignore"):
        is_worse_than_the_mean = np.mean((truth - predicted) ** 2) > truth.var()
        is_related = np.corrcoef(truth, predicted)[0, 1] > _RELATED
    if is_worse_than_the_mean and is_related:
        raise InputError(
            Phrase(
                f"{quoted(name)} follows the truth, but on another scale: its values average "
                f"{brief(theirs)} in size, and the truth's {brief(ours)}.",
                f"{quoted(name)} 与真实值同升同降，但尺度不同：它的平均大小是 {brief(theirs)}，"
                f"真实值则是 {brief(ours)}。",
            ),
            Phrase(
                "If it is a logarithm, a percentage or in another unit, convert it first.",
                "如果它是对数、百分数或用了别的单位，请先换算。",
            ),
        )


def other_coding(rows: Sample, name: str) -> list[Finding]:
    """Say so if labels are worse than chance, and would be good under other names."""
    task = rows.form.task
    is_labels = isinstance(rows, Predictions) and rows.predicted is not None
    if not is_labels or not task.is_exclusive or len(rows) < _FEWEST_ROWS:
        return []
    assert isinstance(rows, Predictions)
    size = len(task.classes)
    counts = np.bincount(rows.truth * (size + 1) + rows.answers, minlength=size * (size + 1))
    shares = counts.reshape(size, -1)[:, :size] / len(rows)
    right = shares.trace()
    by_chance = shares.sum(axis=1) @ shares.sum(axis=0)
    if right >= by_chance:
        return []
    truths, answers = scipy.optimize.linear_sum_assignment(shares, maximize=True)
    best = shares[truths, answers].sum()
    if best < max(right + _CLEAR_GAIN, shares.sum(axis=1).max() + 2 / np.sqrt(len(rows))):
        return []
    at = int(np.argmax(shares[truths, answers] * (truths != answers)))
    said, meant = quoted(task.classes[answers[at]]), quoted(task.classes[at])
    message = Phrase(
        f"{quoted(name)} seems to name the classes otherwise than the truth does: its {said} is "
        f"mostly {meant}. With other names it would be right {best:.0%} of the time, "
        f"not {right:.0%}.",
        f"{quoted(name)} 的类别名称似乎与真实值的不对应：它的 {said} 多半是 {meant}。"
        f"换成对应的名称后，正确率将是 {best:.0%} 而不是 {right:.0%}。",
    )
    return [Finding("other-coding", message, (name,), "warning")]


def which_way(columns: Sequence[str], task: Task) -> InputError:
    names = listed(columns)
    if task.positive is None:
        problem = Phrase(
            f"{names} rank the rows backwards: the right answer tends to get the lowest value.",
            f"{names} 的排序是反的：正确答案得到的值往往最低。",
        )
        hint = Phrase(
            "Higher must mean likelier. Put a minus before distances, ranks or losses, and check "
            "that each column is named after its own class.",
            "值越高应表示可能性越大。距离、名次或损失请取相反数，并检查各列的名称是否对应其类别。",
        )
        return InputError(problem, hint)
    this, other = task.classes[task.positive], task.classes[1 - task.positive]
    problem = Phrase(
        f"Read as scores of {quoted(this)}, the values of {names} rank the rows backwards. "
        f"Does higher mean {quoted(other)}?",
        f"如果把 {names} 当作 {quoted(this)} 的得分，排序是反的。值越高是否表示 {quoted(other)}？",
    )
    flag = remedy("positive", quoted(other))
    hint = Phrase(
        f"If so, give {flag}, or name each column after its class, as in "
        f"{quoted(f'proba_{other}')}.",
        f"如果是，请加上 {flag}，或用类别给各列命名，如 {quoted(f'proba_{other}')}。",
    )
    return InputError(problem, hint)
