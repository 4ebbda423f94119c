"""Telling a wide table's raters from its ids, texts and totals, or asking when it cannot."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from steelyard.agreement.long_columns import RATER_NAME
from steelyard.core.arrays import Floats
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, listed, remedy
from steelyard.io.cells import tidy, with_a_value
from steelyard.io.numbers import numbers_if_any
from steelyard.io.table import Table
from steelyard.metrics.association import rank_correlation
from steelyard.schema.kinds import holds_numbers, infer_kind
from steelyard.schema.labels import as_labels

_ITEM_NAME = re.compile(
    r"(?i)(?:^|[^a-z])(?:id|items?|units?|subjects?|cases?|index|no\.?)$|序号|编号|条目|样本"
)
_SUMMARY_NAME = re.compile(
    r"(?i)^(?:mean|avg|average|median|total|sum|majority)\b|平均|均分|总分|合计"
)
# A rater may make a few slips far off the scale. A column with more is something else.
_MOST_OUTSIDE = 0.3
RELATED = 0.3  # a rank correlation; even poor raters reach it, and a duration and an id do not
NAME_THE_RATERS = Phrase(
    f"Name the raters with {remedy('column')}; for a long table, "
    f"give {remedy('item')}, {remedy('rater')} and {remedy('label')}.",
    f"请用 {remedy('column')} 指定评分者；如果是长表，"
    f"请给出 {remedy('item')}、{remedy('rater')} 和 {remedy('label')}。",
)


def wide_columns(table: Table, item: str | None, raters: list[str]) -> tuple[str | None, list[str]]:
    """Return the item's column, if there is one, and the raters'."""
    others = [name for name in table.cells.columns if name not in raters]
    item = item or _item_column(table, others, has_raters=bool(raters))
    return item, raters or _raters_among(table, [name for name in others if name != item])


def _values(table: Table, name: str) -> pl.Series:
    labels = with_a_value(as_labels(table.column(name))).str.to_lowercase()
    return labels.replace({"true": "1", "false": "0"})


def _numbers(table: Table, names: Sequence[str]) -> dict[str, Floats]:
    valued = {name: _values(table, name) for name in names}
    numeric = [name for name in names if holds_numbers(valued[name])]
    return {name: numbers_if_any(valued[name]).drop_nulls().to_numpy() for name in numeric}


def off_the_scale(ratings: Floats, others: Sequence[Floats]) -> bool:
    """Return whether much of a column lies far outside the rest, or it has far more values."""
    low, high = min(other.min() for other in others), max(other.max() for other in others)
    slack = max(high - low, 1) / 2
    finer = len(np.unique(ratings)) > 2 * max(len(np.unique(other)) for other in others) + 1
    return bool(
        finer or np.mean((ratings < low - slack) | (ratings > high + slack)) > _MOST_OUTSIDE
    )


def _rise_together(table: Table, names: Sequence[str]) -> bool:
    first, second = (numbers_if_any(tidy(table.column(name))).to_numpy() for name in names)
    return rank_correlation(first, second) >= RELATED


def _unlike_named_raters(table: Table, names: Sequence[str]) -> list[str]:
    """Return the columns that, beside some named as raters, are neither so named nor related."""
    named = [name for name in names if RATER_NAME.search(name)]
    others = [name for name in names if name not in named] if len(named) > 1 else []
    return [name for name in others if not any(_rise_together(table, [name, n]) for n in named)]


def _item_column(table: Table, names: Sequence[str], *, has_raters: bool) -> str | None:
    """Find a column named like an id, or a first one of distinct numbers that are no ratings."""
    if table.cells.width < 3 or not names:
        return None
    for name in filter(lambda name: _ITEM_NAME.search(name.strip()), names):
        values = _values(table, name)
        if values.n_unique() == len(values) == len(table):
            return name
        if not has_raters and name == names[0] and values.n_unique() <= len(table) / 2:
            problem = Phrase(
                f"{listed([name])} repeats, as in a long table.",
                f"{listed([name])} 有重复，像是一张长表。",
            )
            raise InputError(problem, NAME_THE_RATERS)
    numbers = _numbers(table, table.cells.columns)
    first = numbers.pop(names[0], np.empty(0))
    rest = list(numbers.values())
    distinct = len(np.unique(first)) == len(table) and not (first % 1).any()
    return names[0] if distinct and (not rest or off_the_scale(first, rest)) else None


def _raters_among(table: Table, names: Sequence[str]) -> list[str]:
    """Return the columns that are alike: numbers on one scale, or words that they share."""
    usable = [
        name
        for name in names
        if len(_values(table, name))
        and infer_kind(name, table.column(name)) != "date"
        and not (len(names) > 2 and (_ITEM_NAME.search(name.strip()) or _SUMMARY_NAME.search(name)))
    ]
    numbers = _numbers(table, usable)
    words = {name: set(_values(table, name)) for name in usable if name not in numbers}
    sharing = [a for a in words if any(a != b and words[a] & words[b] for b in words)]
    if len(numbers) < 2:
        return sharing or (usable if len(usable) == 2 and not numbers else [])
    # Either of two would make the other look odd. They must stand alone, or else rise together.
    may_differ = len(numbers) == 2 and (len(usable) == 2 or _rise_together(table, [*numbers]))
    odd = sharing or [
        name
        for name, number in numbers.items()
        if not may_differ and off_the_scale(number, [v for n, v in numbers.items() if n != name])
    ]
    if odd := odd or _unlike_named_raters(table, [*numbers]):
        problem = Phrase(
            f"Cannot tell which columns are raters: {listed(odd)} and the others "
            "hold different things.",
            f"无法判断哪些列是评分者：{listed(odd)} 与其他列的内容不是一类。",
        )
        raise InputError(problem, NAME_THE_RATERS)
    return list(numbers)
