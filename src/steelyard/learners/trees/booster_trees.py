"""LightGBM's trees as node arrays that read the one-hot features of any other learner."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from steelyard.core.arrays import Ints, Matrix
from steelyard.learners.predictors import Trees, dense
from steelyard.learners.training_set import TrainingSet

if TYPE_CHECKING:
    from lightgbm import Booster

_FEWEST_LABELS = 5  # of fewer, LightGBM splits off one at a time, as it does with one-hot features
_IS_CATEGORICAL = 1  # the first bit of a node's decision type


@dataclass(frozen=True)
class CategoryCodes:
    """The plain features, and then a column of codes in place of each category's one-hot ones."""

    plain: Ints
    categories: list[Ints]

    @classmethod
    def of(cls, rows: TrainingSet, *, native: bool) -> "CategoryCodes":
        coded = [
            places
            for places in rows.categories.values()
            if native and len(places) >= _FEWEST_LABELS
        ]
        return cls(np.setdiff1d(np.arange(rows.width), np.concatenate([[], *coded])), coded)

    @property
    def places(self) -> list[int]:
        return list(range(len(self.plain), len(self.plain) + len(self.categories)))

    def apply(self, matrix: Matrix) -> Matrix:
        """Code labels from 0. A row with none gets -1, which every split sends to the right."""
        if not self.categories:
            return matrix
        codes = [
            (matrix[:, category] > 0) @ np.arange(1.0, len(category) + 1) - 1
            for category in self.categories
        ]
        blocks = matrix[:, self.plain], np.column_stack(codes)
        if isinstance(matrix, np.ndarray):
            return np.hstack([*map(dense, blocks)])
        return sparse.hstack([*map(sparse.csr_array, blocks)], format="csr")


def plain_trees(booster: "Booster", rows: TrainingSet, codes: CategoryCodes) -> Trees:
    """Convert a booster. A split by a set of labels becomes a chain, with a node for each label."""
    # The text form is many times quicker to read than dump_model's nested dicts.
    text = booster.model_to_string().partition("\nend of trees")[0]
    trees = [
        dict(line.split("=", 1) for line in block.splitlines()[1:] if line)
        for block in text.split("\nTree=")[1:]
    ]

    def joined(key: str, dtype: type) -> np.ndarray:
        return np.array(" ".join(tree[key] for tree in trees).split(), dtype=dtype)

    leaves = joined("num_leaves", np.int64)
    first_leaf = np.cumsum(leaves) - leaves
    first_split = first_leaf - np.arange(len(trees))
    tree_of = np.repeat(np.arange(len(trees)), leaves - 1)
    columns, thresholds = joined("split_feature", np.int64), joined("threshold", np.float64)
    is_set = (joined("decision_type", np.int64) & _IS_CATEGORICAL).astype(bool)
    sets = [
        codes.categories[column - len(codes.plain)][_labels(trees[tree], int(number))]
        for tree, column, number in zip(
            tree_of[is_set], columns[is_set], thresholds[is_set], strict=True
        )
    ]
    lengths = np.ones(len(columns), dtype=np.int64)
    lengths[is_set] = [*map(len, sets)]
    starts = np.r_[0, np.cumsum(lengths)]
    split_of = np.repeat(np.arange(len(columns)), lengths)

    def links(key: str) -> Ints:
        local = joined(key, np.int64)
        inner = starts[first_split[tree_of] + np.maximum(local, 0)]
        return np.where(local < 0, local - first_leaf[tree_of], inner)[split_of]

    left = links("left_child")
    right = links("right_child")
    in_chain = is_set[split_of]
    features = np.empty(len(split_of), dtype=np.int64)
    following = np.arange(len(split_of)) + 1
    features[in_chain] = np.concatenate([np.zeros(0, dtype=np.int64), *sets])
    features[~in_chain] = codes.plain[columns[~is_set]]
    otherwise = np.where(following < starts[split_of + 1], following, right)
    outputs, bias = rows.outputs(booster.num_model_per_iteration())
    if rows.has_tags:  # whose trees start from guessing, and do not hold it
        bias[outputs] += rows.tag_logits
    return Trees(
        width=rows.width,
        bias=bias,
        roots=np.where(leaves > 1, starts[first_split], ~first_leaf),
        outputs=np.resize(outputs, len(trees)),
        features=features,
        thresholds=np.where(in_chain, 0, thresholds[split_of]),
        at_or_below=np.where(in_chain, otherwise, left),
        above=np.where(in_chain, left, right),
        leaves=joined("leaf_value", np.float64)[:, None],
    )


def _labels(tree: dict[str, str], number: int) -> Ints:
    """Return the codes in one of a tree's sets, which LightGBM writes as bits."""
    start, end = map(int, tree["cat_boundaries"].split()[number : number + 2])
    words = np.array(tree["cat_threshold"].split()[start:end], dtype="<u4")
    return np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little"))


def first_trees(whole: Trees, count: int) -> Trees:
    """Return the first trees alone. Each tree's nodes and leaves follow the last one's."""
    roots, later = whole.roots[:count], whole.roots[count:]
    nodes = slice(later[later >= 0].min(initial=len(whole.features)))
    at_or_below, above = whole.at_or_below[nodes], whole.above[nodes]
    return replace(
        whole,
        roots=roots,
        outputs=whole.outputs[:count],
        features=whole.features[nodes],
        thresholds=whole.thresholds[nodes],
        at_or_below=at_or_below,
        above=above,
        leaves=whole.leaves[: -np.r_[roots, at_or_below, above].min()],
    )
