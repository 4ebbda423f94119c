"""How much counted work a search may spend. A unit of work is about a nanosecond of one core."""

from dataclasses import dataclass

from msgspec.structs import replace

from steelyard.core.recipe import EffortName, Split
from steelyard.schema.target import Target
from steelyard.search.problem import Problem

_SMALL_TABLE = 200_000  # cells; beyond this, the work grows with the root of the table's size
_MOST_ROWS_TO_NEST = 5000  # a fifth of more rows gives an interval of under ±3 points
_OUTER_FOLDS = 5


@dataclass(frozen=True)
class Effort:
    work: float  # for five folds of a small table
    rows_to_race: int  # validation rows, after which the clear losers are dropped
    runs_every_fold: bool
    encoding: float = 0  # the work of encoding the training rows' texts, which comes on top
    fine_tuning: float = 0  # likewise, for one fold
    nests: bool = False  # whether every row of a small table is tested

    def work_on(self, problem: Problem) -> float:
        cells = len(problem) * len(problem.columns) * problem.task.outputs**0.5
        return self.work * max(cells / _SMALL_TABLE, 1) ** 0.5

    def test_split(self, target: Target, split: Split) -> Split:
        """Return the split with nested cross-validation, if this effort calls for it."""
        is_small = len(target.rows) <= _MOST_ROWS_TO_NEST and target.times is None
        is_small = is_small and target.chosen is None
        is_open = split.outer_folds is None and split.test_share == Split().test_share
        return (
            replace(split, outer_folds=_OUTER_FOLDS)
            if self.nests and is_small and is_open
            else split
        )


EFFORTS: dict[EffortName | None, Effort] = {
    "quick": Effort(3e9, 500, runs_every_fold=False),
    # On 900 rows, accuracy's standard error is about a point.
    "standard": Effort(24e9, 900, runs_every_fold=True, encoding=300e9),
    "best": Effort(
        240e9, 1800, runs_every_fold=True, encoding=3000e9, fine_tuning=3000e9, nests=True
    ),
}
EFFORTS[None] = EFFORTS["standard"]
