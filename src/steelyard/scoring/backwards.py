"""Stopping where scores rank the rows backwards, since they are likely those of another class."""

from collections.abc import Sequence

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, listed, quoted, remedy
from steelyard.core.tasks import Task
from steelyard.core.values import Estimate, Undefined

_CLEARLY_BACKWARDS = 0.45  # the top of an AUC's interval; a useless model hardly ever gets there


def is_backwards(auc: Estimate | Undefined) -> bool:
    return isinstance(auc, Estimate) and auc.high < _CLEARLY_BACKWARDS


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
