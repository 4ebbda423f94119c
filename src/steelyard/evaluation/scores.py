"""Every metric that suits a task, with its interval."""

from collections.abc import Mapping

from steelyard.core.messages import Phrase
from steelyard.core.tasks import Scope
from steelyard.core.values import Undefined
from steelyard.evaluation.results import Scores
from steelyard.metrics.families import Metric
from steelyard.metrics.predictions import Sample
from steelyard.metrics.table import metrics_for


def estimate_all(rows: Sample, scope: Scope, metrics: Mapping[str, Metric] | None = None) -> Scores:
    scores = {
        name: metric.estimate(rows) for name, metric in (metrics or metrics_for(scope)).items()
    }
    if scope in ("multiclass", "ordered"):
        scores["ks"] = Undefined(Phrase("KS compares exactly two classes", "KS 只适用于两个类别"))
    return scores
