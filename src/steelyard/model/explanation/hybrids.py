"""Rows that have some columns of an explained row and the others of a background row."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from steelyard.core.arrays import Bools, Floats, Ints, Matrix, as_sparse
from steelyard.features.pipeline import Features, hstack
from steelyard.learners.predictors import dense
from steelyard.model.pipeline import Pipeline

_WIDEST_DENSE = 600  # features; more are mostly terms and labels, and nearly all zero


def columns_of(features: Features) -> list[str]:
    """Return the columns that some steps read, which are the players."""
    return list(dict.fromkeys(step.column for step in features.steps))


def owners_of(features: Features) -> Ints:
    """Return the player that each feature comes from, before any step on the whole matrix."""
    places = {name: at for at, name in enumerate(columns_of(features))}
    steps = features.steps
    return np.repeat([places[step.column] for step in steps], [step.width for step in steps])


def column_features(
    features: Features, prepared: Mapping[str, Any], rows: Ints, own_rows: Mapping[str, Ints] = {}
) -> Matrix:
    """Return the features before any step on the whole matrix. A text that is left out has none.

    Some columns may have `own_rows` in place of `rows`.
    """
    matrix = hstack(
        [
            step.apply(prepared[step.column], own_rows.get(step.column, rows))
            if step.column in prepared
            else sparse.csr_array((len(rows), step.width))
            for step in features.steps
        ]
    )
    return matrix.toarray() if matrix.shape[1] <= _WIDEST_DENSE else matrix.sorted_indices()


def finished(features: Features, matrix: Matrix) -> Matrix:
    return features.finish(as_sparse(matrix)) if features.after else matrix


def mixed_scores(
    pipeline: Pipeline, prepared: Mapping[str, Any], rows: Ints, own_rows: Mapping[str, Ints]
) -> Floats:
    """Return the scores of rows in which some columns have `own_rows`."""
    matrix = column_features(pipeline.features, prepared, rows, own_rows)
    return pipeline.scores(finished(pipeline.features, matrix))


@dataclass(frozen=True)
class Hybrids:
    """Mixes features, so that no cell is read, segmented or encoded a second time."""

    features: Features
    own: Matrix
    background: Matrix

    @cached_property
    def _owners(self) -> Ints:
        return owners_of(self.features)

    @cached_property
    def _membership(self) -> Matrix:
        count = len(self._owners)
        shape = (count, len(columns_of(self.features)))
        return sparse.csr_array((np.ones(count), (np.arange(count), self._owners)), shape=shape)

    @property
    def cells_a_row(self) -> int:
        if isinstance(self.own, np.ndarray):
            return self.own.shape[1]
        entries = (np.diff(matrix.indptr).max() for matrix in (self.own, self.background))
        return 4 * int(sum(entries)) + self._membership.shape[1]

    def differs(self, rows: Ints, references: Ints) -> Bools:
        """Return whether each pair's features differ, for each player."""
        return dense((self.own[rows] != self.background[references]) @ self._membership) > 0

    def mixed(self, rows: Ints, references: Ints, is_own: Bools) -> Matrix:
        """Return the finished features of rows that have their own values of these players."""
        own, other = self.own[rows], self.background[references]
        if isinstance(own, np.ndarray):
            np.copyto(other, own, where=is_own.take(self._owners, axis=1))
            return finished(self.features, other)
        for side, is_kept in ((own, True), (other, False)):
            row_of_entry = np.arange(len(rows)).repeat(np.diff(side.indptr))
            side.data *= is_own[row_of_entry, self._owners[side.indices]] == is_kept
        return finished(self.features, own + other)

    def distinct_without(self, is_own: Bools) -> tuple[Ints, Ints]:
        """Return the background rows that differ in the others, and each row's among them."""
        others = dense(self.background[:, ~is_own[self._owners] & self._is_set])
        firsts: dict[bytes, int] = {}
        alike = [firsts.setdefault(row.tobytes(), at) for at, row in enumerate(others)]
        return np.unique(alike, return_inverse=True)

    @cached_property
    def _is_set(self) -> Bools:
        return abs(self.background).sum(axis=0) > 0
