"""How an explicit grid's scores lie, and whether the best is at its edge."""

from collections.abc import Iterator, Mapping
from typing import Any

from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.learners.baseline import GUESS
from steelyard.metrics.families import Metric
from steelyard.search.results import CandidateScore, GridScores
from steelyard.search.space.candidates import Candidate

_MOST_VALUES_DRAWN = 30  # a wider heatmap has no room for its figures


def describe_grids(
    scores: Mapping[Candidate | None, CandidateScore], metric: Metric
) -> tuple[list[GridScores], list[Finding]]:
    grids: dict[int, dict[Candidate, float]] = {}
    for candidate, found in scores.items():
        if (
            candidate
            and not candidate.raced
            and candidate.learner is not GUESS
            and found.score is not None
        ):
            grids.setdefault(candidate.grid, {})[candidate] = metric.sign * found.score
    described = []
    findings = list[Finding]()
    for signed_scores in grids.values():
        best = max(signed_scores, key=signed_scores.__getitem__)
        axes = {
            key: list(dict.fromkeys(candidate.point[key] for candidate in signed_scores))
            for key in best.point
        }
        axes = {key: values for key, values in axes.items() if len(values) > 1}
        findings += _at_edges(best, axes, signed_scores)
        drawn = sorted(axes, key=lambda key: -len(axes[key]))[:2]
        if drawn and len(axes[drawn[0]]) <= _MOST_VALUES_DRAWN:
            described.append(
                _heatmap(best, {key: axes[key] for key in drawn}, signed_scores, metric.sign)
            )
    return described, findings


def _heatmap(
    best: Candidate, axes: dict[str, list[Any]], signed_scores: Mapping[Candidate, float], sign: int
) -> GridScores:
    cells: dict[tuple[Any, ...], float] = {}
    for candidate in sorted(signed_scores, key=signed_scores.__getitem__):
        cells[tuple(candidate.point[key] for key in axes)] = sign * signed_scores[candidate]
    across, *down = axes.values()
    rows = [(value,) for value in down[0]] if down else [()]
    table = [[cells.get((value, *row)) for value in across] for row in rows]
    return GridScores(best.learner.title, list(axes), list(axes.values()), table)


def _at_edges(
    best: Candidate, axes: dict[str, list[Any]], signed_scores: Mapping[Candidate, float]
) -> Iterator[Finding]:
    for key, values in axes.items():
        value, title = best.point[key], best.learner.title
        if isinstance(value, bool) or not isinstance(value, int | float):
            continue
        inner = (signed_scores[score] for score in signed_scores if score.point[key] != value)
        if value in (min(values), max(values)) and max(inner) < signed_scores[best]:
            way = Phrase("larger", "更大") if value == max(values) else Phrase("smaller", "更小")
            message = Phrase(
                f"{title.en}'s best {key}, {value:g}, is at the edge of its grid. "
                f"Try {way.en} values.",
                f"{title.zh} 的最佳 {key}（{value:g}）位于网格的边缘。请试试{way.zh}的值。",
            )
            yield Finding("grid-edge", message)
