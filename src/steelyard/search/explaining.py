"""The columns and words that the chosen model relies on, found from training rows alone."""

import unicodedata
from collections import defaultdict
from concurrent.futures import Executor

import numpy as np
from scipy import sparse

from steelyard.arrays import Floats, Matrix
from steelyard.features.prepared import TextCounts
from steelyard.features.text import TfIdf
from steelyard.language.tokens import join_words
from steelyard.model.model import Model
from steelyard.results.commands import ColumnImportance, Word, WordGroup
from steelyard.search.problem import Problem
from steelyard.search.trials import Choice
from steelyard.splits.stratified import Fold

_ROWS_TO_SHUFFLE = 3000
_SHUFFLES = 3
_MOST_COLUMNS = 100
_FEWEST_TEXTS = 3
_MOST_PROBES = 20_000


def column_importance(
    problem: Problem, choice: Choice, executor: Executor
) -> list[ColumnImportance]:
    """How much worse the score on validation rows gets when a column is shuffled."""
    if len(problem.columns) < 2:
        return []
    enough = -(-_ROWS_TO_SHUFFLE // len(choice.folds[0].validation))
    by_fold = list(
        executor.map(lambda fold: _shuffled_losses(problem, choice, fold), choice.folds[:enough])
    )
    losses = {
        column.name: float(np.mean([fold.get(column.name, 0) for fold in by_fold]))
        for column in problem.columns
    }
    return [
        ColumnImportance(name, losses[name]) for name in sorted(losses, key=lambda n: -losses[n])
    ]


def _shuffled_losses(problem: Problem, choice: Choice, fold: Fold) -> dict[str, float]:
    features, rows = problem.training_set(fold.training)
    predictor = choice.fit(rows)
    rng = np.random.default_rng(problem.seed)
    target = problem.target.take(rng.permutation(fold.validation)[:_ROWS_TO_SHUFFLE])
    matrix = features.apply(problem.prepared, target.rows)

    def score(inputs: Matrix) -> float:
        judged = problem.judge(target.values, choice.decision, predictor.apply(inputs))
        return problem.metric.sign * float(problem.metric.measure(judged))

    reliance, owned = predictor.reliance(), defaultdict[str, list[int]](list)
    for step, span in features.spans():
        owned[step.column] += range(span.start, span.stop)
    likeliest = sorted(owned, key=lambda name: -reliance[owned[name]].sum())[:_MOST_COLUMNS]
    orders = [rng.permutation(len(target.rows)) for _ in range(_SHUFFLES)]
    intact, losses = score(matrix), {}
    for name in likeliest:
        own = matrix.copy()
        own.data *= np.isin(own.indices, owned[name])
        own.eliminate_zeros()
        rest = matrix - own
        loss = intact - np.mean([score(rest + own[order]) for order in orders])
        losses[name] = float(np.nan_to_num(loss))
    return losses


def telling_words(problem: Problem, model: Model) -> list[WordGroup]:
    """Each word's effect on the score of an otherwise empty row, weighted by how often it occurs.

    Probing the predictor this way works whatever its shape.
    """
    terms, effects = [], []
    for step, span in model.features.spans():
        prepared = problem.prepared[step.column]
        if isinstance(step, TfIdf) and isinstance(prepared, TextCounts) and step.unit == "words":
            matrix = step.apply(prepared, problem.target.rows)
            texts_with = np.bincount(matrix.indices, minlength=step.width)
            probed = np.argsort(-texts_with, kind="stable")[:_MOST_PROBES]
            probed = probed[texts_with[probed] >= _FEWEST_TEXTS]
            typical = matrix.sum(axis=0)[probed] / texts_with[probed]
            effect = _effects(model, probed + span.start, typical)
            effects.append(effect * np.log1p(texts_with[probed])[:, None])
            terms += [(step.column, prepared.words, int(key)) for key in step.keys[probed]]
    if not terms:
        return []

    def strongest(effect: Floats, most: int) -> list[Word]:
        found: list[Word] = []
        for at in np.argsort(-effect, kind="stable"):
            if len(found) == most or effect[at] <= 0:
                break
            column, counts, key = terms[at]
            assert counts is not None
            if not any(map(_is_punctuation, units := counts.units(key))):
                found.append(Word(join_words(units), column, float(effect[at])))
        return found

    effect = np.concatenate(effects)
    if effect.shape[1] == 1:
        towards, effect, most = model.classes or ("lower", "higher"), np.c_[-effect, effect], 12
    else:
        towards, effect, most = model.classes, effect - effect.mean(axis=1, keepdims=True), 8
    groups = [WordGroup(name, strongest(effect[:, at], most)) for at, name in enumerate(towards)]
    return [group for group in groups if group.words]


def _is_punctuation(word: str) -> bool:
    return unicodedata.category(word[0]).startswith("P") and word not in "!?%"


def _effects(model: Model, features: np.ndarray, values: Floats) -> Floats:
    """Per feature and output: the score with that feature alone, less the score with none."""
    starts = np.r_[0, np.arange(len(features) + 1)]
    shape = (len(features) + 1, model.features.width)
    scores = model.predictor.apply(sparse.csr_array((values, features, starts), shape=shape))
    return scores[1:] - scores[0]
