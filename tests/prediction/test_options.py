"""Thresholds, ranked lists, one row's page, and the forms of data that Python has."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import steelyard
from steelyard.prediction import predict


def test_a_threshold_overrides_the_models_and_says_so(fitted, table_for):
    model, table = fitted("binary").model, table_for("binary")
    result = steelyard.predict(model, table, threshold=0.9, lang="zh")
    found = result.predictions
    assert (found["prediction"] == "好评").equals(found["proba_好评"] >= 0.9, check_names=False)
    is_between = found["proba_好评"].is_between(0.5, 0.9)
    assert found["decision_note"].is_not_null().sum() == is_between.sum() == result.overruled > 0
    assert result.threshold == 0.9
    assert "这个阈值是指定的" in result.to_text()
    assert "decision_note" not in model.predict(table).columns


@pytest.mark.parametrize("top", [1, 7, 1000])
def test_top_keeps_the_likeliest_in_order_across_batches(fitted, table_for, task, top, monkeypatch):
    model, table = fitted(task).model, table_for(task)
    whole = model.predict(table)
    key = {"regression": "prediction", "binary": "proba_好评", "multiclass": "proba_甲级"}[task]
    monkeypatch.setattr(predict, "_BATCH_ROWS", 50)
    result = steelyard.predict(
        model, table, top=top, top_class="甲级" if task == "multiclass" else None
    )
    expected = whole.sort(key, descending=True, maintain_order=True).head(top)
    assert result.predictions.drop("rank").equals(expected)
    assert result.predictions["rank"].to_list() == [*range(1, len(expected) + 1)]
    assert (result.rows, result.top) == (len(table), len(expected))
    assert [each["row"] for each in result.to_dict()["predictions"]] == expected["序号"].to_list()


@pytest.mark.parametrize(
    ("task", "options", "problem"),
    [
        ("regression", {"threshold": 0.5}, "two classes"),
        ("binary", {"threshold": 2}, "between 0 and 1"),
        ("binary", {"top": 0}, "whole number"),
        ("binary", {"reasons": 1.5}, "whole number"),
        ("binary", {"top_class": "好评"}, "needs `top`"),
        ("multiclass", {"top": 3, "top_class": "丁级"}, "No class '丁级'"),
    ],
)
def test_what_a_model_cannot_give_is_refused(fitted, table_for, task, options, problem):
    with pytest.raises(steelyard.InputError, match=problem):
        steelyard.predict(fitted(task).model, table_for(task), **options)


def test_pandas_in_gives_pandas_out_with_its_index(fitted, table_for):
    model, table = fitted("binary").model, table_for("binary")[:9]
    frame = (
        table.to_pandas().astype({"city": "category"}).set_axis([*"aabcdefgh"]).rename_axis("客户")
    )
    before = frame.copy()
    result = steelyard.predict(model, frame, coverage=0.8)
    assert isinstance(result.predictions, pl.DataFrame)
    found = result.to_pandas()
    pd.testing.assert_frame_equal(found[frame.columns], before)
    pd.testing.assert_frame_equal(frame, before)
    assert found["possible"].tolist() == result.predictions["possible"].to_list()
    ranked = steelyard.explain(model, frame, top=3).to_pandas()
    assert ranked.index.tolist() == found.nlargest(3, "proba_好评").index.tolist()
    assert steelyard.predict(model, table).to_pandas().shape == (9, table.width + 3)


def test_dicts_give_what_a_table_gives(fitted, table_for):
    model, table = fitted("regression").model, table_for("regression")[:40]
    expected, frame = model.predict(table)["prediction"].to_list(), table.to_pandas()
    for data in (
        table.to_dicts(),
        table.to_dict(as_series=False),
        frame.to_dict("records"),
        dict(frame),
    ):
        assert model.predict(data)["prediction"].to_list() == expected
    for row in (table.row(0, named=True), dict(frame.iloc[0])):
        assert steelyard.predict(model, row).predictions["prediction"].to_list() == expected[:1]
    with pytest.raises(steelyard.InputError, match="differ in length"):
        model.predict({"amount": [1, 2], "city": ["北京"]})
    with pytest.raises(steelyard.InputError, match="Cannot read a table from a list"):
        model.predict([1, 2])


def test_a_model_of_one_column_takes_its_cells(table_for, quick_recipe):
    table = table_for("binary")["note", "y"]
    model = steelyard.fit(table, "y", recipe=quick_recipe()).model
    texts = [*table["note"][:3], None]
    expected = model.predict(pl.DataFrame({"note": texts}))
    series = pd.Series(texts, index=[5, 3, 9, 1], name="other")
    for data in (texts, tuple(texts), np.array(texts, dtype=object), pl.Series(texts), series):
        assert model.predict(data).equals(expected)
    assert steelyard.predict(model, series).to_pandas().index.tolist() == [5, 3, 9, 1]


def test_one_row_becomes_a_page_in_which_text_stays_text(cli, fitted, table_for, tmp_path, browser):
    fitted("binary").save(tmp_path / "run")
    hostile = "很好吃 </p><script>document.title='ran'</script> <b>very good"
    table_for("binary")[:3].with_columns(note=pl.lit(hostile)).write_csv(tmp_path / "new.csv")
    done = cli("explain", "run/model.steelyard", "new.csv", "--row", 3, "--json")
    found = json.loads(done.stdout)["explanation"]
    assert found["baseline"] + sum(each["effect"] for each in found["effects"]) == pytest.approx(
        found["answer"]
    )
    page = browser.new_page()
    page.goto((tmp_path / "row-3.html").as_uri())
    assert page.title() != "ran"
    assert page.inner_text(".marked") == hostile
    assert page.locator('[data-chart="waterfall"] svg').count() == 1
    assert "not a cause" in page.inner_text("#caution")
    assert cli("explain", "run/model.steelyard", "new.csv", "--row", 3).returncode == 2
    assert "from 2 to 4" in cli("explain", "run/model.steelyard", "new.csv", "--row", 1).stderr
    assert "--row" in cli("explain", "run/model.steelyard", "new.csv", "--out", "x.html").stderr
    header = cli("explain", "run/model.steelyard", "new.csv").stdout.splitlines()[0]
    assert "baseline,effect_amount,effect_city,effect_day,effect_note" in header


@pytest.mark.parametrize("rows", [1, 5])
def test_explanations_show_in_a_notebook(fitted, table_for, task, rows):
    table = table_for(task)[:rows].with_columns(effect_city=1)
    result = steelyard.explain(fitted(task).model, table)
    assert result.effect_columns["city"] == "effect_city_2"
    assert "effect-table" in result._repr_html_()
    assert "not a cause" in repr(result)
