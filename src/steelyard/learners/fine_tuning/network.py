"""A BERT with a linear head in PyTorch: from an encoder's weights, and back to them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from msgspec import structs
from torch.nn import functional

from steelyard.core.arrays import Floats
from steelyard.language.encoders.bert import Bert
from steelyard.language.encoders.vocabulary import Tokens
from steelyard.language.encoders.weights import Dense, Layer, Norm, Quantized
from steelyard.learners.predictors import Linear

_DROPOUT = 0.1  # as in BERT's own training

Pair = tuple[torch.Tensor, torch.Tensor]


class TunableBert:
    """The words' and positions' embeddings stay as they are, and are shared with the original."""

    def __init__(self, start: Bert, head: Linear, origin: Floats, unit: float) -> None:
        """The head reads (pooled states − origin) / unit."""
        self._start = start
        self._origin = origin
        self._unit = unit
        self.device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._layers = [
            {name: self._pair(part) for name, part in structs.asdict(layer).items()}
            for layer in start.weights.layers
        ]
        self.body = [array for layer in self._layers for pair in layer.values() for array in pair]
        self.head = [self._tensor(array).requires_grad_() for array in (head.weights.T, head.bias)]

    @property
    def parameters(self) -> list[torch.Tensor]:
        return self.body + self.head

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(np.ascontiguousarray(array), dtype=torch.float32, device=self.device)

    def _pair(self, part: Dense | Norm) -> Pair:
        first = part.weights.rows() if isinstance(part, Dense) else part.gain
        return self._tensor(first).requires_grad_(), self._tensor(part.bias).requires_grad_()

    def scores(self, texts: Sequence[Tokens], seed: int | None = None) -> torch.Tensor:
        """Return the head's scores. With a seed, units are dropped out."""
        parts = [self._start.vocabulary.windows(tokens) for tokens in texts]
        windows = [window for part in parts for window in part]
        lengths = np.array([len(window) for window in windows])
        weights = self._start.weights
        is_token = np.arange(lengths.max()) < lengths[:, None]
        tokens = np.zeros(is_token.shape, np.int64)
        tokens[is_token] = np.concatenate(windows)
        x = self._tensor(weights.embedded(tokens))
        x = self._normalized(x, (self._tensor(weights.norm.gain), self._tensor(weights.norm.bias)))
        mask = torch.tensor(is_token, device=self.device)
        rng = None if seed is None else torch.Generator(self.device).manual_seed(seed)
        for layer in self._layers:
            x = self._layer(x, layer, mask, rng)
        pooled = self._pooled(x, mask[..., None]).split([len(part) for part in parts])
        means = torch.stack([states.mean(dim=0) for states in pooled])
        return functional.linear((means - self._tensor(self._origin)) / self._unit, *self.head)

    def _normalized(self, x: torch.Tensor, norm: Pair) -> torch.Tensor:
        return functional.layer_norm(x, x.shape[-1:], *norm, eps=self._start.weights.epsilon)

    def _layer(
        self, x: torch.Tensor, layer: dict[str, Pair], mask: torch.Tensor, rng: Any
    ) -> torch.Tensor:
        def by_head(name: str) -> torch.Tensor:
            product = functional.linear(x, *layer[name])
            return product.unflatten(2, (self._start.weights.heads, -1)).transpose(1, 2)

        def added(x: torch.Tensor, inner: torch.Tensor, dense: str, norm: str) -> torch.Tensor:
            change = functional.linear(inner, *layer[dense])
            if rng:  # PyTorch's own dropout draws from one generator that all threads share
                kept = torch.empty_like(change).bernoulli_(1 - _DROPOUT, generator=rng)
                change = change * kept.div_(1 - _DROPOUT)
            return self._normalized(x + change, layer[norm])

        attended = functional.scaled_dot_product_attention(
            by_head("query"), by_head("key"), by_head("value"), mask[:, None, None]
        )
        x = added(x, attended.transpose(1, 2).flatten(2), "merge", "attention_norm")
        return added(x, functional.gelu(functional.linear(x, *layer["expand"])), "contract", "norm")

    def _pooled(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        if self._start.pooling == "cls":
            return states[:, 0]
        if self._start.pooling == "max":
            return states.masked_fill(~mask, -torch.inf).amax(dim=1)
        return (states * mask).sum(dim=1) / mask.sum(dim=1)

    def plain(self) -> tuple[Bert, Linear]:
        """Return the encoder in 8 bits, and a head that reads its embeddings as they are."""

        def part(pair: Pair) -> Any:
            first, bias = (tensor.detach().cpu().numpy().copy() for tensor in pair)
            return Dense(Quantized.of(first), bias) if first.ndim == 2 else Norm(first, bias)

        layers = (
            Layer(**{name: part(tensors) for name, tensors in layer.items()})
            for layer in self._layers
        )
        weights = structs.replace(self._start.weights, layers=tuple(layers))
        slopes, bias = (tensor.detach().cpu().numpy().astype(np.float64) for tensor in self.head)
        slopes = slopes.T / self._unit
        head = Linear(slopes, bias - self._origin @ slopes)
        return structs.replace(self._start, weights=weights), head
