"""The typical rows that an explanation compares a row with. None is a row of the user's table."""

from collections.abc import Mapping, Sequence
from typing import Annotated, TypeAlias

import numpy as np
import polars as pl
from msgspec import Meta, field

from steelyard.core.arrays import Floats, Ints
from steelyard.core.recipe import Column, Part
from steelyard.features.numbers import DateParts
from steelyard.features.prepared import Categories, Prepared, prepare
from steelyard.features.step import Step
from steelyard.model.profile import Profile

MOST_ROWS = 64  # so that a set of them is the bits of one number
_ROWS_A_STRATUM = 3  # or more, so that even a small table's rows are not copied
_MILLISECONDS_A_DAY = 86_400_000
_CALENDAR = (-719_162, 2_932_896)  # the years 1 to 9999, in days from 1970

Cell: TypeAlias = float | str | None  # a date is its days from 1970


class Background(Part, frozen=True, eq=False):
    """Made-up rows whose columns are distributed, and go together, as the training rows' do."""

    rows: Annotated[int, Meta(ge=1, le=MOST_ROWS)]
    cells: dict[str, tuple[Cell, ...]]
    # No text is kept: only what each row's text added to its scores, as (rows, outputs).
    texts: dict[str, Floats] = field(default_factory=dict)

    def suits(self, columns: Sequence[Column], outputs: int) -> bool:
        types = {c.name: str if c.kind == "category" else float for c in columns}
        texts = {column.name for column in columns if column.has_texts}
        return (
            self.cells.keys() == types.keys() - texts
            and self.texts.keys() <= texts
            and all(
                text_scores.shape == (self.rows, outputs) for text_scores in self.texts.values()
            )
            and all(len(cells) == self.rows for cells in self.cells.values())
            and all(c is None or type(c) is types[n] for n in self.cells for c in self.cells[n])
        )

    def prepared(self, columns: Sequence[Column]) -> dict[str, Prepared]:
        """Return every column but the texts and pairs."""
        own = [column for column in columns if not column.has_texts]
        return prepare(own, {c.name: as_values(c, self.cells[c.name]) for c in own})


def as_values(column: Column, cells: Sequence[Cell]) -> pl.Series:
    if column.kind == "category":
        return pl.Series(cells, dtype=pl.String)
    values = pl.Series(cells, dtype=pl.Float64)
    if column.kind == "number":
        return values
    moments = (values.clip(*_CALENDAR) * _MILLISECONDS_A_DAY).round()
    return moments.cast(pl.Int64).cast(pl.Datetime("ms"))


def draw_background(
    columns: Sequence[Column], prepared: Mapping[str, Prepared], rows: Ints, keys: Floats, seed: int
) -> tuple[Background, Ints]:
    """Return a Latin hypercube on the pattern of some rows, and those rows.

    They are spread evenly over the `keys`, which stand for the rows' predictions.
    """
    count = int(np.clip(len(rows) // _ROWS_A_STRATUM, 1, MOST_ROWS))
    rng = np.random.default_rng(seed)
    cells = {}
    pattern = _representatives(keys, count)
    if seed:
        pattern = np.array([*map(rng.choice, np.array_split(keys.argsort(kind="stable"), count))])
    for column in columns:
        values = prepared[column.name]
        if isinstance(values, Categories):
            codes = values.codes[rows]
            # Labels that stand next to each other then have like effects.
            means = np.bincount(codes, keys) / np.maximum(np.bincount(codes), 1)
            places = _stratified(
                means.argsort(kind="stable").argsort()[codes].astype(float), pattern, rng
            )
            cells[column.name] = tuple[Cell, ...](values.distinct[at] for at in codes[places])
        elif isinstance(values, np.ndarray):
            numbers = values[rows] if values.ndim == 1 else values[rows, 0]
            cells[column.name] = _numbers(numbers[_stratified(numbers, pattern, rng)])
    return Background(count, cells), rows[pattern]


def _numbers(values: Floats) -> tuple[Cell, ...]:
    return tuple(None if np.isnan(value) else value for value in values.tolist())


def _representatives(values: Floats, count: int) -> Ints:
    """Cut the sorted values into equal strata, and return the place of the one nearest each mean.

    A median would miss a long tail. Blanks come last, and win a stratum that is mostly theirs.
    """
    order = np.argsort(values, kind="stable")
    places = []
    for stratum in np.array_split(order, count):
        known = stratum[~np.isnan(values[stratum])]
        if 2 * len(known) < len(stratum):
            places.append(stratum[-1])
        else:
            gaps = np.abs(values[known] - (values[known] / len(known)).sum())
            places.append(known[gaps.argmin()])
    return np.array(places)


def _stratified(values: Floats, pattern: Ints, rng: np.random.Generator) -> Ints:
    """Return each stratum's representative, in the order that the pattern's values have."""
    ranks = np.lexsort([rng.random(len(pattern)), values[pattern]]).argsort()
    return _representatives(values, len(pattern))[ranks]


def background_from_sketches(
    columns: Sequence[Column],
    profiles: Sequence[Profile],
    steps: Sequence[Step],
    known_labels: Mapping[str, Sequence[str]],
) -> Background:
    """Make one for a model that was saved without it. Its columns are paired at random."""
    rng = np.random.default_rng(0)
    cells = {}
    shares = (np.arange(MOST_ROWS) + 0.5) / MOST_ROWS
    by_column = {p.column: p for p in profiles}
    dates = {step.column: step.parts[0] for step in steps if isinstance(step, DateParts)}
    for name, kind in sorted(
        (column.name, column.kind) for column in columns if not column.has_texts
    ):
        if name in by_column and kind == "category":
            own = _labels_of(by_column[name], known_labels.get(name, ()), shares)
        elif name in by_column:
            own = _numbers_of(by_column[name], shares)
        elif days := dates.get(name):  # evenly spread, with the deviation that it was scaled by
            own = _numbers((days.median + days.unit * 12**0.5 * (shares - 0.5)).round())
        else:
            own = (None,) * MOST_ROWS
        cells[name] = tuple(own[at] for at in rng.permutation(MOST_ROWS))
    return Background(MOST_ROWS, cells)


def _bins_at(profile: Profile, shares: Floats) -> tuple[Ints, Floats]:
    """Return the bin that each share of the rows reaches, and how far into it."""
    counts = np.array(profile.counts, dtype=np.float64) + 1e-9
    ends = counts.cumsum() / counts.sum()
    bins = ends.searchsorted(shares)
    return bins, 1 - (ends[bins] - shares) * counts.sum() / counts[bins]


def _labels_of(profile: Profile, known: Sequence[str], shares: Floats) -> tuple[Cell, ...]:
    common = profile.labels
    rare = [label for label in known if label not in common] or [""]
    return tuple(
        common[at] if at < len(common) else rare[min(int(along * len(rare)), len(rare) - 1)]
        for at, along in zip(*_bins_at(profile, shares), strict=True)
    )


def _numbers_of(profile: Profile, shares: Floats) -> tuple[Cell, ...]:
    """Interpolate between the deciles. With few distinct ones, a bin's rows are at its top."""
    if not (edges := np.array(profile.edges)).size:
        return (None,) * len(shares)
    step = np.diff(edges)[[0, -1]] if len(edges) > 1 else np.array([0, 1])
    first = edges[0] - step[0] if len(edges) >= 9 else edges[0]
    knots = np.r_[max(first, 0) if edges[0] >= 0 else first, edges, edges[-1] + step[1]]
    bins, along = _bins_at(profile, shares)
    values = np.interp(bins + along, np.arange(len(knots)), knots)
    values = np.ceil(values) if not (edges % 1).any() else values
    return _numbers(np.where(bins > len(edges), np.nan, values))
