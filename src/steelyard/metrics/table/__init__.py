"""The one table of metrics, read by the search, the reports, the array functions and the tests."""

from steelyard.core.tasks import Scope
from steelyard.metrics.families import Measure, Metric
from steelyard.metrics.table.classification import CLASSIFICATION, f_metrics
from steelyard.metrics.table.raters import INTRACLASS, RATERS
from steelyard.metrics.table.regression import REGRESSION
from steelyard.metrics.table.spans import SPAN_METRICS
from steelyard.metrics.table.tags import AVERAGES_OF_TAGS, OF_TAGS, TAGS

__all__ = ["AGREEMENT", "MEASURES", "METRICS", "f_metrics", "metrics_for"]

METRICS = {metric.name: metric for metric in (*CLASSIFICATION, *TAGS, *REGRESSION)}
AGREEMENT = {metric.name: metric for metric in RATERS}
MEASURES: dict[str, Measure] = {
    **METRICS,
    **f_metrics(1),
    **AGREEMENT,
    **SPAN_METRICS,
    **{measure.name: measure for measure in INTRACLASS},
}


def metrics_for(scope: Scope, *, averages: bool = False) -> dict[str, Metric]:
    if scope == "multilabel":
        return {name: METRICS[name] for name in OF_TAGS + AVERAGES_OF_TAGS * averages}
    return {
        name: metric
        for name, metric in METRICS.items()
        if scope in metric.scopes and (averages or not metric.is_average)
    }
