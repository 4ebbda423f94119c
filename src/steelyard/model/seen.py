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

_RARE_CHANCE = 0.02  # that a new row equals a training row; to leave so few out biases nothing
_CLEAR_EXCESS = 3  # standard errors
_NEARLY_ALL = 0.9
_RUN = 20  # rows in a row; so many match by chance hardly ever, even on two columns of yes or no


def hashes_of(columns: Sequence[pl.Series]) -> Keys:
    """Hash each row of some typed columns, whatever a spreadsheet has done to their spelling."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        hashes = scrambled(hashes + _cell_hashes(values))
    return hashes


def _cell_hashes(values: pl.Series) -> Keys:
    if values.dtype == pl.Struct:  # a pair, whichever way round
        return np.sum([scrambled(_cell_hashes(side)) for side in values.struct.unnest()], axis=0)
    if values.dtype == pl.String:
        values = values.fill_null("")
        distinct = values.unique().sort()
        sums = [zlib.crc32(loosely(label).encode()) for label in distinct]
        return np.array(sums, dtype=np.uint64)[places_in(distinct, values)]
    numbers = values.dt.epoch("s") if values.dtype.is_temporal() else values
    exact = numbers.cast(pl.Float64).fill_null(np.inf).to_numpy() + 0.0
    # A spreadsheet keeps 15 digits of a fraction, and a data frame may keep only 7.
    is_whole = (exact == np.trunc(exact)) & (np.abs(exact) < 1e15)
    with np.errstate(over="ignore"):
        return np.where(is_whole, exact, exact.astype(np.float32)).view(np.uint64)


def _runs(hashes: Keys) -> tuple[Keys, Bools]:
    """Hash each run of rows, and mark those varied enough to be no accident of sorting."""
    count = max(len(hashes) - _RUN + 1, 0)
    runs = hashes[:count]
    changes = np.zeros(count)
    for at in range(1, _RUN):
        runs = scrambled(runs) + hashes[at : at + count]
        changes += hashes[at : at + count] != hashes[at - 1 : at - 1 + count]
    return runs, changes > _RUN / 4


@dataclass(frozen=True)
class Recognized:
    is_seen: Bools
    is_certain: bool  # or else other rows may have been trained on, or these may not


class Seen(Part, frozen=True, eq=False):
    """Hashes of the training rows' inputs, in the table's order."""

    inputs: Keys
    # How often a new row has a training row's inputs by chance, as on a few coarse columns.
    chance: Annotated[float, Meta(ge=0, le=1)]
    # If that is often: the table's columns of ids, and each row's hash of them.
    ids: tuple[Column, ...] = ()
    of_ids: Keys | None = None

    def __post_init__(self) -> None:
        fits = self.inputs.ndim == 1 and bool(self.ids) != (self.of_ids is None)
        if not fits or (self.of_ids is not None and self.of_ids.shape != self.inputs.shape):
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
            return cls(hashes, chance)
        columns, values = zip(*ids, strict=True)
        return cls(hashes, chance, columns, hashes_of(values))

    def among(self, inputs: Sequence[pl.Series], ids: Sequence[pl.Series]) -> Recognized:
        """Mark the training rows. `ids` are this model's, if the table has them all."""
        hashes = hashes_of(inputs)
        is_alike = np.isin(hashes, self.inputs)
        if self.chance <= _RARE_CHANCE:
            return Recognized(is_alike, True)
        if self.of_ids is not None and ids:
            own = hashes_of(ids)
            is_same = np.isin(scrambled(own) + hashes, scrambled(self.of_ids) + self.inputs)
            # Ids that were numbered anew stand for other rows now.
            if is_same.sum() >= _NEARLY_ALL * np.isin(own, self.of_ids).sum():
                return Recognized(is_same, True)
        if (is_in_run := self._in_runs(hashes) | self._in_runs(hashes[::-1])[::-1]).any():
            return Recognized(is_in_run, False)
        error = (self.chance * (1 - self.chance) * (1 / len(hashes) + 1 / len(self.inputs))) ** 0.5
        return Recognized(is_alike & (is_alike.mean() > self.chance + _CLEAR_EXCESS * error), False)

    def _in_runs(self, hashes: Keys) -> Bools:
        """Mark the rows that follow each other just as some training rows did."""
        runs, is_varied = _runs(hashes)
        starts = np.flatnonzero(is_varied & np.isin(runs, _runs(self.inputs)[0]))
        is_in_run = np.zeros(len(hashes), dtype=bool)
        for at in range(_RUN):
            is_in_run[starts + at] = True
        return is_in_run
