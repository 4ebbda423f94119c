"""How an explicit grid's scores lie, and whether the best is at its edge."""

from collections.abc import Iterator, Mapping
from typing import Any

from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.learners.catalog import GUESS
from steelyard.metrics.families import Metric
from steelyard.search.candidates import Candidate
from steelyard.search.results import CandidateScore, GridScores

_MOST_VALUES_DRAWN = 30


def describe_grids(
    scores: Mapping[Candidate | None, CandidateScore], metric: Metric
) -> tuple[list[GridScores], list[Finding]]:
    grids: dict[int, dict[Candidate, float]] = {}
    for each, found in scores.items():
        if each and not each.raced and each.learner is not GUESS and found.score is not None:
            grids.setdefault(each.grid, {})[each] = metric.sign * found.score
    described, findings = [], list[Finding]()
    for merits in grids.values():
        best = max(merits, key=merits.__getitem__)
        axes = {key: list(dict.fromkeys(each.point[key] for each in merits)) for key in best.point}
        axes = {key: values for key, values in axes.items() if len(values) > 1}
        findings += _at_edges(best, axes, merits)
        drawn = sorted(axes, key=lambda key: -len(axes[key]))[:2]
        if drawn and len(axes[drawn[0]]) <= _MOST_VALUES_DRAWN:
            described.append(
                _laid_out(best, {key: axes[key] for key in drawn}, merits, metric.sign)
            )
    return described, findings


def _laid_out(
    best: Candidate, axes: dict[str, list[Any]], merits: Mapping[Candidate, float], sign: int
) -> GridScores:
    cells: dict[tuple[Any, ...], float] = {}
    for each in sorted(merits, key=merits.__getitem__):
        cells[tuple(each.point[key] for key in axes)] = sign * merits[each]
    across, *down = axes.values()
    rows = [(value,) for value in down[0]] if down else [()]
    table = [[cells.get((value, *row)) for value in across] for row in rows]
    return GridScores(best.learner.title, list(axes), list(axes.values()), table)


def _at_edges(
    best: Candidate, axes: dict[str, list[Any]], merits: Mapping[Candidate, float]
) -> Iterator[Finding]:
    for key, values in axes.items():
        value, title = best.point[key], best.learner.title
        if isinstance(value, bool) or not isinstance(value, int | float):
            continue
        inner = (merits[each] for each in merits if each.point[key] != value)
        if value in (min(values), max(values)) and max(inner) < merits[best]:
            way = Phrase("larger", "更大") if value == max(values) else Phrase("smaller", "更小")
            message = Phrase(
                f"{title.en}'s best {key}, {value:g}, is at the edge of its grid. "
                f"Try {way.en} values.",
                f"{title.zh} 的最佳 {key}（{value:g}）位于网格的边缘。请试试{way.zh}的值。",
            )
            yield Finding("grid-edge", message)
