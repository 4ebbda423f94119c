"""Units in which the libraries' single precision and fixed tolerances lose nothing."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs
from scipy import sparse

from steelyard.core.arrays import Floats, Matrix
from steelyard.learners.predictors import Linear, Trees
from steelyard.learners.training_set import TrainingSet

# In spreads. Values within half of this of zero stay, and cost single precision 6 of its 24 bits.
_ORIGIN_STEP = 128
# scikit-learn takes features within 1e-7 for equal, which is a 100,000th of this.
_NARROW = 0.01


@dataclass(frozen=True)
class Units:
    """(x - origin) / unit. A power of two changes no digit, so ordinary values fit as they are."""

    origin: Floats
    unit: Floats

    @classmethod
    def of(cls, centre: Floats, spread: Floats) -> "Units":
        unit = np.exp2(np.log2(np.where(spread > 0, spread, 1)).round())
        step = _ORIGIN_STEP * unit
        return cls((centre / step).round() * step, unit)

    def linear_outputs(self, fitted: Linear) -> Linear:
        return Linear(fitted.weights * self.unit, fitted.bias * self.unit + self.origin)

    def tree_outputs(self, fitted: Trees) -> Trees:
        bias = fitted.bias * self.unit + self.origin
        return structs.replace(fitted, leaves=fitted.leaves * self.unit, bias=bias)

    def tree_inputs(self, fitted: Trees) -> Trees:
        unit, origin = self.unit[fitted.features], self.origin[fitted.features]
        return structs.replace(fitted, thresholds=fitted.thresholds * unit + origin)


def with_plain_targets(rows: TrainingSet) -> tuple[TrainingSet, Units]:
    """Bring amounts such as 1e-9 and 1.7e9 ± 1 to a spread of about 1, near zero."""
    if rows.classifies:
        return rows, Units(np.zeros(1), np.ones(1))
    units = Units.of(rows.targets.mean(keepdims=True), rows.targets.std(keepdims=True))
    watched = rows.watched and (rows.watched[0], (rows.watched[1] - units.origin) / units.unit)
    targets = (rows.targets - units.origin) / units.unit
    return replace(rows, targets=targets, watched=watched), units


def plain_features(matrix: Matrix) -> tuple[Matrix, Units]:
    """Do the same for the features of a CSR matrix, which a recipe may have left unscaled."""
    low, high = (extreme(axis=0).toarray().ravel() for extreme in (matrix.min, matrix.max))
    # A feature that has zeros is within one spread of zero, so those need not move.
    units = Units.of(low, high - low)
    units = replace(units, unit=np.where(units.unit < _NARROW, units.unit, 1))
    if not units.origin.any() and (units.unit == 1).all():
        return matrix, units
    values = (matrix.data - units.origin[matrix.indices]) / units.unit[matrix.indices]
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape), units
