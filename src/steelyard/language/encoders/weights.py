"""A BERT's weights as plain arrays, its matrices in 8 bits. Model files hold them in this form."""

from typing import Annotated, TypeAlias

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from steelyard.core.recipe import Part

Singles: TypeAlias = NDArray[np.float32]
Int8s: TypeAlias = NDArray[np.int8]

_LARGEST = 127
_ROWS_AT_ONCE = 1000  # a vocabulary may take 400 MB in single precision


def lengths_of(rows: Singles) -> Singles:
    """Return each row's length, which is never zero."""
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-12)


def unit_rows(matrix: np.ndarray, *, in_place: bool = False) -> Singles:
    rows = matrix.astype(np.float32, copy=not in_place)
    rows /= lengths_of(rows)[:, None]
    return rows


class Quantized(Part, frozen=True, eq=False):
    """A matrix as whole numbers, and a scale for each row."""

    values: Int8s
    scales: Singles

    def __post_init__(self) -> None:
        if self.values.ndim != 2 or self.scales.shape != self.values.shape[:1]:
            raise ValueError("each row of weights needs one scale")

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Quantized":
        peaks = np.maximum(matrix.max(axis=1), -matrix.min(axis=1)).astype(np.float32)
        scales, values = np.where(peaks > 0, peaks / _LARGEST, 1), np.empty(matrix.shape, np.int8)
        for start in range(0, len(matrix), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            values[rows] = np.rint(matrix[rows] / scales[rows, None])
        return cls(values, scales)

    def rows(self, places: np.ndarray | slice = slice(None)) -> Singles:
        return self.values[places] * self.scales[places][..., None]


class Dense(Part, frozen=True, eq=False):
    """A linear layer, with a row of weights for each output."""

    weights: Quantized
    bias: Singles

    @property
    def shapes(self) -> tuple[int, ...]:
        return (*self.weights.values.shape, *self.bias.shape)


class Norm(Part, frozen=True, eq=False):
    gain: Singles
    bias: Singles


class Layer(Part, frozen=True, eq=False):
    query: Dense
    key: Dense
    value: Dense
    merge: Dense
    attention_norm: Norm
    expand: Dense
    contract: Dense
    norm: Norm


class BertWeights(Part, frozen=True, eq=False):
    words: Quantized
    positions: Singles  # with the first segment's embedding added
    norm: Norm
    layers: Annotated[tuple[Layer, ...], Meta(min_length=1, max_length=48)]
    heads: Annotated[int, Meta(ge=1)]
    epsilon: Annotated[float, Meta(gt=0)]
    fused_norm: bool = True  # as in model format 2, whose answers depend on that kernel's rounding

    def __post_init__(self) -> None:
        width = self.width
        norms = [self.norm]
        fits = self.positions.shape[1:] == (width,) and width and not width % self.heads
        for layer in self.layers:
            inner = len(layer.expand.weights.values)
            square = (layer.query, layer.key, layer.value, layer.merge)
            fits = fits and all(dense.shapes == (width, width, width) for dense in square)
            fits = fits and layer.expand.shapes == (inner, width, inner)
            fits = fits and layer.contract.shapes == (width, inner, width)
            norms += [layer.attention_norm, layer.norm]
        if not fits or any((n.gain.shape, n.bias.shape) != ((width,),) * 2 for n in norms):
            raise ValueError("the encoder's weights do not fit together")

    @property
    def width(self) -> int:
        return self.words.values.shape[1]

    def embedded(self, tokens: np.ndarray) -> Singles:
        """Return the first states of some (texts, tokens), before their norm."""
        return self.words.rows(tokens) + self.positions[: tokens.shape[1]]

    @property
    def depths(self) -> list[int]:
        """The layers whose outputs are kept, counted from 1: each quarter of the way up."""
        return sorted({-(-len(self.layers) * quarter // 4) for quarter in range(1, 5)})
