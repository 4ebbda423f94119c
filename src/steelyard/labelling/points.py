"""Rows as points, which are near each other where the rows are alike."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import structs
from sklearn.decomposition import PCA

from steelyard.core.arrays import Floats, Ints
from steelyard.core.findings import Finding
from steelyard.core.recipe import Column, Steps
from steelyard.core.tasks import Unsupervised
from steelyard.core.values import Progress
from steelyard.features.pipeline import Features, FeatureSpec
from steelyard.features.prepared import Prepared
from steelyard.schema.target import Target
from steelyard.search.space.effort import EFFORTS
from steelyard.search.space.encoders import AUTO, Encoders

_DIMENSIONS = 256  # more hardly change which rows are chosen
_BY_WORDING = Steps(words=(1, 1), characters=(1, 3), min_texts=2, max_terms=20_000, scale="rank")
_BY_MEANING = {"words": "none", "characters": "none"}


def as_points(
    columns: Sequence[Column],
    prepared: Mapping[str, Prepared],
    rows: Ints,
    encoder: str,
    jobs: int,
    progress: Progress,
) -> tuple[Floats, list[Finding]]:
    """Place the rows by their texts' embeddings, or else their wording, and their other columns."""
    encoders = Encoders(prepared, rows, EFFORTS["standard"].encoding, jobs, progress)
    texts = [column.name for column in columns if column.kind == "text"]
    findings = encoders.try_auto(texts) if texts and encoder == AUTO else []
    steps = structs.replace(_BY_WORDING, encoder=encoder, embedding="standard")
    spec = encoders.resolved(FeatureSpec.of(columns, steps, {}))
    if spec.encoders:
        spec = encoders.resolved(FeatureSpec.of(columns, steps, _BY_MEANING))
    _, matrix = Features.learn(
        spec, prepared, Target("", Unsupervised(), rows, np.zeros(len(rows))), 0
    )
    is_dense = isinstance(matrix, np.ndarray)
    if min(matrix.shape) <= _DIMENSIONS:
        points = np.array(matrix if is_dense else matrix.toarray(), dtype=np.float64)
        if points.shape[1] > _DIMENSIONS:
            points = PCA(random_state=0).fit_transform(points)
        return points - points.mean(axis=0), findings
    method = "covariance_eigh" if is_dense else "arpack"
    return PCA(_DIMENSIONS, svd_solver=method, random_state=0).fit_transform(matrix), findings
