"""The columns and words that the chosen model relies on, found from training rows alone."""

import unicodedata
from concurrent.futures import Executor

import numpy as np
from scipy import sparse

from steelyard.core.arrays import Floats, Ints, Matrix
from steelyard.features.pipeline import joined
from steelyard.features.prepared import Texts
from steelyard.features.text import Terms
from steelyard.language.tokens import join_words
from steelyard.learners.screening import association
from steelyard.model.model import Model, Pipeline
from steelyard.search.problem import Problem
from steelyard.search.selection import SearchResult
from steelyard.splits.stratified import Fold
from steelyard.training.result import ColumnImportance, Word, WordGroup

_FEWEST_ROWS, _MOST_ROWS = 400, 2000
_ROWS_IN_ALL_SHUFFLES = 60_000
_MOST_COLUMNS = 100
_FEWEST_TEXTS = 3
_MOST_PROBES = 10_000


def column_importance(
    problem: Problem, choice: SearchResult, executor: Executor
) -> list[ColumnImportance]:
    """How much worse the score on validation rows gets when a column is shuffled."""
    if len(problem.columns) < 2:
        return []
    # The last folds, which in a split by time have the most to learn from.
    folds = choice.folds[-_FEWEST_ROWS // len(choice.folds[-1].validation) :]
    by_fold = list(executor.map(lambda fold: _shuffled_losses(problem, choice, fold), folds))
    losses = {
        column.name: float(np.mean([fold.get(column.name, 0) for fold in by_fold]))
        for column in problem.columns
    }
    return [ColumnImportance(n, losses[n]) for n in sorted(losses, key=lambda n: -losses[n])]


def _shuffled_losses(problem: Problem, choice: SearchResult, fold: Fold) -> dict[str, float]:
    model, rng = choice.train(problem.take(fold.training)), np.random.default_rng(problem.seed)
    target = problem.target.take(rng.permutation(fold.validation)[:_MOST_ROWS])
    blocks = [each.features.blocks(problem.prepared, target.rows) for each in model.pipelines]
    matrices = [joined(each) for each in blocks]

    def score(inputs: list[Matrix], truth: np.ndarray) -> float:
        pairs = zip(model.pipelines, inputs, strict=True)
        raw = np.sum([each.scores(each.features.finish(matrix)) for each, matrix in pairs], axis=0)
        return problem.metric.sign * problem.metric.measure(
            problem.judge(truth, model.decision, raw)
        )

    names = _likeliest(problem, model.pipelines[0], matrices[0], target.values)
    count = len(target.rows)
    shuffles = int(np.clip(_ROWS_IN_ALL_SHUFFLES // (count * len(names) * 3), 1, 3))
    same = np.tile(np.arange(count), shuffles)
    other = np.concatenate([rng.permutation(count) for _ in range(shuffles)])
    intact, losses = score(matrices, target.values), {}
    for name in names:
        pairs = zip(model.pipelines, matrices, strict=True)
        inputs = [_mixed(pipeline, matrix, name, same, other) for pipeline, matrix in pairs]
        losses[name] = float(np.nan_to_num(intact - score(inputs, target.values[same])))
    return losses


def _owned(pipeline: Pipeline, name: str) -> slice:
    spans = [span for step, span in pipeline.features.spans() if step.column == name]
    return slice(spans[0].start, spans[-1].stop)


def _likeliest(
    problem: Problem, pipeline: Pipeline, matrix: Matrix, truth: np.ndarray
) -> list[str]:
    """Of very many columns, only those most tied to the target are worth shuffling."""
    names = sorted(column.name for column in problem.columns)
    if len(names) <= _MOST_COLUMNS:
        return names
    ties = association(matrix, truth, bool(problem.target.task.classes))
    return sorted(names, key=lambda n: -ties[_owned(pipeline, n)].max(initial=0))[:_MOST_COLUMNS]


def _mixed(pipeline: Pipeline, matrix: Matrix, name: str, same: Ints, other: Ints) -> Matrix:
    """One column's features from the `other` rows, and the rest from the `same`."""
    own = _owned(pipeline, name)
    return joined(
        [matrix[:, : own.start][same], matrix[:, own][other], matrix[:, own.stop :][same]]
    )


def telling_words(problem: Problem, model: Model) -> list[WordGroup]:
    """Each word's effect on the score of an otherwise empty row, weighted by how often it occurs.

    Probing the predictors this way works whatever their shape.
    """
    pipeline, terms, effects = model.pipelines[0], [], []
    for step, span in pipeline.features.spans():
        texts = problem.prepared[step.column]
        if isinstance(step, Terms) and isinstance(texts, Texts) and step.unit == "words":
            matrix = step.apply(texts, problem.target.rows)
            texts_with = np.bincount(matrix.indices, minlength=step.width)
            probed = np.argsort(-texts_with, kind="stable")[:_MOST_PROBES]
            probed = probed[texts_with[probed] >= _FEWEST_TEXTS]
            typical = matrix.sum(axis=0)[probed] / texts_with[probed]
            effect = _effects(pipeline, probed + span.start, typical)
            effects.append(effect * np.log1p(texts_with[probed])[:, None])
            terms += [(step.column, units) for units in step.counts(texts).units(step.keys[probed])]
    if not terms:
        return []
    worded = np.array([not any(map(_is_punctuation, units)) for _, units in terms])

    def strongest(effect: Floats, most: int) -> list[Word]:
        best = [
            at
            for at in np.argsort(-effect * worded, kind="stable")[:most]
            if effect[at] * worded[at] > 0
        ]
        return [Word(join_words(terms[at][1]), terms[at][0], float(effect[at])) for at in best]

    effect = np.concatenate(effects)
    if effect.shape[1] == 1:
        towards, effect, most = model.classes or ("lower", "higher"), np.c_[-effect, effect], 12
    else:
        towards, effect, most = model.classes, effect - effect.mean(axis=1, keepdims=True), 8
    groups = [WordGroup(name, strongest(effect[:, at], most)) for at, name in enumerate(towards)]
    return [group for group in groups if group.words]


def _is_punctuation(word: str) -> bool:
    return unicodedata.category(word[0]).startswith("P") and word not in "!?%"


def _effects(pipeline: Pipeline, features: Ints, values: Floats) -> Floats:
    """Per feature and output: the score with that feature alone, less the score with none."""
    starts = np.r_[0, np.arange(len(features) + 1)]
    shape = (len(features) + 1, sum(step.width for step in pipeline.features.steps))
    probes = sparse.csr_array((values, features, starts), shape=shape)
    scores = pipeline.scores(pipeline.features.finish(probes))
    return scores[1:] - scores[0]
