"""Weights for a blend, learned from its members' scores on rows that they had not seen."""

import numpy as np
from scipy.optimize import nnls

from steelyard.core.arrays import Floats, Targets
from steelyard.core.tasks import Regression, Task
from steelyard.search.calibration import fit_scales

_LEAST_SHARE = 0.05  # a smaller one hardly moves the score, and costs a whole fit


def blend_shares(task: Task, truth: Targets, scores: Floats) -> Floats:
    """Return shares that sum to 1, for scores of the shape (members, rows, outputs)."""
    members = len(scores)
    if isinstance(task, Regression):
        # With shares that sum to 1, the blend's error is the same blend of the errors.
        errors = scores[:, :, 0].T - truth[:, None]
        errors /= np.linalg.norm(errors, axis=0).min() or 1
        shares, _ = nnls(np.vstack([errors, np.ones(members)]), np.r_[np.zeros(len(truth)), 1])
    else:
        shares, _ = fit_scales(task, truth, scores, prior=np.full(members, 1 / members))
    shares[shares < _LEAST_SHARE * shares.sum()] = 0
    return shares / shares.sum()
