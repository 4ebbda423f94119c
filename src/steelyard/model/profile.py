"""A sketch of each training column, for telling when new rows have drifted from it."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy

from steelyard.core.arrays import Floats, Ints
from steelyard.core.recipe import Column, Part
from steelyard.features.prepared import Categories, Prepared, Texts
from steelyard.model.limits import Limits
from steelyard.schema.labels import match_labels

_BINS = 10  # deciles, as the population stability index has by custom
# The population stability index at which credit scorers, by custom, rebuild a model.
_SHIFTED = 0.25
_FALSE_ALARMS = 0.001  # the chance of one in a file; a batch job runs every day


class Profile(Part, frozen=True):
    """Rows by commonest label, by decile of a number, or by decile of a text's length."""

    column: str
    labels: tuple[str, ...]
    edges: tuple[float, ...]
    counts: tuple[int, ...]
    limits: Limits | None = None  # of a number, from format 2 on

    def __post_init__(self) -> None:
        if (
            len(self.counts) != len(self.labels) + len(self.edges) + 2
            or not 0 <= min(self.counts) <= max(self.counts) < 2**53
        ):
            raise ValueError("a profile needs a count for each bin")

    @classmethod
    def learn(cls, column: str, prepared: Prepared, rows: Ints) -> "Profile":
        labels = tuple[str, ...]()
        edges = tuple[float, ...]()
        limits = None
        if isinstance(prepared, Categories):
            sizes = np.bincount(prepared.codes[rows])
            commonest = np.argsort(-sizes, kind="stable")[:_BINS]
            labels = tuple(prepared.distinct[at] for at in commonest if sizes[at] >= len(rows) / 50)
        elif not np.isnan(values := _amounts(prepared, rows)).all():
            edges = tuple(np.unique(np.nanquantile(values, np.arange(1, _BINS) / _BINS)).tolist())
            if not isinstance(prepared, Texts):
                limits = Limits.learn(values[~np.isnan(values)])
        blank = cls(column, labels, edges, (0,) * (len(labels) + len(edges) + 2))
        return cls(column, labels, edges, tuple(blank.count(prepared, rows).tolist()), limits)

    def count(self, prepared: Prepared, rows: Ints) -> Ints:
        if isinstance(prepared, Categories):
            places = np.array(match_labels(prepared.distinct, self.labels, as_read=True))
            bins = np.where(places < 0, len(self.counts) - 1, places)[prepared.codes[rows]]
            return np.bincount(bins, minlength=len(self.counts))
        values = _amounts(prepared, rows)
        # With so few edges, comparing with each is several times as quick as a search.
        bins = (values > np.array(self.edges)[:, None]).sum(axis=0, dtype=np.int32)
        bins[np.isnan(values)] = len(self.counts) - 1
        return np.bincount(bins, minlength=len(self.counts))

    def has_shifted(self, counts: Ints, columns: int) -> bool:
        """Return whether new rows differ by a lot, and beyond luck among so many columns."""
        table = np.array([self.counts, counts])
        table = table[:, table.any(axis=0)] + 0.5
        before, now = table / table.sum(axis=1, keepdims=True)
        index = ((now - before) * np.log(now / before)).sum()
        statistic = index / (1 / table.sum(axis=1)).sum()
        if index <= _SHIFTED:
            return False
        return bool(scipy.special.chdtrc(len(now) - 1, statistic) < _FALSE_ALARMS / columns)


def _amounts(prepared: Prepared, rows: Ints) -> Floats:
    if isinstance(prepared, Texts):
        return np.array([len(prepared.texts[row]) for row in rows], dtype=np.float64)
    assert isinstance(prepared, np.ndarray)
    return prepared[rows]


def profiles_of(
    columns: Sequence[Column], prepared: Mapping[str, Prepared], rows: Ints
) -> tuple[Profile, ...]:
    """Return a profile of each column but pairs, and dates and periods, which always move on."""
    periods = {
        n
        for n, categories in prepared.items()
        if isinstance(categories, Categories) and categories.are_periods
    }
    return tuple(
        Profile.learn(column.name, prepared[column.name], rows)
        for column in columns
        if column.kind not in ("date", "pair") and column.name not in periods
    )
