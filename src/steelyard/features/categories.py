"""Categories as one-of-K."""

from collections import Counter

import numpy as np
from scipy import sparse

from steelyard.arrays import Ints, Matrix
from steelyard.features.prepared import Labels
from steelyard.features.step import Step
from steelyard.tables.spelling import match_labels, merge_spellings

_FEWEST_ROWS = 2


class OneOfK(Step, frozen=True, eq=False, tag="one-of-k"):
    """A feature for each label seen twice or more. Any other label sets none of them."""

    labels: tuple[str, ...]
    seen_once: tuple[str, ...]

    @classmethod
    def learn(cls, column: str, prepared: Labels, rows: Ints) -> "OneOfK":
        found = np.bincount(prepared.codes[rows], minlength=len(prepared.distinct))
        counts = Counter({prepared.distinct[at]: int(found[at]) for at in np.flatnonzero(found)})
        for stray, usual in merge_spellings(counts).items():
            counts[usual] += counts.pop(stray)
        return cls(
            column,
            tuple(label for label, count in counts.items() if count >= _FEWEST_ROWS),
            tuple(label for label, count in counts.items() if count < _FEWEST_ROWS),
        )

    @property
    def width(self) -> int:
        return len(self.labels)

    def _places(self, prepared: Labels) -> Ints:
        return np.array(match_labels(prepared.distinct, self.labels + self.seen_once))

    def unseen(self, prepared: Labels) -> dict[str, int]:
        """The labels that training never met, with their row counts."""
        rows = np.bincount(prepared.codes, minlength=len(prepared.distinct))
        new = np.flatnonzero(self._places(prepared) < 0)
        return {prepared.distinct[at]: int(rows[at]) for at in new if prepared.distinct[at]}

    def apply(self, prepared: Labels, rows: Ints) -> Matrix:
        places = self._places(prepared)[prepared.codes[rows]].astype(np.int32)
        known = (places >= 0) & (places < self.width)
        starts = np.r_[0, np.cumsum(known)].astype(np.int32)
        return sparse.csr_array(
            (np.ones(starts[-1]), places[known], starts), shape=(len(rows), self.width)
        )
