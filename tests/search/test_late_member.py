import numpy as np
import pytest

from steelyard.core.tasks import Regression, task_of
from steelyard.metrics.table import METRICS
from steelyard.schema.target import Target
from steelyard.search.late_member import _share
from steelyard.search.problem import Problem


@pytest.mark.parametrize("rows", [25, 400])
@pytest.mark.parametrize("task", [Regression(), task_of(("a", "b"), 1)])
def test_a_peer_gets_about_half_and_a_useless_member_nothing(task, rows):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=rows) if isinstance(task, Regression) else rng.integers(2, size=rows)
    problem = Problem((), {}, Target("y", task, np.arange(rows), truth), METRICS["rmse"], 0)

    def scores():
        noise = rng.normal(size=rows)
        # The second is the exact log-odds of two normal distributions, 3.5 deviations apart.
        own = (
            truth + 0.3 * noise
            if isinstance(task, Regression)
            else 3.5 * (3.5 * (truth - 0.5) + noise)
        )
        return own[:, None]

    assert 0.3 <= _share(problem, scores(), scores()) <= 0.7
    assert _share(problem, scores(), np.zeros((rows, 1))) <= (0.3 if rows < 100 else 0)
