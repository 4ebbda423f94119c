"""The six intraclass correlations (Shrout and Fleiss 1979), with their F-based intervals."""

import numpy as np
import scipy

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.core.values import Estimate, Undefined
from steelyard.metrics import intervals
from steelyard.metrics.intervals import Interval
from steelyard.metrics.raters.agreement import Ratings

ICC_NAMES = ("icc1", "icc2", "icc3", "icc1k", "icc2k", "icc3k")

_NO_SPREAD = Undefined(Phrase("the items do not differ", "各条目之间没有差异"))
_INCOMPLETE = Undefined(
    Phrase("most items lack a rating from some rater", "多数条目缺少某位评分者的评分")
)


def intraclass(ratings: Ratings) -> dict[str, Estimate | Undefined]:
    """The first form uses every rating. The others use the items that every rater rated."""
    found: dict[str, Estimate | Undefined] = dict.fromkeys(ICC_NAMES, _INCOMPLETE)
    found["icc1"], found["icc1k"] = _one_way(ratings)
    raters = int(ratings.rater.max()) + 1
    complete = ratings.per_item == raters
    if complete.sum() >= max(2, len(complete) / 2):
        table = np.zeros((len(complete), raters))
        table[ratings.item, ratings.rater] = ratings.values
        (found["icc2"], found["icc2k"]), (found["icc3"], found["icc3k"]) = _two_way(table[complete])
    return found


_Pair = tuple[Estimate | Undefined, Estimate | Undefined]


def _one_way(ratings: Ratings) -> _Pair:
    sizes = ratings.per_item
    values = ratings.values - ratings.values[0]
    items = len(sizes)
    count = len(values)
    means = ratings.item_mean(values)
    if items < 2:
        return _NO_SPREAD, _NO_SPREAD
    between = (sizes * (means - values.mean()) ** 2).sum() / (items - 1)
    within = ((values - means[ratings.item]) ** 2).sum() / (count - items)
    # The usual stand-in for the number of raters when that varies.
    raters = (count - (sizes**2).sum() / count) / (items - 1)
    return _from_f(between, within, items, count - items, raters)


def _two_way(table: Floats) -> tuple[_Pair, _Pair]:
    n, k = table.shape
    table = table - table.mean()
    of_items, of_raters = table.mean(axis=1, keepdims=True), table.mean(axis=0)
    between, across = k * (of_items**2).sum() / (n - 1), n * (of_raters**2).sum() / (k - 1)
    error = ((table - of_items - of_raters) ** 2).sum() / ((n - 1) * (k - 1))
    consistency = _from_f(between, error, n, (n - 1) * (k - 1), k)
    if isinstance(consistency[0], Undefined) or across + error <= 1e-12 * between:
        return consistency, consistency

    def absolute(f: float) -> float:
        return (between - f * error) / (between + f * (k * across + (k * n - k - n) * error) / n)

    # Satterthwaite's degrees of freedom (McGraw and Wong 1996).
    value = absolute(1)
    a, b = k * value * across, (n * (1 + (k - 1) * value) - k * value) * error
    freedom = max((a + b) ** 2 / (a**2 / (k - 1) + b**2 / ((n - 1) * (k - 1)) or 1), 1)
    low, high = (absolute(scipy.special.fdtri(n - 1, freedom, tail)) for tail in (0.975, 0.025))
    return _with_average(value, Interval(low, high, "f"), k), consistency


def _from_f(between: float, error: float, items: int, freedom: int, raters: float) -> _Pair:
    if between <= 1e-12 * error or not between:
        return _NO_SPREAD, _NO_SPREAD
    if error <= 1e-12 * between:
        return _with_average(1, intervals.wilson(1, items), raters)

    def single(f: float) -> float:
        return (between - f * error) / (between + (raters - 1) * f * error)

    low, high = (single(scipy.special.fdtri(items - 1, freedom, tail)) for tail in (0.975, 0.025))
    return _with_average(single(1), Interval(low, high, "f"), raters)


def _with_average(value: float, interval: Interval, raters: float) -> _Pair:
    """Return the estimate for one rater and, by Spearman and Brown's formula, for their mean."""

    def of_mean(single: float) -> float:
        spread = 1 + (raters - 1) * single
        return raters * single / spread if spread > 1e-9 else -np.inf

    own = interval.around(value, (-1, 1))
    mean = of_mean(value)
    if not np.isfinite(mean):
        return own, _NO_SPREAD
    average = Interval(of_mean(interval.low), of_mean(interval.high), interval.method)
    return own, average.around(mean, (-1, 1))
