"""What the out-of-fold predictions show: wrong labels and weak slices."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import ndtri

from steelyard.audit.checks import CheckResult, ran, skipped
from steelyard.core.arrays import Floats, Ints, Targets
from steelyard.core.display import digits_to_tell
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, brief, quoted
from steelyard.features.prepared import Categories
from steelyard.search.problem import Problem
from steelyard.search.winner import SearchResult
from steelyard.tasks.catalog import behaviour_of

_MOST_SUSPECTS = 5000  # more than anyone will review
_FEWEST_IN_A_SLICE = 30  # from here the mean of its errors is near enough to normal
_MOST_SLICES_NAMED = 3  # so that they do not crowd out the other findings
_BANDS = 5  # a column of numbers is sliced into fifths
_MUCH_WORSE = 2  # times the usual error; a large table makes far smaller gaps significant


def suspect_labels(found: SearchResult) -> tuple[Ints, Targets, Floats]:
    """Return places among the out-of-fold predictions, likeliest wrong first.

    With them come the answers that the model suggests, and its doubt.
    """
    once = found.validation.distinct
    rows = found.out_of_fold.take(once)
    task = found.problem.task
    members = (member.validation.predictions.take(once) for member in found.members.values())
    suggested, doubt, doubtful = behaviour_of(task).label_doubt(rows, members, found.problem.target)
    ranked = np.flatnonzero(doubtful)[np.argsort(-doubt[doubtful], kind="stable")][:_MOST_SUSPECTS]
    return once[ranked], suggested[ranked], doubt[ranked]


def _slices(problem: Problem, rows: Ints) -> Iterator[tuple[str, list[str], Ints]]:
    """Yield each column with the names of its slices and each row's slice."""
    for column in problem.columns:
        prepared = problem.prepared[column.name]
        if isinstance(prepared, Categories):
            yield column.name, [quoted(label) for label in prepared.distinct], prepared.codes[rows]
        elif column.kind == "number" and isinstance(prepared, np.ndarray):
            values = prepared[rows]
            if len(known := values[~np.isnan(values)]):
                tops = np.unique(
                    np.quantile(known, np.arange(1, _BANDS + 1) / _BANDS, method="higher")
                )
                ordered = np.sort(known)
                lows = ordered[np.r_[0, ordered.searchsorted(tops[:-1], "right")]]
                digits = digits_to_tell([lows[0], *tops])
                names = [
                    f"{a:.{digits}g}" if a == b else f"{a:.{digits}g} … {b:.{digits}g}"
                    for a, b in zip(lows, tops, strict=True)
                ]
                yield column.name, [*names, "''"], np.searchsorted(tops, values)


def check_slices(found: SearchResult) -> CheckResult:
    """Look for values of a column with twice the usual error, beyond luck among all tried."""
    problem, once = found.problem, found.validation.distinct
    rows = found.out_of_fold.take(once)
    errors = problem.task.errors(rows.truth, rows.answers)
    what = Phrase("share of mistakes", "错误率")
    shown: Callable[[float], str] = "{:.0%}".format
    if problem.target.is_like_a_price:  # of which the dearer ones are always missed by more
        what = Phrase("average relative miss", "平均相对误差")
        errors = errors / rows.answers.clip(rows.truth.min())
    elif not problem.task.classes:
        what = Phrase("average miss", "平均误差")
        shown = brief
    usual = float(errors.mean())
    tried = []
    for column, names, codes in _slices(problem, problem.target.rows[found.validated[once]]):
        sizes = np.bincount(codes)
        for at in np.flatnonzero(sizes >= _FEWEST_IN_A_SLICE):
            own = errors[codes == at]
            z = (own.mean() - usual) * np.sqrt(sizes[at]) / (max(own.std(), errors.std()) or 1)
            tried.append((z, column, names[at], int(sizes[at]), float(own.mean())))
    if not tried:
        return skipped("weak-slice")
    bar = ndtri(1 - 0.05 / len(tried))
    weak = [entry for entry in tried if entry[0] > bar and entry[4] >= _MUCH_WORSE * usual]
    findings = []
    for _, column, value, size, error in sorted(weak, reverse=True)[:_MOST_SLICES_NAMED]:
        message = Phrase(
            f"Where {quoted(column)} is {value} ({size:,} rows), the {what.en} is "
            f"{shown(error)}, against {shown(usual)} overall.",
            f"{quoted(column)} 为 {value} 时（{size:,} 行），{what.zh}为 {shown(error)}，"
            f"而总体为 {shown(usual)}。",
        )
        findings.append(Finding("weak-slice", message, (column,)))
    return ran("weak-slice", findings, len(rows), dict.fromkeys(entry[1] for entry in tried))
