"""The columns that the chosen model relies on, found from training rows alone."""

import numpy as np

from steelyard.core.arrays import Ints, Matrix
from steelyard.core.concurrency.parallel import Threads
from steelyard.features.pipeline import hstack
from steelyard.learners.views import association
from steelyard.model.pipeline import Pipeline
from steelyard.schema.target import Target
from steelyard.search.winner import SearchResult
from steelyard.training.result import ColumnImportance

_FEWEST_ROWS = 150
_ENOUGH_ROWS = 400  # folds are added until there are these to score
_MOST_ROWS = 2000  # of a fold; more would hardly change the order of the columns
_MOST_SHUFFLES = 3  # of a small fold, for less noise
_WORK_SHARE = 0.05  # of the search's
_MOST_COLUMNS = 100  # each costs a prediction of all those rows
_NONE = slice(0, 0)


def column_importance(found: SearchResult, threads: Threads) -> list[ColumnImportance]:
    """Measure how much worse the score on validation rows gets when each column is shuffled."""
    if len(found.problem.columns) < 2:
        return []
    last = found.winner.folds - 1
    columns = min(len(found.problem.names), _MOST_COLUMNS)
    # The rows that one column's shuffles may have in all.
    affordable = _WORK_SHARE * found.work / (found.fold_model(last).work_once_encoded * columns)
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
    problem = found.problem
    model = found.fold_model(place)
    rng = np.random.default_rng(problem.seed)
    metric = problem.metric
    target = problem.target.take(rng.permutation(found.folds[place].validation)[:most])
    matrices = {
        p: hstack(p.features.blocks(problem.prepared, target.rows)) for p in model.pipelines
    }

    def score(inputs: dict[Pipeline, Matrix], truth: Target) -> float:
        raw = np.sum([p.scores(p.features.finish(matrix)) for p, matrix in inputs.items()], axis=0)
        return metric.sign * metric.measure(model.decision.apply(raw).against(truth, problem.seed))

    names = _worth_shuffling(problem.names, matrices, target)
    count = len(target.rows)
    shuffles = int(np.clip(most // count, 1, _MOST_SHUFFLES))
    same = np.tile(np.arange(count), shuffles)
    other = np.concatenate([rng.permutation(count) for _ in range(shuffles)])
    intact = score(matrices, target)
    spans = {p: _spans_of(p) for p in matrices}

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
    strength = association(matrices[widest], truth.values, truth.task)
    spans = _spans_of(widest)
    ranked = sorted(names, key=lambda n: (-strength[spans.get(n, _NONE)].max(initial=0), n))
    return ranked[:_MOST_COLUMNS]


def _shuffled(matrix: Matrix, span: slice, same: Ints, other: Ints) -> Matrix:
    """Take one column's features from the `other` rows, and the rest from the `same`."""
    return hstack(
        [matrix[:, : span.start][same], matrix[:, span][other], matrix[:, span.stop :][same]]
    )
