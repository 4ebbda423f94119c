"""Features that a predictor derives from its numbers. They are saved under their tags."""

from typing import TypeAlias

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.core.recipe import Part

_SOFT_LIMIT = 3  # spreads from the centre, which no squashed value reaches


class _Basis(Part, frozen=True, eq=False, tag_field="basis"):
    """Each array has an entry for each of the `sources`, which are places among the numbers."""

    sources: Ints

    def __post_init__(self) -> None:
        shapes = {getattr(self, name).shape for name in self.__struct_fields__}
        if shapes != {(self.sources.size,)}:
            raise ValueError("a basis's arrays differ in shape")

    @property
    def width(self) -> int:
        return len(self.sources)

    @property
    def read(self) -> Ints:
        return self.sources


class Squashed(_Basis, frozen=True, eq=False, tag="squashed"):
    """Numbers in spreads from their centre, softly clipped so that an outlier cannot dominate."""

    centres: Floats
    spreads: Floats

    @classmethod
    def learn(cls, numbers: Floats) -> "Squashed":
        low, median, high = np.quantile(numbers, [0.25, 0.5, 0.75], axis=0).reshape(3, -1)
        spreads = np.where(high > low, high - low, np.ptp(numbers, axis=0) / 2)
        return cls(np.arange(len(median)), median, np.where(spreads > 0, spreads, 1))

    def apply(self, numbers: Floats) -> Floats:
        scaled = ((numbers[:, self.sources] - self.centres) / self.spreads).clip(-1e9, 1e9)
        return scaled / np.sqrt(1 + (scaled / _SOFT_LIMIT) ** 2)


class Waves(Squashed, frozen=True, eq=False, tag="waves"):
    """Cosines of squashed numbers: a periodic embedding (Gorishniy and others 2022)."""

    frequencies: Floats
    phases: Floats

    def apply(self, numbers: Floats) -> Floats:
        return np.cos(Squashed.apply(self, numbers) * self.frequencies + self.phases)


class Ramps(_Basis, frozen=True, eq=False, tag="ramps"):
    """A linear spline: each ramp rises from -0.5 to 0.5 between two quantiles of a number."""

    starts: Floats
    lengths: Floats

    @classmethod
    def learn(cls, numbers: Floats, sources: Ints, count: int) -> "Ramps":
        shares = np.linspace(0, 1, count + 1)
        knots = np.quantile(numbers[:, sources], shares, axis=0, method="nearest")
        knots = knots.reshape(count + 1, -1).T
        rises = np.diff(knots) > 0
        return cls(sources[np.nonzero(rises)[0]], knots[:, :-1][rises], np.diff(knots)[rises])

    def apply(self, numbers: Floats) -> Floats:
        return ((numbers[:, self.sources] - self.starts) / self.lengths).clip(0, 1) - 0.5


class Pairs(_Basis, frozen=True, eq=False, tag="pairs"):
    """The sum, difference, product and ratio of pairs of numbers, which a tree cannot form."""

    partners: Ints
    # Where each number's 0 lies. Scaling has moved it, and products and ratios need it back.
    source_zeros: Floats
    partner_zeros: Floats

    @classmethod
    def among(cls, zeros: Floats) -> "Pairs":
        first, second = np.triu_indices(len(zeros), 1)
        return cls(first, second, zeros[first], zeros[second])

    @property
    def width(self) -> int:
        return 4 * len(self.sources)

    @property
    def read(self) -> Ints:
        return np.r_[self.sources, self.partners]

    def apply(self, numbers: Floats) -> Floats:
        a, b = numbers[:, self.sources], numbers[:, self.partners]
        x, y = a - self.source_zeros, b - self.partner_zeros
        # This rises with x / y, and needs no y that is not zero.
        ratio = x / np.maximum(np.abs(x) + np.abs(y), 1e-9)
        return np.hstack([a + b, a - b, x * y, ratio])


Basis: TypeAlias = Squashed | Waves | Ramps | Pairs
