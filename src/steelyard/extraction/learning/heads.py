"""Training one head by the CRF's log loss: a network on token states, or weights on wording."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
import scipy

from steelyard.core.arrays import Ints
from steelyard.extraction.learning.corpus import MarkedCorpus
from steelyard.language.encoders.weights import Singles
from steelyard.language.heads.crf import Lattice
from steelyard.language.heads.span_head import Convolution, SpanHead, SpanNetwork, StateView
from steelyard.language.heads.wording import WordingWeights
from steelyard.learners.neural.adam import AdamW

_UNITS_A_BATCH = 300
_FEWEST_STEPS = 160  # so that a few texts are passed over more often
_WARM_UP = 0.1  # of the steps; the rate then falls to zero
_LENGTH_NOISE = 0.4  # texts of like length share a batch, but other ones in each pass
_OUTSIDE_LEAD = 2  # most units lie outside any span

_NETWORK_RATE = 2e-3
_DECAY = 2.0
_INPUT_DROPOUT, _HIDDEN_DROPOUT = 0.35, 0.2
_MASK_ROWS = 1024  # dropout slides over these, since fresh draws would double the time

_WORDING_RATE = 0.12
_WORDING_DROPOUT = 0.3
_MOST_FEATURES = 200_000
_LEAST_WEIGHT = 0.02  # a feature with none so large is not saved

Backward = Callable[[Singles], None]


@dataclass(frozen=True)
class HeadPlan:
    view: StateView | None  # None reads the wording
    hidden: int = 0  # 0 is linear
    epochs: int = 6

    def work(self, corpus: MarkedCorpus, units: int) -> float:
        """About the nanoseconds that one core takes to train it on so many units."""
        inputs = self.view.width(corpus.readers[self.view.reader].encoder) if self.view else 0
        a_unit = 3500 + 0.064 * inputs * (self.hidden or len(corpus.tags.names))
        return a_unit * max(self.epochs * units, _FEWEST_STEPS * _UNITS_A_BATCH)


def train_head(corpus: MarkedCorpus, texts: Ints, plan: HeadPlan, seed: int) -> SpanHead:
    rng = np.random.default_rng(seed)
    windows = corpus.windows_in(texts)
    factors = _factors(len(corpus.tags.types))
    outputs, tags = factors.shape
    if plan.view is None:
        layers: _Wording | _Network = _Wording(corpus, windows, outputs, rng)
    else:
        layers = _Network(corpus, plan.view, plan.hidden, outputs, rng)
    chain = _Weights([(tags,), (tags, tags)])
    bias, transitions = chain.values
    bias[0] = _OUTSIDE_LEAD
    batches = list(_batches(corpus.features.lengths, windows, plan.epochs, rng))
    for step, batch in enumerate(batches):
        units, lengths = corpus.units_in(batch), corpus.features.lengths[batch]
        scores, backward = layers.forward(batch, units)
        lattice = Lattice(corpus.tags, scores @ factors + bias, transitions, lengths)
        slopes, chain.slopes[1][:] = lattice.slopes(corpus.truth[units], corpus.is_known[units])
        slopes.sum(axis=0, out=chain.slopes[0])
        backward(slopes @ factors.T)
        done = (step + 0.5) / len(batches)
        pace = min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        layers.step(pace)
        chain.optimizer.step(pace * layers.chain_rate, 0)
    return layers.head(bias.copy(), transitions.copy(), factors)


def _factors(fields: int) -> Singles:
    """A tag's score is its own plus its field's, its part's and that of any span.

    So a rare field learns from the others where spans begin and end.
    """
    tags = np.arange(4 * fields)
    shared = [
        tags // 4 == np.arange(fields)[:, None],
        tags % 4 == np.arange(4)[:, None],
        [tags >= 0],
    ]
    outside = np.pad(np.concatenate(shared), ((0, 0), (1, 0)))
    return np.concatenate([np.eye(len(tags) + 1), outside]).astype(np.float32)


def _batches(lengths: Ints, windows: Ints, epochs: int, rng: np.random.Generator) -> Iterator[Ints]:
    units = lengths[windows].sum()
    count = max(units // _UNITS_A_BATCH, 1)
    for _ in range(max(epochs, -(-_FEWEST_STEPS // count)) if len(windows) else 0):
        order = windows[
            np.argsort(lengths[windows] * rng.lognormal(0, _LENGTH_NOISE, len(windows)))
        ]
        batches = np.split(
            order, lengths[order].cumsum().searchsorted(np.arange(1, count) * units / count)
        )
        yield from (batches[at] for at in rng.permutation(count) if len(batches[at]))


class _Weights:
    """Arrays and their gradients, as views of the flat ones that the optimizer has."""

    def __init__(self, shapes: Sequence[tuple[int, ...]]) -> None:
        ends = np.cumsum([prod(shape) for shape in shapes])
        flat, one = np.zeros(ends[-1], np.float32), np.ones(1, np.float32)
        self.optimizer = AdamW(flat, one, one)
        self.values, self.slopes = (
            [
                part.reshape(shape)
                for part, shape in zip(np.split(whole, ends[:-1]), shapes, strict=True)
            ]
            for whole in (flat, self.optimizer.gradient)
        )


class _Dropout:
    def __init__(self, share: float, width: int, rng: np.random.Generator) -> None:
        self.scale = np.float32(1 / (1 - share))
        self._masks = (rng.random((_MASK_ROWS, width), np.float32) >= share) * self.scale
        self._rng = rng

    def __call__(self, values: Singles) -> Singles:
        for part in np.split(values, range(_MASK_ROWS // 2, len(values), _MASK_ROWS // 2)):
            start = self._rng.integers(_MASK_ROWS - len(part))
            part *= self._masks[start : start + len(part)]
        return values


class _Network:
    chain_rate = 5 * _NETWORK_RATE

    def __init__(
        self,
        corpus: MarkedCorpus,
        view: StateView,
        hidden: int,
        outputs: int,
        rng: np.random.Generator,
    ) -> None:
        self._corpus = corpus
        self._view = view
        inputs = view.width(corpus.readers[view.reader].encoder)
        layers = [(inputs, hidden), (3 * hidden, hidden), (2, hidden)] if hidden else []
        self._weights = _Weights([(hidden or inputs, outputs), *layers])
        self._output, *arrays = self._weights.values
        self._convolution = Convolution(*arrays) if hidden else None
        self._rate = _NETWORK_RATE if hidden else _NETWORK_RATE / 2
        for matrix in self._weights.values[:3] if hidden else ():
            matrix[:] = rng.standard_normal(matrix.shape, np.float32) * 0.5 / len(matrix) ** 0.5
        self._drop_inputs = _Dropout(_INPUT_DROPOUT, inputs, rng)
        self._drop_hidden = _Dropout(_HIDDEN_DROPOUT, hidden, rng)

    def forward(self, windows: Ints, units: Ints) -> tuple[Singles, Backward]:
        features = self._corpus.take(windows)
        inputs = self._drop_inputs(self._view.inputs(features))
        of_output, *of_layers = self._weights.slopes
        if (convolution := self._convolution) is None:
            return inputs @ self._output, lambda slopes: np.copyto(of_output, inputs.T @ slopes)
        own, beside, context = convolution.layers(inputs, features.lengths, self._drop_hidden)
        top = own + context

        def backward(slopes: Singles) -> None:
            of_first, of_second, of_biases = of_layers
            np.matmul(top.T, slopes, out=of_output)
            of_top = slopes @ self._output.T
            # What dropout or the rectifier has set to zero passes nothing back.
            of_context = of_top * (context > 0) * self._drop_hidden.scale
            np.matmul(beside.T, of_context, out=of_second)
            of_beside = (of_context @ convolution.second.T).reshape(len(own), 3, -1)
            of_beside *= beside.reshape(of_beside.shape) > 0
            of_own = of_top * (own > 0) + of_beside[:, 1]
            of_own[:-1] += of_beside[1:, 0]
            of_own[1:] += of_beside[:-1, 2]
            of_own *= self._drop_hidden.scale
            np.matmul(inputs.T, of_own, out=of_first)
            of_biases[:] = of_own.sum(axis=0), of_context.sum(axis=0)

        return top @ self._output, backward

    def step(self, pace: float) -> None:
        self._weights.optimizer.step(pace * self._rate, _DECAY)

    def head(self, bias: Singles, transitions: Singles, factors: Singles) -> SpanHead:
        network = SpanNetwork(self._view, self._convolution, self._output @ factors)
        return SpanHead(bias, transitions, (network,))


class _Wording:
    """By AdaGrad, which touches only a batch's own features."""

    chain_rate = 0.1

    def __init__(
        self, corpus: MarkedCorpus, windows: Ints, outputs: int, rng: np.random.Generator
    ) -> None:
        keys, self._places = corpus.vocabulary
        units = corpus.units_in(windows)
        # What occurs once is worth keeping only inside a span.
        seen = np.concatenate([units, units[corpus.truth[units] > 0]])
        counts = np.bincount(self._places[seen].ravel(), minlength=len(keys))
        kept = np.sort(
            np.argsort(-counts, kind="stable")[: min((counts > 1).sum(), _MOST_FEATURES)]
        )
        self._keys = keys[kept]
        self._rows = np.full(len(keys), len(kept), np.int32)  # the last row stands for all others
        self._rows[kept] = np.arange(len(kept))
        self._weights = np.zeros((len(kept) + 1, outputs), np.float32)
        self._squares = np.full((len(kept) + 1, 1), 0.01, np.float32)
        self._rng = rng

    def forward(self, windows: Ints, units: Ints) -> tuple[Singles, Backward]:
        features = self._rows[self._places[units]]
        rows, columns = np.unique(features, return_inverse=True)
        is_used = (self._rng.random(features.shape) >= _WORDING_DROPOUT) & (
            features < len(self._keys)
        )
        values = is_used.ravel() / np.float32(1 - _WORDING_DROPOUT)
        starts = np.arange(len(units) + 1) * features.shape[1]
        matrix = scipy.sparse.csr_array((values, columns.ravel(), starts), (len(units), len(rows)))
        weights = self._weights[rows]

        def backward(slopes: Singles) -> None:
            gradient = matrix.T @ slopes
            self._squares[rows] += np.einsum("ij,ij->i", gradient, gradient)[:, None]
            self._weights[rows] = weights - gradient * (
                _WORDING_RATE / np.sqrt(self._squares[rows])
            )

        return matrix @ weights, backward

    def step(self, pace: float) -> None:
        """Its step is taken on the way back."""

    def head(self, bias: Singles, transitions: Singles, factors: Singles) -> SpanHead:
        weights = self._weights[:-1] @ factors
        kept = np.abs(weights).max(axis=1) >= _LEAST_WEIGHT
        return SpanHead(bias, transitions, (), WordingWeights(self._keys[kept], weights[kept]))
