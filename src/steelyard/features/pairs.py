"""Two texts as how alike they are, and as the terms that they share or differ in."""

from collections.abc import Iterator, Sequence
from typing import Annotated, ClassVar, get_args

import numpy as np
from msgspec import Meta
from scipy import sparse

from steelyard.core.arrays import Bools, Floats, Ints, Keys, Matrix, scrambled
from steelyard.core.recipe import Part
from steelyard.core.values import Kind
from steelyard.features.ngrams import places_among
from steelyard.features.overlap import OVERLAPS, SPELLINGS, OverlapUnit, without_order
from steelyard.features.prepared import TextPairs
from steelyard.features.step import Step
from steelyard.features.text import inverse_frequency
from steelyard.language.alignment import ALIGNMENTS
from steelyard.language.encoders.loading import Encoder
from steelyard.language.encoders.vocabulary import tokens_about
from steelyard.schema.target import Target

_UNITS: tuple[OverlapUnit, ...] = get_args(OverlapUnit)
_WORDING = (*(f"{unit}, {name}" for unit in _UNITS for name in OVERLAPS), *SPELLINGS, "blank")
_SCORED_UNITS: tuple[OverlapUnit, ...] = ("words", "characters")
# A training pair's own two texts would make its rarest terms look commoner than a new pair's.
_OWN_TEXTS = 2
_INNER_FOLDS = 4
_PENALTY = 5.0  # for rows of about unit length
_MOST_OUTPUTS = 10  # each costs a regression


class ByTerm(Part, frozen=True, eq=False):
    """A row of numbers for each of some terms, and last a row for any other term."""

    keys: Keys
    values: Floats

    def __post_init__(self) -> None:
        fits = self.keys.ndim == 1 and self.values.shape[:-1] == (len(self.keys) + 1,)
        if not fits or (self.keys[1:] <= self.keys[:-1]).any():
            raise ValueError("the terms must be in order, and each needs its values")

    def of(self, keys: Keys) -> Floats:
        return self.values[places_among(keys, self.keys)]


class _Standardized(Step, frozen=True, eq=False):
    """Measures of a pair, in deviations from their means. Zeros stand for a typical pair.

    A pair with a blank gets them, as a blank number gets the median.
    """

    reads: ClassVar[Kind] = "pair"
    is_ordered: bool
    origins: Floats
    scales: Floats

    @property
    def titles(self) -> Sequence[str]:
        raise NotImplementedError

    def __post_init__(self) -> None:
        if not self.origins.shape == self.scales.shape == (len(self.titles),):
            raise ValueError("each measure of a pair needs an origin and a scale")

    @property
    def width(self) -> int:
        return len(self.origins)

    def names(self, prepared: TextPairs) -> list[str]:
        sides = iter((("first", "second") if self.is_ordered else ("less", "more")) * self.width)
        titles = (f"{t}, {next(sides)}" if self.titles.count(t) > 1 else t for t in self.titles)
        return [f"{self.column}: {title}" for title in titles]

    def _standardized(self, measures: Floats) -> Floats:
        return np.nan_to_num((measures - self.origins) * self.scales)


def _moments(measures: Floats) -> tuple[Floats, Floats]:
    """Return the means and the scales of what is not NaN."""
    counts = (~np.isnan(measures)).sum(axis=0).clip(min=1)
    means = np.nansum(measures, axis=0) / counts
    deviations = np.sqrt(np.nansum((measures - means) ** 2, axis=0) / counts)
    return means, 1 / np.where(deviations > 1e-9, deviations, 1)


class Compared(_Standardized, frozen=True, eq=False, tag="compared"):
    """How alike the wording is. A term counts by its inverse document frequency."""

    work: ClassVar[float] = 60_000
    weights: tuple[ByTerm, ByTerm, ByTerm, ByTerm]  # for each unit

    @property
    def titles(self) -> Sequence[str]:
        return _WORDING

    @classmethod
    def learn(
        cls, column: str, prepared: TextPairs, rows: Ints, *, is_ordered: bool
    ) -> tuple["Compared", Floats]:
        """Also return the training rows' features."""
        characters, runs, words, numbers = (_rarities(prepared, unit, rows) for unit in _UNITS)
        weights = characters, runs, words, numbers
        measures = _wording(prepared, rows, weights, is_ordered)
        step = cls(column, is_ordered, *_moments(measures), weights)
        return step, step._standardized(measures)

    def apply(self, prepared: TextPairs, rows: Ints) -> Floats:
        return self._standardized(_wording(prepared, rows, self.weights, self.is_ordered))

    def rarities(self, keys: Keys) -> Floats:
        """Return the weight of each of some words."""
        return self.weights[_UNITS.index("words")].of(keys)[:, 0]


def _rarities(prepared: TextPairs, unit: OverlapUnit, rows: Ints) -> ByTerm:
    overlap = prepared.overlap(unit).take(rows)
    texts_with = overlap.texts_with
    is_common = texts_with > _OWN_TEXTS
    weights = inverse_frequency("smooth", 2 * len(rows), np.r_[texts_with[is_common], _OWN_TEXTS])
    return ByTerm(overlap.keys[is_common], weights[:, None])


def _wording(
    prepared: TextPairs, rows: Ints, weights: Sequence[ByTerm], is_ordered: bool
) -> Floats:
    overlaps = (prepared.overlap(unit).take(rows) for unit in _UNITS)
    by_unit = [
        overlap.measures(own.of(overlap.keys)[:, 0])
        for overlap, own in zip(overlaps, weights, strict=True)
    ]
    is_blank = prepared.is_blank[rows]
    measures = np.column_stack([*by_unit, prepared.spellings[rows], is_blank])
    measures[is_blank, :-1] = np.nan
    return measures if is_ordered else without_order(measures, _WORDING)


class Aligned(_Standardized, frozen=True, eq=False, tag="aligned"):
    """How alike the meanings are to an encoder, and how well the tokens align."""

    work: ClassVar[float] = 50_000  # without the encoding
    encoder: str  # its key among the model's encoders
    tokens: Annotated[float, Meta(ge=0)]  # of a typical pair

    @property
    def titles(self) -> Sequence[str]:
        return _alignment_titles(self.origins.size // len(ALIGNMENTS))

    @classmethod
    def learn(
        cls, column: str, prepared: TextPairs, rows: Ints, encoder: str, *, is_ordered: bool
    ) -> tuple["Aligned", Floats]:
        """Also return the training rows' features."""
        measures = _alignments(prepared, rows, encoder, is_ordered)
        tokens = tokens_about(prepared.distinct(rows)) / len(rows)
        step = cls(column, is_ordered, *_moments(measures), encoder, round(tokens, 1))
        return step, step._standardized(measures)

    def suits(self, encoder: Encoder) -> bool:
        return self.width == encoder.shape[0] * len(ALIGNMENTS)

    def apply(self, prepared: TextPairs, rows: Ints) -> Floats:
        return self._standardized(_alignments(prepared, rows, self.encoder, self.is_ordered))


def _alignment_titles(depths: int) -> list[str]:
    return [f"meaning {depth + 1}, {name}" for depth in range(depths) for name in ALIGNMENTS]


def _alignments(prepared: TextPairs, rows: Ints, encoder: str, is_ordered: bool) -> Floats:
    by_depth = prepared.alignments(encoder, rows).astype(np.float64)
    titles = _alignment_titles(by_depth.shape[1])
    measures = by_depth.reshape(len(rows), len(titles))
    measures[prepared.is_blank[rows]] = np.nan
    return measures if is_ordered else without_order(measures, titles)


class TermScores(Step, frozen=True, eq=False, tag="term-scores"):
    """What it says that two texts share just these terms, or differ in them: a ridge regression.

    It learns that "upgrade" makes another product, and that "the" does not.
    """

    reads: ClassVar[Kind] = "pair"
    work: ClassVar[float] = 5000
    weights: tuple[ByTerm, ...]  # for each of `term_bags`

    def __post_init__(self) -> None:
        widths = {weights.values.shape[1] for weights in self.weights}
        if len(self.weights) != 2 * len(_SCORED_UNITS) or len(widths) != 1:
            raise ValueError("each bag of terms needs a weight for each score")

    @staticmethod
    def suits(target: Target) -> bool:
        return target.task.is_supervised and target.task.outputs <= _MOST_OUTPUTS

    @classmethod
    def learn(
        cls, column: str, prepared: TextPairs, target: Target, likeness: Floats
    ) -> tuple["TermScores", Floats]:
        """Fit what the `likeness` leaves unexplained. Also return out-of-fold scores."""
        from sklearn.linear_model import Ridge

        wanted = target.task.encode(target.values)[:, -target.task.outputs :]
        residuals = wanted - Ridge(10).fit(likeness, wanted).predict(likeness).reshape(wanted.shape)
        keys, bags = zip(*term_bags(prepared, target.rows), strict=True)
        recurring = [np.flatnonzero(np.bincount(bag.indices) > 1) for bag in bags]
        matrix = sparse.hstack([bag[:, own] for bag, own in zip(bags, recurring, strict=True)])
        scores, weights = _cross_fitted(matrix.tocsr(), residuals, inner_folds(target.units))
        scales = _moments(scores)[1]
        parts = np.split(weights * scales, np.cumsum([*map(len, recurring)])[:-1])
        other = np.zeros(len(scales))
        by_term = (
            ByTerm(own[places], np.vstack([part, other]))
            for own, places, part in zip(keys, recurring, parts, strict=True)
        )
        return cls(column, tuple(by_term)), scores * scales

    @property
    def width(self) -> int:
        return self.weights[0].values.shape[1]

    def names(self, prepared: TextPairs) -> list[str]:
        return [f"{self.column}: score of terms {at + 1}" for at in range(self.width)]

    def apply(self, prepared: TextPairs, rows: Ints) -> Floats:
        bags = zip(term_bags(prepared, rows), self.weights, strict=True)
        return np.sum([bag @ weights.of(keys) for (keys, bag), weights in bags], axis=0)


def term_bags(prepared: TextPairs, rows: Ints) -> Iterator[tuple[Keys, Matrix]]:
    """Yield, for words and for characters, those that are shared and then those that differ."""
    is_filled = ~prepared.is_blank[rows]
    for unit in _SCORED_UNITS:
        overlap = prepared.overlap(unit).take(rows)
        yield overlap.keys, of_unit_length(overlap.shared)
        yield overlap.keys, of_unit_length(overlap.differing, is_filled)


def of_unit_length(has: Matrix, is_kept: Bools | bool = True) -> Matrix:
    sizes = np.diff(has.indptr)
    values = (is_kept / np.sqrt(sizes.clip(min=1))).repeat(sizes)
    return sparse.csr_array((values, has.indices, has.indptr), shape=has.shape)


def inner_folds(units: Ints) -> Ints:
    """Give each row a fold, and the same one to rows of the same number."""
    return (scrambled(units.astype(np.uint64)) % _INNER_FOLDS).astype(np.int64)


def _cross_fitted(matrix: Matrix, wanted: Floats, folds: Ints) -> tuple[Floats, Floats]:
    """Return each row's scores by a regression without its fold, and those regressions' mean."""
    from sklearn.linear_model import Ridge

    scores = np.zeros(wanted.shape)
    weights = np.zeros((matrix.shape[1], wanted.shape[1]))
    present = np.unique(folds)
    for fold in present if len(present) > 1 and matrix.shape[1] else ():
        is_held = folds == fold
        ridge = Ridge(_PENALTY, fit_intercept=False, solver="lsqr")
        own = ridge.fit(matrix[~is_held], wanted[~is_held]).coef_.T.reshape(weights.shape)
        scores[is_held] = matrix[is_held] @ own
        weights += own / len(present)
    return scores, weights
