"""Pairs that share a text. A model that remembers it would be flattered by its other pairs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from steelyard.audit.copies import joined_with_copies
from steelyard.audit.dependence import names
from steelyard.audit.dependence.likeness import Likeness, Outcomes, in_groups
from steelyard.audit.dependence.subjects import Grouping
from steelyard.audit.evidence import FEW, FEWEST, MOST
from steelyard.audit.near_copies import pair_families
from steelyard.core.arrays import Ints
from steelyard.search.problem import Problem

_GROUPS = 50  # so that a test has ten, which are the fewest that give a fair interval
_FOLDS = 5  # a text in more than one fold's rows is a label that recurs, such as a topic's name


@dataclass(frozen=True)
class SharedTexts:
    """The texts of a table of pairs, by their numbers, and the groups that they make."""

    texts: Ints  # (rows, 2)
    groups: Ints
    columns: tuple[str, ...]

    @classmethod
    def find(cls, problem: Problem) -> "SharedTexts | None":
        """Return them if enough rows share a text."""
        target = problem.target
        if not (sides := _two_texts(problem)):
            return None
        texts = _numbered(pair_families(*sides.values())[0])
        ranks = np.bincount(texts.ravel()).argsort(kind="stable").argsort()
        by_commoner = ranks[texts].max(axis=1)
        groups = joined_with_copies(_communities(texts, by_commoner), target.copies)
        originals = np.unique(target.units, return_index=True)[1]
        sizes = np.bincount(groups[originals], minlength=groups.max() + 1)
        return cls(texts, groups, (*sides,)) if np.mean(sizes[groups] > 1) >= FEW else None

    def grouping(self, others: Grouping | None, outcomes: Outcomes) -> Grouping:
        """Return its groups or, where the rows have other groups, those joined by their texts."""
        groups = _communities(self.texts, others.groups) if others else self.groups
        # Some texts may still be in two groups. That matters if their pairs there are alike.
        a, b = in_groups(groups.repeat(2), self.texts.ravel())
        is_crossed = outcomes.between((a // 2, b // 2)).reaches(FEW)
        links = _main_groups(self.texts, groups)
        links = np.c_[links, groups] if others else links
        return replace(
            others or Grouping((), groups, Likeness()),
            groups=groups,
            shares_texts=True,
            linked_groups=links if is_crossed else None,
        )


def _two_texts(problem: Problem) -> dict[str, pl.Series]:
    """Return the most varied pair or, if none is compared, two texts of which most rows repeat one.

    Categories and the names of products will recur, and so do not count.
    """
    rows = problem.target.rows
    prepared: Any = problem.prepared
    labels = {column.name for column in problem.columns if not column.has_texts}
    if pairs := [pair for pair in problem.columns if pair.of and not {*pair.of} <= labels]:
        pair = max(pairs, key=lambda pair: len(prepared[pair.name].unique.texts))
        sides = (pl.Series(side, dtype=pl.String) for side in prepared[pair.name].sides(rows))
        return dict(zip(pair.sources, sides, strict=True))
    texts = [column.name for column in problem.columns if column.kind == "text"]
    if len(texts) != 2 or any(names.says(name, names.RECURRING) for name in texts):
        return {}
    found = {name: pl.Series(prepared[name].texts, dtype=pl.String).gather(rows) for name in texts}
    both = pl.concat(found.values())
    repeats = (both.is_duplicated() & (both != "")).to_numpy().reshape(2, -1).any(axis=0)
    return found if repeats.mean() > MOST else {}


def _numbered(families: Ints) -> Ints:
    """Number the texts anew, and each blank or very common one apart from all the others."""
    _, texts, counts = np.unique(families, return_inverse=True, return_counts=True)
    is_void = (families < 0) | (counts[texts] > len(families) / _FOLDS)
    own = len(counts) + np.arange(families.size).reshape(families.shape)
    return np.unique(np.where(is_void, own, texts), return_inverse=True)[1]


def _communities(texts: Ints, groups: Ints) -> Ints:
    """Join the groups that share texts.

    That can chain most rows together. So the closest groups join first, up to a size that doubles
    each round as in multilevel graph partitioning, and that leaves `_GROUPS` or more.
    """
    count = len(texts)
    groups = np.unique(groups, return_inverse=True)[1]
    for most in np.geomspace(2, max(count / _GROUPS, FEWEST), count.bit_length()):
        sizes = np.bincount(groups)
        ends = np.sort(np.c_[groups.repeat(2), _main_groups(texts, groups).ravel()], axis=1)
        edges, shared = np.unique(ends[ends[:, 0] != ends[:, 1]], axis=0, return_counts=True)
        closest = edges[np.argsort(-shared / sizes[edges].prod(axis=1), kind="stable")]
        groups = _joined_up_to(sizes.tolist(), closest.tolist(), most)[groups]
    return groups


def _joined_up_to(sizes: list[int], edges: list[list[int]], most: float) -> Ints:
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


def _main_groups(texts: Ints, groups: Ints) -> Ints:
    """Return for each text the group that has most of its pairs."""
    cells, pairs = np.unique(texts * len(groups) + groups[:, None], return_counts=True)
    text, group = np.divmod(cells[np.argsort(pairs, kind="stable")], len(groups))
    main = np.zeros(texts.max() + 1, dtype=np.int64)
    main[text] = group  # the last, which has the most, stands
    return main[texts]
