"""The layers of a head, in NumPy, over (sentences, places, width) arrays that are padded."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from steelyard.core.arrays import Ints
from steelyard.language.encoders.weights import Singles


@dataclass(frozen=True)
class HeadLayers:
    """A network's arrays, under the names and in the shapes that PyTorch gives them."""

    arrays: Mapping[str, Singles]

    def mix(self, name: str, states: Singles) -> Singles:
        """Weigh the encoder's depths, with a weight for each depth of each number."""
        mixed = np.einsum("spdw,dw->spw", states, self.arrays[f"{name}.weight"])
        return mixed + self.arrays[f"{name}.bias"]

    def linear(self, name: str, x: Singles) -> Singles:
        return _affine(x, self.arrays[f"{name}.weight"], self.arrays[f"{name}.bias"])

    def relu(self, name: str, x: Singles) -> Singles:
        sums = self.linear(name, x)
        return np.maximum(sums, 0, out=sums)

    def convolution(self, name: str, x: Singles, lengths: Ints) -> Singles:
        """Read each place with its two neighbours."""
        inside = np.arange(x.shape[1]) < lengths[:, None]
        framed = np.pad(x * inside[..., None], ((0, 0), (1, 1), (0, 0)))
        return self.relu(name, np.concatenate([framed[:, :-2], x, framed[:, 2:]], axis=2))

    def bilstm(self, name: str, x: Singles, lengths: Ints) -> Singles:
        # Each sentence is reversed within its own length, so that the padding still comes last.
        flipped = np.arange(len(x))[:, None], (lengths[:, None] - 1 - np.arange(x.shape[1]))
        forward = self._lstm(f"{name}.ahead", x)
        backward = self._lstm(f"{name}.back", x[flipped])[flipped]
        return np.concatenate([forward, backward], axis=2)

    def _lstm(self, name: str, x: Singles) -> Singles:
        recurrent = self.arrays[f"{name}.weight_hh_l0"].T
        bias = self.arrays[f"{name}.bias_ih_l0"] + self.arrays[f"{name}.bias_hh_l0"]
        inputs = _affine(x, self.arrays[f"{name}.weight_ih_l0"], bias)
        width = len(recurrent)
        outputs = np.empty((*x.shape[:2], width), np.float32)
        state = cell = np.zeros((len(x), width), np.float32)
        for place in range(x.shape[1]):
            gates = (inputs[:, place] + state @ recurrent).reshape(-1, 4, width)
            enter, keep, candidate, leave = gates.swapaxes(0, 1)
            cell = _sigmoid(keep) * cell + _sigmoid(enter) * np.tanh(candidate)
            outputs[:, place] = state = _sigmoid(leave) * np.tanh(cell)
        return outputs


def _affine(x: Singles, weights: Singles, bias: Singles) -> Singles:
    # As one matrix, or BLAS would be called for each sentence.
    sums = x.reshape(-1, x.shape[-1]) @ weights.T
    sums += bias
    return sums.reshape(*x.shape[:-1], len(bias))


def _sigmoid(x: Singles) -> Singles:
    """By tanh, which NumPy computes several times as fast as SciPy does expit."""
    return 0.5 + 0.5 * np.tanh(0.5 * x)
