"""Models compared in pairs, with the outcome in a sentence."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from math import erfc, floor, isfinite, log10, sqrt

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted
from steelyard.core.values import Estimate
from steelyard.evaluation.results import Comparison
from steelyard.metrics.families import Measure, Metric
from steelyard.metrics.intervals import Interval, of_difference
from steelyard.metrics.paired import SIGNIFICANCE, Difference, difference, holm
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.weighting import Z


def compare_pairs(metric: Metric, models: Mapping[str, Predictions]) -> list[Comparison]:
    _require_defined(metric, models)
    gaps = {(a, b): difference(metric, models[a], models[b]) for a, b in combinations(models, 2)}
    return comparisons_of(metric, gaps, len(next(iter(models.values()))))


def comparisons_of(
    metric: Measure, gaps: Mapping[tuple[str, str], Difference], rows: int
) -> list[Comparison]:
    comparisons = []
    for ((a, b), gap), p in zip(gaps.items(), holm([gap.p for gap in gaps.values()]), strict=True):
        better = (a if metric.sign * gap.value > 0 else b) if p < SIGNIFICANCE else None
        needed = None if better else _roughly(gap.rows_to_tell(rows, len(gaps)), rows)
        span = metric.bounds[1] - metric.bounds[0]
        interval = gap.interval.around(gap.value, (-span, span))
        comparisons.append(
            Comparison(
                a=a,
                b=b,
                metric=metric.name,
                difference=interval.value,
                low=interval.low,
                high=interval.high,
                p=gap.p,
                p_adjusted=float(p),
                method=interval.method,
                better=better,
                rows_needed=needed,
                sentence=_sentence(metric, a, b, better, needed, gap.value),
            )
        )
    return comparisons


def best_of(models: Collection[str], comparisons: Sequence[Comparison], metric: str) -> str | None:
    """Return the model that beats every other, if one does."""
    wins = [comparison.better for comparison in comparisons if comparison.metric == metric]
    return next((name for name in models if wins.count(name) == len(models) - 1), None)


def compare_estimates(metric: Measure, scores: Mapping[str, Estimate]) -> list[Comparison]:
    """Compare models that were tested on different rows, which takes a wider gap to tell."""
    pairs = list(combinations(scores, 2))
    gaps = [scores[a].value - scores[b].value for a, b in pairs]
    ends = [of_difference(scores[a], scores[b]) for a, b in pairs]
    chances = [*map(_chance_of_gap, gaps, ends)]
    comparisons = []
    for (a, b), gap, (low, high, method), p, adjusted in zip(
        pairs, gaps, ends, chances, map(float, holm(chances)), strict=True
    ):
        better = (a if metric.sign * gap > 0 else b) if adjusted < SIGNIFICANCE else None
        said = _sentence(metric, a, b, better, None, gap)
        comparisons.append(
            Comparison(a, b, metric.name, gap, low, high, p, adjusted, method, better, None, said)
        )
    return comparisons


def _chance_of_gap(gap: float, interval: Interval) -> float:
    """Return the p-value that is 0.05 when the interval just reaches zero."""
    reach = gap - interval.low if gap > 0 else interval.high - gap
    return erfc(Z * abs(gap) / reach / sqrt(2)) if reach else float(not gap)


def _require_defined(metric: Metric, models: Mapping[str, Predictions]) -> None:
    for name, rows in models.items():
        reason = metric.lacks(rows)
        if reason or not isfinite(metric.measure(rows)):
            reason = reason or metric.undefined_when
            raise InputError(
                Phrase(
                    f"{metric.name} is undefined for {quoted(name)}: {reason:en}.",
                    f"无法计算 {quoted(name)} 的 {metric.name}：{reason:zh}。",
                )
            )


def _roughly(needed: float, rows: int) -> int | None:
    if not isfinite(needed) or needed <= 0:
        return None
    # The rows at hand were too few, so the figure must be clearly above them.
    needed = max(needed, 1.2 * rows)
    return int(round(needed, 1 - floor(log10(needed))))


def _sentence(
    metric: Measure, a: str, b: str, better: str | None, needed: int | None, gap: float
) -> Phrase:
    title = metric.title
    if better is not None:
        ahead, behind = quoted(better), quoted(b if better == a else a)
        return Phrase(
            f"{ahead} is better than {behind} on {title.en}, by more than luck explains.",
            f"以{title.zh}衡量，{ahead} 优于 {behind}，差距不能用运气解释。",
        )
    a, b = quoted(a), quoted(b)
    unsure = Phrase(
        f"These rows cannot tell {a} from {b} on {title.en}.",
        f"以{title.zh}衡量，这些行分不出 {a} 和 {b} 的高下。",
    )
    if needed:
        return unsure + Phrase(
            f"If the gap is real, about {needed:,} rows would show it.",
            f"如果差距确实存在，大约需要 {needed:,} 行才能看出。",
        )
    return unsure if gap else unsure + Phrase("They score the same.", "两者得分相同。")
