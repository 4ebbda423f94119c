"""Telling a long table's item, rater and rating from each other and from its bookkeeping."""

import re
from collections.abc import Sequence

import numpy as np

from steelyard.agreement.crossings import Crossing, are_twins
from steelyard.agreement.survey import Surveyed

# Names only choose among readings that the rows allow. A table of items by raters has the same
# shape as one of raters by items.
RATER_NAME = re.compile(
    r"(?i)(?<![a-z])(?:rater|annotator|judge|coder|worker|reviewer|labell?er|observer|grader|"
    r"assessor|evaluator|reader|expert|respondent|completed.by)(?![a-z])|workerid|"
    r"评[分价审阅]?[者人员委]|标注[者人员]|打分人|编码员|专家"
)
_BOOKKEEPING_NAME = re.compile(
    r"(?i)(?<![a-z])(?:id|time|timestamp|duration|elapsed|seconds|secs?|ms|date)(?![a-z])|"
    r"worktime|时间|耗时|用时|时长|日期|编号|序号"
)
# As in `inputs`: a scale has up to seven points, or up to twenty if each is used four times.
_MOST_POINTS = 7
_MOST_STEPS = 20
_RATINGS_A_STEP = 4
_FILLED = 0.5  # a column that is mostly blank holds remarks
_LARGEST_RATING = 1e6  # beyond it lie serial numbers and seconds since 1970
_CLEAR = 3.0  # standard errors; luck reaches it in a few tables of a thousand


def possible_labels(columns: Sequence[Surveyed], crossing: Crossing) -> list[Surveyed]:
    """Return the columns that could hold the ratings."""
    keys = crossing.first, crossing.second
    found = [column for column in columns if column not in keys and _could_be_ratings(column, keys)]
    return [surveyed for surveyed in found if not _BOOKKEEPING_NAME.search(surveyed.name)]


def _could_be_ratings(column: Surveyed, keys: Sequence[Surveyed]) -> bool:
    rows = int(column.sizes.sum())
    distinct = len(column.labels)
    if distinct < 2 or rows < _FILLED * len(column.codes) or column.kind == "date":
        return False
    if owner := next((key for key in keys if column.follows(key)), None):
        # Unanimous ratings follow the item. So does its text, but no two items share that.
        return _has_steps(column) and distinct < len(owner.labels)
    if column.numbers is None:
        return _has_steps(column)
    numbers = column.numbers[~np.isnan(column.numbers)]
    is_serial = distinct == rows and not (numbers % 1).any() and np.ptp(numbers) < 2 * rows
    return not (is_serial or (np.diff(numbers) > 0).all() or numbers.min() > _LARGEST_RATING)


def _has_steps(column: Surveyed) -> bool:
    """Return whether the values are few and recur, unlike texts and readings."""
    rows = int(column.sizes.sum())
    distinct = len(column.labels)
    most = rows / 2 if column.numbers is None else min(_MOST_STEPS, rows / _RATINGS_A_STEP)
    return distinct < rows and distinct <= max(_MOST_POINTS, most)


def choose_label(labels: Sequence[Surveyed], item: Surveyed, rater: Surveyed) -> Surveyed | None:
    """Return the one column of ratings, or None if another could be that too."""
    if len(labels) == 1:
        return labels[0]
    # What follows the item or the rater describes it, if the raters agree on something that varies.
    varying = [label for label in labels if not label.follows(item) and not label.follows(rater)]
    steps = [surveyed for surveyed in varying if _has_steps(surveyed)]
    if len(steps) != 1 or (own := steps[0].sameness_within(item)).z < _CLEAR:
        return None
    # The rest are readings such as durations, unless the raters agree on them as clearly.
    others = (surveyed.sameness_within(item) for surveyed in varying if surveyed is not steps[0])
    return None if any(other.z >= min(own.z, _CLEAR) for other in others) else steps[0]


def item_and_rater(
    columns: Sequence[Surveyed], crossing: Crossing, labels: Sequence[Surveyed]
) -> tuple[Surveyed, Surveyed] | None:
    """Return which is which, or None if either way could be right."""
    first, second = crossing.first, crossing.second
    named = [
        any(RATER_NAME.search(column.name) and are_twins(column, key) for column in columns)
        for key in (first, second)
    ]
    if named[0] != named[1]:
        return (second, first) if named[0] else (first, second)
    # Items usually outnumber raters, and an item's ratings are more alike than a rater's.
    varying = [label for label in labels if not label.follows(first) and not label.follows(second)]
    alike = [(e.sameness_within(first), e.sameness_within(second)) for e in varying or labels]
    by_first = any(
        sameness.z >= _CLEAR and sameness.share > other.share for sameness, other in alike
    )
    by_second = any(other.z >= _CLEAR and other.share > sameness.share for sameness, other in alike)
    outnumbers = len(first.labels) > len(second.labels)
    return (first, second) if outnumbers and by_first and not by_second else None
