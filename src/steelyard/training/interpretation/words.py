"""The words that the chosen model relies on, found from training rows alone."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from scipy import sparse

from steelyard.core.arrays import Floats, Ints
from steelyard.core.recipe import Steps
from steelyard.features.embeddings import Encoded, Tokenized
from steelyard.features.pipeline import hstack
from steelyard.features.prepared import Texts
from steelyard.features.text import Terms
from steelyard.language.tokens import join_words
from steelyard.model.explanation.words import is_punctuation
from steelyard.model.model import Model
from steelyard.model.pipeline import Pipeline
from steelyard.search.problem import Problem
from steelyard.training.result import Word, WordGroup

_FEWEST_TEXTS = 3  # a rarer word's weight is mostly luck
_MOST_PROBES = 10_000  # the commonest words; each costs a row of prediction
_MOST_ENCODED = 400  # likewise, where an encoder reads them
_SINGLE_WORDS = Steps(words=(1, 1))


def telling_words(problem: Problem, model: Model) -> list[WordGroup]:
    """Rank words by their effect on an otherwise empty row, weighted by how often they occur.

    Probing the predictors this way works whatever their shape.
    """
    pipeline = max(
        model.pipelines, key=lambda pipeline: (_has_words(pipeline), len(pipeline.features.columns))
    )
    terms, effects = [], []
    for column, step, span in _word_steps(problem, pipeline):
        texts = cast("Texts", problem.prepared[column])
        matrix = step.apply(texts, problem.target.rows)
        texts_with = np.bincount(matrix.indices, minlength=step.width)
        probed = np.argsort(-texts_with, kind="stable")[: _MOST_PROBES if span else _MOST_ENCODED]
        probed = probed[texts_with[probed] >= _FEWEST_TEXTS]
        if not len(probed):
            continue
        words = step.counts(texts).units(step.keys[probed])
        if span:
            typical = matrix.sum(axis=0)[probed] / texts_with[probed]
            effect = _effects(pipeline, probed + span.start, typical)
        else:
            effect = _effects_as_texts(model, pipeline, column, [*map(join_words, words)])
        effects.append(effect * np.log1p(texts_with[probed])[:, None])
        terms += [(column, units) for units in words]
    if not terms:
        return []
    worded = np.array([not any(map(is_punctuation, units)) for _, units in terms])

    def strongest(effect: Floats, most: int) -> list[Word]:
        best = [
            at
            for at in np.argsort(-effect * worded, kind="stable")[:most]
            if effect[at] * worded[at] > 0
        ]
        return [Word(join_words(terms[at][1]), terms[at][0], float(effect[at])) for at in best]

    effect = np.concatenate(effects)
    if problem.task.outputs == 1:
        towards = model.classes or ("lower", "higher")
        effect = np.c_[-effect, effect]
        most = 12
    else:
        rivals = effect.mean(axis=1, keepdims=True) * problem.task.is_exclusive
        towards = model.classes
        effect = effect - rivals
        most = 8
    groups = [WordGroup(name, strongest(effect[:, at], most)) for at, name in enumerate(towards)]
    return [group for group in groups if group.words]


def _has_words(pipeline: Pipeline) -> bool:
    return any(isinstance(step, Terms) and step.unit == "words" for step in pipeline.features.steps)


def _word_steps(problem: Problem, pipeline: Pipeline) -> Iterator[tuple[str, Terms, slice | None]]:
    """Yield each text column's words, with their features unless only an encoder reads them."""
    for step, span in pipeline.features.spans():
        if isinstance(step, Terms) and step.unit == "words":
            yield step.column, step, span
        elif isinstance(step, Encoded | Tokenized) and not _has_words(pipeline):
            texts = cast("Texts", problem.prepared[step.column])
            rows = problem.target.rows
            yield step.column, Terms.learn(step.column, texts, rows, "words", _SINGLE_WORDS), None


def _effects_as_texts(model: Model, pipeline: Pipeline, column: str, words: list[str]) -> Floats:
    """Return each output's score with each word as the whole text, less the mean of those."""
    blocks = []
    rows = np.arange(len(words))
    for step in pipeline.features.steps:
        texts: Any = Texts(words)
        if isinstance(step, Encoded):
            texts.add_encoder(step.encoder, model.encoders[step.encoder])
        own = step.column == column
        blocks.append(step.apply(texts, rows) if own else sparse.csr_array((len(rows), step.width)))
    scores = pipeline.scores(pipeline.features.finish(hstack(blocks)))
    return scores - scores.mean(axis=0)


def _effects(pipeline: Pipeline, features: Ints, values: Floats) -> Floats:
    """Return each output's score with each feature alone, less its score with none."""
    starts = np.r_[0, np.arange(len(features) + 1)]
    shape = (len(features) + 1, sum(step.width for step in pipeline.features.steps))
    probes = sparse.csr_array((values, features, starts), shape=shape)
    scores = pipeline.scores(pipeline.features.finish(probes))
    return scores[1:] - scores[0]
