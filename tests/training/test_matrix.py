import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard import InputError


def test_scaling_needs_no_target(csv_file):
    table = pl.DataFrame({"a": [0.0, 5.0, 20.0], "b": [-1.0, 1.0, 0.5]})
    recipe = csv_file('format = 1\n[steps]\nscale = "min-max"\n', "r.toml")
    scaled = steelyard.feature_matrix(table, recipe=recipe).matrix.toarray()
    assert scaled.tolist() == [[0, 0], [0.25, 1], [1, 0.75]]
    with pytest.raises(InputError, match="No target column was named"):
        steelyard.fit(table, recipe=recipe)


def test_a_step_that_learns_from_a_target_asks_for_one(csv_file):
    recipe = csv_file('format = 1\n[steps]\nselect = "f-test"\n', "r.toml")
    with pytest.raises(InputError, match="These steps need `target`"):
        steelyard.feature_matrix("sample:iris", recipe=recipe)


def test_tf_idf_needs_no_target():
    table = pl.DataFrame({"t": ["red apple", "green apple"]})
    [advice] = steelyard.feature_matrix(table).findings[0].advice
    found = steelyard.feature_matrix(table, **{advice.option: advice.value})
    row = dict(zip(found.names, found.matrix.toarray()[0], strict=True))
    assert row["t: red"] / row["t: apple"] == pytest.approx(1 + np.log(3 / 2))
    assert row["t: green"] == 0
