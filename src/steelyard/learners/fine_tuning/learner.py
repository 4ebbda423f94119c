"""The learner `fine_tuned`: back-propagation through a pretrained encoder."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.language.encoders.bert import Bert
from steelyard.language.encoders.vocabulary import Tokens
from steelyard.learners.learner import (
    ENCODER_ALONE,
    Learner,
    Setting,
    Share,
    Size,
    text_only,
    whole_number,
)
from steelyard.learners.linear import fit_logistic, fit_ridge
from steelyard.learners.predictors import FineTuned, Linear, tokens_in
from steelyard.learners.training_set import TrainingSet

_ROWS_FOR_THE_HEAD = 2000
_HEAD_STRENGTH = 1.0
_WORK_A_PASS = 9  # forward and back in single precision, over a forward pass in 8 bits


def fit_fine_tuned(rows: TrainingSet, **settings: Any) -> FineTuned:
    from steelyard.learners.fine_tuning.network import TunableBert
    from steelyard.learners.fine_tuning.training import Tuning

    if (start := rows.encoder) is None:
        raise ValueError("it needs embedding = 'tokens', and no step on the whole matrix")
    texts = tokens_in(rows.matrix, start.vocabulary)
    amounts, mean, unit = (rows.one_vs_rest, 0.0, 1.0) if rows.classifies else rows.standardized
    wanted = amounts.reshape(len(texts), -1).astype(np.float32)
    network = TunableBert(start, *_first_head(start, texts, wanted, rows))

    task = repr([start.key, settings, rows.seed, texts]).encode() + wanted.tobytes()
    task += rows.row_weights.tobytes()
    folder = rows.long_fit.folder
    path = folder and folder / f"{hashlib.sha256(task).hexdigest()[:32]}.pt"
    losses = Tuning(network, texts, wanted, rows, path).run(**settings)
    encoder, head = network.plain()
    head = Linear(*rows.to_outputs(head.weights * unit, head.bias * unit + mean))
    tokens = round(float(np.mean([len(text) + 2 for text in texts])), 1)
    return FineTuned(rows.width, encoder, head, tokens, tuple(losses))


def _first_head(
    start: Bert, texts: Sequence[Tokens], wanted: np.ndarray, rows: TrainingSet
) -> tuple[Linear, Floats, float]:
    """Fit a head to the frozen encoder. A random one would first pull the encoder out of shape."""
    some = rows.spread(_ROWS_FOR_THE_HEAD)
    vectors = start.encode_tokens([texts[at] for at in some])[:, -1].astype(np.float64)
    origin = vectors.mean(axis=0)
    unit = float(np.sqrt(vectors.var(axis=0).sum())) or 1.0
    frozen = replace(rows.take(some), matrix=(vectors - origin) / unit)
    if not rows.classifies:
        frozen = replace(frozen, targets=wanted[some, 0])
        return fit_ridge(frozen, alpha=[10 / _HEAD_STRENGTH])[0], origin, unit
    [head] = fit_logistic(frozen, C=[_HEAD_STRENGTH])
    (outputs, _) = rows.outputs(wanted.shape[1])
    return Linear(head.weights[:, outputs], head.bias[outputs]), origin, unit


def _work(size: Size, settings: Settings) -> float:
    return size.rows * size.encoding * (1 + _WORK_A_PASS * settings["epochs"])


FINE_TUNED = Learner(
    name="fine_tuned",
    title=Phrase("Fine-tuned encoder", "微调的编码器"),
    function=fit_fine_tuned,
    is_costly=True,
    settings={
        "learning_rate": Setting(Share, 6e-5),
        "epochs": whole_number(1, 1000, 4),
        "batch_rows": whole_number(1, 4096, 32),
        "patience": whole_number(0, 1000, 1),
    },
    work=_work,
    reads=text_only,
    steps=ENCODER_ALONE | {"embedding": "tokens"},
    needs=("deep", "torch"),
    stops=True,
)
