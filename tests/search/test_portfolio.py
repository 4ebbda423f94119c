"""The portfolio, and how a race spends an effort on it."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_classification

import steelyard
from steelyard import InputError
from steelyard.search.running import scheduler
from steelyard.search.space import effort

pytestmark = pytest.mark.slow


def families(result):
    return {each.learner for each in result.candidates} - {"blend", "guess"}


def clusters(rows, classes):
    x, y = make_classification(
        rows, 8, n_informative=8, n_redundant=0, n_classes=classes, class_sep=2, random_state=0
    )
    return pl.DataFrame(x.round(3)).with_columns(y=np.char.add("c", y.astype(str)))


def with_work(monkeypatch, work):
    monkeypatch.setitem(effort.EFFORTS, "standard", replace(effort.EFFORTS["standard"], work=work))


@pytest.mark.parametrize("classes", [20, 21])
def test_no_family_is_ruled_out_by_the_number_of_classes(classes):
    result = steelyard.fit(clusters(500, classes), "y", effort="quick")
    assert families(result) == {"logistic", "additive", "lightgbm", "kernel_ridge", "forest"}


def test_standard_blends_and_has_a_network(fitted):
    result = fitted("regression")
    assert families(result) >= {"ridge", "additive", "lightgbm", "kernel_ridge", "network"}
    assert result.loss_curve.losses[-1] < result.loss_curve.losses[0]
    assert result.summary.model.learner == "blend"
    assert sum(each.share or 0 for each in result.candidates) == pytest.approx(1)
    assert result.summary.model.bytes == len(result.files()["model.steelyard"])
    table = result.to_html().partition('id="candidate-table"')[2].partition("</table>")[0]
    assert table.count("LightGBM") == 1


def test_a_costly_member_is_tried_on_a_sample_and_the_leader_is_trained_whole(monkeypatch):
    with_work(monkeypatch, 2e8)
    result = steelyard.fit(clusters(2200, 6), "y")
    sampled = {each.learner for each in result.candidates if each.sample_rows}
    assert "lightgbm" in sampled
    assert not any(each.share for each in result.candidates if each.sample_rows)
    assert "effort-reached" in {each.code for each in result.findings}
    whole = [each for each in result.candidates if not each.sample_rows]
    linear = next(each.score for each in result.candidates if each.learner == "logistic")
    assert max(each.score for each in whole) > linear + 0.1


def test_the_clock_and_the_cores_change_nothing(monkeypatch):
    with_work(monkeypatch, 5e8)
    first = steelyard.fit(clusters(1800, 3), "y", jobs=1)
    ticks = iter(range(0, 10**12, 1000))
    monkeypatch.setattr(scheduler, "monotonic", lambda: next(ticks))
    assert steelyard.fit(clusters(1800, 3), "y", jobs=3).files() == first.files()


def test_the_tested_model_averages_fold_models_and_the_saved_one_is_refitted(fitted, table_for):
    tested = steelyard.fit(table_for("binary"), "y", refit=False)
    assert tested.metrics == steelyard.fit(table_for("binary"), "y", test_share=0.2).metrics
    assert len(tested.model.pipelines) >= 5 > len(fitted("binary").model.pipelines)


@pytest.mark.parametrize("effort", ["standard", "best"])
def test_every_row_of_a_small_table_is_tested(csv_file, effort):
    recipe = csv_file('format = 2\n[[candidates]]\nlearner = "logistic"\n', "recipe.toml")
    usual, best = (
        steelyard.fit(clusters(500, 2), "y", recipe=recipe, effort=each)
        for each in ("quick", effort)
    )
    assert (usual.scored_rows, best.scored_rows, best.split.outer_folds) == (100, 500, 5)
    widths = [
        each.metrics["accuracy"].high - each.metrics["accuracy"].low for each in (usual, best)
    ]
    assert widths[1] < 0.6 * widths[0]


def test_a_written_recipe_repeats_its_effort_and_gives_way_to_another(tmp_path):
    table, recipe = clusters(150, 2), tmp_path / "recipe.toml"
    quick = steelyard.fit(table, "y", effort="quick", out=tmp_path)
    assert steelyard.fit(table, recipe=recipe).model_file == quick.model_file
    assert "network" in families(steelyard.fit(table, recipe=recipe, effort="standard"))
    with pytest.raises(InputError, match=r"effort.*quick"):
        steelyard.fit(table, "y", effort="most")


def test_members_that_know_next_to_nothing_stay_out_of_the_blend():
    """Only the text tells the target, and several members never read it."""
    rng = np.random.default_rng(0)
    words = rng.choice(["apple", "brick", "cloud", "drum", "eagle", "flute"], (600, 4))
    y = (words == "drum").any(axis=1) ^ (rng.random(600) < 0.1)
    table = pl.DataFrame({"t": [*map(" ".join, words)], "x": rng.normal(size=600), "y": y})
    chosen = steelyard.fit(table, "y", kind={"t": "text"}).summary.model
    assert not {"forest", "additive", "kernel_ridge", "rbf_svm", "network"} & {*chosen.settings}
