"""However rows are divided into parts and merged, they give the same point estimates."""

from contextlib import ExitStack

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.special import softmax

from steelyard.core.errors import OutputError
from steelyard.core.tasks import Binary, Multiclass, Regression
from steelyard.evaluation import thresholds
from steelyard.evaluation.baseline import compare_with_guessing
from steelyard.evaluation.classes import describe_classes
from steelyard.evaluation.residuals import describe_residuals
from steelyard.evaluation.results import Mistake
from steelyard.evaluation.scores import estimate_all
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import metrics_for
from steelyard.scoring.accumulator import Accumulator, scratch_file
from steelyard.tasks.catalog import behaviour_of
from steelyard.tasks.mistakes import MISTAKES

ROWS = 400
TASKS = {
    "binary": Binary(("a", "b"), 0),
    "multiclass": Multiclass(tuple("abc")),
    "ordered": Multiclass(tuple("1247"), scale=np.array([1.0, 2, 4, 7])),
    "regression": Regression(),
}
GOALS = [thresholds.cheapest({"fp": 1.1, "fn": 3.7}), thresholds.with_recall(0.8)]


def random_rows(task, rng, *, weighted, grouped):
    """The rows are sorted, so that most parts lack a class, and rounded, so that scores tie."""
    more = {
        "weights": rng.uniform(0.1, 3, ROWS) if weighted else None,
        "groups": rng.integers(40, size=ROWS) if grouped else None,
    }
    if isinstance(task, Regression):
        truth = np.sort(rng.normal(50, 5, ROWS)).round()
        return Predictions(task, truth, (truth + rng.normal(1, 3, ROWS)).round(1), **more)
    truth = np.sort(rng.integers(len(task.classes), size=ROWS))
    logits = task.encode(truth) + rng.normal(size=(ROWS, len(task.classes)))
    proba = softmax(logits, axis=1).round(2)
    return Predictions(task, truth, proba.argmax(axis=1), proba, **more)


def point_estimates(rows):
    task = rows.form.task
    metrics = metrics_for(task.scope, averages=True)
    scores = estimate_all(rows, task.scope, metrics)
    guessing = compare_with_guessing(
        rows, behaviour_of(task).guesses(rows), metrics[task.default_metric()], scores, metrics
    )
    found = [len(rows), rows.group_count or 0, *guessing.scores.values()]
    found += [scores[name].value for name in metrics]
    if isinstance(task, Regression):
        residuals = describe_residuals(rows)
        return found + residuals.residual_counts + residuals.residual_edges + residuals.actual
    detail = describe_classes(rows, task.classes, beta=2)
    for own in detail.per_class:
        figures = own.precision, own.recall, own.f1, own.f_beta, own.roc_auc, own.average_precision
        found += [own.rows, *(each.value for each in figures)]
    found += [cell.rows for cell in detail.confusion]
    for each in detail.calibration:
        found += [each.claimed, each.observed.value, each.rows]
    if isinstance(task, Binary):
        ranked = rows.ranking(task.positive)
        found += [goal.best(ranked).outcome.threshold for goal in GOALS]
        found += [each.recall for each in thresholds.threshold_table(ranked, probabilities=True)]
        found += [each.gain for each in thresholds.gains_table(ranked)]
    return found


@pytest.mark.slow
@pytest.mark.parametrize("spilled", [False, True], ids=["held", "spilled"])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("scope", TASKS)
def test_any_division_gives_the_same_point_estimates(scope, seed, spilled):
    rng = np.random.default_rng(seed)
    whole = random_rows(TASKS[scope], rng, weighted=seed % 2, grouped=seed // 2)
    # The cut after the first row leaves a part of one row.
    cuts = np.union1d([1], rng.integers(1, ROWS, size=rng.integers(2, 9)))
    with ExitStack() as files:
        parts = []
        for places in np.split(np.arange(ROWS), cuts):
            if not parts or rng.random() < 0.6:
                parts.append(Accumulator(files.enter_context(scratch_file()) if spilled else None))
            parts[-1].add(whole.take(places))
        while len(parts) > 1:
            at = rng.integers(1, len(parts))
            parts[at - 1].merge(parts.pop(at))
        merged = parts[0].sample([goal.objective for goal in GOALS])
        assert point_estimates(merged) == approx(point_estimates(whole), rel=1e-9, abs=1e-12)


def test_the_worst_mistakes_are_kept_and_ties_stay_in_the_order_of_the_rows():
    rows = Predictions(Regression(), np.zeros(1), np.ones(1))
    sized = [(row % 4, Mistake(row, 0.0, 1.0, None, {})) for row in range(40)]
    first, second = Accumulator(), Accumulator()
    first.add(rows, sized[:10])
    first.add(rows, sized[10:25])
    second.add(rows, sized[25:])
    first.merge(second)
    assert [each.row for each in first.mistakes] == [*range(3, 40, 4), *range(2, 40, 4)][:MISTAKES]


def test_a_scratch_folder_that_cannot_be_written_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    with pytest.raises(OutputError, match="Set TMPDIR"), scratch_file():
        pass
