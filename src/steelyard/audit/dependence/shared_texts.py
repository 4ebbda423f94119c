"""Pairs that share a text. A model that remembers it would be flattered by its other pairs."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from steelyard.audit.dependence.likeness import Likeness
from steelyard.audit.dependence.subjects import Grouping
from steelyard.audit.evidence import FEW, SOME
from steelyard.audit.near_copies import pair_families
from steelyard.core.arrays import Ints
from steelyard.features.prepared import Pairs, Prepared
from steelyard.schema.target import Target

_FOLDS = 5  # a text in more than one fold's rows is a label that recurs, such as a topic's name
_MANY_PAIRS = 5  # from fewer, a model learns little of one text


def sharing_a_text(prepared: Mapping[str, Prepared], target: Target) -> Grouping | None:
    """Group the rows by the texts of the most varied pair, if enough rows share one."""
    pairs = [column for column in prepared.values() if isinstance(column, Pairs)]
    if not pairs:
        return None
    pair = max(pairs, key=lambda pair: len(pair.each.texts))
    distinct = pl.Series(pair.each.texts, dtype=pl.String)
    sides = (distinct.gather(side[target.rows]) for side in (pair.first, pair.second))
    texts = _numbered(pair_families(*sides)[0])
    units = target.rows if target.copies is None else target.copies
    groups = _linked(np.c_[texts, texts.max() + 1 + np.unique(units, return_inverse=True)[1]])
    sizes = np.bincount(groups[np.unique(units, return_index=True)[1]], minlength=len(groups))
    if np.mean(sizes[groups] > 1) < FEW:
        return None
    is_crossed = np.mean(_pairs_elsewhere(texts, groups) >= _MANY_PAIRS) > SOME
    return Grouping((), groups, Likeness(), shares_texts=True, texts=texts if is_crossed else None)


def _numbered(families: Ints) -> Ints:
    """Number the texts anew, and each blank or very common one apart from all the others."""
    _, texts, counts = np.unique(families, return_inverse=True, return_counts=True)
    is_void = (families < 0) | (counts[texts] > len(families) / _FOLDS)
    own = len(counts) + np.arange(families.size).reshape(families.shape)
    return np.unique(np.where(is_void, own, texts), return_inverse=True)[1]


def _linked(links: Ints) -> Ints:
    """Join the rows of each link: the copies first, and then the texts, the commonest first.

    Shared texts can chain most rows together, so a group stops growing at a share of `FEW`.
    """
    count = len(links)
    link, rows = links.ravel(), np.arange(count).repeat(links.shape[1])
    order = np.argsort(link, kind="stable")
    rows_of = np.split(rows[order], np.flatnonzero(np.diff(link[order])) + 1)
    first_copy = links[:, -1].min()
    shared = [at for at, own in enumerate(rows_of) if len(own) > 1]
    shared.sort(key=lambda at: (at < first_copy, -len(rows_of[at])))
    groups = np.arange(count)
    members = {row: [row] for row in range(count)}
    for at in shared:
        joined = sorted({*groups[rows_of[at]].tolist()}, key=lambda group: -len(members[group]))
        size = sum(len(members[group]) for group in joined)
        if at >= first_copy or size <= max(FEW * count, 2 * len(rows_of[at])):
            for group in joined[1:]:
                groups[members[group]] = joined[0]
                members[joined[0]] += members.pop(group)
    return groups


def _pairs_elsewhere(texts: Ints, groups: Ints) -> Ints:
    """Return for each row the most pairs of other groups that one of its texts is in."""
    cells = texts * len(groups) + groups[:, None]
    _, cell, in_group = np.unique(cells, return_inverse=True, return_counts=True)
    return (np.bincount(texts.ravel())[texts] - in_group[cell]).max(axis=1)
