"""Which two columns are to be compared, and whether it matters which of them is which."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import polars as pl
import scipy
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist
from scipy import sparse

from steelyard.audit.evidence import ENOUGH, FEW, NEGLIGIBLE, SURE
from steelyard.core.arrays import Floats, Ints, Matrix, scrambled
from steelyard.features.ngrams import count_ngrams
from steelyard.features.pairs import Aligned, Compared, inner_folds, of_unit_length, term_bags
from steelyard.features.prepared import TextPairs
from steelyard.features.text import inverse_frequency
from steelyard.language.encoders.embedding import embed
from steelyard.language.encoders.loading import Encoder
from steelyard.language.tokenizer import Tokenizer
from steelyard.language.tokens import normalize
from steelyard.schema.labels import places_in
from steelyard.schema.target import Target

# A way to measure the likeness of texts, given their places among all that were sampled.
Measure = Callable[[Ints, Ints], Floats]

_ROWS_SCREENED = 600  # enough to tell a share of `FEW` from none, among hundreds of candidates
_ROWS_TRIED = 2000
_CHARACTERS = 600  # of each text
_BANDS = 4  # of an amount
_FALSE_ALARMS = 0.01  # the chance of one in a table
_UNLIKELY = 0.05  # the usual level of significance, for a second test of the same pair
_STRANGERS = 3  # that a text is compared with, beside its partner
_PENALTY = 3.0
_MEASURE_SCALE = 0.3  # beside a bag of terms, which has unit length


class Screening:
    """A sample of some columns, with as many rows of each class as can be had."""

    def __init__(self, columns: Mapping[str, pl.Series], target: Target) -> None:
        draws = _draws(target)
        strata = target.task.strata(target.values)
        if not target.task.classes:
            strata = np.quantile(target.values, np.arange(1, _BANDS) / _BANDS).searchsorted(
                target.values
            )
        order = np.lexsort((draws, strata))
        nth = np.arange(len(order)) - strata[order].searchsorted(strata[order])
        some = order[np.sort(np.argsort(nth, kind="stable")[:_ROWS_SCREENED])]
        self._strata = strata[some]
        cells = {
            name: column.gather(target.rows[some]).fill_null("").str.slice(0, _CHARACTERS)
            for name, column in columns.items()
        }
        distinct = pl.concat(cells.values()).unique().sort()
        self.texts = np.array(normalize(distinct.to_list()), dtype=object)
        self._places = {name: places_in(distinct, column) for name, column in cells.items()}

    def by_wording(self) -> list[Measure]:
        counts = count_ngrams(self.texts.tolist(), (1, 3), by_words=False)
        rows = np.arange(len(self.texts))
        weights = inverse_frequency("smooth", len(rows), counts.texts_with(rows))
        vectors = counts.weighted(rows, counts.keys, weights, 0, 2)

        def same_order(a: Ints, b: Ints) -> Floats:
            return cpdist(self.texts[a], self.texts[b], scorer=Indel.normalized_similarity)

        return [lambda a, b: (vectors[a] * vectors[b]).sum(axis=1), same_order]

    def by_meaning(self, encoder: Encoder, names: Sequence[str]) -> list[Measure]:
        wanted = np.unique([self._places[name] for name in names])
        vectors = np.zeros((len(self.texts), encoder.shape[1]))
        vectors[wanted] = embed(encoder, self.texts[wanted].tolist(), None, keep=True)[:, -1]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
        return [lambda a, b: (vectors[a] * vectors[b]).sum(axis=1)]

    def informative(
        self, candidates: Sequence[tuple[str, str]], measures: Sequence[Measure]
    ) -> list[tuple[str, str]]:
        """Return the pairs whose likeness tells of the target, the most informative first."""
        bar = _FALSE_ALARMS / max(len(candidates) * len(measures), 1)
        shares = {
            pair: max(self._share_told(*pair, measure, bar) for measure in measures)
            for pair in candidates
        }
        return sorted((pair for pair in shares if shares[pair] >= FEW), key=lambda p: -shares[p])

    def _share_told(self, first: str, second: str, measure: Measure, bar: float) -> float:
        """Return how much of the likeness's variance lies between the classes, if beyond luck.

        Glad titles resemble glad reviews, whoever wrote them. So the same must hold of how much
        more a text resembles its own partner than that of another row of its class.
        """
        a, b = self._places[first], self._places[second]
        is_filled = (self.texts[a] != "") & (self.texts[b] != "")
        a, b, strata = a[is_filled], b[is_filled], self._strata[is_filled]
        if len(a) < ENOUGH:
            return 0
        own = measure(a, b)
        if (share := _between(own, strata, bar)) < FEW:
            return share
        starts, ends = (strata.searchsorted(strata, side) for side in ("left", "right"))
        nth = np.arange(len(a)) - starts
        others = (starts + (nth + step + 1) % (ends - starts) for step in range(_STRANGERS))
        usual = np.mean([measure(a, b[other]) for other in others], axis=0)
        return min(share, _between(own - usual, strata, _UNLIKELY))


def _draws(target: Target) -> np.ndarray:
    return scrambled(target.rows.astype(np.uint64))


def _between(values: Floats, strata: Ints, bar: float) -> float:
    """Return the Kruskal-Wallis test's effect size, or 0 if its p-value is above the bar."""
    ranks = pl.Series(values).rank().to_numpy()
    groups, sizes = np.unique(strata, return_inverse=True, return_counts=True)[1:]
    if not 1 < len(sizes) < len(ranks) or not ranks.var():
        return 0
    statistic = (np.bincount(groups, ranks - ranks.mean()) ** 2 / sizes).sum() / ranks.var(ddof=1)
    if scipy.special.chdtrc(len(sizes) - 1, statistic) > bar:
        return 0
    return float((statistic - len(sizes) + 1) / (len(ranks) - len(sizes)))


def order_matters(
    first: pl.Series, second: pl.Series, target: Target, encoder: Encoder | None
) -> bool:
    """Return whether the texts must also be read each on its own.

    They must if what they say tells more than their likeness does, as of a title and its review,
    or if it clearly helps to know which is which, as of a premise and its conclusion.
    """
    if len(target.rows) < ENOUGH or not target.task.is_supervised:
        return False
    target = target.take(np.sort(np.argsort(_draws(target))[:_ROWS_TRIED]))
    pairs = TextPairs.of(first.gather(target.rows), second.gather(target.rows), Tokenizer.segment)
    rows = np.arange(len(target.rows))

    def measures(*, is_ordered: bool) -> Matrix:
        blocks = [Compared.learn("", pairs, rows, is_ordered=is_ordered)[1]]
        if encoder:
            pairs.add_encoder(encoder.key, encoder)
            blocks += [Aligned.learn("", pairs, rows, encoder.key, is_ordered=is_ordered)[1]]
        return sparse.csr_array(np.hstack(blocks) * _MEASURE_SCALE)

    overlaps = [pairs.overlap("words"), pairs.overlap("characters")]
    apart = [of_unit_length(side) for own in overlaps for side in (own.first, own.second)]
    likeness = [measures(is_ordered=False)]
    together = likeness + [bag for _, bag in term_bags(pairs, rows)]
    errors = _errors_for(target, pairs)
    if errors(apart).mean() < errors(likeness).mean():
        return True
    gains = errors(together) - errors([*together, *apart, measures(is_ordered=True)])
    variance = _outcomes(target).var(axis=0).sum()
    return bool(gains.mean() > max(NEGLIGIBLE * variance, SURE * gains.std() / len(rows) ** 0.5))


def _outcomes(target: Target) -> Floats:
    """Return the target as a matrix, with only the commonest of many classes."""
    encoded = target.task.encode(target.values)[:, -target.task.outputs :]
    return encoded[:, np.argsort(-encoded.var(axis=0), kind="stable")[:ENOUGH]]


def _errors_for(target: Target, pairs: TextPairs) -> Callable[[list[Matrix]], Floats]:
    """Return what gives each row's out-of-fold squared error, in a ridge regression on blocks."""
    from sklearn.linear_model import Ridge

    wanted = _outcomes(target)
    # A text that recurs must not pass for what its words say.
    commoner = min(pairs.first, pairs.second, key=lambda side: len(np.unique(side)))
    is_varied = len(np.unique(commoner)) >= ENOUGH
    folds = inner_folds(commoner if is_varied else target.rows)

    def errors(blocks: list[Matrix]) -> Floats:
        matrix = sparse.hstack(blocks, format="csr")
        predicted = np.zeros(wanted.shape)
        for fold in np.unique(folds):
            is_held = folds == fold
            ridge = Ridge(_PENALTY, solver="lsqr").fit(matrix[~is_held], wanted[~is_held])
            predicted[is_held] = ridge.predict(matrix[is_held]).reshape(-1, wanted.shape[1])
        return ((predicted - wanted) ** 2).sum(axis=1)

    return errors
