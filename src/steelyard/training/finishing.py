"""What a model holds besides its predictors: for drift, ranges, explanations and comparisons."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from steelyard.core.arrays import Floats, Ints, concatenated
from steelyard.core.recipe import Column
from steelyard.metrics.predictions import Predictions
from steelyard.model.background import Background, draw_background
from steelyard.model.explanation.hybrids import mixed_scores
from steelyard.model.model import Model
from steelyard.model.out_of_fold import OutOfFold
from steelyard.model.profile import profiles_of
from steelyard.model.seen import Seen
from steelyard.schema.columns import ColumnReader
from steelyard.schema.target import BY_ROW
from steelyard.search.problem import Problem
from steelyard.search.winner import SearchResult
from steelyard.splits.fair import is_fair
from steelyard.training.setup.dataset import Dataset

_MOST_DRAWS = 12
_WORK_ON_DRAWS = 5e7  # nanoseconds
_MOST_ROWS = 20_000  # for the quantiles


def finished_model(
    model: Model, dataset: Dataset, trained_on: Problem, found: SearchResult
) -> Model:
    return replace(
        model,
        profiles=profiles_of(trained_on.columns, trained_on.prepared, trained_on.target.rows),
        background=_background(model, found),
        multiple=dataset.multiple,
        out_of_fold=_out_of_fold(found) if model.classes else None,
        seen=_seen(model, dataset, trained_on),
    )


def _out_of_fold(found: SearchResult) -> OutOfFold:
    """Rows that were labelled for being hard would make it seem to err more than it does."""
    once = found.validation.distinct
    fair = once[is_fair(found.validation.problem.target)[once]]
    return OutOfFold.of(found.out_of_fold.take(fair if len(fair) else once))


def _background(model: Model, found: SearchResult) -> Background:
    """Of a few draws, keep the one whose mean answer is nearest to that of real rows."""
    rows, answers = found.validation.problem, found.out_of_fold
    some = np.random.default_rng(rows.seed).permutation(len(rows))[:_MOST_ROWS]
    places = rows.target.rows[some]
    answers = answers.take(some)
    usual = (answers.answers[:, None] if answers.proba is None else answers.proba).mean(axis=0)
    prepared = model.with_encoders(rows.prepared)
    keys = _keys(answers)
    draws = int(np.clip(_WORK_ON_DRAWS / (64 * model.work_once_encoded), 1, _MOST_DRAWS))
    tried = []
    for draw in range(draws):
        background, pattern = draw_background(model.read_columns, prepared, places, keys, draw)
        background, scores = _with_texts(model, background, prepared, pattern)
        baseline = model.decision.task.link(model.decision.calibrate(scores)).mean(axis=0)
        tried.append((float(np.abs(baseline - usual).sum()), draw, background))
    return min(tried)[2]


def _keys(answers: Predictions) -> Floats:
    """Return a number for each row, which is alike for rows with like predictions."""
    if answers.proba is None:
        return answers.answers
    if answers.task.positive is not None:
        return answers.proba[:, 1]
    return answers.proba.argmax(axis=1) + answers.proba.max(axis=1)


def _with_texts(
    model: Model, background: Background, prepared: Mapping[str, Any], pattern: Ints
) -> tuple[Background, Floats]:
    """Add what these rows' texts do to the background's scores. Also return those scores."""
    others = background.prepared(model.read_columns)
    rows = np.arange(background.rows)

    def scores(texts: Mapping[str, Any]) -> Floats:
        every = {**others, **texts}
        own = dict.fromkeys(texts, pattern)
        return np.sum(
            [mixed_scores(pipeline, every, rows, own) for pipeline in model.pipelines], axis=0
        )

    names = [column.name for column in model.read_columns if column.has_texts]
    bare = scores({})
    texts = {name: scores({name: prepared[name]}) - bare for name in names}
    if len(texts) > 1:  # the rest is how they act together
        rest = scores({name: prepared[name] for name in names}) - bare - sum(texts.values())
        texts = {name: text_scores + rest / len(texts) for name, text_scores in texts.items()}
    return replace(background, texts=texts), bare + sum(texts.values())


def _seen(model: Model, dataset: Dataset, trained_on: Problem) -> Seen:
    target = trained_on.target
    if trained_on.weak:
        target = concatenated([target, trained_on.weak.rows], BY_ROW)
        target = target.take(target.rows.argsort())
    quiet = ColumnReader(dataset.table, dataset.reader.options)
    ids = [Column(s.name, "category") for s in dataset.inputs.summaries if s.kind == "id"]

    def own(values: pl.Series) -> pl.Series:
        return values.gather(target.rows)

    inputs = [own(dataset.inputs.values[column.name]) for column in model.required]
    return Seen.learn(inputs, target.copies, [(c, own(quiet.read(c))) for c in ids])
