"""Texts as TF-IDF vectors."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy import sparse

from steelyard.arrays import Floats, Ints, Keys, Matrix
from steelyard.features.prepared import TextCounts
from steelyard.features.step import Step

if TYPE_CHECKING:
    from steelyard.features.ngrams import Counts

Unit = Literal["words", "characters"]

_FEWEST_TEXTS: dict[Unit, int] = {"words": 1, "characters": 2}
_MOST_TERMS = 300_000


class TfIdf(Step, frozen=True, eq=False, tag="tf-idf"):
    """(1 + ln count) times the smooth IDF, with each row scaled to unit length."""

    unit: Unit
    keys: Keys
    idf: Floats

    def __post_init__(self) -> None:
        if self.keys.ndim != 1 or self.idf.shape != self.keys.shape:
            raise ValueError("each term needs one weight")
        if (self.keys[1:] <= self.keys[:-1]).any() or (self.idf <= 0).any():
            raise ValueError("terms must be in order and their weights positive")

    @classmethod
    def learn(cls, column: str, prepared: TextCounts, rows: Ints, unit: Unit) -> "TfIdf":
        counts: Counts = getattr(prepared, unit)
        texts_with = np.bincount(counts.matrix[rows].indices, minlength=len(counts.keys))
        kept = np.flatnonzero(texts_with >= _FEWEST_TEXTS[unit])
        if len(kept) > _MOST_TERMS:
            kept = np.sort(kept[np.argsort(-texts_with[kept], kind="stable")[:_MOST_TERMS]])
        idf = np.log((1 + len(rows)) / (1 + texts_with[kept])) + 1
        return cls(column, unit, counts.keys[kept], idf)

    @property
    def width(self) -> int:
        return len(self.keys)

    def apply(self, prepared: TextCounts, rows: Ints) -> Matrix:
        counts: Counts = getattr(prepared, self.unit)
        if not self.width:
            return sparse.csr_array((len(rows), 0))
        place = np.searchsorted(self.keys, counts.keys).clip(max=self.width - 1).astype(np.int32)
        known = self.keys[place] == counts.keys
        found = counts.matrix[rows]
        kept = known[found.indices]
        columns = place[found.indices[kept]]
        starts = np.r_[0, np.cumsum(kept)][found.indptr].astype(found.indptr.dtype)
        weights = (1 + np.log(found.data[kept])) * self.idf[columns]
        row = np.repeat(np.arange(len(rows)), np.diff(starts))
        weights /= np.sqrt(np.bincount(row, weights**2))[row]
        return sparse.csr_array((weights, columns, starts), shape=(len(rows), self.width))
