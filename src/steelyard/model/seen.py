"""Telling the rows that a model was trained on, by hashes, whose making must not change."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl
from msgspec import Meta

from steelyard.core.arrays import Bools, Ints, Keys, scrambled
from steelyard.core.recipe import Column, Part
from steelyard.io.table import loosely
from steelyard.schema.labels import places_in

_LOST_BITS = np.uint64(12)  # of a number's 52, since a spreadsheet keeps only 15 digits
_RARE_CHANCE = 0.02  # that a new row equals a training row; to leave so few out biases nothing
_CLEAR_EXCESS = 3  # standard errors
_NEARLY_ALL = 0.9


def hashes_of(columns: Sequence[pl.Series]) -> Keys:
    """Hash each row of some typed columns, whatever a spreadsheet has done to their spelling."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        hashes = scrambled(hashes + _cell_hashes(values))
    return hashes


def _cell_hashes(values: pl.Series) -> Keys:
    if values.dtype == pl.String:
        values = values.fill_null("")
        distinct = values.unique().sort()
        sums = [zlib.crc32(loosely(each).encode()) for each in distinct]
        return np.array(sums, dtype=np.uint64)[places_in(distinct, values)]
    numbers = values.dt.epoch("s") if values.dtype.is_temporal() else values
    bits = (numbers.cast(pl.Float64).fill_null(np.inf).to_numpy() + 0.0).view(np.uint64)
    return (bits + (np.uint64(1) << _LOST_BITS - np.uint64(1))) >> _LOST_BITS


@dataclass(frozen=True)
class Recognized:
    is_seen: Bools
    is_certain: bool  # or else other rows may have been trained on, or these may not


class Seen(Part, frozen=True, eq=False):
    """Sorted hashes of the training rows' inputs."""

    inputs: Keys
    # How often a new row has a training row's inputs by chance, as on a few coarse columns.
    chance: Annotated[float, Meta(ge=0, le=1)]
    # If that is often: the table's columns of ids, and hashes of them with the inputs.
    ids: tuple[Column, ...] = ()
    with_ids: Keys | None = None

    def __post_init__(self) -> None:
        if self.inputs.ndim != 1 or bool(self.ids) == (self.with_ids is None):
            raise ValueError("the hashes of the training rows do not fit together")

    @classmethod
    def learn(
        cls,
        inputs: Sequence[pl.Series],
        copies: Ints | None,
        ids: Sequence[tuple[Column, pl.Series]],
    ) -> "Seen":
        hashes = hashes_of(inputs)
        originals = hashes if copies is None else hashes[np.unique(copies, return_index=True)[1]]
        chance = float(pl.Series(originals).is_duplicated().to_numpy().mean())
        if chance <= _RARE_CHANCE or not ids:
            return cls(np.sort(hashes), chance)
        columns, values = zip(*ids, strict=True)
        return cls(np.sort(hashes), chance, columns, np.sort(hashes_of([*inputs, *values])))

    def among(self, inputs: Sequence[pl.Series], ids: Sequence[pl.Series]) -> Recognized:
        """Mark the training rows. `ids` are this model's, if the table has them all."""
        if self.with_ids is not None and ids:
            return Recognized(np.isin(hashes_of([*inputs, *ids]), self.with_ids), True)
        hashes = hashes_of(inputs)
        is_alike = np.isin(hashes, self.inputs)
        if self.chance <= _RARE_CHANCE:
            return Recognized(is_alike, True)
        if (is_counted := self._counted_off(hashes)).sum() >= _NEARLY_ALL * len(self.inputs):
            return Recognized(is_counted, False)
        error = (self.chance * (1 - self.chance) * (1 / len(hashes) + 1 / len(self.inputs))) ** 0.5
        return Recognized(is_alike & (is_alike.mean() > self.chance + _CLEAR_EXCESS * error), False)

    def _counted_off(self, hashes: Keys) -> Bools:
        """Mark the first rows of each sort, as many as training had: a table grows at its end."""
        nth = pl.DataFrame({"hash": hashes}).select(pl.int_range(pl.len()).over("hash")).to_series()
        counts = self.inputs.searchsorted(hashes, "right") - self.inputs.searchsorted(hashes)
        return nth.to_numpy() < counts
