import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard import InputError


@pytest.fixture
def model(fitted):
    return fitted("multiclass").model


@pytest.fixture
def rows(table_for):
    return table_for("multiclass").drop("y")


def answers(frame):
    return frame.select("^prediction|proba_.*$")


def test_the_users_columns_come_first_and_unchanged(model, rows):
    found = model.predict(rows)
    added = ["prediction", "proba_丙级", "proba_乙级", "proba_甲级"]
    assert found.columns == rows.columns + added
    assert found[rows.columns].equals(rows)
    np.testing.assert_allclose(found[added[1:]].sum_horizontal(), 1)


def test_a_row_gets_the_same_answer_alone_as_in_any_batch(fitted, rows, task):
    model = fitted(task).model
    alone = pl.concat(model.predict(rows[at : at + 1]) for at in range(25))
    assert alone.equals(model.predict(rows)[:25])


def test_columns_match_by_name(model, rows):
    shuffled = rows.select(reversed(rows.columns)).rename({"city": " CITY"}).drop("序号")
    found = model.predict(shuffled.with_columns(extra=1))
    assert answers(found).equals(answers(model.predict(rows)))


def test_a_missing_column_is_named(model, rows):
    with pytest.raises(InputError, match="No column 'city'"):
        model.predict(rows.drop("city"))


def test_unseen_values_are_counted_and_named(model, rows):
    result = steelyard.predict(model, rows[:3].with_columns(city=pl.lit("拉萨")))
    assert [each.message.en for each in result.findings] == [
        "Column 'city' has values that the model never saw, in 3 rows: '拉萨'."
    ]


def test_a_column_that_no_longer_parses_is_refused(model, rows):
    with pytest.raises(InputError, match=r"'amount'.*no number"):
        model.predict(rows.with_columns(amount=pl.lit("lots")))


def test_all_blank_inputs_still_get_an_answer(model, rows):
    blank = rows[:2].select(pl.lit(None).alias(name) for name in rows.columns)
    assert np.isfinite(model.predict(blank)["proba_甲级"].to_numpy()).all()


def test_our_columns_never_replace_the_users(model, rows):
    found = model.predict(rows.with_columns(prediction=pl.lit("mine")))
    assert found["prediction"].unique().to_list() == ["mine"]
    assert found["prediction_2"].equals(model.predict(rows)["prediction"])


@pytest.mark.parametrize("form", ["gbk", "european", "xlsx"])
def test_the_form_of_the_file_changes_nothing(model, rows, tmp_path, form):
    path = tmp_path / "new"
    if form == "xlsx":
        rows.write_excel(path := path.with_suffix(".xlsx"))
    elif form == "gbk":
        path.write_bytes(rows.write_csv().encode("gbk"))
    else:
        rows.write_csv(path, separator=";", decimal_comma=True, date_format="%d.%m.%Y")
    assert answers(model.predict(path)).equals(answers(model.predict(rows)))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet", "out.jsonl"])
def test_names_that_look_like_patterns(table_for, quick_recipe, tmp_path, name):
    table = table_for("binary")
    table.columns = ["a.b", "^a$", "*", "^.*$", "{{7*7}}", "^y$"]
    table.write_csv(path := tmp_path / "d[1].csv")
    result = steelyard.fit(path, "^y$", recipe=quick_recipe(), out=tmp_path)
    steelyard.predict(result.model, path, out=tmp_path / name)
    assert steelyard.read(tmp_path / name).columns[:6] == table.columns
