"""Weights for a blend, learned from its members' scores on rows that they had not seen."""

import numpy as np
from scipy.optimize import nnls

from steelyard.core.arrays import Floats, Targets
from steelyard.search.calibration import fit_scales

_LEAST_SHARE = 0.05


def blend_shares(truth: Targets, scores: Floats, *, regression: bool) -> Floats:
    """Shares that sum to 1, for scores of the shape (members, rows, outputs).

    A member too slight to matter gets none, and so need not be trained again.
    """
    members = len(scores)
    if regression:
        # With shares that sum to 1, the blend's error is the same blend of the errors.
        errors = scores[:, :, 0].T - truth[:, None]
        errors /= np.linalg.norm(errors, axis=0).min() or 1
        shares, _ = nnls(np.vstack([errors, np.ones(members)]), np.r_[np.zeros(len(truth)), 1])
    else:
        shares, _ = fit_scales(truth, scores, prior=np.full(members, 1 / members))
    shares[shares < _LEAST_SHARE * shares.sum()] = 0
    return shares / shares.sum()
