"""Every metric that suits a task, with its interval."""

from collections.abc import Callable, Mapping

from steelyard.core.messages import Phrase
from steelyard.core.tasks import Scope
from steelyard.core.values import Estimate, Undefined
from steelyard.evaluation.results import Scores
from steelyard.metrics.families import Metric
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import metrics_for


def estimate_all(
    rows: Predictions, scope: Scope, metrics: Mapping[str, Metric] | None = None
) -> Scores:
    return scores_by(lambda metric: metric.estimate(rows), scope, metrics or metrics_for(scope))


def scores_by(
    estimate: Callable[[Metric], Estimate | Undefined], scope: Scope, metrics: Mapping[str, Metric]
) -> Scores:
    scores = {name: estimate(each) for name, each in metrics.items()}
    if scope in ("multiclass", "ordered"):
        scores["ks"] = Undefined(Phrase("KS compares exactly two classes", "KS 只适用于两个类别"))
    return scores
