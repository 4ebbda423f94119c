"""Rows that were made to balance the classes: repeats of rare rows, or rows between them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from steelyard.audit.dependence.likeness import MOST_DIMENSIONS, standardized
from steelyard.audit.evidence import ENOUGH, HALF, NEGLIGIBLE, SOME
from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.metrics.weighting import ratio
from steelyard.schema.measured import Measured, row_hashes
from steelyard.schema.target import Target

_TIMES_THE_REST = 5  # the share of made rows in the largest class; visits may repeat three times
_TIMES_CHANCE = 2  # what the class's own values give
_LEAST_REPEATED = 0.3  # of a class's distinct rows; doubling a class at random repeats 63%
# Three columns at least, since in two almost any row lies between some others.
_FEWEST_COLUMNS = 3
_ROWS_TRIED = 60  # of each class, before all of it is searched
_MOST_CLASSES_TRIED = 50
_NEIGHBOURS = (24, 96)  # the few nearest rows settle most, and more are tried for the rest
_RARE = 0.35  # of the rows before the run; nobody oversamples a commoner class
_ROWS_AT_ONCE = 300  # 22 MB of angles


def oversampled(columns: Sequence[Measured], target: Target) -> Bools:
    """Mark the rows that were made from others of their class."""
    is_synthetic = np.zeros(len(target.rows), dtype=bool)
    sizes = target.class_rows if target.task.is_exclusive else np.zeros(0)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_CLASSES_TRIED]
    classes = [np.flatnonzero(target.values == c) for c in largest if sizes[c] >= ENOUGH]
    if len(classes) < 2:
        return is_synthetic
    hashes = row_hashes(columns, len(is_synthetic))
    rng = np.random.default_rng(0)
    counts = [np.unique(hashes[class_rows], return_counts=True)[1] for class_rows in classes]
    repeated = [np.mean(count > 1) for count in counts]
    for class_rows in _stand_out(classes, repeated, list(map(len, counts)), _LEAST_REPEATED):
        is_repeat = ~pl.Series(hashes[class_rows]).is_first_distinct().to_numpy()
        # A class with few possible rows, such as visits of no length, repeats by chance.
        mixed = row_hashes(
            [column.take(rng.permutation(class_rows)) for column in columns], len(class_rows)
        )
        by_chance = len(class_rows) - len(np.unique(mixed))
        is_synthetic[class_rows] = is_repeat & (is_repeat.sum() >= _TIMES_CHANCE * by_chance)
    if fine := _fine_numbers(columns):
        points, tolerance = fine
        classes = [label[np.unique(hashes[label], return_index=True)[1]] for label in classes]
        classes = [label[~np.isnan(points[label]).any(axis=1)] for label in classes]
        classes = [label for label in classes if len(label) >= ENOUGH]
        between = [_share_between(points[label], tolerance, rng) for label in classes]
        real = [
            len(class_rows) * (1 - share)
            for class_rows, share in zip(classes, between, strict=True)
        ]
        for class_rows in _stand_out(classes, between, real, SOME):
            is_synthetic |= np.isin(
                hashes, hashes[class_rows[_interpolated(points[class_rows], tolerance)]]
            )
    return is_synthetic if is_synthetic.any() else _appended(columns, target.values)


def _appended(columns: Sequence[Measured], labels: Ints) -> Bools:
    """Mark a run of a rare class at the file's end if it lies close to the class's earlier rows.

    Tools add their rows there. This finds them whichever way they were made or rounded.
    """
    start = int(np.flatnonzero(labels != labels[-1])[-1]) + 1
    is_added = np.arange(len(labels)) >= start
    earlier = np.flatnonzero(labels[:start] == labels[-1])
    numbers = [c.numbers for c in columns if c.kind == "number" and c.numbers is not None]
    is_rare = ENOUGH / 2 <= len(earlier) < start * _RARE
    if len(numbers) < 2 or not is_rare or is_added.sum() < max(ENOUGH, len(earlier) / 2):
        return np.zeros(len(labels), dtype=bool)
    points = standardized(np.column_stack(numbers[:MOST_DIMENSIONS]))
    tree = KDTree(points[earlier], balanced_tree=False)
    apart = tree.query(points[earlier[:_ROWS_AT_ONCE]], 2)[0][:, 1]
    added = tree.query(points[start : start + _ROWS_AT_ONCE])[0]
    # Real rows lie as far from the earlier ones as those from each other. Made ones lie far closer.
    return is_added & (np.median(added) < HALF * np.median(apart))


def _stand_out(
    classes: Sequence[Ints], synthetic: Sequence[Any], real: Sequence[Any], least: float
) -> list[Ints]:
    """Return the classes with a far higher share of made rows than the one with most real rows.

    Oversampling leaves that one alone, so it shows what chance and the data themselves give. Nor
    does it make another class far larger.
    """
    if not classes:
        return []
    alone = int(np.argmax(real))
    least = max(least, _TIMES_THE_REST * synthetic[alone])
    return [
        class_rows
        for class_rows, share in zip(classes, synthetic, strict=True)
        if share >= least and HALF * len(class_rows) <= len(classes[alone])
    ]


def _fine_numbers(columns: Sequence[Measured]) -> tuple[Floats, float] | None:
    """Return the finely rounded columns in deviations, and how far rounding may move a row."""
    found = []
    for column in columns:
        if (
            column.kind == "number"
            and (x := column.numbers) is not None
            and np.isnan(x).mean() < SOME
        ):
            places = (n for n in range(7) if np.allclose(x, x.round(n), 0, 1e-9, equal_nan=True))
            step = 10.0 ** -next(places, 6) / (np.nanstd(x) or 1e-300)
            found += [(step, x)] * bool(step < NEGLIGIBLE and column.codes.max() > len(x) / 20)
    found = sorted(found, key=lambda pair: pair[0])[:MOST_DIMENSIONS]
    if len(found) < _FEWEST_COLUMNS:
        return None
    points = np.column_stack([(x - np.nanmean(x)) / np.nanstd(x) for _, x in found])
    # Single precision, which many tools work in, moves a row too.
    return points, max(float(np.linalg.norm([step for step, _ in found])), 1e-5)


def _share_between(points: Floats, tolerance: float, rng: np.random.Generator) -> float:
    """Estimate the share of rows that lie between two others, if that is beyond chance.

    Where a class obeys a formula or is packed tightly, any point among its rows lies between some.
    So the same is asked of points that are moved a little, in the class's own directions.
    """
    some = points[rng.permutation(len(points))[:_ROWS_TRIED]]
    share = float(_lie_between(some, points, _NEIGHBOURS[-1], tolerance).mean())
    if share < SOME:
        return share
    moved = some + SOME * (points[rng.integers(len(points), size=len(some))] - some)
    by_chance = _lie_between(moved, points, _NEIGHBOURS[-1], tolerance).mean()
    return share if share >= _TIMES_CHANCE * by_chance else 0


def _interpolated(points: Floats, tolerance: float) -> Bools:
    """Mark the rows that lie between two others. As the rest thin out, more parents are near."""
    is_synthetic = _lie_between(points, points, _NEIGHBOURS[0], tolerance)
    while (rest := points[~is_synthetic]).size:
        # The last made row of a line needs a neighbour on it, which may be a made one.
        found = _lie_between(rest, rest, _NEIGHBOURS[-1], tolerance)
        found |= _lie_between(rest, points, _NEIGHBOURS[-1], tolerance)
        if not found.any():
            break
        is_synthetic[~is_synthetic] = found
    return is_synthetic


def _lie_between(rows: Floats, others: Floats, count: int, tolerance: float) -> Bools:
    """Mark each row that lies on the line between two of its nearest `others`."""
    found = np.zeros(len(rows), dtype=bool)
    count = min(count, len(others))
    if count < 3:
        return found
    tree = KDTree(others, balanced_tree=False)
    for at in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[at : at + _ROWS_AT_ONCE]
        lengths, nearest = tree.query(some, count)
        # A row within rounding of this one has no direction.
        directions = (others[nearest] - some[:, None]) / np.where(
            lengths > 3 * tolerance, lengths, np.inf
        )[..., None]
        cosines = directions @ directions.swapaxes(1, 2)
        opposite, cosine = cosines.argmin(axis=2), cosines.min(axis=2)
        far = np.take_along_axis(lengths, opposite, axis=1)
        off = np.sqrt((1 - cosine**2).clip(min=0)) * ratio(lengths * far, lengths + far, 0)
        found[at : at + _ROWS_AT_ONCE] = ((cosine < -0.9) & (off < tolerance)).any(axis=1)
    return found
