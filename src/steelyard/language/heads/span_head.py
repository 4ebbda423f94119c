"""A head that users train to mark spans: networks on token states, and weights on wording."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, structs

from steelyard.core.arrays import Ints, Keys
from steelyard.core.recipe import Part
from steelyard.language.encoders.bert import Bert
from steelyard.language.encoders.weights import Int8s, Singles
from steelyard.language.heads.token_states import FLAGS, token_states
from steelyard.language.heads.windows import MOST_PIECES, Window
from steelyard.language.heads.wording import WordingWeights, wording_of

_STEPS = 24  # of a byte, in a standard deviation; so it reaches five of them
_FLAG_SIZE = 3  # or hundreds of states would drown the few flags

# Takes a layer's values, and drops some of them in place.
Dropout = Callable[[Singles], Singles]


class StateReader(Part, frozen=True, eq=False):
    """An encoder, with the (depths, width) means and scales that turn its states into bytes."""

    encoder: Bert
    means: Singles
    scales: Singles

    def __post_init__(self) -> None:
        if not self.means.shape == self.scales.shape == self.encoder.shape:
            raise ValueError("the scales do not suit the encoder")

    @classmethod
    def learn(cls, encoder: Bert, windows: Sequence[Window]) -> "StateReader":
        """A few of an encoder's numbers are fifty times the size of the rest."""
        states = np.concatenate([_states(encoder, [window])[0] for window in windows])
        return cls(encoder, states.mean(axis=0), _STEPS / states.std(axis=0).clip(min=1e-3))

    def read(self, windows: Sequence[Window]) -> tuple[Int8s, Singles]:
        states, flags = _states(self.encoder, windows)
        states -= self.means
        states *= self.scales
        return np.rint(states, out=states).clip(-127, 127, out=states).astype(np.int8), flags


def _states(encoder: Bert, windows: Sequence[Window]) -> tuple[Singles, Singles]:
    padded = token_states(encoder, [window.units for window in windows])
    is_unit = np.arange(padded.states.shape[1]) < padded.lengths[:, None]
    return padded.states[is_unit], padded.flags[is_unit]


def window_size(encoders: Sequence[Bert]) -> int:
    return min([MOST_PIECES, *(encoder.vocabulary.room for encoder in encoders)])


@dataclass(frozen=True)
class UnitFeatures:
    """What a head reads of some windows, with one's units after another's."""

    lengths: Ints
    wording: Keys
    states: Sequence[Int8s]  # for each reader: (units, depths, width)
    flags: Singles

    @classmethod
    def of(cls, readers: Sequence[StateReader], windows: Sequence[Window]) -> "UnitFeatures":
        lengths = np.array([len(window.units) for window in windows])
        read = [reader.read(windows) for reader in readers]
        flags = read[0][1] if read else np.zeros((lengths.sum(), FLAGS), np.float32)
        return cls(lengths, wording_of(windows), [states for states, _ in read], flags)


class StateView(Part, frozen=True):
    """One reader's depths, added up into so many groups from the lowest to the highest."""

    reader: Annotated[int, Meta(ge=0)]
    groups: Annotated[int, Meta(ge=1, le=4)]

    def width(self, encoder: Bert) -> int:
        depths, width = encoder.shape
        return min(self.groups, depths) * width + FLAGS

    def inputs(self, features: UnitFeatures) -> Singles:
        states = features.states[self.reader]
        count, depths, width = states.shape
        groups = np.array_split(np.arange(depths), min(self.groups, depths))
        inputs = np.empty((count, len(groups) * width + FLAGS), np.float32)
        for at, (first, *others) in enumerate(groups):
            total = states[:, first].astype(np.int16)
            for depth in others:
                total += states[:, depth]
            # The depths are alike, so their sum grows faster than the root of their number.
            scale = np.float32(1 / _STEPS / (1 + len(others)) ** 0.75)
            np.multiply(total, scale, out=inputs[:, at * width : (at + 1) * width])
        inputs[:, -FLAGS:] = _FLAG_SIZE * features.flags
        return inputs


class Convolution(Part, frozen=True, eq=False):
    """A layer on each unit, and a second that also reads its two neighbours and is added to it."""

    first: Singles  # (inputs, hidden)
    second: Singles  # (3 hidden, hidden)
    biases: Singles  # (2, hidden)

    def __post_init__(self) -> None:
        _, hidden = self.first.shape
        if (self.second.shape, self.biases.shape) != ((3 * hidden, hidden), (2, hidden)):
            raise ValueError("the layers of a head do not fit together")

    def layers(
        self, inputs: Singles, lengths: Ints, dropout: Dropout = lambda values: values
    ) -> tuple[Singles, Singles, Singles]:
        """Return the first layer's values, those beside their neighbours', and the second's."""
        own = dropout(np.maximum(inputs @ self.first + self.biases[0], 0))
        beside = np.stack([np.roll(own, 1, axis=0), own, np.roll(own, -1, axis=0)], axis=1)
        ends = lengths.cumsum()
        beside[ends - lengths, 0] = beside[ends - 1, 2] = 0
        beside = beside.reshape(len(own), -1)
        return own, beside, dropout(np.maximum(beside @ self.second + self.biases[1], 0))


class SpanNetwork(Part, frozen=True, eq=False):
    view: StateView
    convolution: Convolution | None  # without it, the network is linear
    output: Singles

    def suits(self, readers: Sequence[StateReader], tags: int) -> bool:
        if self.view.reader >= len(readers):
            return False
        width = self.view.width(readers[self.view.reader].encoder)
        inputs, hidden = self.convolution.first.shape if self.convolution else (width, width)
        return inputs == width and self.output.shape == (hidden, tags)

    def scores(self, inputs: Singles, lengths: Ints) -> Singles:
        if self.convolution is None:
            return inputs @ self.output
        own, _, context = self.convolution.layers(inputs, lengths)
        return (own + context) @ self.output


class SpanHead(Part, frozen=True, eq=False, dict=True):
    """Its parts' scores are added, so a blend of heads is a head too."""

    bias: Singles
    transitions: Singles  # of (tag, the next tag)
    networks: tuple[SpanNetwork, ...] = ()
    wording: WordingWeights | None = None

    def suits(self, readers: Sequence[StateReader], tags: int) -> bool:
        return (
            (self.bias.shape, self.transitions.shape) == ((tags,), (tags, tags))
            and all(network.suits(readers, tags) for network in self.networks)
            and (self.wording is None or self.wording.weights.shape[1] == tags)
        )

    @cached_property
    def views(self) -> list[StateView]:
        return list(dict.fromkeys(network.view for network in self.networks))

    def scores(self, features: UnitFeatures) -> Singles:
        scores = np.tile(self.bias, (len(features.wording), 1))
        inputs = {view: view.inputs(features) for view in self.views}
        for network in self.networks:
            scores += network.scores(inputs[network.view], features.lengths)
        return scores + self.wording.scores(features.wording) if self.wording else scores


def blend_of(members: Sequence[tuple[float, SpanHead]]) -> SpanHead:
    """Return the head whose scores are the weighted sum of these heads'."""
    networks = tuple(
        structs.replace(network, output=share * network.output)
        for share, head in members
        for network in head.networks
    )
    bias = np.sum([share * head.bias for share, head in members], axis=0)
    transitions = np.sum([share * head.transitions for share, head in members], axis=0)
    tables = [(share, head.wording) for share, head in members if head.wording]
    if not tables:
        return SpanHead(bias, transitions, networks)
    keys = np.unique(np.concatenate([table.keys for _, table in tables]))
    weights = np.zeros((len(keys), len(bias)), np.float32)
    for share, table in tables:
        weights[keys.searchsorted(table.keys)] += share * table.weights
    return SpanHead(bias, transitions, networks, WordingWeights(keys, weights))
