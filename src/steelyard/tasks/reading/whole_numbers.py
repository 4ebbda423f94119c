"""Whether a target of whole numbers counts something, or only numbers its classes."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import scipy

from steelyard.core.arrays import Floats, Ints
from steelyard.io.cells import as_text
from steelyard.language.tokens import HAN
from steelyard.schema.inputs import Inputs

MOST_WHOLE_NUMBER_CLASSES = 20  # more values are an amount, unless the inputs show otherwise
_LONGEST_SHORT_SCALE = 7  # points; so few values lose nothing as classes
_FEWEST_COUNTS = 5  # values; grades of severity run from 0 to 4, and are mostly 0 too
_TOP_OF_A_SCALE = 10
_TAIL_SHARE = 0.01  # of rows; the highest count is rare, where the last class need not be
_FEWEST_CLASS_ROWS = 5  # fewer give no mean worth comparing
_MOST_ROWS, _MOST_COLUMNS, _MOST_TERMS = 6000, 100, 200  # enough to see how the values differ
_CHANCE = 0.01  # that any feature seems to tell the values apart by luck
# How far apart neighbouring values lie, beside any two. It is 0 on a line, and 1 with no order.
_ORDERED, _UNORDERED = 0.35, 0.6
_CLEAR_SHARE = 0.15  # of some feature's variance; with less, a lack of order may be luck


def is_amount(values: Floats, rows: Ints, inputs: Inputs) -> bool:
    """Judge the whole numbers in these rows by their shape, and by the inputs that go with them."""
    distinct, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    is_count = _is_plainly_a_count(distinct, sizes)
    if len(distinct) <= _LONGEST_SHORT_SCALE and not is_count:
        return False
    is_many = len(distinct) > MOST_WHOLE_NUMBER_CLASSES
    is_numbering = distinct[0] >= 0 and np.ptp(distinct) < 1.5 * len(distinct)
    if is_many and not (is_numbering and np.median(sizes) >= _FEWEST_CLASS_ROWS):
        return True
    # Those who never do a thing may be unlike all who do, which says nothing against an order.
    judged = codes > 0 if is_count else slice(None)
    gap, strength = _neighbours_gap(codes[judged], rows[judged], inputs)
    if gap > _UNORDERED and strength > _CLEAR_SHARE:
        return False
    is_long_scale = gap < _ORDERED and distinct[-1] > _TOP_OF_A_SCALE
    # Classes numbered from the commonest dwindle too, so a peak at the start proves no order.
    has_order = any(sizes[at] < (top := sizes[at:].max()) - np.sqrt(top) for at in (0, 1))
    tails_off = _tails_off(distinct[1:], sizes[1:])  # many counts have a heap of zeros besides
    return bool(
        is_count or is_many or is_long_scale or (tails_off and (has_order or gap < _UNORDERED))
    )


def _is_plainly_a_count(distinct: Floats, sizes: Ints) -> bool:
    """Return whether values start 0, 1, 2, and are mostly zero or go on in bands."""
    if len(distinct) <= _FEWEST_COUNTS or list(distinct[:3]) != [0, 1, 2]:
        return False
    is_mostly_zero = sizes[0] > sizes.sum() / 2 and _tails_off(distinct[1:], sizes[1:])
    # Class numbers have no such gaps, and a code for "other", such as 99, lies far beyond them.
    is_wide = (np.diff(distinct) > 1) & (distinct[1:] <= 3 * distinct[:-1])
    is_banded = sizes.argmax() <= 2 and is_wide.sum() > 1
    return bool(is_mostly_zero or is_banded)


def _tails_off(distinct: Floats, sizes: Ints) -> bool:
    """Return whether the rows rise to one peak and dwindle to nearly none, as a count's do."""
    peak = int(sizes.argmax())
    noise = 3 * np.sqrt(sizes[1:] + sizes[:-1])
    against = np.diff(sizes) * np.where(np.arange(len(sizes) - 1) < peak, -1, 1)
    is_close = np.median(np.diff(distinct)) == 1
    dwindles = sizes[-1] < min(_TAIL_SHARE * sizes.sum() + _FEWEST_CLASS_ROWS, sizes[peak] / 4)
    return bool(is_close and dwindles and (against < noise).all())


def _neighbours_gap(codes: Ints, rows: Ints, inputs: Inputs) -> tuple[float, float]:
    """Return how far neighbours lie apart, and the most that a feature's variance is explained.

    The first is NaN if the inputs do not tell the values apart.
    """
    some = np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS]
    some = some[np.bincount(codes[some])[codes[some]] >= _FEWEST_CLASS_ROWS]
    _, codes, sizes = np.unique(codes[some], return_inverse=True, return_counts=True)
    if len(sizes) < 5:  # too few to have neighbours and others
        return np.nan, 0
    features = np.array([feature for feature in _features(inputs, rows[some]) if np.ptp(feature)])
    if not len(features):
        return np.nan, 0
    features = (features - features.mean(axis=1, keepdims=True)) / features.std(axis=1)[:, None]
    means = np.array([np.bincount(codes, feature) for feature in features]) / sizes
    explained = (means**2) @ sizes / len(codes)
    telling = scipy.special.chdtrc(len(sizes) - 1, explained * len(codes)) < _CHANCE / len(features)
    if not telling.any():
        return np.nan, 0
    # The squared distance between two values' means, less what luck adds, weighted by precision.
    means = means[telling]
    luck = 1 / sizes[:, None] + 1 / sizes
    lengths = (means**2).sum(axis=0)
    apart = lengths[:, None] + lengths - 2 * means.T @ means - luck * (1 - explained[telling]).sum()
    near, pairs = np.diag_indices(len(sizes) - 1), np.triu_indices(len(sizes), 1)
    between = np.average(apart[:-1, 1:][near], weights=1 / luck[:-1, 1:][near])
    gap = between / np.average(apart[pairs], weights=1 / luck[pairs])
    return float(gap), float(explained.max() - len(sizes) / len(codes))


def _features(inputs: Inputs, rows: Ints) -> Iterator[Floats]:
    """Yield each number's ranks, and whether each common label or word is present."""
    for column in inputs.columns[:_MOST_COLUMNS]:
        values = inputs.values[column.name].gather(rows)
        if column.kind in ("number", "date"):
            yield values.rank().fill_null(values.count() / 2).to_numpy()
            continue
        cells = pl.DataFrame({"term": as_text(values)}).with_row_index("row")
        if column.kind == "text":
            words = pl.col("term").str.to_lowercase().str.extract_all(rf"[{HAN}]|[\w--[{HAN}]]+")
            cells = cells.with_columns(words.list.unique()).explode("term")
        terms = cells.drop_nulls().group_by("term").agg("row")
        common = terms.sort(pl.col("row").list.len(), "term", descending=True)
        for holders in common["row"].head(_MOST_TERMS):
            if len(holders) >= 2 * _FEWEST_CLASS_ROWS:
                yield np.bincount(holders.to_numpy(), minlength=len(rows)).astype(np.float64)
