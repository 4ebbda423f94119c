"""Predictors: arrays with one `apply`, which gives a raw score for each output.

A regression has one output. So do two classes: the score of the second. More classes have one each.
"""

from typing import TypeAlias

import numpy as np

from steelyard.arrays import Floats, Ints, Matrix
from steelyard.recipe import Part

# The score of a class that the training rows did not contain.
ABSENT = -1e6


class Linear(Part, frozen=True, eq=False, tag_field="shape", tag="linear"):
    weights: Floats  # (features, outputs)
    bias: Floats

    def __post_init__(self) -> None:
        if self.bias.ndim != 1 or self.weights.shape[1:] != self.bias.shape:
            raise ValueError("each output needs one column of weights")

    @property
    def width(self) -> int:
        return len(self.weights)

    def apply(self, matrix: Matrix) -> Floats:
        return matrix @ self.weights + self.bias

    def reliance(self) -> Floats:
        """A rough size of each feature's part in the scores."""
        return np.abs(self.weights).sum(axis=1)


class Trees(Part, frozen=True, eq=False, tag_field="shape", tag="trees"):
    """A sum of trees. A node or root below zero is the leaf numbered by its complement (~)."""

    width: int
    bias: Floats
    roots: Ints
    outputs: Ints  # per tree
    features: Ints  # per node, as are the next three
    thresholds: Floats
    at_or_below: Ints
    above: Ints
    leaves: Floats

    def __post_init__(self) -> None:
        # The compiled walker checks no bounds, so everything that it follows is checked here.
        nodes = (self.features, self.thresholds, self.at_or_below, self.above)
        if any(
            each.ndim != 1 for each in (*nodes, self.bias, self.roots, self.outputs, self.leaves)
        ):
            raise ValueError("the trees' arrays must be flat")
        if len({len(each) for each in nodes}) > 1 or len(self.roots) != len(self.outputs):
            raise ValueError("the trees' arrays differ in length")
        count, leaves = len(self.features), len(self.leaves)
        links = np.r_[self.roots, self.at_or_below, self.above]
        for values, low, high in (
            (links, -leaves, count),
            (self.features, 0, self.width),
            (self.outputs, 0, len(self.bias)),
        ):
            if ((values < low) | (values >= high)).any():
                raise ValueError("a tree points outside its arrays")
        for children in (self.at_or_below, self.above):
            if ((children >= 0) & (children <= np.arange(count))).any():
                raise ValueError("a tree has a loop")

    def apply(self, matrix: Matrix) -> Floats:
        from steelyard.learners.walker import walk

        if matrix.shape[1] != self.width:
            raise ValueError(f"expected {self.width} features, not {matrix.shape[1]}")
        scores = np.tile(self.bias, (matrix.shape[0], 1))
        rows = (matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data)
        nodes = (self.features, self.thresholds, self.at_or_below, self.above)
        walk(rows, self.width, self.roots, self.outputs, nodes, self.leaves, scores)
        return scores

    def reliance(self) -> Floats:
        return np.bincount(self.features, minlength=self.width).astype(np.float64)


Single: TypeAlias = Linear | Trees


class Blend(Part, frozen=True, eq=False, tag_field="shape", tag="blend"):
    """A weighted sum of other predictors' scores."""

    members: tuple[tuple[float, Single], ...]

    def __post_init__(self) -> None:
        if len({(member.width, len(member.bias)) for _, member in self.members}) != 1:
            raise ValueError("a blend's members must agree in inputs and outputs")

    @property
    def width(self) -> int:
        return self.members[0][1].width

    @property
    def bias(self) -> Floats:
        return np.sum([weight * member.bias for weight, member in self.members], axis=0)

    def apply(self, matrix: Matrix) -> Floats:
        return np.sum([weight * member.apply(matrix) for weight, member in self.members], axis=0)

    def reliance(self) -> Floats:
        sizes = [(weight, member.reliance()) for weight, member in self.members]
        return np.sum([weight * size / (size.sum() or 1) for weight, size in sizes], axis=0)


Predictor: TypeAlias = Single | Blend
