"""Categories as one-hot features, as the target's mean, or as hashes."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta
from scipy import sparse

from steelyard.core.arrays import Floats, Ints, Matrix
from steelyard.core.spellings import merge_spellings
from steelyard.core.values import Kind
from steelyard.features.prepared import Categories
from steelyard.features.step import Step
from steelyard.schema.labels import match_labels
from steelyard.schema.target import Target
from steelyard.schema.written.choices import choices_in

_FEWEST_ROWS = 2  # a feature of one row could only memorize that row
_CROSS_FITS = 5  # as in scikit-learn's TargetEncoder


def _counted(prepared: Categories, rows: Ints) -> Counter[str]:
    found = np.bincount(prepared.codes[rows], minlength=len(prepared.distinct))
    counts = Counter({prepared.distinct[at]: int(found[at]) for at in np.flatnonzero(found)})
    for stray, usual in merge_spellings(counts).items():
        counts[usual] += counts.pop(stray)
    return counts


def _places(prepared: Categories, known: Sequence[str]) -> Ints:
    return np.array(match_labels(prepared.distinct, known, as_read=True), dtype=np.int64)


def unseen_labels(prepared: Categories, known: Sequence[str]) -> dict[str, int]:
    """Return the labels that training never met, with their row counts."""
    rows = np.bincount(prepared.codes, minlength=len(prepared.distinct))
    new = np.flatnonzero(_places(prepared, known) < 0)
    return {prepared.distinct[at]: int(rows[at]) for at in new if prepared.distinct[at]}


class OneHot(Step, frozen=True, eq=False, tag="one-of-k"):
    """A feature for each label seen twice or more. Any other label sets none of them."""

    reads: ClassVar[Kind] = "category"
    labels: tuple[str, ...]
    seen_once: tuple[str, ...]

    @classmethod
    def learn(cls, column: str, prepared: Categories, rows: Ints) -> "OneHot":
        counts = _counted(prepared, rows)
        return cls(
            column,
            tuple(label for label, count in counts.items() if count >= _FEWEST_ROWS),
            tuple(label for label, count in counts.items() if count < _FEWEST_ROWS),
        )

    @property
    def known(self) -> tuple[str, ...]:
        return self.labels + self.seen_once

    @property
    def width(self) -> int:
        return len(self.labels)

    def names(self, prepared: Categories) -> list[str]:
        return [f"{self.column}={label}" for label in self.labels]

    def apply(self, prepared: Categories, rows: Ints) -> Matrix:
        places = _places(prepared, self.known)[prepared.codes[rows]].astype(np.int32)
        known = (places >= 0) & (places < self.width)
        starts = np.r_[0, np.cumsum(known)].astype(np.int32)
        return sparse.csr_array(
            (np.ones(starts[-1]), places[known], starts), shape=(len(rows), self.width)
        )


class Hashed(Step, frozen=True, eq=False, tag="label-hash"):
    """One number for each label, to look it up by. No label is kept, and a blank is 0."""

    reads: ClassVar[Kind] = "category"

    @property
    def width(self) -> int:
        return 1

    def names(self, prepared: Categories) -> list[str]:
        return [f"{self.column}: hash"]

    def apply(self, prepared: Categories, rows: Ints) -> Floats:
        return prepared.hashes[prepared.codes[rows], None]


class MultiHot(Step, frozen=True, eq=False, tag="choices"):
    """A feature for each choice that two cells or more have listed."""

    reads: ClassVar[Kind] = "category"
    separator: Annotated[str, Meta(min_length=1)]
    choices: tuple[str, ...]

    @classmethod
    def learn(cls, column: str, prepared: Categories, rows: Ints, separator: str) -> "MultiHot":
        counts = Counter[str]()
        for cell, count in _counted(prepared, rows).items():
            counts.update(dict.fromkeys(choices_in(cell, separator), count))
        return cls(column, separator, tuple(c for c in sorted(counts) if counts[c] >= _FEWEST_ROWS))

    @property
    def width(self) -> int:
        return len(self.choices)

    def names(self, prepared: Categories) -> list[str]:
        return [f"{self.column} has {choice}" for choice in self.choices]

    def apply(self, prepared: Categories, rows: Ints) -> Matrix:
        lists = [choices_in(label, self.separator) for label in prepared.distinct]
        cells = np.repeat(np.arange(len(lists), dtype=np.int32), [*map(len, lists)])
        places = np.array(match_labels([*chain(*lists)], self.choices, as_read=True), np.int32)
        entries = np.ones((places >= 0).sum()), (cells[places >= 0], places[places >= 0])
        return sparse.csr_array(entries, shape=(len(lists), self.width))[prepared.codes[rows]]


class TargetEncoding(Step, frozen=True, eq=False, tag="target-means"):
    """How far a label's mean target lies from the overall mean, in the target's deviations."""

    reads: ClassVar[Kind] = "category"
    known: tuple[str, ...]
    outputs: tuple[str, ...]
    means: Floats  # (labels, outputs)

    def __post_init__(self) -> None:
        if self.means.shape != (len(self.known), len(self.outputs)):
            raise ValueError("each label needs a mean for each output")

    @classmethod
    def learn(
        cls, column: str, prepared: Categories, target: Target, smoothing: float, seed: int
    ) -> tuple["TargetEncoding", Matrix]:
        """Return the step and the training block, in which no row has seen its own target."""
        known = tuple(_counted(prepared, target.rows))
        places = _places(prepared, known)[prepared.codes[target.rows]]
        # Of two classes, the second says it all.
        last = slice(-target.task.outputs, None)
        outputs = target.task.classes[last] or ("mean",)
        values = target.task.encode(target.values)
        values = np.ascontiguousarray(values[:, last])
        values = values / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)

        def means(part: Ints) -> Floats:
            sums = np.zeros((len(known), len(outputs)))
            np.add.at(sums, places[part], values[part] - values[part].mean(axis=0))
            return sums / (np.bincount(places[part], minlength=len(known)) + smoothing)[:, None]

        crossed = np.zeros_like(values)
        if len(values) > 1:
            folds = min(_CROSS_FITS, len(values))
            dealt = np.random.default_rng([seed, 1]).permutation(len(values)) % folds
            for fold in range(folds):
                crossed[dealt == fold] = means(np.flatnonzero(dealt != fold))[places[dealt == fold]]
        step = cls(column, known, outputs, means(np.arange(len(values))))
        return step, sparse.csr_array(crossed)

    @property
    def width(self) -> int:
        return len(self.outputs)

    def names(self, prepared: Categories) -> list[str]:
        return [f"{self.column}: target {output}" for output in self.outputs]

    def apply(self, prepared: Categories, rows: Ints) -> Matrix:
        with_unseen = np.vstack([self.means, np.zeros(self.width)])
        return sparse.csr_array(with_unseen[_places(prepared, self.known)[prepared.codes[rows]]])
