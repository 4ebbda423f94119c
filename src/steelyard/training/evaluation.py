"""Testing: the winner's scores on the test rows, and the figures that stand beside them."""

from dataclasses import dataclass

from steelyard.audit.probe import PROBE_ROWS, probe
from steelyard.core.parallel import Threads
from steelyard.evaluation.baseline import compare_with_guessing
from steelyard.evaluation.results import Guessing, Scores
from steelyard.evaluation.scores import estimate_all
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import metrics_for
from steelyard.model.model import Model
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.training.holdout import Holdout
from steelyard.training.result import SideScores
from steelyard.training.selection import Selection


@dataclass(frozen=True)
class Evaluation:
    predictions: Predictions
    scores: Scores
    guessing: Guessing | None
    with_leaks: SideScores | None  # a quick model's, that is given the columns left out
    seen_in_training: SideScores | None


def evaluate(
    holdout: Holdout, selection: Selection, model: Model, rows: Predictions, threads: Threads
) -> Evaluation:
    """Score a model's predictions of the test rows."""
    training, scope = selection.training, selection.training.task.scope

    def quick_model(problem: Problem, test: Target) -> Predictions:
        some = problem.sample(PROBE_ROWS)
        return some.predictions(probe(some, threads).train(some), test)

    def side(predictions: Predictions) -> SideScores:
        return SideScores(len(predictions), estimate_all(predictions, scope))

    scores, known = estimate_all(rows, scope), training.target.values
    return Evaluation(
        rows,
        scores,
        compare_with_guessing(rows, known, training.metric, scores, metrics_for(scope)),
        side(holdout.predictions(quick_model)) if selection.leaks.left_out else None,
        side(training.predictions(model, holdout.seen)) if holdout.seen else None,
    )
