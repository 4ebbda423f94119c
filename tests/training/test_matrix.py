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


def test_features_follow_keep_and_kind_as_fit_does(csv_file):
    table = pl.DataFrame({"id": np.arange(60) * 7 % 60, "zone": [1, 2, 3] * 20, "y": [0, 1] * 30})
    recipe = csv_file('format = 1\nkeep = ["id"]\n[[candidates]]\nlearner = "logistic"', "r.toml")
    assert steelyard.feature_matrix(table, "y").names == ["zone"]
    options = {"recipe": recipe, "kind": {"zone": "category"}}
    found, fit = (f(table, "y", **options) for f in (steelyard.feature_matrix, steelyard.fit))
    assert found.columns == fit.columns
    assert [(each.kind == "category", each.used) for each in found.columns][1] == (True, True)
    assert any(name.startswith("id") for name in found.names)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["kind", "keep"])
def test_split_follows_keep_and_kind_as_fit_does(how, cli, csv_file):
    """Either makes an input of the code, without which the rows are copies of one another."""
    rng = np.random.default_rng(0)
    table = pl.DataFrame(np.repeat(rng.normal(size=(40, 3)), 2, axis=0)).with_columns(
        code=pl.Series([f"K{n:04}" for n in rng.permutation(80)]), y=np.repeat([0, 1] * 20, 2)
    )
    keep = 'keep = ["code"]' * (how == "keep")
    recipe = csv_file(f'format = 1\n{keep}\n[[candidates]]\nlearner = "logistic"', "r.toml")
    path, kind = csv_file(table.write_csv()), ["--kind", "code=category"] * (how == "kind")
    arguments = [path, "--target", "y", "--split", "random", "--recipe", recipe, *kind]
    arguments += ["--test-share", "0.25"]
    assert cli("fit", *arguments, "--out", "run").returncode == 0
    ours = pl.read_csv(cli("split", *arguments).stdout.encode()).filter(split="test")["code"]
    assert set(ours) == set(pl.read_csv("run/test-predictions.csv")["code"])
    plain = steelyard.split(path, "y", split="random", test_share=0.25).table.filter(split="test")[
        "code"
    ]
    assert set(ours) != set(plain)
