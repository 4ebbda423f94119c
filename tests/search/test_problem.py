import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.core.tasks import Regression
from steelyard.metrics.table import METRICS
from steelyard.schema.target import Target
from steelyard.search.problem import Problem


def sampled_sizes(sizes, most):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    target = Target("y", Regression(), np.arange(len(groups)), np.zeros(len(groups)), groups=groups)
    sample = Problem((), {}, target, METRICS["rmse"], 0).sample(most)
    assert len(sample) == most
    return np.bincount(sample.target.groups, minlength=len(sizes))


@pytest.mark.parametrize("sizes", [[5000] * 5, [60_000] * 2, [90_000, 4000, 3], [3000] * 19])
def test_a_sample_has_its_share_of_each_of_a_few_groups(sizes):
    found = sampled_sizes(sizes, 4000)
    assert found.all()
    assert found == pytest.approx(4000 * np.array(sizes) / sum(sizes), abs=2)


def test_small_groups_are_drawn_whole_and_twenty_of_large_ones():
    assert set(sampled_sizes([8] * 2000, 4000)) == {0, 8}
    assert np.count_nonzero(sampled_sizes([5000] * 50, 4000)) == 20


@pytest.mark.slow
@pytest.mark.parametrize(("sites", "rows"), [(5, 5000), (2, 6000)])
def test_a_few_large_sites_are_fitted(sites, rows, csv_file):
    x = np.random.default_rng(0).normal(size=(sites * rows, 3))
    table = pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": x[:, 0] + x[:, 2] > 0})
    table = table.with_columns(site=np.repeat(list("ABCDE")[:sites], rows))
    recipe = 'format = 1\n[split]\nsearch_rows = 3000\n[[candidates]]\nlearner = "logistic"'
    result = steelyard.fit(table, "y", group="site", recipe=csv_file(recipe, "r.toml"))
    assert result.scored_rows == len(table)
    assert result.metrics["accuracy"].value == pytest.approx(0.75, abs=0.02)
