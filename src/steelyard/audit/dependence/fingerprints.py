"""Sets of columns that agree together far more often than chance allows, as a person's do."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from math import prod, sqrt

import numpy as np
import polars as pl

from steelyard.audit.evidence import ENOUGH, MOST_TRIED
from steelyard.core.arrays import Ints, Keys, scrambled
from steelyard.schema.history import series_keys
from steelyard.schema.measured import Measured

_MOST_ROWS = 20_000  # to choose the columns on; of half a million, that still holds many pairs
_MOST_COLUMNS = 14  # the most varied; every pair of them is tried
_MOST_CHANCE = 0.6  # of two rows agreeing in a column; sex has about 0.5
_KEPT = 0.7  # of the pairs must agree in a column for it to belong, allowing for typing slips
_TIMES_CHANCE = 5  # a country and its continent, or a car and its engine, may agree three times


def fingerprints(columns: Sequence[Measured]) -> Iterator[list[Measured]]:
    """Yield sets of columns, each grown from a pair while its agreeing rows still agree."""
    rows = np.random.default_rng(0).permutation(len(columns[0].codes))[:_MOST_ROWS]
    every_pair = len(rows) * (len(rows) - 1) / 2
    salts = {column.name: scrambled(column.hashes[rows], at) for at, column in enumerate(columns)}
    chance = {name: _pairs(hashes) / every_pair for name, hashes in salts.items()}
    measures = {column.name for column in columns if column.has_fractions}
    varied = sorted((n for n in chance if 0 < chance[n] < _MOST_CHANCE), key=chance.__getitem__)[
        :_MOST_COLUMNS
    ]

    @cache
    def agreement(names: frozenset[str]) -> tuple[float, float]:
        """Return how many times chance these agree, and how many pairs that is beyond it."""
        expected = every_pair * prod(chance[name] for name in sorted(names))
        found = _pairs(np.sum([salts[name] for name in names], axis=0))
        return found / (expected + 1), found - expected - 4 * sqrt(expected)

    starts = [frozenset(pair) for pair in combinations(varied, 2)]
    starts = [pair for pair in starts if agreement(pair)[1] >= ENOUGH]
    grown: list[frozenset[str]] = []
    for names in sorted(starts, key=agreement, reverse=True):
        if len(grown) == MOST_TRIED:
            return
        if any(names <= larger for larger in grown):
            continue
        while wider := [
            more
            for more in (names | {name} for name in varied if name not in names)
            if agreement(more)[1] >= _KEPT * agreement(names)[1]
        ]:
            names = max(wider, key=agreement)
        grown.append(names)
        # A name with what follows from it, such as a date and its month, is just that name.
        alone = min((chance[name] for name in names - measures), default=1) * every_pair
        if agreement(names)[0] >= _TIMES_CHANCE and agreement(names)[1] < _KEPT * alone:
            yield [column for column in columns if column.name in names]


def shared_by(columns: Sequence[Measured]) -> Ints:
    """Number the rows that agree in all of these columns. Blank rows agree with none."""
    hashes = series_keys((column.hashes for column in columns), len(columns[0].codes))
    is_blank = np.all([column.codes < 0 for column in columns], axis=0)
    groups = np.unique(hashes, return_inverse=True)[1]
    return np.where(is_blank, len(groups) + np.arange(len(groups)), groups)


def _pairs(hashes: Keys) -> float:
    sizes = pl.Series(hashes).unique_counts().to_numpy().astype(np.float64)
    return float((sizes * (sizes - 1)).sum() / 2)
