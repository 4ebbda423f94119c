"""Cells as survey tools, laboratories and spreadsheets write them."""

import json
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard import InputError
from steelyard.core.recipe import Column
from steelyard.io.reader import read_table
from steelyard.schema.columns import ColumnReader

DAYS = [date(2024, 1, 5) + timedelta(n) for n in range(40)]


def read(cells, **options):
    return steelyard.read(pl.DataFrame({"x": cells}), **options)["x"].to_list()


def inspected(columns, target=None, **options):
    found = steelyard.inspect(pl.DataFrame(columns), target, **options)
    return {each.name: each for each in found.columns}, {each.code: each for each in found.findings}


@pytest.fixture
def model_of(tmp_path):
    def fit(columns):
        recipe = tmp_path / "linear.toml"
        recipe.write_text('format = 2\ntarget = "y"\n[[candidates]]\nlearner = "ridge"\n')
        return steelyard.fit(pl.DataFrame(columns), recipe=recipe, split="random").model

    return fit


@pytest.mark.parametrize("words", [["TBD"], ["(跳过)"], ["暂无数据", "k.A.", "待定"]])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.7])
@pytest.mark.parametrize("form", ["{}.25", "{}", "{}岁", "¥{}", "2024-03-{:02}"])
def test_a_few_words_among_many_values_mean_none(words, share, form):
    blanks = round(24 * share / (1 - share))
    values = [form.format(n * 7 % 31) for n in range(1, 25)]
    cells = [words[n % len(words)] for n in range(blanks)] + values
    assert read(cells) == [None] * blanks + read(values)
    assert "none-words" in inspected({"x": cells})[1]


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "3", "4", "5", "不适用"] * 10,
        ["<18", ">60", "18-35", "36-60"] * 10,
        ["<=50K", ">50K"] * 10,
        [*map(str, range(36, 60, 2)), "S", "M", "L"] * 4,
        [*map(str, range(1, 23)), "X", "Y"] * 4,
        [*map(str, range(100, 130)), *(f"A{n}" for n in range(6))] * 3,
        [*map(str, range(10)), *"abcdef"] * 5,
        ["0"] * 500 + [f"reason {letter}" for letter in "abcdefghijkl"],
    ],
)
def test_words_that_are_values_of_their_own_stay(cells):
    assert read(cells) == cells


def test_a_model_knows_its_columns_words_for_none(model_of):
    x = [f"{n * 1.5}" if n % 2 else "暂无数据" for n in range(60)]
    model = model_of({"x": x, "y": [n + 0.5 for n in range(60)]})
    assert model.predict(pl.DataFrame({"x": ["暂无数据"] * 9}))["prediction"].n_unique() == 1
    with pytest.raises(InputError, match="must hold numbers"):
        model.predict(pl.DataFrame({"x": ["男", "女"] * 5}))


@pytest.mark.parametrize("cell", ["<0.5", "< 0.5", "≤0.5", "＜0.5", ">=0.5", "0.5+", "0.5以下"])
def test_a_value_beyond_a_limit_is_the_limit(cell):
    cells = [cell] * 20 + [f"{n / 7:.2f}" for n in range(4, 40)]
    assert read(cells)[:21] == [0.5] * 20 + [0.57]
    assert "20 cells beyond a limit" in inspected({"x": cells})[1]["values-at-limit"].message.en


@pytest.mark.parametrize(
    ("trained", "values"),
    [
        (["59:59", "1:00:05", "12:30"], [3599, 3600]),
        (["12:30", "48:10"], [3599, 3600]),
        (["0:12:30", "1:48:10"], [3599 / 60, 60]),
    ],
)
def test_times_keep_the_unit_that_they_had_in_training(trained, values):
    column = ColumnReader(read_table(pl.DataFrame({"x": trained}))).describe("x", "number")
    new = ColumnReader(read_table(pl.DataFrame({"x": ["59:59", "1:00:00"]})))
    assert new.read(column).to_list() == pytest.approx(values)


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2025/03/01 8:05:07 PM GMT+8", datetime(2025, 3, 1, 20, 5, 7)),
        ("2025/03/01 8:05:07 上午 GMT+8", datetime(2025, 3, 1, 8, 5, 7)),
        ("Tuesday, January 01, 2019", datetime(2019, 1, 1)),
        ("Tue, 01 Jan 2019 10:00:00 GMT", datetime(2019, 1, 1, 10)),
        ("Tue Jan 01 10:00:00 +0000 2019", datetime(2019, 1, 1, 10)),
        ("Mon Apr 06 22:19:45 PDT 2009", datetime(2009, 4, 6, 22, 19, 45)),
        ("Tue Jan 01 2019 10:00:00 GMT+0800 (中国标准时间)", datetime(2019, 1, 1, 10)),
        ("March 3rd, 2019 at 4:05 PM", datetime(2019, 3, 3, 16, 5)),
        ("1/25/2019, 4:05:00 PM", datetime(2019, 1, 25, 16, 5)),
        ("2019年1月1日 星期二", datetime(2019, 1, 1)),
        ("2019-01-01(周二) 08:30", datetime(2019, 1, 1, 8, 30)),
        ("Jan-19", datetime(2019, 1, 1)),
        ("September 2019", datetime(2019, 9, 1)),
        ("02/2019", datetime(2019, 2, 1)),
        ("20240105", datetime(2024, 1, 5)),
        ("20240105083000", datetime(2024, 1, 5, 8, 30)),
    ],
)
def test_dates_as_exports_write_them(cell, moment):
    assert read([cell] * 3) == [moment] * 3


def test_daily_dates_without_marks_are_no_ids():
    columns, _ = inspected({"day": [int(f"{each:%Y%m%d}") for each in DAYS]})
    assert (columns["day"].kind, columns["day"].summary) == ("date", "2024-01-05 … 2024-02-13")


def test_times_in_different_zones_are_the_instants_that_they_are():
    cells = ["2024-01-05T09:00:00+08:00", "2024-01-05T02:30:00Z", "2024-01-04 22:00:00-03:30"]
    cells += ["2024/01/05 10:00:00 AM GMT+8"]
    local = [datetime(2024, 1, 5, *time) for time in ((9, 0), (10, 30), (9, 30), (10, 0))]
    assert read(cells) == local
    assert "2 cells in another time zone" in inspected({"x": cells})[1]["time-zones"].message.en


def test_excels_date_serials_where_the_model_knows_a_date(model_of):
    model = model_of({"day": DAYS, "y": [n * 1.5 for n in range(40)]})
    expected = model.predict(pl.DataFrame({"day": ["2024-01-31", "2024-02-01 12:00"] * 3}))
    for serials in ([45322, 45323.5], ["45322", "45323.5"]):
        found = model.predict(pl.DataFrame({"day": serials * 3}, strict=False))
        assert found["prediction"].equals(expected["prediction"])


def test_codes_that_lost_their_zeros_are_matched(model_of):
    codes = ["02134", "10001", "0755", "00501"] * 15
    model = model_of({"zip": codes, "y": [n % 4 + n / 1000 for n in range(60)]})
    found = steelyard.predict(model, pl.DataFrame({"zip": [*map(int, codes)]}))
    assert [each.code for each in found.findings] == ["zeros-restored"]
    whole = model.predict(pl.DataFrame({"zip": codes}))["prediction"]
    assert model.predict(pl.DataFrame({"zip": [*map(int, codes)]}))["prediction"].equals(whole)


@pytest.mark.parametrize(
    ("kind", "cells", "values"),
    [
        ("number", ["<0.5", "59:59", "1:00:00", "7"], [None, 3599, 60, 7]),
        (
            "date",
            ["Jan-19", "45322", "2024-01-05T09:00:00+08:00", "2024-01-05T02:00:00Z"],
            [None, None, datetime(2024, 1, 5, 9), datetime(2024, 1, 5, 2)],
        ),
        ("category", ["2134", '["a"]'], ["2134", '["a"]']),
    ],
)
def test_a_model_of_the_first_release_reads_its_columns_as_it_did(kind, cells, values):
    old = steelyard.load(Path(__file__).parents[1] / "fixtures/format-1/ridge.steelyard")
    assert all(each.legacy for each in old.columns)
    reader = ColumnReader(read_table(pl.DataFrame({"x": cells})))
    assert reader.read(Column("x", kind, legacy=True), ["02134"]).to_list() == values


@pytest.mark.parametrize("separator", [",", "┋", "；", "|", "、", ", "])
@pytest.mark.parametrize("names", ["1234", "甲乙丙丁", ["Web search", "A friend", "TV", "Radio"]])
def test_each_of_several_choices_is_a_feature(csv_file, separator, names):
    chosen = np.random.default_rng(0).random((60, 4)) < 0.35
    cells = [separator.join(np.array([*names])[each]) or None for each in chosen]
    path = csv_file(pl.DataFrame({"q": cells, "n": chosen.sum(axis=1)}).write_csv())
    found = steelyard.feature_matrix(path, drop="n")
    places = [found.names.index(f"q has {each}") for each in names]
    assert (found.matrix.toarray()[:, places] == chosen).all()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "1,5", "2,5", "3", "4,5", "5"], [1, 1.5, 2.5, 3, 4.5, 5]),
        (["1,3", "1,7", "2", "2,3", "2,7"], [1.3, 1.7, 2, 2.3, 2.7]),
        (["1,2", "2,2", "1", "2,1"], [1.2, 2.2, 1, 2.1]),
        (["Paris, France", "Lyon, France", "Paris, Texas"], None),
    ],
)
@pytest.mark.parametrize("separator", ",;")
def test_decimals_and_names_with_commas_are_no_choices(csv_file, cells, values, separator):
    path = csv_file(pl.DataFrame({"x": cells * 5, "y": "a"}).write_csv(separator=separator))
    assert steelyard.read(path)["x"].to_list() == (values or cells) * 5
    assert not steelyard.inspect(path).findings


@pytest.mark.parametrize("cells", [["甲", "甲┋乙", "甲┋乙┋丙"], ["tea", "milk", "tea, milk"]])
def test_choices_in_only_a_few_combinations(cells):
    assert "several-choices" in inspected({"x": cells * 5})[1]


def test_where_choices_and_decimals_both_fit_it_asks():
    cells = ["1", "3,1", "2,3", "1,2", "3"] * 4
    with pytest.raises(InputError, match=r"'3,1' .* two ways.*if it lists several choices"):
        read(cells)
    assert read(cells, decimal="point") == cells
    assert read(cells, decimal="comma")[:2] == [1, 3.1]


@pytest.mark.parametrize("written", [json.dumps, repr, list])
def test_a_label_in_a_list_is_that_label(written):
    labels = [written(each) for each in [["好评"], ["差评"], [], ["好评"]] * 3]
    found = steelyard.inspect(pl.DataFrame({"y": labels, "x": [1.5, 2] * 6}), "y")
    assert (found.target.class_rows, found.target.missing) == ({"好评": 6, "差评": 3}, 3)
    frame = pl.DataFrame({"y": labels, "guess": "好评"})
    assert steelyard.score(frame, truth="y", pred="guess").metrics["accuracy"].value == 6 / 9


def test_bands_in_brackets_are_no_lists():
    bands = ["[0, 2]", "[3, 5]", "[A]"]
    assert steelyard.inspect(pl.DataFrame({"y": bands, "x": 1}), "y").classes == bands


def test_nearly_empty_columns_with_no_name_are_no_inputs(csv_file):
    lines = [f"{'ab'[n % 2]},text {n} of the file,," for n in range(40)]
    lines[7] = "a,well,then,so"
    found = steelyard.inspect(csv_file("\n".join(["y,text,,", *lines])), "y")
    assert [each.name for each in found.columns if each.used] == ["text"]
    assert "(row 9)" in next(f for f in found.findings if f.code == "spilled-cells").message.en


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("classes", [False, True])
def test_a_counter_is_used_if_it_measures_and_left_out_if_it_numbers(seed, classes):
    rng, counter = np.random.default_rng(seed), np.arange(100)
    noisy, shuffled = counter + rng.normal(0, 20, 100), rng.permutation(100)

    def is_used(name, values, target, order=counter):
        y = np.where(target > 50, "high", "low") if classes else target
        columns, findings = inspected({name: values[order], "y": y[order]}, "y")
        assert findings["counter-used" if columns[name].used else "ids-left-out"].columns == (name,)
        return columns[name].used

    assert is_used("dose", counter + 10, noisy)
    assert is_used("seed", counter + 1, noisy, shuffled)
    assert is_used("排名", counter + 1, noisy)
    assert not is_used("dose", counter + 10, noisy[shuffled])
    assert not is_used("line", counter + 1, noisy)
    assert not is_used("ticket", counter + 10, np.sort(noisy))
    assert not is_used("line", counter + 1, np.sort(noisy), shuffled)


def task_of(y, **inputs):
    return steelyard.inspect(pl.DataFrame({"y": y, **inputs}).head(1500), "y").task


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rows", [200, 1000])
def test_counts_are_amounts_and_ratings_and_class_numbers_are_not(seed, rows):
    rng = np.random.default_rng(seed)
    x, noise = rng.normal(size=(2, rows))
    for mean in (2.5, 7):
        assert task_of(rng.poisson(mean * np.exp(0.3 * x)), x=x) == "regression"
    assert task_of(rng.poisson(8, rows), x=noise) == "regression"
    assert task_of(np.clip(3 + x + noise / 2, 1, 5).round(), x=x) == "multiclass"
    assert task_of(np.clip(7 + 2 * x + noise, 0, 10).round(), x=x) == "multiclass"
    for count in (12, 17, rows // 20 + 11):
        shares = 1 / np.arange(1, count + 1) ** (count < 20)  # numbered from the commonest
        y = rng.choice(count, rows * (1 + (count > 20)), p=shares / shares.sum())
        places = rng.normal(size=(count, 4))[y] + rng.normal(size=(len(y), 4))
        assert task_of(y, **dict(zip("abcd", places.T, strict=True))) == "multiclass"
