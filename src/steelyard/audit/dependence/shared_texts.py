"""Pairs that share a text. A model that remembers it would be flattered by its other pairs."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from steelyard.audit.copies import joined_with_copies
from steelyard.audit.dependence.likeness import Likeness, Outcomes, in_groups
from steelyard.audit.dependence.subjects import Grouping
from steelyard.audit.evidence import FEW, FEWEST, HALF
from steelyard.audit.near_copies import pair_families
from steelyard.core.arrays import Ints
from steelyard.features.prepared import Prepared, TextPairs, Texts
from steelyard.schema.target import Target

_GROUPS = 50  # so that a test has ten, which are the fewest that give a fair interval
_FOLDS = 5  # a text in more than one fold's rows is a label that recurs, such as a topic's name


def sharing_a_text(
    prepared: Mapping[str, Prepared], target: Target, outcomes: Outcomes
) -> Grouping | None:
    """Group the rows of a table of pairs by their texts, if enough rows share one."""
    if not (sides := _two_texts(prepared, target.rows)):
        return None
    texts = _numbered(pair_families(*sides)[0])
    groups = joined_with_copies(_communities(texts), target.copies)
    originals = np.unique(target.units, return_index=True)[1]
    sizes = np.bincount(groups[originals], minlength=groups.max() + 1)
    if np.mean(sizes[groups] > 1) < FEW:
        return None
    # Some texts may still be in two groups. That matters if their pairs there have like targets.
    a, b = in_groups(groups.repeat(2), texts.ravel())
    homes = _homes(texts, groups) if outcomes.between((a // 2, b // 2)).reaches(FEW) else None
    return Grouping((), groups, Likeness(), shares_texts=True, homes=homes)


def _two_texts(prepared: Mapping[str, Prepared], rows: Ints) -> list[pl.Series]:
    """Return the most varied pair, or else two texts that look like one though it tells nothing.

    Those are of like length, unlike a product's name and its review, and most rows repeat one.
    """
    if pairs := [column for column in prepared.values() if isinstance(column, TextPairs)]:
        pair = max(pairs, key=lambda pair: len(pair.each.texts))
        return [pl.Series(side, dtype=pl.String) for side in pair.sides(rows)]
    columns = [column for column in prepared.values() if isinstance(column, Texts)]
    if len(columns) != 2:
        return []
    sides = [pl.Series(column.texts, dtype=pl.String).gather(rows) for column in columns]
    shorter, longer = sorted(side.str.len_chars().to_numpy().mean() for side in sides)
    repeats = pl.concat(sides).is_duplicated().to_numpy().reshape(2, -1).any(axis=0)
    return sides if shorter > HALF * longer and repeats.mean() > HALF else []


def _numbered(families: Ints) -> Ints:
    """Number the texts anew, and each blank or very common one apart from all the others."""
    _, texts, counts = np.unique(families, return_inverse=True, return_counts=True)
    is_void = (families < 0) | (counts[texts] > len(families) / _FOLDS)
    own = len(counts) + np.arange(families.size).reshape(families.shape)
    return np.unique(np.where(is_void, own, texts), return_inverse=True)[1]


def _communities(texts: Ints) -> Ints:
    """Group each row with its commoner text's, and then join the groups that share texts.

    That can chain most rows together. So the closest groups join first, up to a size that doubles
    each round as in multilevel graph partitioning, and that leaves `_GROUPS` or more.
    """
    count = len(texts)
    ranks = np.bincount(texts.ravel()).argsort(kind="stable").argsort()
    groups = np.unique(ranks[texts].max(axis=1), return_inverse=True)[1]
    for most in np.geomspace(2, max(count / _GROUPS, FEWEST), count.bit_length()):
        sizes = np.bincount(groups)
        ends = np.sort(np.c_[groups.repeat(2), _homes(texts, groups).ravel()], axis=1)
        edges, shared = np.unique(ends[ends[:, 0] != ends[:, 1]], axis=0, return_counts=True)
        closest = edges[np.argsort(-shared / sizes[edges].prod(axis=1), kind="stable")]
        groups = _joined(sizes.tolist(), closest.tolist(), most)[groups]
    return groups


def _joined(sizes: list[int], edges: list[list[int]], most: float) -> Ints:
    """Number the groups anew, once each edge has joined its two if that makes none too large."""
    parents = list(range(len(sizes)))

    def root(group: int) -> int:
        while parents[group] != group:
            parents[group] = parents[parents[group]]
            group = parents[group]
        return group

    for edge in edges:
        a, b = map(root, edge)
        if a != b and sizes[a] + sizes[b] <= most:
            parents[b] = a
            sizes[a] += sizes[b]
    return np.unique([*map(root, range(len(sizes)))], return_inverse=True)[1]


def _homes(texts: Ints, groups: Ints) -> Ints:
    """Return for each text the group that has most of its pairs."""
    cells, pairs = np.unique(texts * len(groups) + groups[:, None], return_counts=True)
    text, group = np.divmod(cells[np.argsort(pairs, kind="stable")], len(groups))
    homes = np.zeros(texts.max() + 1, dtype=np.int64)
    homes[text] = group  # the last, which has the most, stands
    return homes[texts]
