"""The columns and words that the chosen model relies on, found from training rows alone."""

import unicodedata

import numpy as np
from scipy import sparse

from steelyard.core.arrays import Floats, Ints, Matrix
from steelyard.core.parallel import Threads
from steelyard.core.tasks import Multiclass
from steelyard.features.pipeline import hstack
from steelyard.features.prepared import Texts
from steelyard.features.text import Terms
from steelyard.language.tokens import join_words
from steelyard.learners.views import association
from steelyard.model.model import Model, Pipeline
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.search.winner import SearchResult
from steelyard.training.result import ColumnImportance, Word, WordGroup

_FEWEST_ROWS = 150
_ENOUGH_ROWS = 400  # folds are added until there are these to score
_MOST_ROWS = 2000  # of a fold; more would hardly change the order of the columns
_MOST_SHUFFLES = 3  # of a small fold, for less noise
_WORK_SHARE = 0.05  # of the search's
_MOST_COLUMNS = 100  # each costs a prediction of all those rows
_NONE = slice(0, 0)
_FEWEST_TEXTS = 3  # a rarer word's weight is mostly luck
_MOST_PROBES = 10_000  # the commonest words; each costs a row of prediction


def column_importance(found: SearchResult, threads: Threads) -> list[ColumnImportance]:
    """Measure how much worse the score on validation rows gets when each column is shuffled."""
    if len(found.problem.columns) < 2:
        return []
    last, columns = found.winner.folds - 1, min(len(found.problem.names), _MOST_COLUMNS)
    # The rows that one column's shuffles may have in all.
    affordable = _WORK_SHARE * found.work / (found.fold_model(last).work * columns)
    rows = int(np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS))
    # The last folds, which in a split by time have the most to learn from.
    places = range(last + 1)[-min(rows, _ENOUGH_ROWS) // len(found.folds[last].validation) :]
    by_fold = [_shuffled_losses(found, place, rows // len(places), threads) for place in places]
    losses = {
        name: float(np.mean([fold.get(name, 0) for fold in by_fold]))
        for name in found.problem.names
    }
    return [ColumnImportance(n, losses[n]) for n in sorted(losses, key=lambda n: -losses[n])]


def _shuffled_losses(
    found: SearchResult, place: int, most: int, threads: Threads
) -> dict[str, float]:
    problem, model = found.problem, found.fold_model(place)
    rng, metric = np.random.default_rng(problem.seed), problem.metric
    target = problem.target.take(rng.permutation(found.folds[place].validation)[:most])
    matrices = {
        p: hstack(p.features.blocks(problem.prepared, target.rows)) for p in model.pipelines
    }

    def score(inputs: dict[Pipeline, Matrix], truth: Target) -> float:
        raw = np.sum([p.scores(p.features.finish(matrix)) for p, matrix in inputs.items()], axis=0)
        return metric.sign * metric.measure(model.decision.apply(raw).against(truth, problem.seed))

    names, count = _worth_shuffling(problem.names, matrices, target), len(target.rows)
    shuffles = int(np.clip(most // count, 1, _MOST_SHUFFLES))
    same = np.tile(np.arange(count), shuffles)
    other = np.concatenate([rng.permutation(count) for _ in range(shuffles)])
    intact, spans = score(matrices, target), {p: _spans_of(p) for p in matrices}

    def loss(name: str) -> float:
        inputs = {
            p: _shuffled(m, spans[p].get(name, _NONE), same, other) for p, m in matrices.items()
        }
        return float(np.nan_to_num(intact - score(inputs, target.take(same))))

    return dict(zip(names, threads.map(loss, names), strict=True))


def _spans_of(pipeline: Pipeline) -> dict[str, slice]:
    """Return the features of each column that a pipeline reads."""
    spans: dict[str, slice] = {}
    for step, span in pipeline.features.spans():
        spans[step.column] = slice(spans.get(step.column, span).start, span.stop)
    return spans


def _worth_shuffling(
    names: list[str], matrices: dict[Pipeline, Matrix], truth: Target
) -> list[str]:
    """Of very many columns, return only those most associated with the target."""
    if len(names) <= _MOST_COLUMNS:
        return sorted(names)
    widest = max(matrices, key=lambda pipeline: len(pipeline.features.columns))
    strength, spans = association(matrices[widest], truth.values, truth.task), _spans_of(widest)
    ranked = sorted(names, key=lambda n: (-strength[spans.get(n, _NONE)].max(initial=0), n))
    return ranked[:_MOST_COLUMNS]


def _shuffled(matrix: Matrix, own: slice, same: Ints, other: Ints) -> Matrix:
    """Take one column's features from the `other` rows, and the rest from the `same`."""
    return hstack(
        [matrix[:, : own.start][same], matrix[:, own][other], matrix[:, own.stop :][same]]
    )


def telling_words(problem: Problem, model: Model) -> list[WordGroup]:
    """Rank words by their effect on an otherwise empty row, weighted by how often they occur.

    Probing the predictors this way works whatever their shape.
    """
    pipeline = max(model.pipelines, key=lambda each: len(each.features.columns))
    terms, effects = [], []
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
    if not isinstance(problem.task, Multiclass):
        towards, effect, most = model.classes or ("lower", "higher"), np.c_[-effect, effect], 12
    else:
        towards, effect, most = model.classes, effect - effect.mean(axis=1, keepdims=True), 8
    groups = [WordGroup(name, strongest(effect[:, at], most)) for at, name in enumerate(towards)]
    return [group for group in groups if group.words]


def _is_punctuation(word: str) -> bool:
    return unicodedata.category(word[0]).startswith("P") and word not in "!?%"


def _effects(pipeline: Pipeline, features: Ints, values: Floats) -> Floats:
    """Return each output's score with each feature alone, less its score with none."""
    starts = np.r_[0, np.arange(len(features) + 1)]
    shape = (len(features) + 1, sum(step.width for step in pipeline.features.steps))
    probes = sparse.csr_array((values, features, starts), shape=shape)
    scores = pipeline.scores(pipeline.features.finish(probes))
    return scores[1:] - scores[0]
