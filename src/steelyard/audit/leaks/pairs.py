"""Two columns whose difference, ratio or equality gives a class away."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from steelyard.audit.evidence import ENOUGH, FEW, FEWEST, HALF, MOST, NEARLY_ALL, SOME
from steelyard.audit.leaks.columns import values_of
from steelyard.audit.leaks.culprit import contaminated, difference, log_ratio
from steelyard.audit.leaks.separation import (
    best_range,
    has_margin,
    has_steep_edges,
    is_sharp,
    youden,
)
from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.features.prepared import Categories
from steelyard.language.tokens import normalize
from steelyard.metrics.association import rank_correlation
from steelyard.search.problem import Problem

_SCREENED_ROWS = 500  # give a pair's clustering to about 0.05, which is enough to rank it
_FEWEST_VALUES = 3  # two flags that are equal or not are an ordinary interaction
_MOST_PAIRS = 5000  # all those of 100 columns; of more, the most correlated
_BATCH = 500  # pairs that are sorted at once, in a few megabytes
_ALIKE = 0.7  # the rank correlation from which two columns share half of their variance
_MANY_A_SIDE = 150  # rows, among which noise of a thirtieth of the spread seldom goes unseen

Contrast = Callable[[Floats, Floats], Floats]
# A tie, a cut at 0 or a duration; a margin or a cliff; or what two honest measurements could show.
Proof = Literal["exact", "shape", "none"]


@dataclass(frozen=True)
class Pair:
    culprit: str  # the one to leave out
    partner: str
    label: int  # the class that they give away
    skill: float  # Youden's index for that class
    proof: Proof

    @property
    def is_proven(self) -> bool:
        return self.proof != "none"


def telling_pairs(problem: Problem) -> list[Pair]:
    """Rank all pairs of one kind cheaply, and examine the first. The most telling come first."""
    # Shuffled, so that tied rows of a sorted file do not seem to cluster.
    problem = problem.take(np.random.default_rng(problem.seed).permutation(len(problem)))
    truth = problem.target.values
    found = list[Pair]()
    for kind in ("number", "date", "category"):
        columns = _comparable(problem, kind)
        misses = 0
        for first, second, contrast, label in _screened(columns, kind, truth):
            if {first, second} & {pair.culprit for pair in found if pair.is_proven}:
                continue
            a = columns[first]
            b = columns[second]
            actual = truth == label
            skill, proof = _examine(a, b, contrast, kind, actual)
            if skill:
                culprit = contaminated(first, second, columns, kind, actual)
                partner = second if culprit == first else first
                found.append(Pair(culprit, partner, label, skill, proof))
            misses += proof == "none"
            if misses >= ENOUGH:
                break
    return sorted(found, key=lambda pair: -pair.skill)


def _comparable(problem: Problem, kind: str) -> dict[str, Floats]:
    """Return the columns of a kind, by name. Categories share one numbering of their labels."""
    columns = {}
    numbering = dict[str, int]()
    for name in sorted(column.name for column in problem.columns if column.kind == kind):
        values = values_of(problem, name)
        prepared = problem.prepared[name]
        present = np.isfinite(values)
        if isinstance(prepared, Categories):
            labels = normalize(prepared.distinct)
            codes = np.array([numbering.setdefault(label, len(numbering)) for label in labels])
            values = np.where(present, codes[prepared.codes[problem.target.rows]], np.nan)
        if present.mean() >= HALF and len(np.unique(values[present])) >= _FEWEST_VALUES:
            columns[name] = values
    return columns


def _unequal(first: Floats, second: Floats) -> Floats:
    return np.abs(np.sign(first - second))


def _screened(
    columns: Mapping[str, Floats], kind: str, truth: Ints
) -> Iterator[tuple[str, str, Contrast, int]]:
    """Yield the contrasts that cluster a class more than their columns do, the best first."""
    sizes = np.bincount(truth)
    labels = np.flatnonzero(sizes >= FEWEST)
    if len(columns) < 2 or len(labels) < 2:
        return
    rows_a_class = max(_SCREENED_ROWS // len(labels), 2 * FEWEST)
    rows = np.sort(
        np.concatenate([np.flatnonzero(truth == label)[:rows_a_class] for label in labels])
    )
    names = list(columns)
    classes = np.searchsorted(labels, truth[rows])
    table = np.array([values[rows] for values in columns.values()])
    alone = _clustering(table, classes)
    every = _pairs_of(table)
    ranked = []
    contrasts: dict[str, list[Contrast]] = {"number": [difference, log_ratio], "date": [difference]}
    for contrast in contrasts.get(kind, [_unequal]):
        for start in range(0, len(every), _BATCH):
            a, b = every[start : start + _BATCH].T
            gains = _clustering(contrast(table[a], table[b]), classes)
            gains -= np.maximum(alone[a], alone[b])
            ranked += [
                (gains[at].max(), names[a[at]], names[b[at]], contrast, labels[gains[at].argmax()])
                for at in np.flatnonzero(gains.max(axis=1) >= SOME)
            ]
    for _, first, second, contrast, label in sorted(ranked, key=lambda pair: -pair[0]):
        yield first, second, contrast, int(label)


def _pairs_of(table: Floats) -> Ints:
    count = len(table)
    if count * (count - 1) / 2 <= _MOST_PAIRS:
        return np.array(list(combinations(range(count), 2)))
    alike = np.atleast_2d(np.corrcoef(table.argsort(kind="stable").argsort()))
    np.fill_diagonal(alike, -1)
    nearest = np.argsort(-alike, axis=1, kind="stable")[:, : max(_MOST_PAIRS // count, 1)]
    pairs = np.c_[np.repeat(np.arange(count), nearest.shape[1]), nearest.ravel()]
    return np.unique(np.sort(pairs), axis=0)


def _clustering(table: Floats, classes: Ints) -> Floats:
    """For each series and class: how often, beyond chance, the next row by value is of it too."""
    sizes = np.bincount(classes)
    # Ties are broken by the row, so that any machine's quick sort gives the same order.
    bits = np.nan_to_num(table, nan=np.inf).view(np.int64)
    keys = np.where(bits < 0, -(bits & np.iinfo(np.int64).max), bits)
    span = 1 << len(classes).bit_length()
    ordered = classes[np.sort((keys & -span) | np.arange(len(classes)), axis=1) & (span - 1)]
    cells = ordered[:, 1:] + len(sizes) * np.arange(len(table))[:, None]
    runs = np.bincount(cells[ordered[:, 1:] == ordered[:, :-1]], minlength=len(table) * len(sizes))
    chance = sizes / len(classes)
    return (runs.reshape(len(table), -1) / sizes - chance) / (1 - chance)


def _examine(
    first: Floats, second: Floats, contrast: Contrast, kind: str, actual: Bools
) -> tuple[float, Proof]:
    """Return the pair's skill for a class, or 0 if it is not telling, and the proof of a leak."""
    values = contrast(first, second)
    present = np.isfinite(values)
    first = first[present]
    second = second[present]
    values = values[present]
    actual = actual[present]
    if present.mean() < HALF or min(actual.sum(), (~actual).sum()) < FEWEST:
        return 0, "none"
    alone = max(youden(best_range(column, actual), actual) for column in (first, second))

    def tells(called: Bools) -> bool:
        gives = _gives_away(called, actual) or _gives_away(~called, ~actual)
        return gives and youden(called, actual) > alone + FEW

    distinct, counts = np.unique(values, return_counts=True)
    tied = values == distinct[counts.argmax()]
    if _is_exact_tie(first[tied], counts):
        for called in (tied, ~tied):
            if tells(called):
                return youden(called, actual), "exact"
    if kind == "category":
        return 0, "none"
    # Between unrelated columns, a cut at 0 is also where an easy, honest boundary might lie.
    are_alike = kind == "date" or rank_correlation(first, second) >= _ALIKE
    for called in (values > 0, values >= 0, values < 0, values <= 0):
        has_rows = are_alike or min(called.sum(), (~called).sum()) >= _MANY_A_SIDE
        if has_rows and tells(called) and is_sharp(np.abs(values), called, actual):
            return youden(called, actual), "exact"
    called = best_range(values, actual)
    skill = youden(called, actual)
    if not tells(called):
        return 0, "none"
    if are_alike and alone < MOST and _stands_apart(values, called, actual):
        return skill, "shape"
    # The time between two events is as good as a column, and is judged as one would be.
    return (skill, "exact" if kind == "date" else "none") if skill >= NEARLY_ALL else (0, "none")


def _gives_away(called: Bools, actual: Bools) -> bool:
    """Return whether the calls find nearly all of a class, or half of it and hardly any other."""
    found, false_alarms = called[actual].mean(), called[~actual].mean()
    if found < HALF:
        return False
    right = actual[called].mean()
    if found - false_alarms >= 1 - SOME:
        return bool(right >= HALF and (~actual[~called]).mean() >= HALF)
    # Leaving out most of a rare class is no feat: nearly all other rows would go with it.
    is_pure = right >= NEARLY_ALL and false_alarms <= FEW * found
    return bool(is_pure and (~actual[~called]).mean() >= HALF)


def _is_exact_tie(tied: Floats, counts: Ints) -> bool:
    """Return whether varied values share one contrast, far more often than any next to it."""
    sizes = np.unique(tied, return_counts=True)[1]
    top = int(counts.argmax())
    beside = counts[max(top - 1, 0) : top + 2].sum() - counts[top]
    is_varied = len(sizes) >= _FEWEST_VALUES and sizes.max() <= NEARLY_ALL * len(tied)
    return bool(is_varied and (len(counts) == 2 or counts[top] > beside))


def _stands_apart(values: Floats, called: Bools, actual: Bools) -> bool:
    """Return whether a range ends in a wide margin or a sharp cliff, wherever rows lie beyond."""
    inside = ~called if called[values.argmin()] and called[values.argmax()] else called

    def is_parted(low: Bools, high: Bools) -> bool:
        if has_margin(values[low], values[high]):
            return True
        both, cut = low | high, (values[low].max() + values[high].min()) / 2
        is_cliff = is_sharp(np.abs(values - cut)[both], called[both], actual[both])
        return is_cliff and has_steep_edges(values[low], values[high])

    ends = [(values < values[inside].min(), inside), (inside, values > values[inside].max())]
    ends = [end for end in ends if min(end[0].sum(), end[1].sum()) >= FEWEST]
    return bool(ends) and all(is_parted(*end) for end in ends)
