"""How much counted work a search may spend. A unit of work is about a nanosecond of one core."""

from dataclasses import dataclass

from steelyard.core.recipe import EffortName
from steelyard.search.problem import Problem

_SMALL_TABLE = 200_000  # cells; beyond this, the work grows with the root of the table's size


@dataclass(frozen=True)
class Effort:
    work: float  # for five folds of a small table
    rows_to_race: int  # validation rows, after which the clear losers are dropped
    runs_every_fold: bool
    encoding: float = 0  # the work of encoding the training rows' texts, which comes on top
    fine_tuning: float = 0  # likewise, for one fold
    rows_all_tested: int = 0  # up to so many rows, every one is tested

    def work_on(self, problem: Problem) -> float:
        cells = len(problem.learned_rows) * problem.breadth * problem.task.outputs**0.5
        return self.work * max(cells / _SMALL_TABLE, 1) ** 0.5


EFFORTS: dict[EffortName | None, Effort] = {
    "quick": Effort(3e9, 500, runs_every_fold=False),
    # On 900 rows, accuracy's standard error is about a point.
    "standard": Effort(24e9, 900, runs_every_fold=True, encoding=300e9, rows_all_tested=3000),
    "best": Effort(
        240e9, 1800, runs_every_fold=True, encoding=3000e9, fine_tuning=3000e9, rows_all_tested=5000
    ),
}
EFFORTS[None] = EFFORTS["standard"]
