"""From tags' scores to their sets: each tag's own shift, and the thresholds."""

import numpy as np
from msgspec.structs import replace

from steelyard.core.arrays import Floats
from steelyard.learners.predictors import ABSENT
from steelyard.metrics.table import METRICS
from steelyard.model.decision import Decision
from steelyard.search.problem import Problem
from steelyard.search.thresholds import best_threshold

_SHIFT_VARIANCE = 0.5  # before any row is seen, in squared log-odds
_NEWTON_STEPS = 5
_BEST_AT_A_HALF = ("hamming_loss", "exact_match")
_MOST_CELLS = 1_000_000  # that one threshold is found from


def tuned_for_tags(decision: Decision, rows: Problem, scores: Floats) -> Decision:
    """One threshold for all the tags is best for micro F1, and one for each for macro F1."""
    tags, weights, name = rows.target.values, rows.target.relative_weights, rows.metric.name
    shifts = _shifts(rows, decision.calibrate(scores))
    decision = replace(decision, shifts=tuple(shifts.tolist()))
    proba, f1 = rows.task.link(decision.calibrate(scores)), METRICS["f1"]
    if name in _BEST_AT_A_HALF:
        thresholds = [0.5] * len(shifts)
    elif name.startswith("macro"):
        thresholds = [
            best_threshold(own, chances, f1, weights) if own.any() else 0.5
            for own, chances in zip(tags.T, proba.T, strict=True)
        ]
    else:
        some = slice(None, None, tags.size // _MOST_CELLS + 1)
        each = None if weights is None else weights[some].repeat(len(shifts))
        thresholds = [best_threshold(tags[some].ravel(), proba[some].ravel(), f1, each)] * len(
            shifts
        )
    always = name != "hamming_loss" and bool(tags.any(axis=1).all())
    return replace(decision, thresholds=tuple(thresholds), always_one=always)


def _shifts(rows: Problem, logits: Floats) -> Floats:
    """Return the likeliest shift of each tag's log-odds. A tag that a fold lacked tells nothing."""
    weights, shifts = rows.target.relative_weights, np.zeros(logits.shape[1])
    counts = (np.abs(logits) < -ABSENT / 1000) * (1.0 if weights is None else weights[:, None])
    for _ in range(_NEWTON_STEPS):
        proba = rows.task.link(logits + shifts)
        slope = (counts * (rows.target.values - proba)).sum(axis=0) - shifts / _SHIFT_VARIANCE
        curvature = (counts * proba * (1 - proba)).sum(axis=0) + 1 / _SHIFT_VARIANCE
        shifts += np.clip(slope / curvature, -1, 1)
    return shifts
