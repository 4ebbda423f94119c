"""Made-up training rows that teach a model of pairs that a text matches its own copy.

People label only the doubtful pairs. Left to itself, a model may rank a near miss above a copy.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints, Matrix, scrambled
from steelyard.features.pairs import Compared
from steelyard.features.pipeline import Features
from steelyard.features.prepared import TextPairs
from steelyard.language.tokenizer import Tokenizer
from steelyard.schema.target import Target

_SHARE = 0.03  # of the rows
_FEWEST = 10  # as many real copies speak for themselves


def anchors(
    features: Features, prepared: Mapping[str, Any], target: Target
) -> tuple[Ints, Matrix] | None:
    """Return the places of some rows with the most alike answer, and their features as copies."""
    steps = [step for step in features.steps if isinstance(step, Compared)]
    if not steps or any(step.is_ordered for step in steps) or target.values.ndim > 1:
        return None
    rows = target.rows
    likeness = np.mean([prepared[step.column].edit_likeness[rows] for step in steps], axis=0)
    if (likeness == 1).sum() >= _FEWEST or not np.ptp(likeness):
        return None
    places = _most_alike(target, likeness)[: max(round(_SHARE * len(rows)), _FEWEST)]
    copies = dict[str, Any]()
    for step in steps:
        texts = pl.Series(prepared[step.column].sides(rows[places])[0], dtype=pl.String)
        copies[step.column] = TextPairs.of(texts, texts, Tokenizer.segment)
    for encoded in (step for step in features.encoded if step.column in copies):
        encoder = prepared[encoded.column].encoder(encoded.encoder)
        copies[encoded.column].add_encoder(encoded.encoder, encoder)
    blocks = [
        step.apply(copies[step.column], np.arange(len(places)))
        if step.column in copies
        else step.apply(prepared[step.column], rows[places])
        for step in features.steps
    ]
    return places, features.joined(blocks)


def _most_alike(target: Target, likeness: np.ndarray) -> Ints:
    """Return the rows of the class that goes most with likeness, or from that end of a scale."""
    order = np.argsort(scrambled(target.rows.astype(np.uint64)))
    values = target.values[order]
    covariances = (likeness[order] - likeness.mean()) @ target.task.encode(values)
    if target.task.classes:
        return order[values == covariances.argmax()]
    return order[np.argsort(-np.sign(covariances[0]) * values, kind="stable")]
